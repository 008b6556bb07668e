//! The observer's work: survivors, waivers, rejection, and what voids a verdict.

use crate::{
    assert_has,
    world::{Shift, eventually},
};
use serde_json::Value;
use std::{process::Stdio, time::Duration};

const LOGIN: &str =
    "login() {\n  [ \"$1\" = secret ] && return 0\n  count_failure\n  return 1\n}\n";
const TEST: &str = "count_failure() { :; }; . ./src/login; login secret && ! login wrong\n";
const DELETE_THE_CALL: [&str; 4] = ["--replace", "src/login", "  count_failure\n", ""];

/// Correct code with green tests, none of which sees that failures are counted. Its file is in no
/// language, so only a supplied break can find that.
fn unguarded() -> Shift {
    unguarded_on(Shift::start())
}

fn unguarded_on(shift: Shift) -> Shift {
    shift.lead.add(&["login"]);
    shift.one.ok(&["claim"]);
    shift.one.commit(&[("src/login", LOGIN), ("tests/login.sh", TEST)]);
    shift.one.ok(&["submit"]);
    shift
}

fn survivor(shift: &Shift) -> Value {
    let task = shift.eye.json_exits(6, &[&["verify", "1"][..], &DELETE_THE_CALL].concat());
    assert_eq!(task["state"], "submitted");
    task["survivors"][0].clone()
}

