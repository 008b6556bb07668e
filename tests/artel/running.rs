//! Isolated runs, and jobs that outlive their caller.

use crate::{
    assert_has,
    world::{Shift, eventually, race, text},
};
use std::time::Duration;

#[test]
fn runs_at_the_same_time_share_no_id_port_or_temp_folder() {
    let shift = Shift::start();
    // Each waits until both have begun.
    let script = "touch ../$ARTEL_SESSION.up; until [ -e ../one.up -a -e ../two.up ]; do sleep 0.02; done; printf '%s\\n' $ARTEL_RUN_ID $ARTEL_PORT $TMPDIR $COMPOSE_PROJECT_NAME";
    let outputs = race(
        [&shift.one, &shift.two].map(|session| session.artel(&["run", "--", "sh", "-c", script])),
    );
    let values = text(&outputs[0].stdout) + &text(&outputs[1].stdout);
    assert_eq!(values.lines().collect::<std::collections::BTreeSet<_>>().len(), 8, "{values}");
    shift.one.exits(42, &["run", "--", "sh", "-c", "exit 42"]);
}

#[test]
fn with_one_slot_a_cleanup_by_a_fixed_label_hurts_no_neighbour() {
    let shift = Shift::start();
    shift.lead.ok(&["config", "check_slots", "1"]);
    let script =
        "rm -f ../label.*; touch ../label.$ARTEL_RUN_ID; sleep 0.2; test -e ../label.$ARTEL_RUN_ID";
    let outputs = race(
        [&shift.one, &shift.two, &shift.eye]
            .map(|session| session.artel(&["run", "--", "sh", "-c", script])),
    );
    assert!(outputs.iter().all(|output| output.status.success()));
}

#[test]
fn a_check_started_from_a_hook_cannot_touch_the_real_repository() {
    let shift = Shift::start();
    let git_dir = shift.one.git(&["rev-parse", "--absolute-git-dir"]);
    let in_hook = shift
        .one
        .with_env("GIT_DIR", &git_dir)
        .with_env("GIT_INDEX_FILE", format!("{git_dir}/index"));
    let config = shift.owner.read(".git/config");
    in_hook.ok(&[
        "run",
        "--",
        "sh",
        "-c",
        "cd $TMPDIR && git init -q && git config user.name intruder && touch f && git add f",
    ]);
    assert_eq!(shift.owner.read(".git/config"), config);
    assert_eq!(shift.one.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_job_outlives_its_caller_beats_and_is_reattached_by_the_same_command() {
    let shift = Shift::start();
    shift.submitted(&shift.one, "alpha");
    shift.lead.ok(&["config", "gate", "echo >> ../gates; until [ -e ../go ]; do sleep 0.05; done"]);
    shift.eye.ok(&["verify", "--timeout", "5m"]);
    assert_has!(shift.lead.exits(8, &["merge", "1", "--timeout", "10ms"]), "same command");
    assert_eq!(
        shift.lead.json_exits(8, &["merge", "1", "--timeout", "20ms"])["error"]["kind"],
        "running"
    );

    let beat = shift.owner.rev("refs/artel/beats/lead");
    shift.world.set_clock(Duration::from_mins(4));
    eventually("the job beat", || shift.owner.rev("refs/artel/beats/lead") != beat);
    shift.owner.write("../go", "");
    eventually("the job landed the task", || shift.owner.state("1") == "merged");
    assert_eq!(shift.lead.json(&["merge", "1"])["merged"][0]["id"], 1);
    assert_eq!(shift.owner.read("../gates"), "\n");
}

#[test]
fn a_job_hands_over_its_output_and_exit_code_once() {
    let shift = Shift::start();
    let run = |timeout| {
        [
            "run",
            "--timeout",
            timeout,
            "--",
            "sh",
            "-c",
            "until [ -e ../go ]; do sleep 0.05; done; echo done | tee -a ../runs; exit 9",
        ]
    };
    shift.one.exits(8, &run("10ms"));
    shift.owner.write("../go", "");
    assert_eq!(shift.one.exits(9, &run("5m")), "done\n");
    assert_eq!(shift.owner.read("../runs"), "done\n");
    shift.one.exits(9, &run("5m"));
    assert_eq!(shift.owner.read("../runs"), "done\ndone\n");
}
