//! Tests of what a lab (a scratch worktree for tests) keeps between runs, what it discards for a
//! fresh start, and how it recovers from a break (a deliberate fault).

use super::*;

/// A project whose `setup` installs a dependency, and builds `dist` from `src`.
fn installing() -> (Scene, Oid) {
    let mut scene = Scene::new();
    let setup = "printf x >>../setups; mkdir -p node_modules dist; cp src/* dist
        [ -e node_modules/dep ] || { printf i >>../setups; echo dep >node_modules/dep; echo >db; }";
    scene.pool.config.setup = Some(setup.into());
    scene.pool.config.set("copy", &[".env".into()]).unwrap();
    let ignored = (".gitignore", "node_modules\ndist\nout\ndb\n.env\n");
    let commit = scene.commit(&[ignored, ("a", "1\n"), ("src/old", ""), (".env", "mine")]);
    (scene, commit)
}

#[test]
fn a_fresh_start_keeps_installed_dependencies_and_no_output_of_another_commit() {
    let (scene, first) = installing();
    let mut lab = scene.plain_lab(&first);
    assert!(lab.passes(
        &first,
        "mkdir out node_modules/.cache; : >out/x; : >node_modules/.cache/x; echo 2 >.env"
    ));
    scene.sh("git mv src/old src/new");
    let second = scene.commit(&[]);
    lab.reset_to_fresh(&second).unwrap();
    assert_eq!(
        scene.sh("cd ../lab; git ls-files --others; cat .env ../setups"),
        ".env\ndist/new\nnode_modules/dep\nminexix"
    );
}

#[test]
fn a_fresh_start_installs_again_what_a_run_has_changed_or_another_list_gave() {
    let (scene, first) = installing();
    let mut lab = scene.plain_lab(&first);
    assert!(lab.passes(&first, "echo patched >node_modules/dep"));
    lab.reset_to_fresh(&first).unwrap();
    assert_eq!([scene.read("lab/node_modules/dep"), scene.read("setups")], ["dep\n", "xixi"]);
    lab.reset_to_fresh(&scene.commit(&[("package.json", "{}")])).unwrap();
    assert_eq!(scene.read("setups"), "xixixi");
}

#[test]
fn a_setup_that_works_only_in_an_empty_tree_gets_one() {
    let mut scene = Scene::new();
    scene.pool.config.setup = Some("mkdir node_modules".into());
    let commit = scene.commit(&[(".gitignore", "node_modules\n")]);
    let mut lab = scene.plain_lab(&commit);
    lab.reset_to_fresh(&commit).unwrap();
    assert!(lab.passes(&commit, "test -d node_modules"));
}

#[test]
fn a_lab_that_a_break_has_wrecked_is_built_again() {
    let whole =
        "grep dep node_modules/dep && grep mine .env && test -e dist/old && git diff --quiet";
    for wreck in [
        "find . -mindepth 1 -delete",
        ": >node_modules/dep",
        "rm .env",
        "rm .git; git init -q",
        "chmod -R 000 .",
        "lab=$PWD; cd ..; rm -rf $lab; ln -s home $lab",
    ] {
        let (scene, commit) = installing();
        scene.sh("echo unsaved >a");
        let mut lab = scene.plain_lab(&commit);
        lab.passes_broken(&commit, &format!("grep 1 a || {{ {wreck}; }}"));
        assert!(lab.passes(&commit, whole), "{wreck}");
        assert_eq!(scene.sh("cat a; git branch --show-current"), "unsaved\nmain", "{wreck}");
    }
}

#[test]
fn what_the_unbroken_tests_write_to_as_well_is_no_wreck() {
    let (scene, commit) = installing();
    let mut lab = scene.plain_lab(&commit);
    lab.passes(&commit, "echo row >>db");
    lab.passes_broken(&commit, "echo row >>db");
    assert_eq!(scene.read("setups"), "xi");
}

#[test]
fn after_a_break_has_removed_the_builds_an_unbroken_run_makes_them_again() {
    let scene = Scene::new();
    let commit = scene.commit(&[(".gitignore", "out\n"), ("a", "1\n")]);
    let check = "cat a >>../runs; mkdir -p out; grep 1 a || rmdir out";
    let mut lab = scene.plain_lab(&commit);
    lab.passes(&commit, check);
    lab.passes_broken(&commit, check);
    lab.passes_broken(&commit, check);
    assert_eq!(scene.read("runs"), "1\nbroken\n1\nbroken\n");
}

#[test]
fn a_hard_link_to_a_file_outside_becomes_a_copy_and_one_inside_stays() {
    let mut scene = Scene::new();
    scene.pool.config.setup = Some("ln ../store installed; : >own; ln own twin".into());
    let commit = scene.commit(&[("../store", "shared")]);
    let lab = scene.plain_lab(&commit);
    lab.files.detach_hard_links().unwrap();
    assert!(lab.files.inventory.is_undamaged());
    scene.sh("cd ../lab; test own -ef twin; cmp installed ../store; : >installed");
    assert_eq!(scene.read("store"), "shared");
}
