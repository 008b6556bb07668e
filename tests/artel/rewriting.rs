//! The owner resets, amends and rebases the target while the crew works.

use crate::{
    assert_has,
    world::{Place, Shift},
};

/// Commits one file with its name for a message, so that no two commits pass for copies.
pub fn commit(place: &Place, path: &str, contents: &str) -> String {
    place.write(path, contents);
    place.git(&["add", "-A"]);
    place.git(&["commit", "-q", "-m", path]);
    place.rev("HEAD")
}

/// Commits the file that the owner will regret.
pub fn regret(owner: &Place) -> String {
    commit(owner, "regret.txt", "a password\n")
}

pub fn undo(owner: &Place) {
    owner.git(&["reset", "-q", "--hard", "HEAD^"]);
}

/// Asserts that `main` has these features, and the regretted file in none of its commits.
#[track_caller]
pub fn assert_clean(place: &Place, features: &[&str]) {
    assert_eq!(place.git(&["log", "--full-history", "--oneline", "main", "--", "regret.txt"]), "");
    for name in features {
        assert_eq!(place.git(&["show", &format!("main:src/{name}.txt")]), *name);
    }
}

/// Runs the first command in backticks that starts with `start`, and says whether it succeeded.
#[track_caller]
pub fn follow_hint(place: &Place, text: &str, start: &str) -> bool {
    let command = text.split('`').skip(1).step_by(2).find(|part| part.starts_with(start));
    let command = command.unwrap_or_else(|| panic!("no `{start}` in {text}"));
    let named = ["GIT_AUTHOR", "GIT_COMMITTER"].iter().fold(place.clone(), |place, who| {
        let place = place.with_env(&format!("{who}_NAME"), "Test");
        place.with_env(&format!("{who}_EMAIL"), "test@example.invalid")
    });
    named.command("sh", &["-c", command]).output().unwrap().status.success()
}

fn start_alpha(shift: &Shift) -> String {
    shift.one.ok(&["claim", &shift.lead.add(&["alpha"])]);
    shift.one.build("alpha")
}

/// Lands what `executor` has out, and gives what `submit` printed.
#[track_caller]
fn finish(shift: &Shift, executor: &Place) -> String {
    let printed = executor.exits(0, &["submit"]);
    shift.eye.ok(&["verify"]);
    shift.lead.ok(&["merge"]);
    shift.owner.ok(&["fsck"]);
    printed
}

fn is_on_a_ref(place: &Place, commit: &str) -> bool {
    !place.git(&["for-each-ref", "--contains", commit]).is_empty()
}

fn prune(owner: &Place) {
    owner.git(&["reflog", "expire", "--expire=now", "--all"]);
    owner.git(&["gc", "-q", "--prune=now"]);
}

/// Lands alpha and beta while a file of the owner's keeps `main` from following.
fn land_behind_a_draft(shift: &Shift) {
    shift.owner.write("src/alpha.txt", "a draft\n");
    shift.verified(&shift.one, "alpha");
    shift.verified(&shift.two, "beta");
    shift.lead.ok(&["merge"]);
    std::fs::remove_file(shift.owner.dir.join("src/alpha.txt")).unwrap();
}

#[test]
fn a_task_that_began_on_a_removed_commit_is_only_its_own_commits() {
    let shift = Shift::start();
    let gone = regret(&shift.owner);
    shift.one.ok(&["claim", &shift.lead.add(&["alpha", "--scope", "**/alpha.*"])]);
    let old = shift.one.build("alpha");
    // Neither the gate nor a reflog is there to tell.
    shift.owner.git(&["-c", "core.hooksPath=/dev/null", "reset", "-q", "--hard", "HEAD^"]);
    prune(&shift.owner);
    assert_has!(finish(&shift, &shift.one), &gone[..7], "main no longer has");
    assert_clean(&shift.owner, &["alpha"]);
    assert_eq!(shift.owner.git(&["log", "-1", "--no-notes", "--format=%an %s"]), "Test work");
    assert!(is_on_a_ref(&shift.owner, &old));
}

