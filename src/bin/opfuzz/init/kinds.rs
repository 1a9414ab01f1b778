//! The Rust files that `init` writes for each kind of subject.

use std::path::PathBuf;

use super::{Changes, Host, relative};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    /// An operational transformation type
    Ot,
    /// A replicated data type
    Crdt,
    /// A simulation model with reverse handlers
    Rollback,
    /// A cluster membership store
    Membership,
}

impl Kind {
    fn name_and_subject(self) -> (&'static str, &'static str) {
        match self {
            Self::Ot => ("ot", include_str!("templates/ot.rs")),
            Self::Crdt => ("crdt", include_str!("templates/crdt.rs")),
            Self::Rollback => ("rollback", include_str!("templates/rollback.rs")),
            Self::Membership => ("membership", include_str!("templates/membership.rs")),
        }
    }

    /// Each target's name, and the expression that makes it.
    pub fn targets(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Ot => &[
                ("ot_laws", "opfuzz::ot::laws::Laws::new(subject::Subject)"),
                ("ot_server", "opfuzz::ot::server::Server::new(subject::Subject)"),
            ],
            Self::Crdt => {
                &[("crdt_convergence", "opfuzz::crdt::Convergence::new(subject::replica)")]
            }
            Self::Rollback => &[
                ("rollback_timewarp", "opfuzz::rollback::TimeWarp::new(subject::model)"),
                ("rollback_reversibility", "opfuzz::rollback::Reversibility::new(subject::model)"),
            ],
            Self::Membership => &[
                ("membership_protocol", "opfuzz::membership::Protocol::new(subject::provider())"),
                (
                    "membership_concurrent",
                    "opfuzz::membership::Concurrent::new(subject::provider())",
                ),
            ],
        }
    }

    pub(super) fn subject_path(self, host: &Host) -> PathBuf {
        host.fuzz.join("subjects").join(self.name_and_subject().0).with_extension("rs")
    }

    pub(super) fn plan(self, host: &Host, changes: &mut Changes) {
        let (kind, subject) = self.name_and_subject();
        changes.create(self.subject_path(host), subject);
        let (targets, tests) = (host.fuzz.join("fuzz_targets"), host.folder.join("tests"));
        let module = |from| {
            format!("#[path = {:?}]\nmod subject;\n", relative(from, &self.subject_path(host)))
        };

        let mut test = format!(
            "//! Replays the saved cases, then searches for a second.\n\n{}",
            module(&tests)
        );
        for (name, target) in self.targets() {
            let source =
                format!("#![no_main]\n\n{}\nopfuzz::fuzz_target!({target});\n", module(&targets));
            changes.create(targets.join(name).with_extension("rs"), source);
            let saved = relative(&host.folder, &host.fuzz.join("artifacts").join(name));
            test += &format!(
                "\n#[test]\nfn {name}() {{\n    let target = {target};\n    opfuzz::Harness::new({name:?}, target)\n        \
                 .artifacts({saved:?})\n        .replay_command(\"opfuzz replay {name}\")\n        .test();\n}}\n"
            );
        }
        if matches!(self, Self::Membership) {
            test += "\nopfuzz::membership_tests!(subject::provider());\n";
        }
        changes.create(tests.join(format!("opfuzz_{kind}.rs")), test);
    }
}
