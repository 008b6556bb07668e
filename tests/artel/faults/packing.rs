//! The user's own housekeeping beside writers, and a git directory that cannot be written.

use super::assert_git_is_content;
use crate::{
    assert_has,
    world::{PROGRAM, Shift, World, printed, race},
};
use std::{
    os::unix::process::CommandExt,
    sync::atomic::{AtomicBool, Ordering},
};

#[test]
fn no_write_fails_or_is_lost_beside_gc_repack_and_pack_refs() {
    let (world, owner) = World::board();
    let is_done = AtomicBool::new(false);
    let outputs = std::thread::scope(|scope| {
        for chores in [&["pack-refs --all"][..], &["gc -q", "repack -adq", "prune-packed"]] {
            let (owner, is_done) = (&owner, &is_done);
            scope.spawn(move || {
                for chore in chores.iter().cycle().take_while(|_| !is_done.load(Ordering::Relaxed))
                {
                    owner.try_git(&Vec::from_iter(chore.split(' ')));
                }
            });
        }
        let outputs = race((0..48).map(|n| owner.artel(&["add", &format!("task {n}")])));
        is_done.store(true, Ordering::Relaxed);
        outputs
    });
    outputs.iter().for_each(|output| assert!(output.status.success(), "{}", printed(output)));
    assert_eq!(owner.ids(&["list", "--all"]), (1..=48).collect::<Vec<_>>());
    owner.ok(&["fsck"]);
    assert_git_is_content(&world, &owner);
}

#[test]
fn pruning_at_once_between_commands_takes_nothing_even_when_the_branch_is_gone() {
    let Shift { world, owner, lead, one, two, eye } = Shift::start();
    let prune = || {
        owner.git(&["reflog", "expire", "--expire=now", "--all"]);
        owner.git(&["gc", "-q", "--prune=now"]);
    };
    one.ok(&["claim", &lead.add(&["alpha"])]);
    let commit = one.build("alpha");
    for (place, name, verb) in [(&one, "one", "release"), (&two, "two", "submit")] {
        place.ok(&["claim", "1"]);
        place.ok(&[verb]);
        place.git(&["switch", "-q", "--detach", "main"]);
        place.git(&["branch", "-qD", &format!("artel/1/{name}")]);
        prune();
    }
    for (place, verb) in [(&eye, "verify"), (&lead, "merge")] {
        place.ok(&[verb]);
        prune();
    }
    assert_eq!(owner.rev("main"), commit);
    owner.ok(&["fsck"]);
    assert_git_is_content(&world, &owner);
}

#[test]
fn in_a_read_only_git_directory_reads_work_and_a_write_names_the_paths() {
    const NOBODY: u32 = 65534;
    let shift = Shift::start();
    shift.lead.add(&["alpha"]);
    shift.world.set_clock(std::time::Duration::from_mins(10));
    let root = shift.world.place(".").with_env("PROGRAM", &*PROGRAM);
    // Root ignores file modes, so there the sandbox is another user, with a binary that it can reach.
    let is_root = rustix::process::geteuid().is_root();
    let hand_over = if is_root { "chown -R 65534 .;" } else { "" };
    super::shell(
        &root,
        &format!("cp \"$PROGRAM\" git-artel; {hand_over} chmod -R a-w project/.git"),
    );
    let sandboxed = |line: &str| {
        let args = Vec::from_iter(line.split(' '));
        let mut command = shift.one.command(shift.world.path("git-artel").to_str().unwrap(), &args);
        let output = if is_root { command.uid(NOBODY).output() } else { command.output() }.unwrap();
        (output.status.code(), format!("{line}: {}", printed(&output)))
    };
    let reads = ["show 1", "status", "list", "ready", "log", "inbox", "report", "export", "fsck"];
    let writes = ["claim", "note 1 hi", "send lead hi", "beat", "join two", "add beta --as lead"];
    let (reads, writes) = (reads.map(sandboxed), writes.map(sandboxed));
    super::shell(&root, "chmod -R u+w project/.git");
    reads.iter().for_each(|(code, said)| assert_eq!(*code, Some(0), "{said}"));
    for (code, said) in writes {
        assert_eq!(code, Some(1), "{said}");
        assert_has!(
            said,
            "read-only",
            "project/.git, ",
            "project/.git/worktrees/project-artel-one"
        );
    }
}
