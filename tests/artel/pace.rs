//! What a verification costs, what survives a kill, what it never passes, and replays.

use crate::{
    assert_has,
    probe::lines,
    world::{Place, Shift, World, eventually, text},
};
use std::{fs, process::Stdio};

/// A zombie is not.
pub fn is_alive(place: &Place, pid: &str) -> bool {
    let state = place.command("ps", &["-o", "stat=", "-p", pid.trim()]).output().unwrap();
    text(&state.stdout).trim().starts_with(|state| state != 'Z')
}

fn shift_with(settings: &[(&str, &str)]) -> Shift {
    let (world, owner) = World::unconfined();
    for (key, value) in settings {
        owner.ok(&["config", key, value]);
    }
    Shift::on(world, owner)
}

/// Submits a task of these files, as task 1.
fn submit(shift: &Shift, files: &[(&str, &str)]) {
    shift.lead.add(&["work"]);
    shift.one.ok(&["claim"]);
    shift.one.commit(files);
    shift.one.ok(&["submit"]);
}

/// Takes a task of 14 breaks, `unguarded` of which survive, from submit to merged. Gives the number
/// of full runs after each of the three steps.
fn full_runs(unguarded: usize) -> [usize; 3] {
    let shift = shift_with(&[
        ("check", "printf x >>../full; sh check.sh"),
        ("quick_check", ": {files}; sh check.sh"),
    ]);
    let count = || fs::read(shift.world.path("full")).map_or(0, |marks| marks.len());
    let calls: String = (0..13).map(|n| format!("step_{n}\n")).collect();
    let steps: String = (0..13).map(|n| format!("step_{n}() {{ echo {n}.; }}\n")).collect();
    let tests = (unguarded..13).map(|n| format!(". src/a.sh | grep -qx {n}. || exit\n"));
    submit(&shift, &[("src/a.sh", &calls), ("tests/a.sh", &(steps + &String::from_iter(tests)))]);
    let submitted = count();
    let task = shift.eye.json_exits(if unguarded == 0 { 0 } else { 6 }, &["verify"]);
    let rows = task["evidence"]["breaks"].as_array().unwrap();
    let survivors: Vec<&str> = rows
        .iter()
        .filter(|row| row["outcome"] == "survived")
        .map(|row| row["id"].as_str().unwrap())
        .collect();
    assert_eq!((rows.len(), survivors.len()), (14, unguarded));
    if unguarded > 0 {
        shift.eye.ok(&[&["waive", "1", "--reason", "harmless"], &survivors[..]].concat());
    }
    let verified = count();
    shift.lead.ok(&["merge", "1"]);
    [submitted, verified, count()]
}

#[test]
fn with_a_quick_check_a_task_costs_two_full_runs() {
    assert_eq!(full_runs(0), [0, 1, 2]);
}

#[test]
fn its_survivors_cost_one_more_between_them() {
    assert_eq!(full_runs(4), [0, 2, 3]);
}

#[test]
fn a_kill_during_a_break_leaves_no_process_and_no_break_for_the_next_run() {
    let check = "sh check.sh || { mv ../armed ../fired && { sleep 100 & echo $! >../pid; wait; }; exit 1; }";
    let shift = shift_with(&[("check", check)]);
    let id = shift.submitted(&shift.one, "a");
    fs::write(shift.world.path("armed"), "").unwrap();
    let mut verify = shift.eye.artel(&["verify"]).stdout(Stdio::null()).spawn().unwrap();
    let pid = || fs::read_to_string(shift.world.path("pid")).unwrap_or_default();
    eventually("a break runs", || pid().ends_with('\n'));
    verify.kill().unwrap();
    verify.wait().unwrap();
    eventually("the check is gone", || !is_alive(&shift.eye, &pid()));
    assert_eq!(shift.eye.json(&["verify", &id])["state"], "verified");
    assert_eq!(shift.world.place("project-lab-eye").git(&["status", "--porcelain"]), "");
}

#[test]
fn a_deleted_test_or_a_narrowed_runner_needs_a_waiver() {
    for (kind, file) in [("weakened-test", "tests/base.sh"), ("runner", "check.sh")] {
        let shift = Shift::start();
        shift.lead.add(&["work"]);
        shift.one.ok(&["claim"]);
        match kind {
            "runner" => shift.one.write(file, "sh tests/a.sh\n"),
            _ => drop(shift.one.git(&["rm", file])),
        }
        shift.one.build("a");
        shift.one.ok(&["submit", "--replace", "src/a.txt", "a", "b"]);
        assert_has!(shift.eye.exits(6, &["verify"]), format!("{file}:1 ({kind}: ").as_str());
        assert_eq!(shift.owner.state("1"), "submitted");
    }
}

#[test]
fn breaks_that_prove_nothing_verify_nothing_and_a_red_base_blames_nobody() {
    let tap = "sh check.sh && echo 'TAP version 13' && echo ok 1 && echo 1..1";
    for (trouble, code, outcome) in [
        ("echo 'error: could not compile `a`'; exit 101", 6, "unviable"),
        ("echo 'TAP version 13'; echo 1..0; exit 1", 6, "unviable"),
        (": >../down; echo 'TAP version 13'; echo not ok 1; exit 1", 1, ""),
        ("", 1, ""),
    ] {
        let check = format!(
            "[ ! -e ../down ] || exit 1; {tap} || {{ [ ! -e ../armed ] || . ../armed; echo 'TAP version 13'; echo not ok 1; exit 1; }}"
        );
        let shift = shift_with(&[("check", &check), ("check_timeout", "3s")]);
        shift.submitted(&shift.one, "a");
        fs::write(shift.world.path(if trouble.is_empty() { "down" } else { "armed" }), trouble)
            .unwrap();
        let task = shift.eye.json_exits(code, &["verify"]);
        if !outcome.is_empty() {
            assert_eq!(lines(&task["evidence"], outcome), [1], "{trouble}");
        }
        assert_eq!(shift.owner.state("1"), "submitted", "{trouble}");
    }
}

#[test]
fn a_replay_repeats_the_note_and_changes_nothing() {
    let shift = shift_with(&[("check", "[ -e ../lax ] || sh check.sh")]);
    shift.merged(&shift.one, "a");
    let records = || shift.owner.git(&["for-each-ref", "refs/artel/board", "refs/notes"]);
    let before = records();
    assert_has!(shift.owner.ok(&["verify", "--replay", "main"]), "2 caught, as recorded");
    fs::write(shift.world.path("lax"), "").unwrap();
    assert_has!(
        shift.owner.exits(6, &["verify", "--replay", "main"]),
        "src/a.txt:1 was caught, now survived"
    );
    assert_eq!(records(), before);
    shift.owner.refuses(2, &["verify", "--replay", "main^"], "no note");
}
