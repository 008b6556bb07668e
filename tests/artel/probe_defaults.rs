//! `probe` with no arguments: where it finds the range, the check and the settings.

use crate::{
    assert_has,
    world::{Place, Shift, World},
};
use serde_json::Value;

const MAKEFILE: (&str, &str) = ("Makefile", "test:\n\tsh check.sh\n");

fn survivors(result: &Value) -> Vec<&str> {
    let survivors = result["survivors"].as_array().unwrap();
    survivors.iter().map(|it| it["id"].as_str().unwrap()).collect()
}

/// Claims a task, and commits an unguarded file and then a guarded one.
fn half_guarded(shift: &Shift, options: &[&str]) {
    shift.owner.add(&[&["work"], options].concat());
    shift.one.ok(&["claim"]);
    shift.one.commit(&[("src/untested.txt", "untested\n")]);
    shift.one.build("alpha");
}

/// Puts a program on the path that records its arguments in `../NAME.log`, and then runs `script`.
fn with_stand_in(world: &World, owner: &Place, name: &str, script: &str) -> Place {
    let (programs, log) = (world.place("programs"), world.path(&format!("{name}.log")));
    programs.script(name, &format!("#!/bin/sh\n[ $1 = test ] || echo $* >>{log:?}\n{script}\n"));
    owner.with_programs(&programs)
}

#[test]
fn with_no_board_the_check_comes_from_the_manifests_of_the_commit() {
    let (world, owner) = World::project();
    let owner = with_stand_in(&world, &owner, "make", "sh check.sh");
    owner.build("alpha");
    owner.refuses(2, &["probe"], "--check");
    owner.commit(&[MAKEFILE]);
    owner.build("beta");
    owner.write("src/beta.txt", "unsaved\n");
    assert_has!(
        owner.at("src").exits(0, &["probe"]),
        "2 caught",
        "check: make test",
        "warning: only commits are probed, and not the changes in src/beta.txt"
    );
    owner.refuses(2, &["probe", "HEAD~2"], "no manifest");
}

#[test]
fn dependencies_are_installed_only_if_the_checkout_has_none_to_lend() {
    let (world, owner) = World::project();
    let npm =
        "[ $1 = test ] || exec mkdir -p node_modules/dep; [ -e node_modules/dep ] && sh check.sh";
    let owner = with_stand_in(&world, &owner, "npm", npm);
    let manifest = r#"{"scripts": {"test": "sh check.sh"}, "dependencies": {"dep": "1"}}"#;
    owner.commit(&[("package.json", manifest), (".gitignore", "node_modules\n")]);
    owner.build("alpha");
    owner.write("node_modules/dep/index.js", "");
    owner.ok(&["probe"]);
    assert!(!world.path("npm.log").exists());
    std::fs::remove_dir_all(owner.dir.join("node_modules")).unwrap();
    owner.ok(&["probe"]);
    assert_has!(owner.read("../npm.log"), "install");
}

#[test]
fn pythons_tests_run_in_the_checkouts_own_environment() {
    let (_world, owner) = World::project();
    owner.commit(&[("pytest.ini", ""), (".gitignore", ".venv\n")]);
    owner.script(".venv/bin/python", "#!/bin/sh\nsh check.sh\n");
    owner.build("alpha");
    assert_eq!(owner.json(&["probe"])["check"], ".venv/bin/python -m pytest");
}

#[test]
fn a_boards_settings_apply_unless_a_check_is_given() {
    let (_world, owner) = World::board();
    owner.commit(&[MAKEFILE]);
    owner.ok(&["config", "docs", "notes/**"]);
    owner.write("notes/untested", "untested\n");
    owner.build("alpha");
    assert_eq!(owner.json(&["probe"])["check"], "sh check.sh");
    let given = owner.json_exits(6, &["probe", "--check", "sh ./check.sh"]);
    assert_eq!(given["survivors"][0]["file"], "notes/untested");
    assert_eq!(owner.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn an_executor_sees_the_survivors_that_the_observer_will() {
    let shift = Shift::start();
    let Shift { owner, one, eye, .. } = &shift;
    half_guarded(&shift, &["--check", "sh ./check.sh"]);
    owner.commit(&[("later.txt", "the owner's\n")]);
    let board = owner.git(&["rev-parse", "refs/artel/board"]);
    let probed = one.json_exits(6, &["probe"]);
    assert_eq!((&probed["task"], &probed["check"]), (&1.into(), &"sh ./check.sh".into()));
    assert_eq!(owner.git(&["rev-parse", "refs/artel/board"]), board);
    assert_eq!(survivors(&owner.json_exits(6, &["--as", "one", "probe"])), survivors(&probed));
    // A range, or a check, asks for the last commit alone.
    one.ok(&["probe", "HEAD"]);
    one.ok(&["probe", "--check", "sh check.sh"]);

    one.ok(&["submit"]);
    let verdict = eye.json_exits(6, &["verify"]);
    assert_eq!(verdict["evidence"]["breaks"], probed["breaks"]);
}

#[test]
fn in_rework_waivers_hold_and_the_observers_breaks_are_tried_again() {
    let shift = Shift::start();
    let Shift { one, eye, .. } = &shift;
    half_guarded(&shift, &[]);
    let waived = survivors(&one.json_exits(6, &["probe"]))[0].to_owned();
    one.ok(&["submit"]);
    eye.exits(6, &["verify", "--replace", "src/alpha.txt", "alpha", "alpha and more"]);
    eye.ok(&["waive", "1", &waived, "--reason", "only data"]);
    eye.ok(&["reject", "1", "--reason", "guard the whole line"]);
    one.ok(&["claim"]);
    assert_has!(one.exits(6, &["probe"]), "1 survived, 1 waived", "(observer:");
    one.commit(&[("tests/whole.sh", "! grep -qs more src/alpha.txt\n")]);
    one.ok(&["probe"]);
}

#[test]
fn a_tasks_kind_decides_on_the_reverts_and_a_task_with_no_commit_says_so() {
    let shift = Shift::start();
    half_guarded(&shift, &["--kind", "refactor"]);
    assert_has!(shift.one.ok(&["probe"]), "task 1, ", "no breaks");
    shift.two.ok(&["claim", &shift.lead.add(&["more"])]);
    shift.two.refuses(3, &["probe"], "task 2 has no commits");
}
