//! The gate on a bare remote, and in CI.

use crate::{
    assert_has,
    world::{BINARY, Place, Shift, World, printed},
};

pub const ARTEL_REFS: [&str; 2] =
    ["refs/artel/*:refs/artel/*", "refs/notes/artel/*:refs/notes/artel/*"];

/// A bare `origin` that has the target, and the gate.
pub fn remote(world: &World, owner: &Place) -> Place {
    let server = world.place("the remote.git");
    server.git(&["init", "-q", "--bare"]);
    owner.git(&["remote", "add", "origin", server.dir.to_str().unwrap()]);
    owner.git(&["push", "-q", "origin", "main"]);
    assert_has!(server.ok(&["hooks", "install", "--server"]), "gate: on");
    server
}

#[track_caller]
pub fn push(place: &Place, refspecs: &[&str]) {
    place.git(&[&["push", "-q", "origin"], refspecs].concat());
}

/// Asserts that a push is refused for `cause`, and moves nothing.
#[track_caller]
pub fn refused(place: &Place, args: &[&str], cause: &str) {
    let before = place.git(&["ls-remote", "origin"]);
    let push = place.try_git(&[&["push", "--force", "--no-verify", "origin"], args].concat());
    assert_has!(printed(&push), cause, "pre-receive hook declined");
    assert_eq!(place.git(&["ls-remote", "origin"]), before);
}

#[test]
fn the_target_takes_only_what_landed_or_was_allowed() {
    let shift = Shift::start();
    let (owner, one) = (&shift.owner, &shift.one);
    let server = remote(&shift.world, owner);
    let id = shift.verified(one, "hello");
    push(owner, &ARTEL_REFS);
    server.write("artel/passed", one.rev("HEAD"));
    refused(one, &["HEAD:main"], "did not come through git artel merge");
    push(one, &["HEAD:refs/heads/topic", "HEAD:refs/heads/games/board"]);
    push(one, &["+main:refs/heads/topic", ":games/board"]);

    shift.lead.ok(&["merge", &id]);
    refused(owner, &["main"], "did not come through");
    push(owner, &[ARTEL_REFS[0], ARTEL_REFS[1], "main"]);
    assert_eq!(server.rev("main"), one.rev("HEAD"));
    refused(owner, &["main~:main"], "takes commits off main");
    server.git(&["config", "receive.denyDeleteCurrent", "ignore"]);
    refused(owner, &[":main"], "may not be deleted");

    let own = owner.commit(&[("notes.txt", "mine\n")]);
    refused(owner, &["main"], "git artel allow");
    owner.ok(&["allow", &own, "--reason", "my notes"]);
    push(owner, &[ARTEL_REFS[0], "main"]);
    assert_eq!(server.rev("main"), own);
}

#[test]
fn artels_refs_move_only_forward() {
    let shift = Shift::start();
    let owner = &shift.owner;
    let server = remote(&shift.world, owner);
    shift.verified(&shift.one, "hello");
    push(owner, &ARTEL_REFS);
    refused(owner, &["refs/artel/board~:refs/artel/board"], "would rewind");
    refused(owner, &["refs/notes/artel/one:refs/notes/artel/eye"], "would rewind");
    refused(owner, &[":refs/artel/work/one"], "may not be deleted");
    refused(owner, &["refs/artel/board:refs/heads/other/board"], "no second one");

    let ordinary = shift.world.place("ordinary");
    ordinary.git(&["clone", "-q", server.dir.to_str().unwrap(), "."]);
    refused(&ordinary, &["--mirror"], "would delete the board");
}

#[test]
fn a_board_kept_in_branches_is_guarded_too() {
    let shift = Shift::start();
    let (owner, one) = (&shift.owner, &shift.one);
    remote(&shift.world, owner);
    shift.submitted(one, "hello");
    push(owner, &["refs/artel/*:refs/heads/crew/*", "refs/notes/artel/*:refs/heads/crew/notes/*"]);
    refused(one, &["HEAD:main"], "did not come through");
    refused(owner, &["refs/artel/board~:refs/heads/crew/board"], "would rewind");
    refused(owner, &[":refs/heads/crew/notes/one"], "may not be deleted");
    let unmarked =
        owner.git(&["commit-tree", "-m", "x", "-p", "refs/artel/board", "refs/artel/board^{tree}"]);
    refused(owner, &[&format!("{unmarked}:refs/heads/crew/board")], "known for a board");
    push(one, &["HEAD:refs/heads/crew-notes"]);
}

