//! The setting `landing`, the commits that artel makes, and a target that takes the landed work as
//! other commits.

use crate::{
    assert_has,
    world::{Place, Shift, World},
};
use assert_cmd::prelude::*;

pub const STYLES: [&str; 3] = ["merge", "squash", "rebase"];

pub fn shift_with(landing: &str) -> Shift {
    let shift = Shift::start();
    shift.owner.ok(&["config", "landing", landing]);
    shift.owner.git(&["config", "user.name", "Owner"]);
    shift.owner.git(&["config", "user.email", "owner@example.invalid"]);
    shift
}

fn on_a_shared_board() -> Shift {
    let (world, owner) = World::board();
    world.place("hub.git").git(&["init", "-q", "--bare"]);
    owner.git(&["remote", "add", "origin", "../hub.git"]);
    owner.git(&["push", "-q", "origin", "main"]);
    owner.ok(&["sync"]);
    Shift::on(world, owner)
}

/// Has `executor` submit a task of two commits, the second of which edits the first's line.
fn submit_in_two_commits(shift: &Shift, executor: &Place, name: &str) -> String {
    let id = shift.lead.add(&[name]);
    executor.ok(&["claim", &id]);
    executor.commit(&[(&format!("src/{name}.txt"), "draft\n")]);
    executor.build(name);
    executor.ok(&["submit"]);
    id
}

fn log(place: &Place, format: &str, range: &str) -> Vec<String> {
    let log =
        place.git(&["log", "--no-notes", "--first-parent", &format!("--format={format}"), range]);
    log.lines().map(String::from).collect()
}

/// One commit on `onto` with the files of `tip`, as a forge makes it.
fn squash(place: &Place, tip: &str, onto: &str) -> String {
    place.git(&["commit-tree", &format!("{tip}^{{tree}}"), "-p", onto, "-m", "Squashed (#1)"])
}

#[test]
fn each_style_lands_the_same_files_with_its_own_history_and_the_evidence_follows() {
    let mut trees = Vec::new();
    let histories: [&[&str]; 3] = [
        &["Merge task 2: beta|Owner|Owner", "work|Test|Test", "work|Test|Test"],
        &["beta|Test|Owner", "alpha|Test|Owner"],
        &["work|Test|Owner", "work|Test|Owner", "work|Test|Test", "work|Test|Test"],
    ];
    for (style, history) in STYLES.into_iter().zip(histories) {
        let shift @ Shift { owner, eye, one, two, .. } = &shift_with(style);
        let start = owner.rev("main");
        submit_in_two_commits(shift, one, "alpha");
        submit_in_two_commits(shift, two, "beta");
        ["1", "2"].iter().for_each(|id| _ = eye.ok(&["verify", id]));
        shift.lead.ok(&["merge"]);
        assert_eq!(log(owner, "%s|%an|%cn", &format!("{start}..main")), history, "{style}");
        trees.push(owner.rev("main^{tree}"));

        let on_main = if style == "merge" { "main^2" } else { "main" };
        assert_eq!(
            eye.json(&["verify", "--replay", on_main])["commit"],
            two.rev("HEAD"),
            "{style}"
        );
        let note = owner.git(&["log", "-1", "--format=%N", on_main]);
        assert_has!(&note, "Task 2, verified by eye: ", "Lines: 1 guarded");
        assert_eq!(note.lines().count(), 3, "{note}");
        let evidence = note.rsplit("Evidence: ").next().unwrap();
        let shown = owner.command("sh", &["-c", evidence]).assert().success();
        shown.stdout(predicates::str::contains("step: verify"));

        shift.merged(one, "gamma");
        owner.git(&["gc", "-q", "--prune=now"]);
        owner.ok(&["fsck"]);
    }
    assert!(trees.iter().all(|tree| *tree == trees[0]));
}

#[test]
fn the_commits_that_artel_makes_follow_commit_gpgsign_and_a_failure_lands_nothing() {
    for style in STYLES {
        let shift @ Shift { owner, lead, world, .. } = &shift_with(style);
        shift.verified(&shift.one, "alpha");
        let before = owner.commit(&[("mine.txt", "mine\n")]);
        // Git takes any program for the signer, if it reports as gpg does.
        let signer = world.path("signer");
        owner.git(&["config", "gpg.program", signer.to_str().unwrap()]);
        owner.git(&["config", "commit.gpgsign", "true"]);
        lead.refuses(1, &["merge"], "cannot make a commit for the target");
        assert_eq!(owner.rev("main"), before);
        let script =
            "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo SEAL\n";
        owner.script(signer.to_str().unwrap(), script);
        lead.ok(&["merge"]);
        assert_has!(owner.git(&["cat-file", "commit", "main"]), "SEAL");
    }
}

#[test]
fn a_task_whose_merge_resolved_a_conflict_is_squashed_where_it_cannot_be_rebased() {
    let shift @ Shift { owner, one, .. } = &shift_with("rebase");
    shift.lead.add(&["alpha"]);
    one.ok(&["claim"]);
    one.commit(&[("src/base.txt", "alpha\n"), ("tests/alpha.sh", "grep -q alpha src/base.txt\n")]);
    let theirs = owner.commit(&[("src/base.txt", "mine\n")]);
    one.try_git(&["merge", "main"]);
    one.commit(&[("src/base.txt", "mine\nalpha\n")]);
    one.ok(&["submit"]);
    shift.eye.ok(&["verify"]);
    shift.lead.ok(&["merge"]);
    assert_eq!(log(owner, "%s %p", &format!("{theirs}..main")).len(), 1);
    assert_eq!((owner.rev("main^@"), owner.read("src/base.txt")), (theirs, "mine\nalpha\n".into()));
}