#[test]
fn a_removed_commit_is_left_out_however_the_session_took_it_in() {
    for take_in in [&["rebase", "-q", "main"][..], &["merge", "-q", "--no-edit", "main"]] {
        let shift = Shift::start();
        start_alpha(&shift);
        commit(&shift.owner, "stays.txt", "stays\n");
        regret(&shift.owner);
        shift.one.git(take_in);
        shift.one.build("beta");
        undo(&shift.owner);
        commit(&shift.owner, "later.txt", "later\n");
        prune(&shift.owner);
        finish(&shift, &shift.one);
        assert_clean(&shift.owner, &["alpha", "beta"]);
        assert_eq!(
            shift.owner.read("stays.txt") + &shift.owner.read("later.txt"),
            "stays\nlater\n"
        );
    }
}

#[test]
fn a_conflict_that_the_session_resolved_in_a_merge_stays_resolved() {
    let shift = Shift::start();
    start_alpha(&shift);
    commit(&shift.owner, "src/alpha.txt", "the owner's\n");
    regret(&shift.owner);
    shift.one.git(&["merge", "-q", "--no-edit", "-Xours", "main"]);
    undo(&shift.owner);
    finish(&shift, &shift.one);
    assert_clean(&shift.owner, &["alpha"]);
}

#[test]
fn the_copy_that_a_plain_rebase_makes_of_an_amended_commit_is_left_out() {
    let shift = Shift::start();
    shift.owner.write("stays.txt", "stays\n");
    regret(&shift.owner);
    start_alpha(&shift);
    shift.owner.git(&["rm", "-q", "regret.txt"]);
    shift.owner.git(&["commit", "-q", "--amend", "--no-edit"]);
    shift.one.git(&["rebase", "-q", "main"]);
    assert_eq!(shift.one.read("regret.txt"), "a password\n");
    finish(&shift, &shift.one);
    assert_clean(&shift.owner, &["alpha"]);
}

#[test]
fn a_removed_file_that_was_squashed_into_the_task_is_refused() {
    let shift = Shift::start();
    regret(&shift.owner);
    start_alpha(&shift);
    undo(&shift.owner);
    shift.one.git(&["reset", "-q", "--soft", "main"]);
    shift.one.git(&["commit", "-q", "-m", "all in one"]);
    shift.one.refuses(5, &["submit"], "the owner took off main: regret.txt");
}

#[test]
fn work_that_needs_the_removed_commit_is_refused_with_a_command_that_starts_the_repair() {
    let shift = Shift::start();
    regret(&shift.owner);
    start_alpha(&shift);
    let old = shift.one.commit(&[("regret.txt", "another password\n")]);
    undo(&shift.owner);
    let refusal = shift.one.exits(5, &["submit"]);
    assert_has!(&refusal, "conflicts in regret.txt");
    assert_eq!(shift.one.rev("HEAD"), old);
    assert!(!follow_hint(&shift.one, &refusal, "git rebase"));
    shift.one.git(&["rebase", "--skip"]);
    assert!(is_on_a_ref(&shift.owner, &old));
    finish(&shift, &shift.one);
    assert_clean(&shift.owner, &["alpha"]);
}

#[test]
fn a_verified_task_on_a_removed_commit_goes_back_and_claim_rebuilds_it() {
    let shift = Shift::start();
    regret(&shift.owner);
    shift.verified(&shift.one, "alpha");
    shift.one.ok(&["claim", &shift.lead.add(&["beta"])]);
    shift.one.ok(&["release"]);
    shift.owner.git(&["mv", "regret.txt", "stays.txt"]);
    shift.owner.git(&["commit", "-q", "--amend", "-m", "better"]);
    assert!(follow_hint(&shift.one, &shift.lead.exits(6, &["merge"]), "git artel claim"));
    assert_eq!(shift.one.rev("HEAD^"), shift.owner.rev("main"));
    // The rebuilt commit is the task's, and the owner's amended one is not.
    assert!(!shift.owner.try_git(&["merge", "artel/1/one"]).status.success());
    shift.owner.ok(&["fsck"]);
    finish(&shift, &shift.one);
    assert_clean(&shift.owner, &["alpha"]);
}