#[test]
fn without_a_judgement_the_target_and_the_board_stay_closed_and_other_branches_open() {
    let (world, owner) = World::board();
    let server = remote(&world, &owner);
    push(&owner, &ARTEL_REFS);
    owner.add(&["task"]);
    owner.commit(&[("notes.txt", "mine\n")]);
    let hook = server.read("hooks/pre-receive");
    server
        .write("hooks/pre-receive", hook.replace(BINARY, "/missing").replace("-v git-", "-v no-"));
    refused(&owner, &["main"], "keeps refs/heads/main closed");
    refused(&owner, &["refs/artel/board"], "not installed on the server");
    push(&owner, &["main:refs/heads/main2"]);

    server.ok(&["hooks", "install", "--server"]);
    server.git(&["update-ref", "refs/artel/board", "main"]);
    refused(&owner, &["main"], "keeps refs/heads/main closed");
    push(&owner, &["main:refs/heads/main3"]);
}

#[test]
fn the_servers_own_hook_keeps_running_and_comes_back() {
    for folder in ["hooks", "shared hooks"] {
        let (world, owner) = World::board();
        let server = remote(&world, &owner);
        assert_has!(server.ok(&["hooks", "uninstall", "--server"]), "install --server");
        let path = format!("{folder}/pre-receive");
        server.script(
            &path,
            "#!/bin/sh\nif grep -q forbidden; then echo not that name; exit 1; fi\n",
        );
        if folder != "hooks" {
            server.git(&["config", "core.hooksPath", folder]);
        }
        let theirs = server.read(&path);
        server.ok(&["hooks", "install", "--server"]);
        server.ok(&["hooks", "install", "--server"]);
        push(&owner, &ARTEL_REFS);
        refused(&owner, &["main:refs/heads/forbidden"], "not that name");
        refused(&owner, &[":refs/artel/board"], "may not be deleted");

        server.ok(&["hooks", "uninstall", "--server"]);
        assert_eq!(server.read(&path), theirs);
        push(&owner, &[":refs/artel/board"]);
        owner.refuses(2, &["hooks", "install", "--server"], "bare repository");
    }
}

#[test]
fn the_documented_ci_step_passes_landed_work_and_fails_other_commits() {
    let page = include_str!("../../docs/gate.md");
    let step = page.split("```sh\n").find(|block| block.starts_with("git fetch")).unwrap();
    let step = step.split("```").next().unwrap();
    let shift = Shift::start();
    let owner = &shift.owner;
    let server = remote(&shift.world, owner);
    server.ok(&["hooks", "uninstall", "--server"]);
    let before = owner.rev("main");
    shift.merged(&shift.one, "hello");
    let (landed, own) = (owner.rev("main"), owner.commit(&[("notes.txt", "mine\n")]));
    push(owner, &[ARTEL_REFS[0], "main"]);

    let ci = shift.world.place("ci");
    ci.git(&["clone", "-q", server.dir.to_str().unwrap(), "."]);
    ci.refuses(2, &["gate", "HEAD~..HEAD"], "git fetch origin");
    let run = |old: &str, new: &str| {
        let ci = ci.with_env("BEFORE", old).with_env("AFTER", new);
        ci.command("sh", &["-ec", step]).output().unwrap()
    };
    assert_eq!(run(&before, &landed).status.code(), Some(0));
    assert_eq!(run(&"0".repeat(own.len()), &landed).status.code(), Some(0));
    assert_eq!(run(&landed, &before).status.code(), Some(5));
    let failed = run(&before, &own);
    assert_eq!(failed.status.code(), Some(5));
    assert_has!(printed(&failed), &own[..10]);
    ci.ok(&["gate", "HEAD...HEAD~"]);
    ci.refuses(2, &["gate", "HEAD"], "OLD..NEW");
}
