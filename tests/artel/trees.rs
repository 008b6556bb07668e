//! A session's tree is like the owner's own, and a repository that is moved, mirrored or pulled into
//! meets no dead end.

use crate::{
    assert_has,
    world::{Place, Shift, World, printed},
};
use assert_cmd::prelude::*;
use std::fs;

fn shell(place: &Place, script: &str) {
    place.command("sh", &["-ec", script]).assert().success();
}

/// A bare `hub.git` with `main`, as the remote `origin`.
fn add_hub(world: &World, owner: &Place) -> String {
    world.place("hub.git").git(&["init", "-q", "--bare"]);
    let url = format!("file://{}", world.path("hub.git").display());
    owner.git(&["remote", "add", "origin", &url]);
    owner.git(&["push", "-qu", "origin", "main"]);
    url
}

/// A board on a project whose submodule `ext` comes from the repository `library`.
fn with_a_submodule() -> (World, Place, Place) {
    let (world, owner) = World::board();
    owner.git(&["config", "--global", "protocol.file.allow", "always"]);
    let library = world.place("library");
    library.git(&["init", "-q"]);
    library.commit(&[("a.txt", "1\n")]);
    owner.git(&["submodule", "-q", "add", library.dir.to_str().unwrap(), "ext"]);
    owner.commit(&[]);
    (world, owner, library)
}

#[test]
fn post_checkout_runs_in_a_new_tree_and_at_a_claim_with_gits_arguments() {
    let (_world, owner) = World::board();
    owner
        .script(".git/hooks/post-checkout", "#!/bin/sh\necho \"${PWD##*/} $*\" >>../ran\nexit 1\n");
    let (first, one) = (owner.rev("main"), owner.join("one", "executor"));
    let second = owner.commit(&[("new.txt", "")]);
    owner.add(&["alpha"]);
    assert_has!(one.exits(0, &["claim"]), "post-checkout hook failed");
    one.ok(&["claim"]);
    let (tree, zeros) = ("project-artel-one", "0".repeat(first.len()));
    assert_eq!(
        owner.read("../ran"),
        format!("{tree} {zeros} {first} 1\n{tree} {first} {second} 1\n")
    );
}

#[test]
fn hooks_in_an_ignored_folder_run_in_a_sessions_tree_and_do_not_keep_it_from_being_removed() {
    let (_world, owner) = World::project();
    owner.write("hooks/_/.gitignore", "*\n");
    owner.script("hooks/_/pre-commit", "#!/bin/sh\necho not in \"${PWD##*/}\"; exit 1\n");
    owner.git(&["config", "core.hooksPath", "hooks/_"]);
    owner.ok(&["init", "--check", "true"]);
    let one = owner.join("one", "executor");
    assert_has!(
        printed(&one.try_git(&["commit", "--allow-empty", "-m", "a"])),
        "not in project-artel-one"
    );
    one.ok(&["leave"]);
    assert!(!one.dir.exists() && owner.dir.join("hooks/_/pre-commit").exists());
}

#[test]
#[ignore = "needs husky and lefthook"]
fn the_hooks_of_husky_and_of_lefthook_run_in_a_sessions_tree() {
    let husky = "echo '{}' >package.json; husky; echo 'echo refused by the project; exit 1' >.husky/pre-commit";
    let lefthook = "echo 'pre-commit: {commands: {a: {run: echo refused by the project; exit 1}}}' >lefthook-local.yml; echo 'colors: false' >lefthook.yml; echo lefthook-local.yml >>.gitignore; lefthook install";
    for install in [husky, lefthook] {
        let (_world, owner) = World::project();
        shell(&owner, install);
        owner.git(&["add", "-A"]);
        owner.git(&["commit", "-qnm", "Add hooks"]);
        owner.ok(&["init", "--check", "true"]);
        let one = owner.join("one", "executor");
        one.write("a.txt", "a\n");
        one.git(&["add", "-A"]);
        let commit = one.try_git(&["commit", "-m", "a"]);
        assert!(!commit.status.success(), "{install}");
        assert_has!(printed(&commit), "refused by the project");
    }
}