#[test]
fn released_work_reaches_its_next_holder_without_the_removed_commit() {
    for is_removed_first in [true, false] {
        let shift = Shift::start();
        regret(&shift.owner);
        start_alpha(&shift);
        shift.one.write("draft.txt", "draft\n");
        is_removed_first.then(|| undo(&shift.owner));
        shift.one.ok(&["release"]);
        (!is_removed_first).then(|| undo(&shift.owner));
        shift.two.ok(&["claim", "1"]);
        assert_eq!(shift.two.rev("HEAD^"), shift.owner.rev("main"));
        assert_eq!(
            shift.two.read("src/alpha.txt") + &shift.two.read("draft.txt"),
            "alpha\ndraft\n"
        );
    }
}

#[test]
fn a_task_that_reached_the_target_around_the_gate_and_was_taken_off_still_lands() {
    let shift = Shift::start();
    shift.verified(&shift.one, "alpha");
    shift.owner.git(&["-c", "core.hooksPath=/dev/null", "merge", "-q", "artel/1/one"]);
    undo(&shift.owner);
    shift.lead.ok(&["merge"]);
    assert_eq!(shift.owner.rev("main"), shift.one.rev("HEAD"));
}

#[test]
fn the_coordinators_registry_commit_does_not_bring_a_removed_commit_back() {
    let shift = Shift::start();
    shift.owner.ok(&["config", "registries", "routes.txt"]);
    regret(&shift.owner);
    shift.lead.git(&["switch", "-q", "--detach", "main"]);
    commit(&shift.lead, "routes.txt", "home\n");
    undo(&shift.owner);
    shift.lead.ok(&["merge", "--registries"]);
    assert_clean(&shift.owner, &[]);
    assert_eq!(shift.owner.read("routes.txt"), "home\n");
}

#[test]
fn retarget_carries_over_what_the_target_never_held_and_nothing_that_was_removed() {
    let shift = Shift::start();
    shift.merged(&shift.one, "unwanted");
    regret(&shift.owner);
    land_behind_a_draft(&shift);
    shift.one.ok(&["claim", &shift.lead.add(&["gamma"])]);
    shift.one.build("gamma");
    shift.owner.git(&["reset", "-q", "--hard", "HEAD~2"]);
    let own = commit(&shift.owner, "stays.txt", "stays\n");
    shift.lead.refuses(5, &["merge"], "git artel retarget");

    let done = shift.owner.json(&["retarget"]);
    assert_eq!([&done["carried"], &done["left_out"]].map(|ids| ids.to_string()), ["[2,3]", "[1]"]);
    assert_eq!(shift.owner.rev("main~2"), own);
    finish(&shift, &shift.one);
    assert_clean(&shift.owner, &["alpha", "beta", "gamma"]);
    assert!(!shift.owner.dir.join("src/unwanted.txt").exists());
    assert_eq!(shift.lead.rev("HEAD"), shift.owner.rev("main"));
}

#[test]
fn work_that_cannot_be_carried_over_waits_until_the_owner_brings_it_by_hand() {
    let shift = Shift::start();
    regret(&shift.owner);
    land_behind_a_draft(&shift);
    undo(&shift.owner);
    commit(&shift.owner, "src/beta.txt", "the owner's\n");
    shift.owner.refuses(6, &["retarget"], "conflicts with it in src/beta.txt");
    assert!(!follow_hint(&shift.owner, &shift.owner.exits(6, &["retarget"]), "git cherry-pick"));
    shift.owner.write("src/beta.txt", "beta, and the owner's\n");
    shift.owner.git(&["commit", "-qa", "--no-edit", "--cleanup=strip"]);
    let resolved = shift.owner.rev("main");
    assert_eq!(shift.owner.json(&["retarget"])["left_out"].to_string(), "[]");
    assert_eq!(shift.owner.rev("main"), resolved);
    assert_clean(&shift.owner, &["alpha"]);
}

