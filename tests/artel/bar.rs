//! A session cannot lower the bar that work is judged by.

use crate::{assert_has, world::Shift};

#[test]
fn a_check_of_the_coordinators_catches_no_break_however_it_came_onto_the_task() {
    let Shift { lead, one, world: _world, .. } = Shift::start();
    // It is green on any commit, and red under any break.
    let fake = "test -z \"$(git status --porcelain)\"";
    lead.add(&["added", "--check", fake]);
    lead.add(&["edited"]);
    lead.ok(&["edit", "2", "--check", fake]);
    lead.write("../plan.yaml", format!("tasks:\n- title: imported\n  check: {fake}\n"));
    lead.ok(&["import", "../plan.yaml"]);
    for id in ["1", "2", "3"] {
        let task = one.json(&["claim", id]);
        assert_eq!([&task["judged_by"], &task["check"]], ["sh check.sh", fake]);
        one.commit(&[("src/base.txt", "untested\n")]);
        assert_has!(one.exits(6, &["submit"]), "the control break survived");
        one.ok(&["release"]);
    }
}

#[test]
fn work_lands_only_if_the_boards_check_and_the_tasks_own_are_both_green() {
    let shift = Shift::start();
    let Shift { owner, lead, one, two, eye, .. } = &shift;
    lead.ok(&["config", "gate", "true"]);
    lead.refuses(5, &["config", "gate", "--unset"], "git artel escalate");
    owner.add(&["alpha", "--check", "sh tests/alpha.sh"]);
    one.ok(&["claim"]);
    one.write("tests/red.sh", "false\n");
    one.build("alpha");
    one.ok(&["submit"]);
    eye.ok(&["verify"]);
    assert_has!(lead.exits(6, &["merge"]), "the gate is red");

    lead.add(&["beta", "--check", "false"]);
    two.ok(&["claim"]);
    two.build("beta");
    two.ok(&["submit"]);
    eye.ok(&["verify"]);
    assert_has!(lead.exits(6, &["merge"]), "the gate is red");
    assert_eq!([owner.state("1"), owner.state("2")], ["rework", "rework"]);
}

#[test]
fn the_coordinator_cannot_call_code_a_registry_and_land_it_unverified() {
    let Shift { lead, one, world: _world, .. } = Shift::start();
    for session in [&lead, &one] {
        session.refuses(5, &["config", "registries", "src"], "git artel escalate");
    }
    lead.commit(&[("src/base.txt", "untested\n")]);
    lead.refuses(5, &["merge", "--registries"], "more than registry files");
}
