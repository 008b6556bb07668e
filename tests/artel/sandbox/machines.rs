//! Stands in for machines that lack a mechanism, by refusing its system calls as a container does.

use crate::world::{HAS_SANDBOX, World};
use std::{io::Write, sync::LazyLock};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Machine {
    AsItIs,
    WithoutNamespaces,
    WithoutLandlock,
    WithNeither,
}

/// Runs `test` on each machine that still has a mechanism, with that mechanism's name.
pub fn on_each(test: impl Fn(Machine, &str) + Sync) {
    [Machine::AsItIs, Machine::WithoutNamespaces, Machine::WithoutLandlock]
        .into_iter()
        .for_each(|machine| machine.with_sandbox(|mechanism| test(machine, mechanism)));
}

/// Says so even when the test passes, which `eprintln!` would not.
pub fn skip(why: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::stderr().write_all(format!("skipped: {test}: {why}\n").as_bytes()).unwrap();
}

impl Machine {
    /// Runs `test` with the name of the mechanism that is left, or says that it was skipped.
    pub fn with_sandbox(self, test: impl FnOnce(&str) + Send) {
        self.run(|| {
            let (_world, owner) = World::board();
            match owner.finding("sandbox", &["--quick"]) {
                finding if finding["level"] == "ok" => test(finding["text"].as_str().unwrap()),
                _ => skip(&format!("no sandbox on the machine {self:?}")),
            }
        })
    }

    /// Runs `test` on a thread of its own, since the refusal binds a thread and its children for good.
    pub fn run(self, test: impl FnOnce() + Send) {
        LazyLock::force(&HAS_SANDBOX);
        let name = std::thread::current().name().unwrap_or_default().to_owned();
        let run = || match self == Machine::AsItIs || self.refuse_calls() {
            true => test(),
            false => skip(&format!("cannot stand in for the machine {self:?}")),
        };
        std::thread::scope(|scope| {
            let ended =
                std::thread::Builder::new().name(name).spawn_scoped(scope, run).unwrap().join();
            assert!(ended.is_ok(), "on the machine {self:?}");
        });
    }

    #[cfg(target_os = "linux")]
    fn refuse_calls(self) -> bool {
        use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
        let calls: &[i64] = match self {
            Machine::WithoutNamespaces => &[libc::SYS_unshare],
            Machine::WithoutLandlock => &[libc::SYS_landlock_create_ruleset],
            _ => &[libc::SYS_unshare, libc::SYS_landlock_create_ruleset],
        };
        let Ok(architecture) = std::env::consts::ARCH.try_into() else { return false };
        let rules = calls.iter().map(|&call| (call, Vec::new())).collect();
        let refusal = SeccompAction::Errno(libc::ENOSYS as u32);
        let filter =
            SeccompFilter::new(rules, SeccompAction::Allow, refusal, architecture).unwrap();
        seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).is_ok()
    }

    #[cfg(not(target_os = "linux"))]
    fn refuse_calls(self) -> bool {
        false
    }
}

/// Whether Landlock alone keeps a process from signalling others, as it does from Linux 6.12.
pub fn landlock_stops_signals() -> bool {
    #[cfg(target_os = "linux")]
    {
        use landlock::{CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .scope(Scope::Signal)
            .is_ok()
    }
    #[cfg(not(target_os = "linux"))]
    false
}
