//! What a git that is killed in the owner's checkout leaves, and what of the owner's must stay.

use super::shell;
use crate::world::{Shift, World};
use std::{fs, os::unix::process::ExitStatusExt};

/// Lands two files, and has git and its command killed when the second is to be written.
fn interrupted() -> Shift {
    let shift = Shift::start();
    shift.verified(&shift.one, "alpha");
    let die = "set -- $(ps -o ppid= -p $PPID 2>/dev/null || cut -d' ' -f4 /proc/$PPID/stat)
        case $PWD in */project) kill -9 $PPID $1 ;; *) cat ;; esac";
    shift.owner.write("../die.sh", die);
    shift.owner.write(".git/info/attributes", "tests/alpha.sh filter=die\n");
    shift.owner.git(&["config", "filter.die.smudge", ". ../die.sh"]);
    assert_eq!(shift.lead.artel(&["merge", "1"]).output().unwrap().status.signal(), Some(9));
    shift.owner.git(&["config", "--unset", "filter.die.smudge"]);
    assert!(shift.owner.dir.join(".git/index.lock").exists());
    assert_eq!(shift.owner.read("src/alpha.txt"), "alpha\n");
    shift
}

#[test]
fn a_half_moved_checkout_is_mended_and_the_owners_own_edits_stay() {
    let Shift { owner, lead, world: _world, .. } = interrupted();
    owner.write("src/base.txt", "mine\n");
    fs::remove_file(owner.dir.join("tests/base.sh")).unwrap();
    lead.ok(&["tick"]);
    assert_eq!(lead.json(&["status"])["target"]["standing"], "current");
    assert_eq!(owner.git(&["status", "--porcelain"]), " M src/base.txt\n D tests/base.sh");
}

#[test]
fn a_file_that_the_owner_changed_after_the_kill_is_not_taken_for_gits() {
    let Shift { owner, lead, world: _world, .. } = interrupted();
    owner.write("src/alpha.txt", "alp");
    lead.ok(&["tick"]);
    assert_eq!(owner.read("src/alpha.txt"), "alp");
    assert_eq!(lead.json(&["status"])["target"]["standing"], "lagging");
}

#[test]
fn the_lock_of_the_owners_own_git_is_never_removed() {
    let shift = Shift::start();
    shift.verified(&shift.one, "alpha");
    shell(&shift.owner, "touch -t 202001010000 .git/index.lock; rm src/base.txt");
    assert_eq!(shift.lead.json(&["merge", "1"])["target"]["standing"], "lagging");
    shift.lead.ok(&["tick"]);
    assert!(shift.owner.dir.join(".git/index.lock").exists());
    assert_eq!(shift.owner.git(&["status", "--porcelain"]), " D src/base.txt");
}

#[test]
fn a_lock_file_that_a_killed_git_left_on_the_board_is_cleared() {
    let (world, owner) = World::board();
    owner.write(".git/refs/artel/board.lock", "");
    assert_eq!(owner.add(&["alpha"]), "1");
    super::assert_git_is_content(&world, &owner);
}
