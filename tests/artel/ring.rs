//! Silence, takeover and return, with the real binary on a clock that the test moves.

use crate::{
    assert_has,
    world::{Place, Shift, eventually, text},
};
use serde_json::{Value, json};
use std::{cell::Cell, process::Stdio, time::Duration};

struct Night {
    shift: Shift,
    minute: Cell<u64>,
}

impl Night {
    fn start() -> Night {
        Night { shift: Shift::start(), minute: Cell::new(0) }
    }

    /// Each session looks now, and again after every five minutes.
    fn pass(&self, minutes: u64, active: &[&Place]) -> String {
        let mut seen = String::new();
        for step in 0..=minutes / 5 {
            self.minute.set(self.minute.get() + if step == 0 { 0 } else { 5 });
            self.shift.world.set_clock(Duration::from_mins(self.minute.get()));
            active.iter().for_each(|session| drop(session.ok(&["beat"])));
            seen.extend(active.iter().map(|session| session.exits(0, &["tick"])));
        }
        seen
    }

    fn coordinator(&self) -> Value {
        self.shift.owner.json(&["status"])["coordinator"].clone()
    }
}

#[track_caller]
fn action(session: &Place) -> String {
    let output = session.artel(&["next", "--json"]).output().unwrap();
    let next: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(if next["action"] == "idle" { 3 } else { 0 }), "{next}");
    next["action"].as_str().unwrap().into()
}

/// Runs the command that `next` gives, which must be for `expected`.
#[track_caller]
fn obey(session: &Place, expected: &str, code: i32) {
    let next = session.json(&["next"]);
    assert_eq!(next["action"], expected, "{next}");
    session.exits(code, &next["command"].as_str().unwrap().split(' ').skip(2).collect::<Vec<_>>());
}

#[test]
fn next_leads_every_role_through_a_task() {
    let Shift { lead, one, eye, world: _world, .. } = Shift::start();
    assert_eq!([&one, &eye].map(action), ["idle", "idle"]);
    assert_eq!(action(&lead), "plan");
    lead.add(&["alpha"]);
    obey(&one, "claim", 0);
    one.write("src/spare.txt", "unguarded\n");
    one.build("alpha");
    obey(&one, "work", 0);
    obey(&eye, "verify", 6);
    assert_has!(eye.ok(&["next"]), "src/spare.txt:1", "git artel waive 1");
    obey(&eye, "judge", 0);
    obey(&one, "rework", 0);
    one.git(&["rm", "-q", "src/spare.txt"]);
    one.commit(&[]);
    obey(&one, "work", 0);
    obey(&eye, "verify", 0);
    obey(&lead, "merge", 0);
    assert_eq!(lead.state("1"), "merged");
}

#[test]
fn the_coordinator_is_told_of_a_dependency_that_can_never_be_met() {
    let Shift { lead, one, world: _world, .. } = Shift::start();
    lead.add(&["first"]);
    lead.add(&["second", "--after", "1"]);
    assert_eq!(action(&lead), "idle");
    lead.ok(&["drop", "1"]);
    obey(&lead, "plan", 0);
    assert_eq!(one.json(&["claim"])["id"], 2);
}

#[test]
fn the_observer_merges_and_assigns_two_ticks_after_the_coordinator_stops() {
    let night = Night::start();
    let Shift { lead, one, two, eye, .. } = &night.shift;
    night.shift.verified(one, "alpha");
    lead.add(&["beta"]);
    night.pass(5, &[one, two, eye]);
    assert_eq!(night.coordinator(), "lead");
    assert_has!(night.pass(5, &[one, two, eye]), "eye coordinates");
    two.ok(&["send", "eye", "mail waits its turn"]);
    obey(eye, "merge", 0);
    eye.ok(&["assign", "2", "two"]);
    eye.refuses(5, &["claim"], "may not claim");
    assert_has!(
        lead.ok(&["log"]),
        "takeover: eye coordinates (lead was silent for 10m",
        "after beat"
    );

    lead.refuses(5, &["add", "gamma"], "lead was silent while work waited, so eye coordinates");
    lead.ok(&["next"]);
    assert_eq!(night.coordinator(), "lead");
    eye.refuses(5, &["add", "gamma"], "only the coordinator");
}

