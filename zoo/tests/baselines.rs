//! The baselines are fair: each finds a fault that it is known to find, and blames no sound subject.

use fastrand::Rng;
use opfuzz::ot::effects::Effects;
use opfuzz::ot::laws::Laws;
use opfuzz::rollback::models::Phold;
use opfuzz::{Run, crdt, ot};
use opfuzz_zoo::baselines::{
    Bare, Classic, ceda, ceda_on_crdt, orleans, ot_fuzzer, rollback_check,
};
use opfuzz_zoo::crdt::map::{self, Map};
use opfuzz_zoo::membership::Fault;
use opfuzz_zoo::ot_laws::text::SOUND;
use opfuzz_zoo::ot_laws::text_faults::*;

fn finds(classic: Classic) -> bool {
    (classic.run)(&mut Rng::with_seed(1)).is_some()
}

#[test]
fn no_classic_method_blames_a_sound_subject() {
    assert!(!finds(ot_fuzzer(SOUND)));
    assert!(!finds(ceda(ot::Convergence::new(Effects))));
    assert!(!finds(ceda_on_crdt(crdt::Convergence::new(|id| Map::new(id, None)))));
    assert!(!finds(rollback_check(Phold { end: 100.0, ..Phold::default() })));
    assert!(!finds(orleans(Fault::None.provider())));
}

#[test]
fn classic_methods_find_what_they_check_and_no_more() {
    for fault in [TIE_IGNORES_SIDE, INVERT_LOSES_DELETED_TEXT, SHATTER_FORGETS_INSERTS, CLAIMS_TP2]
    {
        assert!(finds(ot_fuzzer(fault)));
    }
    assert!(!finds(ot_fuzzer(CURSOR_COUNTS_BYTES)));
    let fault = Some(map::Fault::ClockIgnoresImports);
    assert!(finds(ceda_on_crdt(crdt::Convergence::new(move |id| Map::new(id, fault)))));
    assert!(finds(orleans(Fault::VersionJumps.provider())));
    assert!(!finds(orleans(Fault::ThousandRowsOnly.provider())));
}

#[test]
fn uniform_and_derived_cases_tell_a_faulty_type_from_a_sound_one() {
    let (rng, run) = (&mut Rng::with_seed(1), &mut Run::default());
    for (ot, faulty) in [(SOUND, false), (DIFF_BOTH_SWAPPED, true)] {
        let target = Laws::new(ot);
        assert_eq!((0..20).any(|_| target.uniform(rng, run).is_some()), faulty);
        let mut bytes = || std::array::from_fn::<_, 200, _>(|_| rng.u8(..));
        assert_eq!((0..20).any(|_| target.derived(&bytes(), run).is_some()), faulty);
    }
}
