//! Installing the gate among the user's own hooks, and taking it away.

use crate::{
    assert_has,
    world::{Place, World},
};
use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

/// Logs its name, arguments and input, and objects to a branch called `vetoed`.
const THEIRS: &str = "#!/bin/sh\ninput=$(cat)\necho \"${0##*/} $* $input\" >>\"$HOME/log\"\n\
    case $input in *vetoed) exit 1 ;; esac\n";

fn put_hooks(place: &Place, folder: &str) {
    for name in ["reference-transaction", "pre-commit"] {
        place.script(&format!("{folder}/{name}"), THEIRS);
    }
}

fn is_on(owner: &Place) -> bool {
    owner.json(&["status"])["gate"]["on"].as_bool().unwrap()
}

fn is_guarded(place: &Place) {
    let tip = place.git(&["commit-tree", "-p", "main", "-m", "m", "main^{tree}"]);
    let session = place.with_env("ARTEL_SESSION", "one");
    session.is_stopped(&["update-ref", "refs/heads/main", &tip], "the session one");
}

/// Installs twice and uninstalls, and sees the hooks in `folder` run alike throughout.
fn chains(world: &World, owner: &Place, folder: &str) {
    let home = world.place("home");
    let heard = || {
        home.write("log", "");
        owner.git(&["branch", "heard"]);
        owner.git(&["branch", "-D", "heard"]);
        owner.git(&["hook", "run", "pre-commit", "--", "a b"]);
        assert!(!owner.try_git(&["branch", "vetoed"]).status.success());
        home.read("log")
    };
    let setup = || {
        let files = fs::read_dir(owner.dir.join(folder)).unwrap().map(|file| file.unwrap().path());
        let mut files: Vec<_> = files
            .map(|file| (fs::read(&file).ok(), file.metadata().unwrap().permissions().mode(), file))
            .collect();
        files.sort();
        (files, owner.try_git(&["config", "--show-scope", "--get-all", "core.hooksPath"]).stdout)
    };
    let (said, before) = (heard(), setup());
    assert_has!(&said, "reference-transaction prepared 0000", "committed", "pre-commit a b");

    owner.ok(&["init", "--check", "true"]);
    owner.ok(&["hooks", "install"]);
    assert!(is_on(owner));
    assert_eq!(heard(), said);
    assert_eq!(owner.git(&["status", "--porcelain"]), "");
    is_guarded(owner);
    is_guarded(&owner.join("one", "executor"));

    owner.ok(&["hooks", "uninstall"]);
    assert!(!is_on(owner));
    assert_eq!(heard(), said);
    assert_eq!(setup(), before);
}

#[test]
fn the_users_own_hook_runs_throughout_and_ends_byte_identical() {
    let (world, owner) = World::project();
    put_hooks(&owner, ".git/hooks");
    chains(&world, &owner, ".git/hooks");
    assert!(!world.path("project/.git/hooks.before-artel").exists());
}

#[test]
fn a_linked_hook_that_reads_its_neighbours_keeps_working() {
    let (world, owner) = World::project();
    put_hooks(&owner, ".git/hooks");
    put_hooks(&owner, ".git/hooks/more");
    owner.script("dispatch", "#!/bin/sh\nexec \"${0%/*}/more/${0##*/}\" \"$@\"\n");
    owner.commit(&[]);
    let hook = owner.dir.join(".git/hooks/reference-transaction");
    fs::remove_file(&hook).unwrap();
    symlink("../../dispatch", &hook).unwrap();
    chains(&world, &owner, ".git/hooks");
    assert!(hook.is_symlink());
}

#[test]
fn under_husky_the_gate_holds_in_linked_worktrees_too() {
    let (world, owner) = World::project();
    put_hooks(&owner, ".husky/_");
    owner.write(".husky/_/.gitignore", "*");
    owner.git(&["config", "core.hooksPath", ".husky/_"]);
    chains(&world, &owner, ".husky/_");
}

#[test]
fn a_setup_that_installs_husky_leaves_the_gate_on() {
    let (_world, owner) = World::board();
    owner.ok(&["config", "setup", "[ \"$HUSKY\" = 0 ] || git config core.hooksPath .husky/_"]);
    owner.join("one", "executor");
    assert!(is_on(&owner));
}

#[test]
fn a_tracked_hooks_folder_is_never_written_whether_configured_or_linked() {
    for is_linked in [false, true] {
        let (world, owner) = World::project();
        put_hooks(&owner, "our hooks");
        owner.commit(&[]);
        if is_linked {
            fs::remove_dir_all(owner.dir.join(".git/hooks")).unwrap();
            symlink("../our hooks", owner.dir.join(".git/hooks")).unwrap();
        } else {
            owner.git(&["config", "core.hooksPath", "our hooks"]);
        }
        chains(&world, &owner, "our hooks");
    }
}

#[test]
fn a_global_hooks_folder_is_left_to_the_other_repositories() {
    let (world, owner) = World::project();
    put_hooks(&owner, "../home/hooks");
    owner.git(&["config", "--global", "core.hooksPath", "~/hooks"]);
    chains(&world, &owner, "../home/hooks");
    owner.ok(&["hooks", "install"]);
    let other = world.place("other").with_env("ARTEL_SESSION", "one");
    other.git(&["init", "-q"]);
    other.commit(&[]);
}

#[test]
fn status_says_the_gate_is_off_once_the_hooks_path_changes() {
    let (_world, owner) = World::board();
    assert_has!(owner.ok(&["status"]), "gate: on");
    for folder in ["first", "second"] {
        owner.git(&["config", "core.hooksPath", folder]);
        assert_has!(owner.ok(&["status"]), "gate: off", folder, "git artel hooks install");
        assert_eq!(owner.json(&["hooks", "status"])["on"], false);
        assert_eq!(owner.json(&["hooks", "install"])["on"], true);
        is_guarded(&owner);
    }
    owner.git(&["config", "core.hooksPath", "third"]);
    owner.ok(&["hooks", "uninstall"]);
    assert_eq!(owner.git(&["config", "core.hooksPath"]), "third");
}

#[test]
fn a_hook_written_over_the_gate_is_chained_next_and_the_older_one_is_kept() {
    let (_world, owner) = World::project();
    let hook = ".git/hooks/reference-transaction";
    owner.script(hook, "#!/bin/sh\n# older\n");
    owner.ok(&["init", "--check", "true"]);
    owner.script(hook, "#!/bin/sh\n# newer\n");
    assert!(!is_on(&owner));
    owner.ok(&["hooks", "install"]);
    owner.ok(&["hooks", "uninstall"]);
    assert_has!(owner.read(hook), "newer");
    assert_has!(owner.read(".git/hooks.before-artel/reference-transaction.older-1"), "# older");
}

#[test]
fn a_session_cannot_take_the_gate_away() {
    let (_world, owner) = World::board();
    owner.join("one", "executor").refuses(5, &["hooks", "uninstall"], "only the owner");
    assert!(is_on(&owner));
}