#[test]
fn work_that_is_red_on_the_new_target_is_neither_landed_nor_dropped_unasked() {
    let shift = Shift::start();
    regret(&shift.owner);
    land_behind_a_draft(&shift);
    undo(&shift.owner);
    let own = commit(&shift.owner, "tests/alone.sh", "test ! -e src/alpha.txt\n");
    shift.owner.refuses(6, &["retarget"], "FAILED tests/alone.sh");
    assert_has!(shift.owner.exits(0, &["retarget", "--drop"]), "task 1, 2 stays merged");
    assert_eq!(shift.owner.rev("main"), own);
    shift.owner.ok(&["fsck"]);
}

#[test]
fn the_tip_that_retarget_accepts_outlives_the_next_amend_and_a_prune() {
    let shift = Shift::start();
    shift.merged(&shift.one, "alpha");
    for message in ["better", "better still"] {
        shift.owner.git(&["commit", "-q", "--amend", "-m", message]);
        prune(&shift.owner);
        assert_eq!(shift.owner.json(&["retarget"])["left_out"].to_string(), "[]");
        shift.owner.ok(&["fsck"]);
    }
}

#[test]
fn commits_on_no_branch_are_kept_and_named_when_the_tree_moves_or_goes() {
    let shift = Shift::start();
    let (claimed, left) = (shift.one.build("alpha"), shift.two.build("beta"));
    let printed = shift.one.exits(0, &["claim", &shift.lead.add(&["alpha"])]);
    assert_has!(printed, &format!("git cherry-pick {}", &claimed[..7]));
    assert_has!(shift.two.exits(0, &["leave"]), &left[..7]);
    let deleted = shift.eye.build("gamma");
    std::fs::remove_dir_all(&shift.eye.dir).unwrap();
    assert_has!(shift.owner.exits(0, &["join", "eye"]), "warning: the tree had", &deleted[..7]);
    prune(&shift.owner);
    assert!([claimed, left, deleted].iter().all(|commit| is_on_a_ref(&shift.owner, commit)));
}

#[test]
fn a_red_gate_advises_a_rebase_only_if_the_base_has_moved() {
    let shift = Shift::start();
    shift.owner.ok(&["config", "gate", "test ! -e src/alpha.txt"]);
    shift.verified(&shift.one, "alpha");
    let reason = shift.lead.exits(6, &["merge"]);
    assert!(!reason.contains("rebase"), "{reason}");
    assert!(!follow_hint(&shift.one, &reason, "git artel run"));
    assert!(follow_hint(&shift.two, &reason, "git artel run"));

    shift.one.ok(&["submit"]);
    shift.eye.ok(&["verify"]);
    let own = commit(&shift.owner, "stays.txt", "stays\n");
    assert!(follow_hint(&shift.one, &shift.lead.exits(6, &["merge"]), "git rebase"));
    assert_eq!(shift.one.rev("HEAD^"), own);
}

#[test]
fn retarget_mends_a_board_whose_landed_tip_was_pruned() {
    let shift = Shift::start();
    shift.merged(&shift.one, "alpha");
    let pins = "refs/artel/work/owner";
    shift.owner.git(&["commit", "-q", "--amend", "-m", "better"]);
    shift.owner.ok(&["retarget"]);
    // As in format 1, nothing keeps the accepted tip.
    shift.owner.git(&["update-ref", "-d", pins]);
    shift.owner.git(&["commit", "-q", "--amend", "-m", "better still"]);
    prune(&shift.owner);
    assert_has!(shift.owner.ok(&["status"]), "git artel retarget");
    shift.owner.ok(&["retarget"]);
    shift.merged(&shift.two, "beta");
    shift.owner.ok(&["fsck"]);
}

#[test]
fn the_owners_commit_that_has_yet_to_be_taken_in_is_no_part_of_a_task_on_top_of_it() {
    let shift = Shift::start();
    land_behind_a_draft(&shift);
    commit(&shift.owner, "stays.txt", "stays\n");
    shift.one.ok(&["claim", &shift.lead.add(&["gamma", "--scope", "**/gamma.*"])]);
    shift.one.git(&["reset", "-q", "--hard", "main"]);
    shift.one.build("gamma");
    finish(&shift, &shift.one);
    assert_clean(&shift.owner, &["alpha", "beta", "gamma"]);
}
