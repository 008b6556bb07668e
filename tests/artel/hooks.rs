//! Installing the gate among the user's own hooks, and taking it away.

use crate::{
    assert_has,
    faults::shell,
    world::{Place, World, text},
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

fn put_veto(place: &Place, folder: &str) {
    place.script(&format!("{folder}/pre-commit"), "#!/bin/sh\necho the owner objects; exit 1\n");
}

#[track_caller]
fn is_vetoed(place: &Place) {
    place.is_stopped(&["commit", "--allow-empty", "-m", "m"], "the owner objects");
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
fn a_first_hooks_path_turns_the_gate_off_and_later_ones_are_followed() {
    let (_world, owner) = World::board();
    assert_has!(owner.ok(&["status"]), "gate: on");
    owner.git(&["config", "core.hooksPath", "first"]);
    assert_has!(owner.ok(&["status"]), "gate: off", "first", "git artel hooks install");
    assert_eq!(owner.json(&["hooks", "status"])["on"], false);
    assert_eq!(owner.json(&["hooks", "install"])["on"], true);

    put_veto(&owner, "second");
    owner.git(&["config", "core.hooksPath", "second"]);
    is_vetoed(&owner);
    is_guarded(&owner);
    owner.ok(&["hooks", "uninstall"]);
    assert_eq!(owner.git(&["config", "core.hooksPath"]), "second");
}

#[test]
fn a_hooks_path_that_is_added_below_the_relay_is_relayed_by_the_next_install() {
    let (_world, owner) = World::project();
    owner.git(&["config", "core.hooksPath", "first"]);
    owner.ok(&["init", "--check", "true"]);
    put_veto(&owner, "second");
    owner.write(".git/more", "[core]\nhooksPath = second\n");
    owner.git(&["config", "include.path", "more"]);
    assert!(!is_on(&owner));
    owner.ok(&["hooks", "install"]);
    is_vetoed(&owner);
    is_guarded(&owner);
}

/// Each way to have hooks: the folder, and the shell command that sends git there.
const WAYS: [(&str, &str); 4] = [
    (".git/hooks", "true"),
    ("our hooks", "git config core.hooksPath 'our hooks'"),
    ("our hooks", "rm -r .git/hooks && ln -s '../our hooks' .git/hooks"),
    ("../home/hooks", "git config --global core.hooksPath '~/hooks'"),
];

fn project_with_veto((folder, command): (&str, &str)) -> (World, Place) {
    let (world, owner) = World::project();
    put_veto(&owner, folder);
    owner.git(&["add", "-A"]);
    owner.around_gate(&["commit", "--allow-empty", "-m", "hooks"]);
    shell(&owner, command);
    (world, owner)
}

#[test]
fn the_owners_hooks_run_in_a_clone_that_is_moved_or_copied_and_the_gate_comes_back() {
    for way in WAYS {
        let (world, owner) = project_with_veto(way);
        let config = owner.own_config();
        owner.ok(&["init", "--check", "true"]);
        shell(&owner, "cp -a . ../copy && mv ../project '../moved [*] \"here\"'");
        for name in ["copy", "moved [*] \"here\""] {
            let owner = world.place(name);
            is_vetoed(&owner);
            assert!(is_on(&owner), "{way:?}");
            is_vetoed(&owner);
            is_guarded(&owner);
            is_guarded(&owner.join("one", "executor"));
            owner.ok(&["uninstall"]);
            is_vetoed(&owner);
            assert_eq!(owner.read(".git/config"), config);
        }
    }
}

#[test]
fn an_install_in_a_shell_that_turns_hooks_off_harms_no_other_shell() {
    for way in WAYS {
        let (_world, owner) = project_with_veto(way);
        let gemini = owner
            .with_env("GIT_CONFIG_COUNT", "1")
            .with_env("GIT_CONFIG_KEY_0", "core.hooksPath")
            .with_env("GIT_CONFIG_VALUE_0", "");
        gemini.ok(&["init", "--check", "true"]);
        let said = gemini.ok(&["status"]) + &gemini.exits(6, &["doctor", "--quick"]);
        assert!(said.contains("environment sets") && !said.contains("hooks install"), "{said}");
        assert_eq!(gemini.json(&["hooks", "install"])["overridden_by"], "environment");
        is_vetoed(&owner);
        is_guarded(&owner);
    }
}

/// Sets up the relay as version 0.1 did, for a user whose hooks are in `folder`.
fn relay_as_released(owner: &Place, folder: &str, local: Option<&str>) {
    owner.ok(&["hooks", "uninstall"]);
    let local = local.unwrap_or("null");
    owner.write(".git/artel/hooks/relayed.yaml", format!("folder: '{folder}'\nlocal: {local}\n"));
    let hook = format!("'{folder}/pre-commit'");
    let passes_on = format!("#!/bin/sh\n[ -x {hook} ] || exit 0\nexec {hook} \"$@\"\n");
    owner.script(".git/artel/hooks/pre-commit", &passes_on);
    owner.script(".git/artel/hooks/reference-transaction", "#!/bin/sh\n# The gate of git-artel.\n");
    owner.git(&["config", "core.hooksPath", owner.dir.join(".git/artel/hooks").to_str().unwrap()]);
}

#[test]
fn any_command_renews_a_relay_of_version_0_1_before_or_after_a_move() {
    // The second is what an install in Gemini's shell left behind.
    for (way, folder, local) in [(WAYS[1], "our hooks", Some("our hooks")), (WAYS[0], "", None)] {
        let (world, owner) = project_with_veto(way);
        owner.ok(&["init", "--check", "true"]);
        relay_as_released(&owner, folder, local);
        shell(&owner, "cp -a . ../late");
        owner.ok(&["list"]);
        shell(&owner, "mv ../project ../early");
        let (early, late) = (world.place("early"), world.place("late"));
        late.ok(&["list"]);
        is_guarded(&late);
        for owner in [early, late] {
            is_vetoed(&owner);
            let set = owner.try_git(&["config", "--local", "core.hooksPath"]).stdout;
            assert_eq!(text(&set).trim(), local.unwrap_or_default());
        }
    }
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
