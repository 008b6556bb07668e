//! Tests of making, provisioning and resetting worktrees.

use super::*;

#[test]
fn sixteen_trees_made_at_once_are_all_whole_and_named() {
    let scene = Scene::new();
    let commit = scene.commit(&[("a", "1")]);
    std::thread::scope(|scope| {
        for number in 0..16 {
            let pool =
                Pool { session: format!("s{number}").parse().unwrap(), ..scene.pool.clone() };
            let (path, commit) = (scene.root.join(format!("tree{number}")), &commit);
            scope.spawn(move || pool.make_tree(&path, commit).unwrap());
        }
    });
    for number in 0..16 {
        assert_eq!(scene.read(&format!("tree{number}/a")), "1");
        assert_eq!(
            scene.read(&format!("home/.git/worktrees/tree{number}/artel-session")),
            format!("s{number}\n")
        );
    }
    assert!(!scene.sh("git worktree list --porcelain").contains("locked"));
}

#[test]
fn a_tree_is_found_again_untouched_and_remade_if_deleted_without_pruning_others() {
    let scene = Scene::new();
    let commit = scene.commit(&[("a", "1")]);
    let make = || scene.pool.make_tree(&scene.root.join("tree"), &commit).unwrap();
    make();
    scene.sh("echo mine >../tree/a; git worktree add -q --detach ../usb; rm -r ../usb");
    make();
    assert_eq!(scene.read("tree/a"), "mine\n");
    for deletion in ["rm -r ../tree", "rm -r ../tree; mkdir ../tree"] {
        scene.sh(deletion);
        make();
        assert_eq!(scene.read("tree/a"), "1");
    }
    assert_eq!(scene.sh("ls .git/worktrees"), "tree\nusb");
}

#[test]
fn a_half_made_tree_is_finished_and_keeps_what_was_put_there() {
    let scene = Scene::new();
    let commit = scene.commit(&[("a", "1"), ("b", "2")]);
    scene.sh("for tree in early late; do
            git worktree add -q --detach --no-checkout --lock --reason 'git-artel is making this tree' ../$tree
        done
        : >.git/worktrees/early/commondir; echo mine >../late/a");
    for tree in ["early", "late"] {
        scene.pool.make_tree(&scene.root.join(tree), &commit).unwrap();
    }
    let files = ["early/a", "early/b", "late/a", "late/b"].map(|file| scene.read(file));
    assert_eq!(files, ["1", "2", "mine\n", "2"]);
}

#[test]
fn a_folder_that_was_not_made_for_the_purpose_is_refused_and_left_alone() {
    let scene = Scene::new();
    let commit = scene.commit(&[("a", "1")]);
    scene.pool.make_tree(&scene.root.join("session"), &commit).unwrap();
    drop(scene.plain_lab(&commit));
    scene.sh("mkdir ../plain; git worktree add -q --detach ../own; cp -r ../lab ../copy
        for tree in plain own session copy home; do echo mine >../$tree/a; done");
    for name in ["plain", "own", "session", "copy", "home"] {
        let path = scene.root.join(name);
        let error = labs_of(&scene.pool, &[name]).open(&path, &commit).err().expect(name);
        assert!(error.to_string().contains("is in the way"), "{error}");
        assert_eq!(scene.pool.make_tree(&path, &commit).is_ok(), name == "session");
        assert_eq!(scene.read(&format!("{name}/a")), "mine\n");
    }
}

#[test]
fn copies_never_overwrite_in_a_sessions_tree_and_stay_current_in_a_lab() {
    let mut scene = Scene::new();
    scene.pool.config.set("copy", &[".env".into(), "keys/*.pem".into()]).unwrap();
    let commit = scene.commit(&[
        (".gitignore", ".env\nkeys\n"),
        (".env", "old"),
        ("keys/a.pem", "a"),
        ("keys/b.txt", "b"),
    ]);
    let tree = scene.pool.make_tree(&scene.root.join("tree"), &commit).unwrap();
    for _ in 0..2 {
        scene.pool.provision(&tree, None).unwrap();
        scene.plain_lab(&commit);
        scene.sh("printf new >.env");
    }
    let files = ["tree/.env", "lab/.env", "tree/keys/a.pem", "tree/keys/b.txt"];
    assert_eq!(files.map(|file| scene.read(file)), ["old", "new", "a", ""]);
}

#[test]
fn setup_runs_once_and_again_when_a_lock_file_or_the_command_changes() {
    let mut scene = Scene::new();
    scene.pool.config.setup =
        Some("printf x >>../setups; mkdir -p deps; echo 1 >deps/a; echo >>x.lock".into());
    let first = scene.commit(&[("x.lock", "1"), ("a", "1")]);
    let mut lab = scene.plain_lab(&first);
    assert!(lab.passes(&scene.commit(&[("a", "2")]), "test -f deps/a && git diff --quiet"));
    assert_eq!(scene.read("setups"), "x");
    let last = scene.commit(&[("x.lock", "2")]);
    lab.passes(&last, "true");
    drop(lab);
    assert_eq!(scene.read("setups"), "xx");
    scene.pool.config.setup = Some("printf y >>../setups".into());
    scene.plain_lab(&last);
    assert_eq!(scene.read("setups"), "xxy");
}

#[test]
fn a_lab_is_wiped_of_what_a_run_left_and_keeps_its_caches() {
    let scene = Scene::new();
    let commit = scene.commit(&[(".gitignore", "cache\n"), ("a", "1"), ("d/b", "2")]);
    scene.sh("mkdir ../outside; echo mine >../outside/b");
    let litter =
        "echo 3 >a; echo warm >cache; echo >stray; echo >staged; git add staged; git init -q nested
        rm -r d; ln -s ../outside d; : >\"$(git rev-parse --git-dir)/index.lock\"";
    assert!(scene.plain_lab(&commit).passes(&commit, litter));
    scene.plain_lab(&commit);
    assert_eq!(scene.sh("git -C ../lab status --porcelain"), "");
    assert_eq!(
        ["lab/cache", "lab/d/b", "outside/b"].map(|file| scene.read(file)),
        ["warm\n", "2", "mine\n"]
    );
}

#[test]
fn every_version_of_a_file_in_a_lab_has_a_later_whole_second() {
    let scene = Scene::new();
    let (base, commit) = (scene.commit(&[("a", "0\n")]), scene.commit(&[("a", "1\n")]));
    let note_time = "date -r a +%s >>../times";
    let mut lab = scene.plain_lab(&base);
    lab.passes(&base, note_time);
    lab.passes(&commit, note_time);
    lab.passes_broken(&commit, note_time);
    drop(lab);
    scene.plain_lab(&commit).passes(&commit, note_time);
    let times: Vec<u64> = scene.read("times").lines().map(|line| line.parse().unwrap()).collect();
    assert!(times.len() == 4 && times.is_sorted_by(|a, b| a < b), "{times:?}");
}

#[test]
fn submodules_are_checked_out_and_reset() {
    let scene = Scene::new();
    scene.commit(&[("a", "1")]);
    // Git clones no submodule from a local path unasked, so each tree's copy is put in place first.
    scene
        .sh("git clone -q . ../sub; git -c protocol.file.allow=always submodule -q add ../sub sub");
    let commit = scene.commit(&[]);
    let mut lab = scene.plain_lab(&commit);
    scene.sh("git -C ../lab -c protocol.file.allow=always submodule -q update --init");
    assert!(lab.passes(&commit, "echo 2 >sub/a; echo >sub/stray"));
    assert!(lab.passes(&commit, "grep 1 sub/a && ! test -e sub/stray"));
}