#[test]
fn the_coordinator_lands_one_change_to_a_registry_after_another_in_every_style() {
    for style in STYLES {
        let Shift { owner, lead, world: _world, .. } = &shift_with(style);
        owner.ok(&["config", "registries", "routes.txt"]);
        for routes in ["a\n", "b\n"] {
            owner.commit(&[("mine.txt", routes)]);
            lead.commit(&[("routes.txt", routes)]);
            lead.ok(&["merge", "--registries"]);
            assert_eq!(
                (owner.read("routes.txt"), lead.rev("HEAD")),
                (routes.into(), owner.rev("main"))
            );
        }
    }
}

#[test]
fn a_linear_history_stays_linear_when_the_owner_commits_beside_landed_work() {
    let shift @ Shift { owner, lead, one, two, .. } = &shift_with("squash");
    owner.write("src/alpha.txt", "in the way\n");
    shift.merged(one, "alpha");
    shift.verified(two, "beta");
    std::fs::remove_file(owner.dir.join("src/alpha.txt")).unwrap();
    owner.commit(&[("mine.txt", "mine\n")]);
    lead.ok(&["merge"]);
    assert_eq!(log(owner, "%s", "main"), ["beta", "alpha", "work", "work"]);
    assert_eq!(owner.git(&["rev-list", "--merges", "main"]), "");
    owner.ok(&["fsck"]);
}

#[test]
fn the_crew_goes_on_from_a_target_that_has_squashed_its_work_and_then_edited_it() {
    for style in STYLES {
        let shift @ Shift { owner, lead, one, two, eye, .. } = &shift_with(style);
        let start = owner.rev("main");
        eye.ok(&["verify", &submit_in_two_commits(shift, one, "alpha")]);
        lead.ok(&["merge"]);
        shift.merged(one, "beta");
        let old = owner.rev("main");
        shift.verified(one, "gamma");
        lead.add(&["delta"]);
        two.ok(&["claim"]);
        two.build("delta");

        owner.git(&["reset", "-q", "--hard", &squash(owner, "main", &start)]);
        let theirs = owner.commit(&[("src/alpha.txt", "alpha, edited\n")]);
        assert_eq!(owner.json(&["status"])["target"]["standing"], "current", "{style}");
        two.ok(&["submit"]);
        eye.ok(&["verify"]);
        assert_eq!(lead.json(&["merge"])["merged"].as_array().unwrap().len(), 2, "{style}");
        assert_eq!(owner.git(&["merge-base", "main", &old]), start, "{style}");
        assert_eq!(
            owner.git(&["diff", "--name-only", &theirs, "main", "src"]),
            "src/delta.txt\nsrc/gamma.txt"
        );
        assert_has!(
            owner.git(&["log", "-1", "--format=%N", &format!("{theirs}^")]),
            "Task 1,",
            "Task 2,"
        );
        owner.ok(&["fsck"]);
    }
}

#[test]
fn one_task_of_several_commits_is_recognised_in_a_squash_that_lacks_the_task_before_it() {
    let shift @ Shift { owner, lead, one, world, .. } = &on_a_shared_board();
    shift.merged(one, "alpha");
    shift.eye.ok(&["verify", &submit_in_two_commits(shift, one, "beta")]);
    lead.ok(&["merge"]);
    let mate = world.place("mate");
    mate.git(&["clone", "-q", "../hub.git", "."]);
    let squashed = mate.build("beta");
    mate.git(&["push", "-q"]);
    lead.ok(&["merge"]);
    assert_eq!(owner.rev("main^@"), squashed);
    assert_eq!(owner.git(&["diff", "--name-only", "main^", "main", "src"]), "src/alpha.txt");
}

#[test]
fn a_squash_that_leaves_some_of_the_work_out_is_a_rewind() {
    let shift @ Shift { owner, one, .. } = &shift_with("merge");
    let start = owner.rev("main");
    shift.merged(one, "alpha");
    let alpha = owner.rev("main");
    shift.merged(one, "beta");
    owner.git(&["reset", "-q", "--hard", &squash(owner, &alpha, &start)]);
    assert_eq!(owner.json(&["status"])["target"]["standing"], "rewound");
}

#[test]
fn on_a_shared_board_what_the_host_did_not_squash_is_rebased_and_the_owners_branch_follows() {
    let shift @ Shift { owner, lead, one, .. } = &on_a_shared_board();
    let start = owner.rev("main");
    shift.merged(one, "alpha");
    let squashed = squash(owner, "main", &start);
    shift.merged(one, "beta");
    owner.git(&["push", "-q", "origin", &format!("{squashed}:main")]);
    lead.ok(&["merge"]);
    assert_eq!(
        (owner.rev("main^@"), owner.read("src/beta.txt")),
        (squashed.clone(), "beta\n".into())
    );

    let again = squash(owner, "main", &squashed);
    owner.git(&["push", "-q", "origin", &format!("{again}:main")]);
    owner.git(&["reset", "-q", "--keep", "origin/main"]);
    assert_eq!(owner.json(&["status"])["target"]["standing"], "current");
    lead.add(&["gamma"]);
    one.ok(&["claim"]);
    assert_eq!(one.rev("HEAD"), again);
    lead.ok(&["merge"]);
    assert_eq!(owner.rev("main"), again);
    owner.ok(&["fsck"]);
}

#[test]
fn a_clone_that_showed_the_whole_evidence_in_its_log_gets_the_short_verdicts() {
    let shift @ Shift { owner, one, .. } = &Shift::start();
    owner.git(&["config", "--replace-all", "notes.displayRef", "refs/notes/artel/*"]);
    shift.merged(one, "alpha");
    assert_eq!(owner.git(&["log", "-1", "--format=%N"]).lines().count(), 3);
}
