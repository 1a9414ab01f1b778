//! The fixture's teardown, and stores that fail, hang, round or run on tokio.

use std::sync::Mutex;
use std::sync::mpsc::channel;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, pending};
use opfuzz::membership::*;
use opfuzz::{Error, Failure, Harness, Law, Outcome};

use crate::spy::Spy;

const BROKEN: Law = Law::new("test.broken", "the scenario fails");
const SHORT: Duration = Duration::from_millis(700);
const TEARDOWN: [&str; 5] = ["delete B", "delete A", "close A", "close A", "close B"];

fn failure<T: std::fmt::Debug>(outcome: Outcome<T>) -> String {
    outcome.unwrap_err().to_string()
}

fn check(law: Law, provider: &Provider) -> Result<Verdict, Error> {
    Guarantee::of(law).unwrap().check(provider, 3, Harness::without_case_files)
}

fn searches(provider: &Provider) -> [Harness; 2] {
    let sequential = Harness::new("sequential", Protocol::new(provider.clone()));
    let concurrent = Harness::new("concurrent", Concurrent::new(provider.clone()));
    [sequential, concurrent].map(|harness| harness.without_case_files().seed(1))
}

#[test]
fn teardown_follows_a_pass_a_failure_and_a_panic() {
    let spies = [(); 3].map(|()| Spy::quiet());
    let ids =
        spies[0].provider().run(async |f| Ok([Cluster::A, Cluster::B].map(|c| f.id(c).to_owned())));
    assert!(ids.is_ok_and(|[a, b]| b.starts_with(&a) && b != a));
    assert!(
        failure::<()>(spies[1].provider().run(async |_| Err(BROKEN.broken("first"))))
            .contains("first")
    );
    assert!(failure::<()>(spies[2].provider().run(async |_| panic!("oops"))).contains("oops"));
    spies.iter().for_each(|spy| assert_eq!(spy.log(), TEARDOWN));
}

#[test]
fn a_failed_teardown_goes_on_and_is_reported_beside_the_first_failure() {
    let spy = Spy::failing("delete", StoreError::Infrastructure("disk full".into()));
    let text = failure::<()>(spy.provider().run(async |_| Err(BROKEN.broken("first"))));
    assert!(text.starts_with("violated: test.broken"), "{text}");
    assert!(text.contains("first\nin teardown, delete_cluster: disk full"), "{text}");
    assert_eq!(spy.log(), TEARDOWN);
}

#[test]
fn a_handle_that_arrives_after_cancellation_is_closed() {
    let (spy, begun, release) = Spy::gated("connect", 4);
    let running = spy.provider().start(async |f| f.connect(Cluster::A).await.map(drop));
    begun.recv().unwrap();
    running.cancel();
    release.send(()).unwrap();
    assert!(failure(running.wait()).contains("cancelled"));
    assert_eq!(spy.log(), [&["connect A"], &TEARDOWN[..], &["close A"]].concat());
}

#[test]
fn dropping_a_running_scenario_cancels_it_and_tears_down() {
    let (spy, begun, _release) = Spy::gated("close", 3);
    let (opened, is_open) = channel();
    let running = spy.provider().start(async move |_| {
        opened.send(()).unwrap();
        pending::<Outcome>().await
    });
    is_open.recv().unwrap();
    drop(running);
    begun.recv_timeout(Duration::from_secs(8)).unwrap();
    assert_eq!(spy.log(), TEARDOWN[..4]);
}

#[test]
fn a_slow_teardown_keeps_its_handles_and_can_be_awaited_again() {
    let (spy, begun, release) = Spy::gated("delete", 1);
    let running = spy.provider().timeout(SHORT).start::<()>(async |_| Err(BROKEN.broken("first")));
    begun.recv().unwrap();
    assert!(failure(running.wait()).contains("first\nin teardown, timed out"));
    assert!(spy.log().is_empty());
    release.send(()).unwrap();
    assert!(failure(running.wait()).ends_with("first"));
    assert_eq!(spy.log(), TEARDOWN);
}

#[test]
fn a_deleted_cluster_is_retired_even_if_the_deletion_failed() {
    for spy in [Spy::quiet(), Spy::failing("delete", StoreError::Infrastructure("cut".into()))] {
        let outcome = spy.provider().run(async |f| {
            let [a1, a2, _] = f.handles();
            let foreign = Call::DeleteCluster { cluster: "production".into() };
            assert!(failure(a1.call(&foreign).await).contains("not the fixture's"));
            _ = a1.call(&Call::DeleteCluster { cluster: f.id(Cluster::A).into() }).await?;
            assert!(a2.call(&Call::ReadAll).await.is_err() && f.connect(Cluster::A).await.is_err());
            Err::<(), _>(BROKEN.broken("ran to the end"))
        });
        assert!(failure(outcome).contains("ran to the end"));
        assert_eq!(spy.log(), ["delete A", "delete B", "close A", "close A", "close B"]);
    }
}

