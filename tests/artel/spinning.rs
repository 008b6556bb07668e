//! A keeper whose agent gets nowhere: it backs off, tells the owner, and stops.

use crate::{
    assert_has,
    unattended::{AGENT, Night},
    world::{Place, eventually},
};
use serde_json::Value;
use std::time::Duration;

/// With this tick the first back-off outlasts any test, and with the other all five take a second.
const SLOW: &str = "100h";
const FAST: &str = "500ms";
const HEADLESS: &[&str] = &["--headless"];
const COMMIT: &str = "git -c user.name=T -c user.email=t@example.invalid commit -q --allow-empty";

impl Night {
    fn with_tick(tick: &str) -> Night {
        let night = Night::new();
        night.owner.ok(&["config", "tick", tick]);
        let notify = r#"echo "$ARTEL_EVENT $ARTEL_TEXT" >>"$MISHAPS/news""#;
        night.owner.git(&["config", "artel.notify", notify]);
        night
    }

    /// Runs `script` for the jobs whose action matches, and counts those runs.
    fn spin(&self, actions: &str, script: &str, mode: &[&str]) {
        let count = r#"echo >>"$MISHAPS/runs""#;
        let command = format!("case $ARTEL_ACTION in {actions}) {count}; {script};; esac");
        self.owner.ok(&[&["up", "--executors", "1", "--command", &command], mode].concat());
    }

    fn runs(&self) -> usize {
        self.file("runs").len()
    }

    fn stuck(&self) -> Vec<Value> {
        self.owner.json(&["report"])["needs_owner"]["stuck"].as_array().unwrap().clone()
    }

    fn await_news(&self, words: &str) {
        eventually(&format!("notify said {words:?}"), || self.file("news").contains(words));
    }

    /// Task 1, submitted by a session that `up` does not run.
    fn submitted(&self) -> Place {
        self.owner.add(&["Greet"]);
        let one = self.owner.join("one", "executor");
        one.ok(&["claim"]);
        one.build("greet");
        one.ok(&["submit"]);
        one
    }
}

#[test]
fn a_job_that_is_left_undone_needs_the_owner_from_the_first_back_off() {
    let night = Night::with_tick(SLOW);
    night.add_parts(1);
    night.spin("claim", "echo hunter$((1 + 1))", HEADLESS);
    eventually("it was stuck", || !night.stuck().is_empty());
    night.owner.ok(&["down"]);
    assert_eq!((night.runs(), night.file("news")), (1, String::new()));
    let report = night.owner.ok(&["report", "--all"]);
    assert_has!(&report, "executor-1 has no progress in 1 run on claim: task 1");
    assert_has!(&report, "tail .git/artel/up/executor-1.log");
    assert_has!(night.owner.read(".git/artel/up/executor-1.log"), "hunter2");
    assert!(!(report + &night.journal("executor-1")).contains("hunter2"));

    night.spin("claim|work", AGENT, HEADLESS);
    eventually("it landed", || night.owner.state("1") == "merged");
    eventually("the executor left the list", || night.stuck().is_empty());
}

#[test]
fn an_outage_costs_a_keeper_no_tries_and_a_new_up_tries_again_at_once() {
    let night = Night::with_tick(FAST);
    night.submitted();
    let check = "[ ! -e \"$MISHAPS/down\" ] || { echo hunter$((1 + 1)); exit 1; }; sh check.sh";
    night.owner.ok(&["config", "check", check]);
    night.owner.write("../outside/down", "");
    night.spin("verify", "git artel verify", HEADLESS);
    let log = || night.owner.read(".git/artel/up/observer-1.log");
    eventually("it was tried more often than a failing job", || {
        log().matches("(with no model)").count() > 7
    });
    night.owner.ok(&["config", "tick", SLOW]);
    let health = || night.owner.json(&["report"])["needs_owner"]["outage"].clone();
    let tries = health()["tries"].as_u64();
    eventually("a long pause began", || health()["tries"].as_u64() > tries);
    night.owner.ok(&["down"]);
    assert_eq!(night.file("news").matches("outage no work can be tested").count(), 1);
    assert!(night.stuck().iter().all(|it| it["session"] != "observer-1"));
    assert!(!(night.owner.ok(&["report", "--all"]) + &night.file("news")).contains("hunter2"));

    std::fs::remove_file(night.world.path("outside/down")).unwrap();
    night.spin("verify", "git artel verify", HEADLESS);
    eventually("it passed", || ["verified", "merged"].contains(&night.owner.state("1").as_str()));
}

#[test]
fn an_executors_writes_that_change_nothing_are_no_progress() {
    let edit = r#"cat "$MISHAPS/runs" >draft"#;
    for (script, runs) in [
        (format!("git artel claim; git artel note 1 again; {edit}"), 7),
        (format!("git artel claim; echo a >a; git add a; {COMMIT} -m again; exit 1"), 7),
        ("git artel claim; git artel release".into(), 6),
        ("[ $ARTEL_ACTION = claim ] && git artel claim || git artel release".into(), 7),
    ] {
        let night = Night::with_tick(FAST);
        night.owner.add(&["Greet"]);
        night.spin("claim|work", &script, HEADLESS);
        night.await_news("crash gave up on executor-1");
        assert_eq!(night.runs(), runs, "{script}");
        assert_eq!(night.stuck()[0]["keeper"], "stopped");
    }
}

