//! No legal store is reported, and the types read and write their text.

mod lifecycle;
mod spy;

use opfuzz::membership::situations::NO_READ_ROW;
use opfuzz::membership::*;
use opfuzz::{Error, Harness};

fn memory() -> Provider {
    Provider::in_process(MemoryStore::default)
}

mod default_store {
    opfuzz::membership_tests!(super::memory());
}

mod fewest_rows {
    use opfuzz::membership::{MemoryStore, Provider, Variation};

    /// A spread of the variations: 53 has no factor in common with their number.
    fn some_variations() -> Provider {
        Provider::in_process_variants(12, |n| MemoryStore::new(Variation::numbered(n * 53)))
    }

    opfuzz::membership_tests!(some_variations().never_blocks(), rows = 3, depth = 2, seed = 5);
}

fn targets() -> [Harness; 2] {
    let all = MemoryStore::all_variations;
    let sequential = Harness::new("membership_protocol", Protocol::new(all()));
    let concurrent = Harness::new("membership_concurrent", Concurrent::new(all()));
    [sequential, concurrent].map(Harness::without_case_files)
}

#[test]
fn random_histories_reach_everything_and_report_no_variation() {
    for harness in targets() {
        let summary = harness.seed(1).cases(3000).check().unwrap();
        summary.assert_passed();
        assert_eq!((summary.missed(), summary.unknown), (vec![], 0), "{summary}");
    }
}

#[test]
fn the_variations_are_all_different() {
    let all: Vec<_> = (0..Variation::COUNT).map(Variation::numbered).collect();
    assert!(all.iter().enumerate().all(|(index, one)| !all[..index].contains(one)));
    assert_eq!(Variation::numbered(Variation::COUNT), Variation::default());
}

#[test]
fn what_a_store_lacks_is_skipped_and_not_passed() {
    let lacking = Variation { without_read_row: true, ..Variation::default() };
    let provider = Provider::in_process(move || MemoryStore::new(lacking))
        .profile(Profile { cleanup: false, ..Profile::default() });
    let skipped = Guarantee::ALL.into_iter().filter(|guarantee| {
        match guarantee.check(&provider, 3, Harness::without_case_files).unwrap() {
            Verdict::Violated(finding) => panic!("{finding}"),
            verdict => matches!(verdict, Verdict::Skipped(_)),
        }
    });
    assert_eq!(skipped.map(|g| g.law).collect::<Vec<_>>(), [laws::G15, laws::G22, laws::G25]);
    let summary = Generated::default().run(&provider, Harness::without_case_files).unwrap();
    assert!(summary.reached(NO_READ_ROW) > 0);
    assert!(summary.to_string().contains("cleanup was not tested"));
}

#[test]
fn generated_histories_must_run_every_kind() {
    let shallow = Generated { depth: 1, ..Generated::default() };
    let error = shallow.run(&memory(), Harness::without_case_files).unwrap_err().to_string();
    assert!(
        error.ends_with("never ran ReadPresentRow, InsertDuplicate, InsertStaleTable"),
        "{error}"
    );
}

#[test]
fn settings_out_of_range_are_errors() {
    for rows in [0, 2, 10_001] {
        let result = Guarantee::ALL[0].check(&memory(), rows, Harness::without_case_files);
        assert!(matches!(result, Err(Error::Usage(text)) if text.contains(&rows.to_string())));
    }
    let provider = memory().profile(Profile { time_precision: 0, ..Profile::default() });
    let error = Guarantee::ALL[0].check(&provider, 3, Harness::without_case_files).unwrap_err();
    assert!(error.to_string().contains("time_precision is 0 ticks"), "{error}");
}

#[test]
fn addresses_round_trip_and_errors_show_the_text() {
    for text in ["10.0.0.1:11111@5", "[2001:db8::1]:1@-7"] {
        assert_eq!(text.parse::<Address>().unwrap().to_string(), text);
    }
    for text in
        ["", "10.0.0.1:1", "10.0.0.1@1", "host:1@1", "10.0.0.1:65536@1", "10.0.0.1:1@2147483648"]
    {
        let error = text.parse::<Address>().unwrap_err().to_string();
        assert!(error.starts_with(&format!("malformed address {text:?}: ")), "{error}");
    }
}

#[test]
fn vote_lists_round_trip_and_errors_show_the_text() {
    let text = "10.0.0.1:1@1,2024-02-29 23:59:59.250 GMT|10.0.0.1:1@1,1970-01-01 00:00:01.000 GMT";
    let votes = Vote::parse_list(text).unwrap();
    assert_eq!(votes[1].time, Time::from_ticks(Time::SECOND));
    assert_eq!(Vote::format_list(&votes), text);
    assert_eq!(Vote::parse_list(""), Ok(vec![]));
    for (ending, cause) in [
        ("|", "vote 3: expected address,time"),
        ("|x,y", "vote 3: malformed address \"x\""),
        ("!", "vote 2: \"1970"),
    ] {
        let error = Vote::parse_list(&format!("{text}{ending}")).unwrap_err().to_string();
        assert!(error.contains(text) && error.contains(cause), "{error}");
    }
}

#[test]
fn entries_keep_every_tick_in_json() {
    let json = serde_json::json!({
        "address": "10.0.0.1:1@1", "status": "shutting_down", "proxy_port": 2,
        "votes": [{ "voter": "10.0.0.2:1@1", "time": "1969-12-31T23:59:59.999999900Z" }],
        "host_name": "h", "silo_name": "s", "role_name": "", "update_zone": 0, "fault_zone": 0,
        "start_time": "1970-01-01T00:00:00.000000100Z", "heartbeat": "2024-01-01T00:00:00Z",
    });
    let entry: Entry = serde_json::from_value(json.clone()).unwrap();
    assert_eq!((entry.votes[0].time.ticks(), entry.start_time.ticks()), (-1, 1));
    assert_eq!(Status::try_from(4), Ok(entry.status));
    assert!(Status::try_from(7).is_err());
    assert_eq!(serde_json::to_value(entry).unwrap(), json);
}
