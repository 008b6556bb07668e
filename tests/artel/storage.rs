//! The store under kills, packing, damage and a read-only git directory.

use crate::{
    assert_has,
    world::{BINARY, Place, Shift, World, printed, race},
};
use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

/// A `git` that kills its caller just before or after the writing call that `$COUNTDOWN` reaches.
const KILLING_GIT: &str = r#"#!/bin/sh
PATH=${PATH#*:}
case " $* " in
  *" update-ref "* | *" switch "* | *" merge "* | *" worktree add "* | *" checkout "* | *" apply "*) ;;
  *) exec git "$@" ;;
esac
left=$(cat "$COUNTDOWN")
echo $((left - 2)) > "$COUNTDOWN"
[ "$left" = 0 ] && { kill -9 $PPID; exit 1; }
git "$@"
code=$?
[ "$left" = 1 ] && kill -9 $PPID
exit $code
"#;

#[track_caller]
fn assert_git_is_content(world: &World, owner: &Place) {
    owner.git(&["gc", "-q"]);
    assert_eq!(printed(&owner.try_git(&["fsck", "--strict", "--no-dangling"])), "");
    let mirror = world.place("mirror");
    mirror.git(&["init", "-q", "--bare"]);
    mirror.git(&["fetch", "-q", "../project", "+refs/*:refs/*"]);
}

/// Kills the command at each of its writing calls to git in turn, rerunning it until it gets through.
fn kill_at_each_step(world: &World, place: &Place, args: &[&str], done: &[i32]) {
    let bin = world.place("killer");
    bin.write("git", KILLING_GIT);
    fs::set_permissions(bin.dir.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!(
        "{}:{}:{}",
        bin.dir.display(),
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let doomed = place.with_env("PATH", path).with_env("COUNTDOWN", world.path("countdown"));
    for step in 0.. {
        fs::write(world.path("countdown"), step.to_string()).unwrap();
        let output = doomed.artel(args).output().unwrap();
        if let Some(code) = output.status.code() {
            assert!(
                step > 0 && done.contains(&code),
                "{args:?} after {step} kills: {}",
                printed(&output)
            );
            return;
        }
    }
}

#[test]
fn a_shift_goes_through_though_every_command_is_killed_at_every_step() {
    let (world, owner) = World::board();
    let kill = |args: &[&str], done: &[i32]| kill_at_each_step(&world, &owner, args, done);
    kill(&["join", "one", "--role", "executor"], &[0]);
    let (one, _eye) = (owner.join("one", "executor"), owner.join("eye", "observer"));
    kill(&["add", "alpha"], &[0, 5]);
    kill(&["claim", "--as", "one"], &[0]);
    let commit = one.build("alpha");
    kill(&["submit", "--as", "one"], &[0]);
    kill(&["verify", "1", "--as", "eye"], &[0]);
    kill(&["merge", "1"], &[0]);
    assert_eq!((owner.rev("main"), owner.ids(&["list"])), (commit, vec![1]));
    assert_git_is_content(&world, &owner);
}

#[test]
fn a_lock_file_that_a_killed_git_left_is_cleared() {
    let (world, owner) = World::board();
    owner.write(".git/refs/artel/board.lock", "");
    assert_eq!(owner.add(&["alpha"]), "1");
    assert_git_is_content(&world, &owner);
}

#[test]
fn no_acknowledged_write_is_lost_beside_pack_refs() {
    let (_world, owner) = World::board();
    let is_done = AtomicBool::new(false);
    let outputs = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                owner.try_git(&["pack-refs", "--all"]);
            }
        });
        let outputs = race((0..48).map(|n| owner.artel(&["add", &format!("task {n}")])));
        is_done.store(true, Ordering::Relaxed);
        outputs
    });
    assert!(outputs.iter().all(|output| output.status.success()), "{outputs:?}");
    assert_eq!(owner.ids(&["list", "--all"]), (1..=48).collect::<Vec<_>>());
}

#[test]
fn loose_objects_are_packed_as_the_board_is_written() {
    let (world, owner) = World::board();
    let (store, name) =
        (git_artel::store::Store::open(&owner.dir).unwrap(), "ann".parse().unwrap());
    let loose = || owner.git(&["count-objects"]).split(' ').next().unwrap().parse::<u32>().unwrap();
    let mut most = 0;
    // Which write packs is a matter of chance: one in 64.
    crate::world::eventually("loose objects were packed", || {
        store
            .write_session(&name, |records| {
                (0..20).for_each(|n| records.put(&format!("{n}.yaml"), fastrand::u64(..)));
                records.log("fill", None, "twenty records");
                Ok(())
            })
            .unwrap();
        let now = loose();
        most = most.max(now);
        now < most
    });
    assert_git_is_content(&world, &owner);
}

#[test]
fn a_body_that_does_not_compress_is_written_whole() {
    let (world, owner) = World::board();
    let mut rng = fastrand::Rng::with_seed(1);
    let body: String = (0..200_000).map(|_| rng.char('!'..='~')).collect();
    owner.write("../body", &body);
    owner.add(&["noise", "--body-file", "../body"]);
    assert!(owner.json(&["show", "1"])["body"] == body);
    assert_git_is_content(&world, &owner);
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

#[test]
fn a_stale_truncated_or_deleted_cache_gives_the_same_answers() {
    let shift = Shift::start();
    shift.verified(&shift.one, "alpha");
    let cache = shift.owner.dir.join(".git/artel/cache");
    let stale: Vec<_> =
        files_below(&cache).into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect();
    assert!(!stale.is_empty());
    shift.lead.add(&["beta"]);
    let answers = || [&["list"][..], &["ready"], &["verify", "1"]].map(|args| shift.eye.ok(args));
    let expected = answers();
    stale.iter().for_each(|(bytes, file)| fs::write(file, bytes).unwrap());
    assert_eq!(answers(), expected);
    stale.iter().for_each(|(bytes, file)| fs::write(file, &bytes[..bytes.len() / 2]).unwrap());
    assert_eq!(answers(), expected);
    fs::remove_dir_all(cache).unwrap();
    assert_eq!(answers(), expected);
}

#[test]
fn in_a_read_only_git_directory_reads_work_and_a_write_names_the_paths() {
    const NOBODY: u32 = 65534;
    let shift = Shift::start();
    shift.lead.add(&["alpha"]);
    shift.world.set_clock(std::time::Duration::from_mins(10));
    let root = shift.world.place(".");
    let shell = |script: &str| {
        assert!(root.command("sh", &["-c", script, BINARY]).status().unwrap().success())
    };
    // Root ignores file modes, so there the sandbox is another user, with a binary that it can reach.
    let is_root = rustix::process::geteuid().is_root();
    shell(&format!(
        "cp \"$0\" git-artel; {} chmod -R a-w project/.git",
        if is_root { "chown -R 65534 .;" } else { "" }
    ));
    let sandboxed = |args: &[&str]| {
        let mut command = shift.one.command(shift.world.path("git-artel").to_str().unwrap(), args);
        let output = if is_root { command.uid(NOBODY).output() } else { command.output() }.unwrap();
        (output.status.code(), printed(&output))
    };
    let (read, write) = (sandboxed(&["show", "1"]), sandboxed(&["claim"]));
    shell("chmod -R u+w project/.git");
    assert_eq!((read.0, write.0), (Some(0), Some(1)), "{read:?} {write:?}");
    assert_has!(write.1, "read-only", "project/.git, ", "project/.git/worktrees/project-artel-one");
}