#[test]
fn mail_between_the_runs_does_not_hide_that_the_job_is_the_same() {
    let night = Night::with_tick(FAST);
    night.owner.add(&["Greet"]);
    night.up(r#"if [ $ARTEL_ACTION = read ]; then
            git artel inbox --json | grep -o '"id":"[^"]*"' | cut -d'"' -f4 | xargs git artel ack
        else
            echo >>"$MISHAPS/runs"; git artel send executor-1 'Try again.' --as observer-1
        fi"#);
    night.await_news("crash gave up on executor-1");
    assert_eq!(night.runs(), 6);
}

#[test]
fn every_other_kind_of_job_is_given_up_too() {
    type Scene = fn(&Night);
    let verified: Scene = |night| {
        night.submitted();
        night.owner.ok(&["verify"]);
        night.owner.write("../project-lab-coordinator-1", "in the way of its lab");
    };
    let asked: Scene = |night| {
        night.owner.ok(&["config", "vote_within", "1h"]);
        night.up("true");
        night.owner.ok(&["down"]);
        let options = ["--option=a", "--option=b", "--default=a", "--undo-cost=none"];
        night.owner.ok(&[&["ask", "Which?", "--as", "observer-1"], &options[..]].concat());
    };
    let mailed: Scene = |night| {
        night.up("true");
        night.owner.ok(&["down"]);
        night.owner.ok(&["send", "executor-1", "Hello."]);
    };
    for (action, script, scene) in [
        ("merge", "git artel merge; git artel add \"Mend $$\" --after 1", verified),
        ("vote", "git artel escalate \"Which, $$?\"", asked),
        ("read", "git artel inbox", mailed),
        ("plan", "git artel add \"Idea $$\"; git artel drop $(wc -c <\"$MISHAPS/runs\")", |_| {}),
        ("plan", "exit 1", |_| {}),
    ] {
        let night = Night::with_tick(FAST);
        scene(&night);
        night.spin(action, script, HEADLESS);
        night.await_news(&format!(" ({action}: "));
        assert!(night.stuck().iter().any(|it| it["keeper"] == "stopped" && it["runs"] == 6));
    }
}

#[test]
fn a_task_that_keeps_failing_the_gate_is_parked_and_stops_no_keeper() {
    let night = Night::with_tick(FAST);
    night.owner.add(&["Greet"]);
    night.owner.ok(&["config", "gate", "test ! -e src/part1.txt"]);
    night.owner.ok(&["up", "--headless", "--executors", "1", "--command", AGENT]);
    eventually("it was parked", || night.owner.state("1") == "parked");
    assert_has!(
        night.owner.ok(&["report", "--all"]),
        "task 1 is parked",
        "failed to merge 3 times"
    );
    assert_eq!(night.file("news"), "");
}

#[test]
fn an_agent_that_commits_forever_meets_a_cap_that_a_restart_does_not_lift() {
    let night = Night::with_tick(SLOW);
    night.owner.ok(&["config", "stale_after", SLOW]);
    night.owner.add(&["Greet"]);
    let script = format!(r#"git artel claim; cp "$MISHAPS/runs" a; git add a; {COMMIT} -m more"#);
    night.spin("claim|work", &script, HEADLESS);
    night.await_news("cap executor-1 was launched too often");
    // The first run took the task to a new state.
    assert_eq!(night.runs(), 1 + 30);
    assert_has!(night.owner.ok(&["report"]), "executor-1 reached the cap of 30 runs an hour");

    night.owner.ok(&["down"]);
    night.world.set_clock(Duration::from_mins(30));
    night.spin("claim|work", &script, HEADLESS);
    night.world.set_clock(Duration::from_mins(70));
    eventually("it was capped again", || night.file("news").matches("cap executor").count() == 2);
    assert_eq!(night.runs(), 1 + 30 + 30);
}

#[test]
fn an_agent_that_kills_its_keeper_gains_no_tries() {
    let night = Night::with_tick(FAST);
    night.owner.add(&["Greet"]);
    night.spin("claim", "kill -s KILL $PPID", HEADLESS);
    eventually("it gave up", || {
        night.owner.ok(&["up"]);
        night.file("news").contains("the keeper was killed")
    });
    // The last `up` may have come after the keeper stopped, which asks for one more try.
    assert!((6..=7).contains(&night.runs()), "{}", night.runs());
}

#[test]
fn a_slow_job_that_the_agent_left_running_is_waited_for_and_is_no_failure() {
    let night = Night::with_tick(SLOW);
    night.submitted();
    let go = night.world.path("go");
    let check = format!(
        "grep -qs slow src/greet.txt && until [ -e {go:?} ]; do sleep 0.02; done; sh check.sh"
    );
    night.owner.ok(&["config", "check", &check]);
    night.spin(
        "verify",
        "git artel verify --replace src/greet.txt greet slow --timeout 1ms",
        HEADLESS,
    );
    let log = || night.owner.read(".git/artel/up/observer-1.log");
    eventually("the keeper waited", || log().contains("the agent left running"));
    assert_eq!(night.owner.state("1"), "submitted");
    night.owner.write("../go", "");
    eventually("it landed", || night.owner.state("1") == "merged");
    night.owner.ok(&["down"]);
    assert_eq!((night.runs(), log().contains("next try")), (1, false), "{}", log());
}
