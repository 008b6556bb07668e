//! Landing verified work, and how the target follows.

use crate::{
    assert_has,
    world::{Shift, World},
};

fn standing(shift: &Shift) -> String {
    shift.owner.json(&["status"])["target"]["standing"].as_str().unwrap().into()
}

/// Verifies a task whose commit has these files besides a guarded feature.
fn verified_with(shift: &Shift, name: &str, files: &[(&str, &str)]) -> String {
    let id = shift.lead.add(&[name]);
    shift.one.ok(&["claim", &id]);
    files.iter().for_each(|(path, contents)| shift.one.write(path, contents));
    shift.one.build(name);
    shift.one.ok(&["submit"]);
    shift.eye.ok(&["verify", &id]);
    id
}

#[test]
fn waiting_tasks_share_one_gate_run_and_land_their_exact_commits() {
    let shift = Shift::start();
    let commits = ["alpha", "beta", "gamma"]
        .map(|name| (shift.verified(&shift.one, name), shift.one.rev("HEAD")).1);
    shift.lead.ok(&["config", "gate", "echo >> ../gates"]);
    assert_eq!(shift.lead.json(&["merge"])["merged"].as_array().unwrap().len(), 3);
    assert_eq!(shift.owner.read("../gates"), "\n");
    assert_eq!(["main^^", "main^^2", "main^2"].map(|revision| shift.owner.rev(revision)), commits);
    assert_has!(
        shift.owner.git(&["log", "--notes=artel/*", "-1", "main"]),
        "Merge task 3: gamma",
        "the gate is green"
    );
    shift.lead.refuses(3, &["merge"], "no verified task");
    assert_eq!(shift.lead.json(&["merge", "1"])["state"], "merged");
}

#[test]
fn of_two_tasks_that_pass_alone_and_fail_together_the_second_does_not_land() {
    let shift = Shift::start();
    shift.verified(&shift.one, "alpha");
    verified_with(&shift, "beta", &[("tests/alone.sh", "test ! -e src/alpha.txt\n")]);
    shift.verified(&shift.two, "gamma");
    assert_has!(shift.lead.exits(6, &["merge"]), "FAILED tests/alone.sh");
    assert_eq!(["1", "2", "3"].map(|id| shift.lead.state(id)), ["merged", "rework", "merged"]);
    assert!(!shift.owner.dir.join("src/beta.txt").exists());
}

#[test]
fn a_conflict_goes_back_with_a_command_that_starts_the_rebase() {
    let shift = Shift::start();
    shift.verified(&shift.one, "alpha");
    shift.owner.commit(&[("src/alpha.txt", "the owner's\n")]);
    let task = shift.lead.json_exits(6, &["merge", "1"]);
    let reason = task["reason"].as_str().unwrap();
    assert_has!(reason, "conflicts in src/alpha.txt");
    let command: Vec<&str> =
        reason.split('`').nth(1).unwrap().split(' ').skip(1).chain(["-Xtheirs"]).collect();
    shift.one.git(&command);
    shift.one.ok(&["submit"]);
    shift.eye.ok(&["verify"]);
    shift.lead.ok(&["merge"]);
    assert_eq!(shift.owner.read("src/alpha.txt"), "alpha\n");
}

#[test]
fn an_amended_commit_needs_verifying_again() {
    let shift = Shift::start();
    shift.verified(&shift.one, "alpha");
    shift.one.git(&["commit", "-q", "--amend", "-m", "reworded"]);
    shift.one.ok(&["submit"]);
    shift.lead.refuses(5, &["merge", "1"], "is submitted");
    shift.eye.ok(&["verify"]);
    let verified = shift.one.rev("HEAD");
    shift.one.build("unverified");
    assert_has!(shift.lead.exits(0, &["merge", "1"]), "only the verified commit landed");
    assert_eq!(shift.owner.rev("main"), verified);
}

#[test]
fn the_gate_finds_a_sibling_repository_from_every_tree() {
    let (world, owner) = World::project();
    owner.write("../sibling/schema", "");
    owner.ok(&["init", "--check", "test -e ../sibling/schema && sh check.sh"]);
    let shift = Shift::on(world, owner);
    shift.merged(&shift.one, "alpha");
    shift.two.ok(&["run", "--", "test", "-e", "../sibling/schema"]);
}

#[test]
fn the_owners_edits_make_the_target_lag_and_the_crew_carries_on() {
    let shift = Shift::start();
    shift.owner.git(&["config", "merge.autoStash", "true"]);
    shift.owner.write(".git/info/exclude", "src/alpha.txt\n");
    shift.lead.add(&["alpha"]);
    shift.one.ok(&["claim"]);
    shift.one.write("src/alpha.txt", "alpha\n");
    shift.one.git(&["add", "-f", "src/alpha.txt"]);
    shift.one.build("alpha");
    shift.one.ok(&["submit"]);
    shift.eye.ok(&["verify"]);
    shift.owner.write("src/alpha.txt", "ignored, and the owner's\n");
    shift.lead.ok(&["merge"]);
    assert_eq!(
        (standing(&shift).as_str(), shift.owner.read("src/alpha.txt").as_str()),
        ("lagging", "ignored, and the owner's\n")
    );

    shift.merged(&shift.two, "beta");
    assert_eq!(shift.two.read("src/alpha.txt"), "alpha\n");
    std::fs::remove_file(shift.owner.dir.join("src/alpha.txt")).unwrap();
    let own = shift.owner.commit(&[("own", "")]);
    assert_eq!(standing(&shift), "diverged");
    shift.lead.ok(&["merge"]);
    assert_eq!((standing(&shift).as_str(), shift.owner.rev("main^1")), ("current", own));
    assert_eq!(shift.owner.read("src/beta.txt"), "beta\n");
}

#[test]
fn a_rewound_target_is_not_moved_back_and_work_on_the_lost_commits_is_sent_back() {
    let shift = Shift::start();
    let start = shift.owner.rev("main");
    shift.merged(&shift.one, "alpha");
    shift.verified(&shift.one, "beta");
    shift.owner.git(&["reset", "-q", "--hard", &start]);
    assert_eq!(standing(&shift), "rewound");
    shift.lead.refuses(5, &["merge"], "git artel retarget");
    assert_has!(shift.owner.exits(0, &["retarget"]), "task 1 stays merged");
    assert_has!(shift.lead.exits(6, &["merge"]), "no longer has");
    assert_eq!(shift.owner.rev("main"), start);
    shift.merged(&shift.two, "gamma");
    assert!(!shift.owner.dir.join("src/alpha.txt").exists());
}

#[test]
fn a_verdict_that_is_voided_during_the_gate_does_not_land() {
    let shift = Shift::start();
    shift.verified(&shift.one, "alpha");
    let start = shift.owner.rev("main");
    shift.lead.ok(&["config", "gate", "git artel reject 1 --reason late --as eye"]);
    assert_has!(shift.lead.exits(5, &["merge", "1"]), "changed during the gate");
    assert_eq!(shift.owner.rev("main"), start);
}
