//! What `submit` refuses, and the proof that it records.

use crate::{assert_has, world::Shift};

fn claimed(args: &[&str]) -> Shift {
    let shift = Shift::start();
    shift.lead.add(&[&["alpha"], args].concat());
    shift.one.ok(&["claim"]);
    shift
}

#[test]
fn only_a_clean_committed_change_within_the_scope_is_taken() {
    let Shift { one, two, world: _world, .. } = claimed(&["--scope", "src/**"]);
    two.refuses(5, &["submit"], "not working on a task");
    one.refuses(5, &["submit"], "no committed change");
    one.build("alpha");
    one.write("forgotten", "");
    one.refuses(5, &["submit"], "uncommitted files: forgotten");
    one.git(&["clean", "-fq"]);
    one.refuses(5, &["submit"], "outside the scope of task 1: tests/alpha.sh");
    one.ok(&["scope", "1", "--add", "tests/alpha.sh"]);
    assert_eq!(one.json(&["submit"])["evidence"]["breaks"][0]["kind"], "revert");
}

#[test]
fn a_task_without_a_scope_reserves_its_files_at_submit() {
    let shift = Shift::start();
    shift.submitted(&shift.one, "alpha");
    shift.lead.add(&["scoped", "--scope", "src/a*"]);
    shift.two.refuses(4, &["claim", "2"], "src/alpha.txt");
    shift.lead.add(&["unscoped"]);
    shift.two.ok(&["claim"]);
    shift.two.build("alpha");
    assert_has!(shift.two.exits(4, &["submit"]), "task 1 holds", "task 3 now waits for task 1");
    assert_has!(shift.two.exits(3, &["next"]), "task 3 waits for src/alpha.txt");
}

#[test]
fn a_red_check_or_a_surviving_control_break_is_turned_down() {
    let Shift { one, world: _world, .. } = claimed(&[]);
    one.commit(&[("src/alpha.txt", "alpha\nspare\n"), ("tests/alpha.sh", "false\n")]);
    one.refuses(6, &["submit"], "FAILED tests/alpha.sh");
    one.commit(&[("tests/alpha.sh", "true\n")]);
    one.refuses(6, &["submit"], "the control break survived");
    one.commit(&[("tests/alpha.sh", "grep -q alpha src/alpha.txt\n")]);
    one.refuses(6, &["submit", "--replace", "src/alpha.txt", "spare", "x"], "src/alpha.txt:2");
    one.refuses(2, &["submit", "--replace", "src/alpha.txt", "absent", "x"], "src/alpha.txt");
    one.write(
        "../stale.patch",
        "--- a/src/alpha.txt\n+++ b/src/alpha.txt\n@@ -1 +1 @@\n-other\n+x\n",
    );
    one.refuses(2, &["submit", "--break", "../stale.patch"], "does not apply");
    let task = one.at("src").json(&["submit", "--replace", "alpha.txt", "alpha", "beta"]);
    assert_eq!(
        [&task["evidence"]["breaks"][0]["kind"], &task["evidence"]["breaks"][0]["outcome"]],
        ["executor", "caught"]
    );
    assert_eq!(one.git(&["status", "--porcelain"]), "");
    assert_has!(
        one.git(&["log", "--format=%s", "refs/artel/sessions/one"]),
        "submit 1: turned down"
    );
}

#[test]
fn a_check_that_is_red_on_the_base_too_blames_nobody() {
    let shift = claimed(&[]);
    shift.owner.ok(&["config", "check", "test ! -e ../down && sh check.sh"]);
    shift.one.build("alpha");
    let outage = |is_down: bool| {
        if is_down {
            shift.owner.write("../down", "")
        } else {
            std::fs::remove_file(shift.world.path("down")).unwrap()
        }
    };
    outage(true);
    assert_has!(shift.one.exits(1, &["submit"]), "red on the base too");
    outage(false);
    shift.one.ok(&["submit"]);
    outage(true);
    assert_has!(shift.eye.exits(1, &["verify"]), "red on the base too");
    assert_eq!(shift.eye.state("1"), "submitted");
    outage(false);
    shift.eye.ok(&["verify"]);
    outage(true);
    assert_has!(shift.lead.exits(1, &["merge"]), "red on the base too");
}

#[test]
fn a_docs_task_touches_only_docs_and_needs_only_a_green_check() {
    let Shift { one, eye, world: _world, .. } = claimed(&["--kind", "docs"]);
    one.commit(&[("README.md", "hello\n"), ("src/base.txt", "smuggled\n")]);
    one.refuses(5, &["submit"], "not docs: src/base.txt");
    one.commit(&[("src/base.txt", "base\n")]);
    one.ok(&["submit"]);
    assert_eq!(eye.json(&["verify"])["state"], "verified");
}

#[test]
fn a_test_task_needs_a_supplied_break() {
    let Shift { one, eye, world: _world, .. } = claimed(&["--kind", "test"]);
    one.commit(&[("tests/new.sh", "grep -q base src/base.txt\n")]);
    one.refuses(5, &["submit"], "needs a break");
    one.ok(&["submit", "--replace", "src/base.txt", "base", "other"]);
    assert_eq!(eye.json(&["verify"])["evidence"]["breaks"][0]["kind"], "executor");
}

#[test]
fn a_refactor_is_not_reverted_and_says_what_that_spares() {
    let Shift { one, eye, world: _world, .. } = claimed(&["--kind", "refactor"]);
    one.commit(&[
        ("src/base.txt", "base\ntidied\n"),
        ("tests/new.sh", "grep -q base src/base.txt\n"),
    ]);
    one.ok(&["submit"]);
    assert_has!(eye.ok(&["verify"]), "nothing to break", "lines: 1 exempt (1 refactor)");
}

#[test]
fn registry_files_are_a_request_that_only_the_coordinator_grants() {
    let shift = claimed(&["--scope", "src/alpha.txt", "--scope", "tests"]);
    let Shift { owner, lead, one, eye, .. } = &shift;
    owner.ok(&["config", "registries", "routes.txt"]);
    one.commit(&[("routes.txt", "alpha\n"), ("tests/routes.sh", "grep -qs alpha routes.txt\n")]);
    one.build("alpha");
    one.refuses(5, &["submit"], "registry files: routes.txt");
    one.ok(&["submit", "--registries"]);
    eye.ok(&["verify"]);
    lead.refuses(3, &["merge"], "--registries");
    lead.refuses(5, &["merge", "1"], "--registries");
    lead.ok(&["merge", "1", "--registries"]);

    lead.git(&["switch", "-q", "--detach", "main"]);
    lead.commit(&[("routes.txt", "alpha\nbeta\n"), ("src/base.txt", "smuggled\n")]);
    lead.refuses(5, &["merge", "--registries"], "more than registry files: src/base.txt");
    lead.commit(&[("src/base.txt", "base\n")]);
    lead.ok(&["merge", "--registries"]);
    assert_eq!(owner.read("routes.txt"), "alpha\nbeta\n");
}

#[test]
fn a_job_gets_the_text_of_an_option_joined_to_a_dash() {
    let Shift { lead, one, world: _world, .. } = Shift::start();
    lead.add(&["Greet"]);
    one.ok(&["claim"]);
    one.build("hello");
    let mut submit =
        assert_cmd::Command::from_std(one.artel(&["submit", "--guards=-", "--timeout=5m"]));
    submit.write_stdin("the greeting").assert().success();
    assert_eq!(one.json(&["show", "1"])["guards"], "the greeting");
}