#[test]
fn a_call_that_no_test_misses_survives_until_rework_guards_it() {
    let shift = unguarded();
    let Shift { lead, one, eye, .. } = &shift;
    let found = survivor(&shift);
    assert_eq!((found["file"].as_str(), found["line"].as_u64()), (Some("src/login"), Some(3)));
    lead.refuses(5, &["merge", "1"], "only a verified task merges");
    assert_has!(eye.exits(6, &["verify", "1"]), "src/login:3", "-  count_failure");

    eye.ok(&["reject", "1", "--reason", "nothing counts failures"]);
    one.ok(&["scope", "1", "--add", "tests/**"]);
    assert_has!(one.ok(&["claim"]), "nothing counts failures", "-  count_failure");
    one.commit(&[(
        "tests/count.sh",
        "count_failure() { counted=1; }; . ./src/login; login wrong; [ $counted = 1 ]\n",
    )]);
    one.ok(&["submit"]);
    let task = eye.json(&["verify"]);
    let row = task["evidence"]["breaks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["id"] == found["id"])
        .unwrap();
    assert_eq!(row["outcome"], "caught");
}

#[test]
fn a_waiver_completes_the_verdict_and_holds_after_rework() {
    let shift = unguarded();
    let Shift { lead, one, eye, .. } = &shift;
    let found = survivor(&shift);
    let id = found["id"].as_str().unwrap();
    eye.refuses(2, &["waive", "1", "deadbeef", "--reason", "r"], "not a survivor");
    eye.refuses(2, &["waive", "1", id, "--reason", " "], "empty");
    assert_eq!(eye.json(&["waive", "1", id, "--reason", "only a metric"])["state"], "verified");
    assert_has!(one.git(&["log", "--notes=artel/*", "-1"]), "reason: only a metric");

    one.commit(&[("src/login", &format!("# moved down\n{LOGIN}"))]);
    assert_eq!(one.json(&["submit"])["state"], "submitted");
    assert_has!(eye.ok(&["verify"]), "1 waived");
    lead.add(&["guard it", "--from", "1"]);
    assert_has!(lead.ok(&["show", "2"]), "Unguarded at src/login:4", "-  count_failure");
}

#[test]
fn a_third_rejection_parks_the_task_until_it_is_cut_anew() {
    let shift = unguarded();
    let Shift { lead, one, two, eye, .. } = &shift;
    for _ in 0..2 {
        assert_eq!(eye.json(&["reject", "1", "--reason", "no"])["state"], "rework");
        one.ok(&["submit"]);
    }
    assert_eq!(eye.json(&["reject", "1", "--reason", "no"])["state"], "parked");
    two.refuses(5, &["claim", "1"], "parked");
    lead.ok(&["edit", "1", "--body", "smaller"]);
    two.ok(&["claim"]);
    assert_eq!(two.read("src/login"), LOGIN);
}

#[test]
fn a_second_inconclusive_run_parks_the_task() {
    let shift = unguarded_on(Shift::unconfined());
    // Green once, then red until the file is removed.
    shift.owner.ok(&["edit", "1", "--check", "mkdir ../ran && sh check.sh"]);
    assert_has!(shift.eye.exits(6, &["verify"]), "inconclusive");
    assert_eq!(shift.eye.state("1"), "submitted");
    std::fs::remove_dir(shift.world.path("ran")).unwrap();
    assert_eq!(shift.eye.json_exits(6, &["verify"])["state"], "parked");
}

#[test]
fn a_check_that_is_red_in_the_lab_sends_the_task_back() {
    let shift = unguarded();
    shift.owner.ok(&["config", "check", "test ! -e src/login"]);
    assert_eq!(shift.eye.json_exits(6, &["verify"])["state"], "rework");
}

#[test]
fn a_new_check_kind_or_scope_voids_the_verdict_and_a_new_title_does_not() {
    let shift = Shift::start();
    shift.verified(&shift.one, "alpha");
    assert_eq!(
        shift.lead.json(&["edit", "1", "--title", "beta", "--priority", "0"])["state"],
        "verified"
    );
    for change in [
        &["config", "check", "sh ./check.sh"][..],
        &["edit", "1", "--check", "sh check.sh"],
        &["scope", "1", "--add", "lib/**"],
        &["edit", "1", "--kind", "chore"],
    ] {
        shift.owner.ok(change);
        assert_eq!(shift.lead.state("1"), "submitted", "{change:?}");
        shift.eye.ok(&["verify"]);
    }
    assert_eq!(shift.lead.json(&["edit", "1", "--kind", "docs"])["state"], "rework");
}

/// Makes the observer's check wait until the file `go` exists.
fn pause_the_observer(shift: &Shift) -> std::process::Child {
    let check = "if [ $ARTEL_SESSION = eye ]; then touch ../began; until [ -e ../go ]; do sleep 0.05; done; fi; sh check.sh";
    shift.owner.ok(&["config", "check", check]);
    let verify = shift
        .eye
        .artel(&["verify", "1"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the check began", || shift.world.path("began").exists());
    verify
}

#[test]
fn a_run_cannot_verify_a_commit_that_was_replaced_meanwhile() {
    let shift = unguarded_on(Shift::unconfined());
    let mut verify = pause_the_observer(&shift);
    shift.one.build("later");
    shift.one.ok(&["submit"]);
    shift.owner.write("../go", "");
    assert_eq!(verify.wait().unwrap().code(), Some(5));
    assert_eq!(shift.eye.state("1"), "submitted");
}

#[test]
fn a_lease_keeps_other_observers_off_until_it_goes_stale() {
    let shift = unguarded_on(Shift::unconfined());
    let other = shift.owner.join("other", "observer");
    let mut verify = pause_the_observer(&shift);
    other.refuses(4, &["verify", "1"], "eye is verifying");
    other.refuses(3, &["verify"], "no submission waits");
    verify.kill().unwrap();
    verify.wait().unwrap();
    shift.world.set_clock(Duration::from_mins(21));
    assert_eq!(other.json(&["verify"])["state"], "verified");
}

#[test]
fn the_looping_observer_verifies_good_work_and_sends_survivors_back() {
    let shift = Shift::start();
    let mut observer = shift
        .eye
        .artel(&["verify", "--loop"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    shift.submitted(&shift.one, "alpha");
    shift.lead.add(&["beta"]);
    shift.two.ok(&["claim"]);
    shift.two.write("src/spare.txt", "unguarded\n");
    shift.two.build("beta");
    shift.two.ok(&["submit"]);
    eventually("both were judged", || {
        shift.lead.state("1") == "verified" && shift.lead.state("2") == "rework"
    });
    assert_has!(shift.two.ok(&["show", "2"]), "no test guards src/spare.txt:1");
    shift.owner.ok(&["leave", "--as", "eye"]);
    assert_ne!(observer.wait().unwrap().code(), Some(0));
}