#[test]
fn the_role_returns_only_once_no_merge_is_running() {
    let night = Night::start();
    let Shift { owner, lead, one, eye, world, .. } = &night.shift;
    night.shift.verified(one, "alpha");
    lead.ok(&["config", "gate", "touch ../began; until [ -e ../go ]; do sleep 0.05; done"]);
    night.pass(10, &[eye]);
    eye.exits(8, &["merge", "--timeout", "1ms"]);
    eventually("the gate began", || world.path("began").exists());
    assert_eq!((action(lead), night.coordinator()), ("idle".into(), json!("eye")));
    owner.write("../go", "");
    eye.ok(&["merge"]);
    assert_eq!((action(lead), night.coordinator()), ("plan".into(), json!("lead")));
}

#[test]
fn a_silent_coordinator_keeps_its_role_while_nothing_waits_on_it() {
    let night = Night::start();
    night.pass(15, &[&night.shift.eye]);
    assert_eq!(night.coordinator(), "lead");
}

#[test]
fn with_no_live_observer_the_coordinator_verifies_and_with_neither_the_owner_hears() {
    let night = Night::start();
    let Shift { owner, lead, one, .. } = &night.shift;
    night.shift.submitted(one, "alpha");
    night.pass(20, &[lead, one]);
    obey(lead, "verify", 0);
    owner.git(&["config", "artel.notify", "echo \"$ARTEL_EVENT $ARTEL_TEXT\" >> ../notified"]);
    night.pass(10, &[one]);
    eventually("the owner heard", || {
        owner.read("../notified").contains("vacancy work waits on the coordinator lead")
    });
    assert_eq!(night.coordinator(), "lead");
}