#[test]
#[ignore = "needs git-crypt"]
fn an_unlocked_git_crypt_repository_is_open_in_trees_and_labs() {
    let (world, owner) = World::project();
    shell(&owner, "git-crypt init");
    let test = "grep -q hidden secret.txt && touch secret.txt && git status >/dev/null\n";
    let attributes = "secret.txt filter=git-crypt diff=git-crypt\n";
    owner.commit(&[
        (".gitattributes", attributes),
        ("secret.txt", "hidden\n"),
        ("tests/secret.sh", test),
    ]);
    owner.ok(&["init", "--check", "sh check.sh"]);
    let shift = Shift::on(world, owner);
    shift.merged(&shift.one, "alpha");
    assert_eq!(shift.one.read("secret.txt"), "hidden\n");
    shift.owner.ok(&["probe"]);
    shift.two.ok(&["leave"]);
    assert!(
        !shift.two.dir.exists() && shift.owner.dir.join(".git/git-crypt/keys/default").exists()
    );
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_objects_travel_with_work_to_another_clone() {
    let (world, owner) = World::board();
    shell(&owner, "git lfs install; git lfs track '*.bin'");
    owner.commit(&[]);
    let url = add_hub(&world, &owner);
    owner.add(&["alpha"]);
    owner.ok(&["sync"]);
    let one = owner.join("one", "executor");
    one.ok(&["claim"]);
    one.commit(&[
        ("tests/sample.bin", "large\n"),
        ("tests/large.sh", "grep -q large tests/sample.bin\n"),
    ]);
    one.build("alpha");
    one.ok(&["submit"]);
    let other = world.place("other");
    other.git(&["clone", "-q", &url, "."]);
    other.ok(&["sync"]);
    other.join("eye", "observer").ok(&["verify"]);
}

#[test]
fn a_tree_with_submodules_is_removed_unless_one_holds_work_of_its_own() {
    let (_world, owner, _) = with_a_submodule();
    let names = ["untouched", "edited", "committed"];
    let [untouched, edited, committed] = &names.map(|name| owner.join(name, "executor"));
    edited.write("ext/new.txt", "mine\n");
    let ext = committed.at("ext");
    ext.git(&["switch", "-qc", "mine"]);
    ext.commit(&[("a.txt", "2\n")]);
    committed.git(&["submodule", "-q", "update"]);
    let stays = |tree: &&Place| tree.json(&["leave"])["kept"].is_string() && tree.dir.exists();
    assert_eq!([untouched, edited, committed].each_ref().map(stays), [false, true, true]);
}

#[test]
fn a_submodule_commit_is_handed_in_only_once_others_can_fetch_it() {
    let (_world, owner, _library) = with_a_submodule();
    owner.add(&["alpha"]);
    let one = owner.join("one", "executor");
    one.ok(&["claim"]);
    one.at("ext").commit(&[("a.txt", "2\n")]);
    one.build("alpha");
    one.refuses(5, &["submit"], "nobody else could fetch");
    one.at("ext").git(&["push", "-q", "origin", "HEAD:refs/heads/two"]);
    one.ok(&["submit"]);
    one.git(&["clone", "-q", "ext", "inner"]);
    one.commit(&[]);
    one.refuses(5, &["submit"], ".gitmodules does not say");
}

#[test]
fn the_crew_goes_on_after_the_project_or_its_parent_is_moved() {
    for (from, to, tree) in [("a/p", "a/q", "a/p-artel-one"), ("a", "b", "b/p-artel-one")] {
        let world = World::empty();
        let owner = world.place("a/p");
        owner.git(&["init", "-q"]);
        owner.fill();
        owner.ok(&["init", "--check", "sh check.sh"]);
        owner.add(&["alpha"]);
        let one = owner.join("one", "executor");
        one.ok(&["claim"]);
        one.build("alpha");
        one.ok(&["submit"]);
        one.write("unsaved.txt", "mine\n");

        fs::rename(world.path(from), world.path(to)).unwrap();
        let (owner, one) = (world.place(if to == "b" { "b/p" } else { to }), world.place(tree));
        assert_has!(one.exits(1, &["status"]), "git artel doctor");
        assert_has!(owner.finding("trees", &["--quick"])["text"].to_string(), "connected again");
        assert_eq!(owner.join("one", "executor").dir, one.dir);
        assert_eq!(one.git(&["status", "--short"]), "?? unsaved.txt");
        fs::remove_file(one.dir.join("unsaved.txt")).unwrap();
        one.ok(&["submit"]);
        owner.ok(&["verify"]);
        owner.ok(&["merge"]);
        owner.ok(&["uninstall"]);
        assert!(!one.dir.exists());
    }
}

#[test]
fn a_copy_of_the_project_leaves_the_originals_trees_alone() {
    let (world, owner) = World::board();
    let one = owner.join("one", "executor");
    shell(&owner, "cp -a . ../copy");
    let copy = world.place("copy");
    assert_eq!(copy.finding("trees", &["--quick"])["level"], "problem");
    assert_eq!(copy.join("one", "executor").dir, world.path("copy-artel-one"));
    assert_has!(one.git(&["rev-parse", "--git-dir"]), "/project/.git/");
}

#[test]
fn a_branch_named_artel_is_named_with_its_cure_and_takes_no_task() {
    let (_world, owner) = World::project();
    owner.git(&["branch", "artel"]);
    assert_has!(owner.exits(0, &["init", "--check", "true"]), "git branch -m artel artel-trial");
    assert_eq!(owner.finding("trees", &["--quick"])["level"], "problem");
    owner.add(&["alpha"]);
    let one = owner.join("one", "executor");
    one.refuses(1, &["claim"], "the branch named artel");
    owner.git(&["branch", "-m", "artel", "artel-trial"]);
    one.ok(&["claim"]);
}

#[test]
fn a_mirrored_board_is_shared_by_the_clone_that_made_it_or_else_on_the_owners_word() {
    for is_original_gone in [false, true] {
        let (world, owner) = World::board();
        owner.join("lead", "coordinator").add(&["alpha"]);
        let (url, other) = (add_hub(&world, &owner), world.place("other"));
        owner.git(&["push", "-q", "--mirror", "origin"]);
        other.git(&["clone", "-q", &url, "."]);
        other.refuses(5, &["sync"], "git artel sync --recover");
        if is_original_gone {
            other.ok(&["sync", "--recover"]);
        } else {
            owner.at("../project-artel-lead").add(&["beta"]);
            owner.ok(&["sync"]);
            other.ok(&["sync"]);
        }
        other.join("one", "executor").ok(&["claim", if is_original_gone { "1" } else { "2" }]);
    }
}

#[test]
fn a_pull_may_bring_what_a_dropped_task_also_held_and_its_own_commit_is_still_kept_out() {
    let (world, owner) = World::board();
    let (url, mate) = (add_hub(&world, &owner), world.place("mate"));
    owner.add(&["alpha"]);
    let one = owner.join("one", "executor");
    one.ok(&["claim"]);
    let own = one.commit(&[("VERSION", "1.1\n")]);
    owner.ok(&["drop", "1"]);
    let pick = owner.try_git(&["merge", "--ff-only", &own]);
    assert_has!(printed(&pick), "(dropped)", "make it a new task");
    mate.git(&["clone", "-q", &url, "."]);
    mate.commit(&[("VERSION", "1.1\n"), ("NEWS", "new\n")]);
    mate.git(&["push", "-q"]);
    owner.git(&["pull", "-q", "--ff-only"]);
    owner.ok(&["fsck"]);
}
