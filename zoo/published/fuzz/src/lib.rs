//! The published crates that have a fault, as subjects of `time-to-bug`.

use opfuzz::crdt::{Convergence, Replica};
use opfuzz::ot::OtType;
use opfuzz::ot::laws::Laws;
use opfuzz_published_crdt::{automerge_old, loro_current, target, yrs_current, yrs_old};
use opfuzz_published_ot::{Kyte, LoroDelta};
use opfuzz_zoo::Specimen;
use opfuzz_zoo::baselines::{ceda_on_crdt, ot_fuzzer};

/// Some have several faults, so any law will do.
const ANY_LAW: &[&str] = &[];

fn ot_type<T: OtType + 'static>(name: &str, ot: fn() -> T) -> Specimen {
    Specimen::new(name, Laws::new(ot()), ANY_LAW, usize::MAX).classic(ot_fuzzer(ot()))
}

fn replica<R: Replica + 'static>(name: &str, create: fn(u64) -> R) -> Specimen {
    let classic = ceda_on_crdt(Convergence::new(create));
    Specimen::new(name, target(create), ANY_LAW, usize::MAX).classic(classic)
}

pub fn ot() -> Vec<Specimen> {
    vec![
        ot_type("ot-kyte-0.1.0", || Kyte),
        ot_type("ot-loro-delta-1.13.0", || LoroDelta(usize::MAX)),
    ]
}

pub fn crdt() -> Vec<Specimen> {
    vec![
        replica("crdt-yrs-0.18.2", yrs_old::Yrs::new),
        replica("crdt-yrs-0.28.2", yrs_current::Yrs::new),
        replica("crdt-automerge-0.9.0", automerge_old::Automerge::new),
        replica("crdt-loro-1.17.1", loro_current::Loro::new),
    ]
}