#[test]
fn a_call_that_hangs_is_shrunk_unless_it_blocks_its_thread() {
    let stuck = |hang: fn() -> BoxFuture<'static, ()>| {
        let hook = move |call: &str| if call == "insert_row" { hang() } else { async {}.boxed() };
        Spy::new(move |call| hook(call).map(Ok)).provider().timeout(SHORT)
    };
    let never = || pending().boxed();
    let spins = || {
        async {
            loop {
                tokio::task::yield_now().await
            }
        }
        .boxed()
    };
    let blocks = || {
        async {
            loop {
                std::thread::park()
            }
        }
        .boxed()
    };
    for provider in [stuck(never), stuck(never).never_blocks(), stuck(spins)] {
        let Ok(Verdict::Violated(finding)) = check(laws::G09, &provider) else { panic!() };
        assert_eq!(finding.violation.law, laws::RETURNS.name);
        let calls: Vec<_> = finding.trace.resolved.iter().filter(|event| !event.minor).collect();
        assert!(matches!(calls[..], [call] if call.action.starts_with("insert_row")), "{finding}");
    }
    let [sequential, _] = searches(&stuck(blocks));
    let error = sequential.cases(1000).check().unwrap_err();
    assert!(
        matches!(&error, Error::Infrastructure(text) if text.contains("last call was insert_row")),
        "{error}"
    );
}

#[test]
fn histories_share_a_thread_until_one_blocks_it() {
    let provider = Provider::in_process(MemoryStore::default).timeout(SHORT);
    let thread = || provider.run(async |_| Ok(std::thread::current().id())).unwrap();
    let first = thread();
    assert_ne!(first, std::thread::current().id());
    assert_eq!(thread(), first);
    let (_release, released) = channel::<()>();
    assert!(failure(provider.run(async move |_| Ok(released.recv()))).contains("timed out"));
    assert_ne!(thread(), first);
}

#[test]
fn a_time_out_that_does_not_recur_is_no_violation() {
    let (spy, _begun, _release) = Spy::gated("insert_row", 1);
    let unknown = check(laws::G09, &spy.provider().timeout(SHORT));
    assert!(matches!(unknown, Err(Error::Infrastructure(text)) if text.contains("timed out")));
}

#[test]
fn a_deletion_that_meets_contention_in_teardown_is_tried_again() {
    let first = Mutex::new(Some(StoreError::Contention("deadlock".into())));
    let spy = Spy::new(move |call| {
        std::future::ready(first.lock().unwrap().take_if(|_| call == "delete").map_or(Ok(()), Err))
    });
    assert_eq!(spy.provider().run(async |_| Ok(())), Ok(()));
}

#[test]
fn only_the_stores_own_errors_are_violations() {
    let provider =
        |error: fn(String) -> StoreError| Spy::failing("heartbeat", error("no".into())).provider();
    for error in [StoreError::Failed, StoreError::Contention, StoreError::Unsupported] {
        assert!(matches!(check(laws::G06, &provider(error)), Ok(Verdict::Violated(_))));
    }
    let unknown = check(laws::G06, &provider(StoreError::Infrastructure));
    assert!(matches!(unknown, Err(Error::Infrastructure(text)) if text.contains("heartbeat: no")));
    let closing = Spy::failing("close", StoreError::Failed("no".into())).provider();
    assert!(matches!(closing.run(async |_| Ok(())), Err(Failure::Infrastructure(_))));
}

#[test]
fn connections_cut_before_and_after_commits_raise_no_alarm() {
    let rng = Mutex::new(fastrand::Rng::with_seed(1));
    let spy = Spy::new(move |_| {
        let cut = rng.lock().unwrap().u8(..200) == 0;
        async move { if cut { Err(StoreError::Infrastructure("cut".into())) } else { Ok(()) } }
    });
    for search in searches(&spy.provider().never_blocks()) {
        let summary = search.cases(1500).check().unwrap();
        assert!(summary.status() == 0 && summary.unknown > 0, "{summary}");
    }
}

#[test]
fn a_narrow_store_passes_with_its_profile_and_fails_without() {
    let provider = Spy { narrow: true, ..Spy::quiet() }.provider().never_blocks();
    assert!(matches!(check(laws::G01, &provider), Ok(Verdict::Violated(_))));
    let profile = Profile {
        time_precision: Time::MILLISECOND,
        role_name: false,
        zones: false,
        unicode_names: false,
        max_name_chars: 20,
        max_votes: 2,
        max_rows: 20,
        ..Profile::default()
    };
    for search in searches(&provider.profile(profile)) {
        search.cases(1000).check().unwrap().assert_passed();
    }
}

#[test]
fn a_store_on_tokio_passes_as_external_and_in_process() {
    let hop = |_: &str| tokio::spawn(async {}).map(|_| Ok(()));
    let spy = Spy { on_tokio: true, ..Spy::new(hop) };
    let few_rows = Profile { max_rows: 6, ..Profile::default() };
    for provider in [spy.provider(), Provider::external(move || spy.clone())] {
        let provider = provider.profile(few_rows);
        assert!(matches!(check(laws::G20, &provider), Ok(Verdict::Passed)));
        for search in searches(&provider) {
            search.cases(30).check().unwrap().assert_passed();
        }
    }
}
