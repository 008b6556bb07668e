//! `fsck` on a sound board, on damaged ones, and on a target that was reached around the gate.

use crate::{
    assert_has,
    world::{Shift, World},
};

#[test]
fn each_kind_of_damage_to_the_board_is_named() {
    let shift = Shift::start();
    let Shift { owner, lead, one, two, .. } = &shift;
    shift.merged(one, "hello");
    one.ok(&["claim", &lead.add(&["second", "--scope", "a.txt"])]);
    two.ok(&["claim", &lead.add(&["third", "--scope", "b.txt"])]);
    lead.add(&["fourth", "--after", "1", "--after", "2"]);
    lead.ok(&["drop", &lead.add(&["fifth"])]);
    assert_has!(owner.ok(&["fsck"]), "clean; cards checked: 5");

    let sound = owner.rev("refs/artel/board");
    owner.git(&["worktree", "add", "--detach", "../board", &sound]);
    let board = owner.at("../board");
    let card = |id| format!("tasks/00/00/{id}.yaml");
    for (file, old, new, fault) in [
        (card(2), "state: claimed", "state: [", "cannot read tasks/00/00/2.yaml"),
        ("crew.yaml".into(), "role: executor", "role: king", "crew.yaml"),
        ("ledger.yaml".into(), "claimed: 2", "claimed: 7", "counts 7 claimed, and there are 2"),
        ("ledger.yaml".into(), "last_id: 5", "last_id: 4", "4 ids were issued"),
        ("index/claimed/0000.yaml".into(), "2 3", "2 4", "index/claimed/0000.yaml does not"),
        (card(2), "title: second", "title: other", "titles/"),
        (card(4), "waits_for:\n- 2", "waits_for:\n- 3", "task 4 (open): its waits_for"),
        (card(2), "blocks:\n- 4", "blocks:\n- 3", "what it blocks does not wait for it"),
        (card(3), "b.txt", "a.txt", "tasks 2 and 3 both hold a.txt"),
        (card(1), "outcome: caught", "outcome: survived", "no verdict that verifies it"),
        (card(1), "outcome: caught", "outcome: timeout", "differs from its notes"),
        (card(1), "by: eye", "by: one", "its submitter verified it"),
        (card(1), &owner.rev("main"), &owner.rev("main~"), "no note records its verdict"),
        (card(1), &owner.rev("main"), &owner.rev("main^{tree}"), "is missing"),
    ] {
        board.git(&["reset", "-q", "--hard", &sound]);
        let damaged = board.commit(&[(&file, &board.read(&file).replace(old, new))]);
        owner.git(&["update-ref", "refs/artel/board", &damaged]);
        assert_has!(owner.exits(6, &["fsck"]), fault);
    }

    owner.git(&["update-ref", "refs/artel/board", &sound]);
    for name in ["refs/notes/artel/eye", "refs/artel/work/one", "refs/artel/work/lead"] {
        owner.git(&["update-ref", "-d", name]);
    }
    assert_has!(owner.exits(6, &["fsck"]), "no notes ref keeps its note", "no artel ref keeps");
}

#[test]
fn work_that_went_around_the_gate_is_listed_until_it_is_allowed() {
    let shift = Shift::start();
    let Shift { owner, lead, one, two, .. } = &shift;
    one.begin(lead, "unsubmitted");
    let forwarded = one.build("first");
    owner.around_gate(&["merge", "artel/1/one"]);
    shift.submitted(two, "second");
    owner.commit(&[("mine", "mine\n")]);
    owner.around_gate(&["cherry-pick", "artel/2/two"]);
    let picked = owner.rev("main");
    // A later merge takes both in under the landed tip, which does not clear them.
    shift.merged(two, "third");

    let found = &owner.json_exits(6, &["fsck"])["around_gate"];
    let row = |nth: usize| (found[nth]["commit"].as_str(), found[nth]["trace"]["task"].as_u64());
    assert_eq!(
        [row(0), row(1), row(2)],
        [(Some(&*picked), Some(2)), (Some(&*forwarded), Some(1)), (None, None)]
    );
    owner.ok(&["allow", &picked, "--reason", "reviewed"]);
    owner.ok(&["fsck"]);
}

#[test]
fn a_branch_copied_over_the_target_escapes_the_hook_and_is_listed() {
    let Shift { owner, lead, one, world: _world, .. } = Shift::start();
    one.begin(&lead, "hello");
    one.build("hello");
    owner.git(&["switch", "--detach"]);
    owner.git(&["branch", "-C", "artel/1/one", "main"]);
    assert_has!(owner.exits(6, &["fsck"]), "is a commit of task 1");
}

#[test]
fn under_strict_any_commit_that_the_gate_did_not_see_is_listed() {
    let (_world, owner) = World::board();
    owner.commit(&[("before", "strict\n")]);
    owner.ok(&["config", "strict", "true"]);
    owner.ok(&["fsck"]);
    owner.around_gate(&["commit", "--allow-empty", "-m", "unseen"]);
    assert_has!(owner.exits(6, &["fsck"]), "did not come through git artel merge");
}

#[test]
fn without_a_board_there_is_nothing_to_check() {
    let (_world, owner) = World::project();
    owner.refuses(2, &["fsck"], "git artel init");
}