#[test]
fn a_long_build_keeps_the_claim_and_a_killed_session_hands_over_all_its_work_once() {
    let night = Night::start();
    let Shift { owner, lead, one, two, eye, world } = &night.shift;
    lead.add(&["alpha"]);
    one.ok(&["claim"]);
    let commit = one.build("alpha");
    for (path, contents) in [
        ("src/alpha.txt", &b"alpha\nhalf done\n"[..]),
        ("new/image.bin", b"\0\xff\x01"),
        (".env", b"SECRET"),
    ] {
        one.write(path, contents);
    }
    let before = one.git(&["status", "--porcelain"]);
    let mut build = one
        .artel(&["run", "--", "sh", "-c", "touch ../began; sleep 600"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the build began", || world.path("began").exists());
    for _ in 0..8 {
        let beat = owner.rev("refs/artel/beats/one");
        night.pass(5, &[lead]);
        eventually("the build beat", || owner.rev("refs/artel/beats/one") != beat);
    }
    assert_eq!(lead.state("1"), "claimed");

    build.kill().unwrap();
    build.wait().unwrap();
    night.pass(25, &[lead, two, eye]);
    assert_eq!(lead.state("1"), "claimed");
    night.pass(15, &[lead, two, eye]);
    assert_eq!(lead.ok(&["log", "1"]).matches("rescue 1").count(), 1);
    assert_has!(two.ok(&["claim"]), "released, since one was silent");
    assert_eq!(
        (two.rev("HEAD"), two.git(&["status", "--porcelain"])),
        (commit.clone(), before.clone())
    );
    assert_eq!(std::fs::read(two.dir.join("new/image.bin")).unwrap(), b"\0\xff\x01");
    assert!(!two.dir.join(".env").exists());
    assert!(
        !owner
            .try_git(&["cat-file", "-e", &two.git(&["hash-object", "src/alpha.txt"])])
            .status
            .success()
    );

    one.refuses(4, &["submit"], "now held by two: released, since one was silent");
    assert_eq!((one.rev("artel/1/one"), one.git(&["status", "--porcelain"])), (commit, before));
    assert_has!(one.ok(&["inbox"]), "git artel next --wait --as one", "Task 1 was released");
}

#[test]
fn a_closed_lid_takes_nobodys_work() {
    let night = Night::start();
    let Shift { lead, one, two, eye, world, .. } = &night.shift;
    night.shift.verified(two, "alpha");
    lead.add(&["beta"]);
    one.ok(&["claim"]);
    night.pass(0, &[lead, eye]);
    world.set_clock(Duration::from_hours(8));
    assert_eq!(eye.ok(&["tick"]) + &lead.ok(&["tick"]), "");
    assert_eq!((night.coordinator(), lead.state("2")), (json!("lead"), "claimed".into()));
}

#[test]
fn only_the_neighbour_wakes_a_stale_session_and_it_backs_off() {
    let night = Night::start();
    let Shift { owner, lead, two, eye, .. } = &night.shift;
    owner.git(&["config", "artel.wake", "echo \"$ARTEL_ABOUT: $ARTEL_TEXT\" >> ../woken"]);
    night.pass(45, &[lead, two, eye]);
    let line = "one: Run `git artel next --wait --as one`, do what it says, and repeat.\n";
    eventually("it was woken after 20, 25 and 35 minutes", || {
        owner.read("../woken") == line.repeat(3)
    });
    assert_has!(owner.ok(&["log", "--session", "lead"]), "nudge: one has been silent for 35m");
    assert_eq!(night.shift.one.json(&["inbox"])["messages"].as_array().unwrap().len(), 1);
}

#[test]
fn an_alarm_that_fails_or_hangs_is_reported_and_holds_nothing_up() {
    let night = Night::start();
    let Shift { owner, lead, one, two, eye, .. } = &night.shift;
    lead.add(&["alpha"]);
    one.ok(&["claim"]);
    owner.git(&["config", "artel.wake", "echo no such pane >&2; exit 7"]);
    owner.git(&["config", "artel.notify", "while [ -e ../project ]; do sleep 0.2; done"]);
    assert_has!(
        night.pass(30, &[lead, two, eye]),
        "artel.wake failed",
        "no such pane",
        "artel.notify has not finished",
        "task 1 is open again"
    );
    assert_has!(owner.ok(&["log", "--session", "lead"]), "alarm: artel.wake failed");
}

#[test]
fn an_empty_board_is_waited_on_in_one_silent_call() {
    let night = Night::start();
    let Shift { owner, lead, one, two, eye, .. } = &night.shift;
    assert_eq!(one.json_exits(3, &["next", "--wait", "--timeout", "50ms"])["action"], "idle");
    let waiting = one
        .artel(&["next", "--wait"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    for _ in 0..12 {
        let beat = owner.rev("refs/artel/beats/one");
        assert_eq!(night.pass(5, &[lead, two, eye]), "");
        eventually("the waiter beat", || owner.rev("refs/artel/beats/one") != beat);
    }
    lead.add(&["alpha"]);
    let output = waiting.wait_with_output().unwrap();
    assert_eq!(
        (text(&output.stdout).as_str(), text(&output.stderr).as_str()),
        ("claim: task 1: alpha\nrun: git artel claim\n", "")
    );
}

#[test]
fn a_coordinator_with_nothing_to_plan_is_told_once_and_can_then_wait() {
    let shift = Shift::start();
    assert_eq!(shift.lead.json(&["next", "--wait"])["action"], "plan");
    shift.lead.exits(3, &["next", "--wait", "--timeout", "50ms"]);
    shift.merged(&shift.one, "alpha");
    assert_eq!(shift.lead.json(&["next", "--wait"])["action"], "plan");
}

#[test]
fn the_wait_that_an_idle_session_is_advised_fits_its_clients_shell() {
    let shift = Shift::start();
    let advice = |place: &crate::world::Place| place.json_exits(3, &["next"])["command"].clone();
    assert_eq!(advice(&shift.one), "git artel next --wait --timeout 25s");
    assert_eq!(
        advice(&shift.one.with_env("GEMINI_CLI", "1")),
        "git artel next --wait --timeout 4m"
    );
}
