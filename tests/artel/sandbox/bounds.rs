//! Breaks that use too much. Each would end by itself, and leaves a mark if it does.

use super::{
    machines::{Machine, on_each},
    outcomes, probe, project_running,
};
use crate::{assert_has, world::Shift};

fn is_stopped(command: &str, setting: &str) {
    let script = format!("[ $mode = safe ] || {{ {command}; sleep 2; : >$ROOT/marks/finished; }}");
    let (world, owner) = project_running(&script);
    owner.git(&["config", "artel.sandbox", setting]);
    assert_eq!(outcomes(&probe(&owner, &["greedy"], &[])), ["timeout"], "{command}");
    assert!(!world.path("marks/finished").exists(), "{command}");
}

/// Four processes that hold 128 MiB each, and ignore a polite request to end.
const TAKE_MEMORY: &str = r#"trap '' TERM; for n in 1 2 3 4; do
    dd if=/dev/zero bs=131072k count=1 2>&- | sleep 3 & done; wait"#;

#[test]
fn a_break_that_outgrows_the_unbroken_runs_memory_is_stopped() {
    on_each(|_, _| is_stopped(TAKE_MEMORY, "on"));
    Machine::AsItIs.run(|| is_stopped(TAKE_MEMORY, "off"));
}

#[test]
fn a_break_that_writes_too_much_is_stopped_wherever_it_writes() {
    on_each(|_, _| {
        for file in ["big", "$TMPDIR/big"] {
            is_stopped(&format!("dd if=/dev/zero of={file} bs=1024k count=600"), "on");
        }
    });
}

#[test]
#[ignore = "needs fallocate"]
fn space_that_is_only_reserved_counts_as_written() {
    Machine::AsItIs.with_sandbox(|_| is_stopped("fallocate -l 2G big", "on"));
}

#[test]
fn the_bounds_follow_the_unbroken_run() {
    Machine::AsItIs.with_sandbox(|_| {
        let usual = "dd if=/dev/zero of=big bs=1024k count=300 2>&-; dd if=/dev/zero bs=307200k count=1 2>&- | sleep 1";
        let (_world, owner) = project_running(usual);
        assert_eq!(outcomes(&probe(&owner, &["broken"], &[])), ["caught"]);
    });
}

#[test]
fn the_note_says_why_a_break_was_stopped() {
    Machine::AsItIs.with_sandbox(|_| {
        let (world, owner) = project_running(&format!("[ $mode = safe ] || {{ {TAKE_MEMORY}; }}"));
        let shift = Shift::on(world, owner);
        shift.submitted(&shift.one, "alpha");
        assert_has!(
            shift.eye.ok(&[&["verify"], &super::breaks(&["greedy"])[..]].concat()),
            "1 stopped"
        );
        assert_has!(
            shift.one.git(&["log", "--notes=artel/*", "-1"]),
            "outcome: timeout",
            "MiB of memory"
        );
    });
}
