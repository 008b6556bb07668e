//! A task's uncommitted files come back to whoever claims it next.

use crate::{
    assert_has,
    world::{Place, Shift},
};
use std::{fs, time::Duration};

const BINARY: &[u8] = b"\0\xff\r\n";

/// `one` holds task 1, with a commit and with a changed, a removed and two new files.
fn at_work() -> Shift {
    let shift = Shift::start();
    shift.one.begin(&shift.lead, "alpha");
    shift.one.build("alpha");
    shift.one.write("src/base.txt", "changed\n");
    shift.one.write("new folder/wip", "new\n");
    shift.one.write("picture", BINARY);
    fs::remove_file(shift.one.dir.join("tests/base.sh")).unwrap();
    shift
}

#[track_caller]
fn has_the_files(tree: &Place) {
    assert_eq!(tree.read("src/base.txt") + &tree.read("new folder/wip"), "changed\nnew\n");
    assert_eq!(fs::read(tree.dir.join("picture")).unwrap(), BINARY);
    assert!(!tree.dir.join("tests/base.sh").exists());
}

fn lose_tree(shift: &Shift, tree: &Place, name: &str) {
    fs::remove_dir_all(&tree.dir).unwrap();
    shift.owner.git(&["worktree", "prune"]);
    assert_eq!(shift.owner.join(name, "executor").dir, tree.dir);
}

#[test]
fn they_come_back_to_a_new_tree_under_the_same_name() {
    let shift = at_work();
    shift.owner.ok(&["release", "1"]);
    assert_has!(shift.owner.ok(&["show", "1"]), "saved files", "snapshots/");
    lose_tree(&shift, &shift.one, "one");
    let claimed = shift.one.json(&["claim", "1"]);
    has_the_files(&shift.one);
    assert_eq!(claimed["saved_files"].as_array().unwrap().len(), 0);
}

#[test]
fn they_come_back_to_the_same_tree_once_it_was_cleaned_for_other_work() {
    let shift = at_work();
    let one = &shift.one;
    one.ok(&["release"]);
    one.git(&["reset", "--hard"]);
    one.git(&["clean", "-fd"]);
    shift.submitted(one, "beta");
    one.ok(&["claim", "1"]);
    has_the_files(one);
}

#[test]
fn they_come_back_after_the_ring_took_the_task_from_a_silent_session() {
    let shift = at_work();
    for minutes in (0..=60).step_by(5) {
        shift.world.set_clock(Duration::from_mins(minutes));
        [&shift.lead, &shift.eye, &shift.two].iter().for_each(|live| _ = live.ok(&["tick"]));
    }
    assert_eq!(shift.owner.state("1"), "open");
    lose_tree(&shift, &shift.one, "one");
    shift.one.ok(&["claim", "1"]);
    has_the_files(&shift.one);
}

#[test]
fn they_outlast_a_holder_who_never_got_them_or_lost_them() {
    let shift = at_work();
    let Shift { lead, one, two, .. } = &shift;
    one.ok(&["release"]);
    lose_tree(&shift, one, "one");
    lead.ok(&["assign", "1", "one"]);
    lead.ok(&["release", "1"]);
    two.ok(&["claim", "1"]);
    has_the_files(two);
    lose_tree(&shift, two, "two");
    lead.ok(&["release", "1"]);
    one.ok(&["claim", "1"]);
    has_the_files(one);
}

#[test]
fn a_file_that_its_holder_has_thrown_away_stays_away() {
    let shift = at_work();
    let Shift { one, two, .. } = &shift;
    one.ok(&["release"]);
    two.ok(&["claim", "1"]);
    fs::remove_file(two.dir.join("picture")).unwrap();
    two.ok(&["claim", "1"]);
    assert!(!two.dir.join("picture").exists());
    two.ok(&["release"]);
    lose_tree(&shift, one, "one");
    one.ok(&["claim", "1"]);
    assert_eq!(one.read("new folder/wip"), "new\n");
    assert!(!one.dir.join("picture").exists());
}

#[test]
fn they_do_not_come_back_once_the_work_was_submitted() {
    let shift = at_work();
    let Shift { one, two, eye, .. } = &shift;
    one.ok(&["release"]);
    two.ok(&["claim", "1"]);
    two.git(&["reset", "--hard"]);
    two.git(&["clean", "-fd"]);
    two.ok(&["submit"]);
    eye.ok(&["reject", "1", "--reason", "more"]);
    lose_tree(&shift, two, "two");
    two.ok(&["claim", "1"]);
    assert_eq!(two.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_newer_edit_is_never_overwritten_and_the_other_files_still_come() {
    let shift = at_work();
    let one = &shift.one;
    one.ok(&["release"]);
    one.git(&["clean", "-fd"]);
    one.write("src/base.txt", "newer\n");
    assert_has!(one.exits(0, &["claim", "1"]), "src/base.txt were not applied", "snapshots/");
    assert_eq!(one.read("src/base.txt") + &one.read("new folder/wip"), "newer\nnew\n");
    let patch = one.json(&["show", "1"])["saved_files"][0].as_str().unwrap().to_owned();
    assert_has!(one.read(&patch), "+changed");
}

#[test]
fn deleting_the_board_keeps_the_patches() {
    let shift = at_work();
    shift.one.ok(&["release"]);
    let patch = shift.owner.json(&["show", "1"])["saved_files"][0].as_str().unwrap().to_owned();
    assert_has!(shift.owner.ok(&["uninstall", "--board"]), "artel/snapshots");
    assert_has!(shift.owner.read(&patch), "+changed");
}
