//! One holder per task and per file.

use crate::{
    assert_has,
    world::{Shift, World, race},
};
use serde_json::json;

/// Every process of a round starts from a board on which the task is open.
fn race_for_one_task(rounds: usize) {
    let (_world, owner) = World::board();
    let names: Vec<String> = (0..32).map(|n| format!("e{n}")).collect();
    race(names.iter().map(|name| owner.artel(&["join", name, "--role", "executor"])));
    for round in 0..rounds {
        let id = owner.add(&[&format!("round {round}")]);
        let codes = race(names.iter().map(|name| owner.artel(&["claim", &id, "--as", name])))
            .into_iter()
            .map(|output| output.status.code());
        let winners: Vec<_> =
            names.iter().zip(codes).filter(|(_, code)| *code != Some(4)).collect();
        let holder = owner.json(&["show", &id])["holder"].as_str().unwrap().to_owned();
        assert_eq!(winners, [(&holder, Some(0))], "round {round}");
        owner.ok(&["drop", &id]);
    }
}

#[test]
fn of_32_claims_on_one_task_one_wins_and_is_the_holder() {
    race_for_one_task(3);
}

#[test]
#[ignore = "takes a minute"]
fn of_32_claims_on_one_task_one_wins_for_hundreds_of_rounds() {
    race_for_one_task(200);
}

#[test]
fn sixteen_claims_at_once_get_sixteen_tasks() {
    let (_world, owner) = World::board();
    let names: Vec<String> = (0..16).map(|n| format!("e{n}")).collect();
    race(names.iter().flat_map(|name| {
        [owner.artel(&["join", name, "--role", "executor"]), owner.artel(&["add", name])]
    }));
    let outputs = race(names.iter().map(|name| owner.artel(&["claim", "--as", name])));
    assert!(outputs.iter().all(|output| output.status.success()), "{outputs:?}");
    let tasks = owner.json(&["list", "--state", "claimed"]);
    let holders: std::collections::BTreeSet<_> =
        tasks["tasks"].as_array().unwrap().iter().map(|task| task["holder"].to_string()).collect();
    assert_eq!(holders.len(), 16);
}

#[test]
fn a_held_or_merged_task_is_not_handed_out_again() {
    let shift = Shift::start();
    let id = shift.verified(&shift.one, "alpha");
    shift.two.refuses(4, &["claim", &id], "held by one");
    shift.lead.refuses(5, &["assign", &id, "two"], "already verified");
    shift.two.refuses(3, &["claim"], "no task is ready");
    shift.lead.ok(&["merge"]);
    shift.two.refuses(5, &["claim", &id], "is merged");
    shift.lead.refuses(5, &["assign", &id, "two"], "is merged");
    shift.lead.refuses(5, &["drop", &id], "is merged");
}

#[test]
fn a_branch_starts_at_the_target_wherever_head_and_the_default_branch_are() {
    let (world, owner) = World::project();
    owner.git(&["switch", "-qc", "develop"]);
    let develop = owner.commit(&[("develop", "")]);
    owner.git(&["switch", "-qc", "elsewhere", "main"]);
    owner.git(&["update-ref", "refs/remotes/origin/main", &owner.commit(&[("elsewhere", "")])]);
    owner.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main"]);
    owner.ok(&["init", "--target", "develop", "--check", "sh check.sh"]);
    let shift = Shift::on(world, owner);
    shift.lead.add(&["alpha"]);
    shift.one.ok(&["claim"]);
    assert_eq!(shift.one.rev("HEAD"), develop);

    let commit = shift.one.build("alpha");
    shift.one.ok(&["submit"]);
    shift.eye.ok(&["verify"]);
    shift.lead.ok(&["merge"]);
    assert_eq!(shift.owner.rev("develop"), commit);
    assert!(!shift.owner.dir.join("src/alpha.txt").exists());
}

#[test]
fn scopes_are_held_from_claim_and_freed_by_release() {
    let Shift { lead, one, two, world: _world, .. } = Shift::start();
    lead.add(&["wide", "--scope", "src/**"]);
    lead.add(&["narrow", "--scope", "**/*.txt"]);
    lead.add(&["apart", "--scope", "lib/*.rs"]);
    one.ok(&["claim"]);
    assert_eq!(lead.ids(&["ready"]), [3]);
    two.refuses(4, &["claim", "2"], "task 1 holds (src/**, with one)");
    one.refuses(5, &["claim", "3"], "one task at a time");
    assert_eq!(two.json(&["claim"])["id"], 3);
    assert_has!(two.exits(4, &["scope", "3", "--add", "src/x"]), "task 1 holds");
    two.refuses(5, &["scope", "1", "--add", "other"], "only the coordinator");
    two.refuses(4, &["release", "1"], "held by one");
    lead.refuses(4, &["edit", "3", "--scope", "src/x"], "task 1 holds");
    one.ok(&["release"]);
    assert_eq!(two.json(&["scope", "3", "--add", "src/x"])["scope"], json!(["lib/*.rs", "src/x"]));
}

#[test]
fn a_later_claim_resumes_the_commits_even_after_the_branch_is_gone() {
    let Shift { owner, lead, one, two, world: _world, .. } = Shift::start();
    lead.add(&["alpha"]);
    one.ok(&["claim"]);
    let first = one.build("alpha");
    one.ok(&["release"]);
    one.git(&["switch", "-q", "--detach", "main"]);
    one.git(&["branch", "-qD", "artel/1/one"]);
    owner.git(&["reflog", "expire", "--all", "--expire=now"]);
    owner.git(&["gc", "-q", "--prune=now"]);
    assert_eq!(two.json(&["claim"])["branch"], "artel/1/two");
    assert_eq!(two.rev("HEAD"), first);

    lead.ok(&["assign", "1", "one"]);
    one.ok(&["claim"]);
    let second = one.build("more");
    two.refuses(4, &["submit"], "now held by one");
    lead.ok(&["assign", "1", "two"]);
    two.ok(&["claim"]);
    assert_eq!(two.rev("HEAD"), second);
}

#[test]
fn a_claim_never_carries_off_or_discards_uncommitted_files() {
    let shift = Shift::start();
    shift.submitted(&shift.one, "alpha");
    shift.lead.add(&["beta"]);
    shift.one.write("src/alpha.txt", "unsaved\n");
    shift.one.refuses(5, &["claim"], "uncommitted files: src/alpha.txt");
    assert_eq!(shift.one.read("src/alpha.txt"), "unsaved\n");
}

#[test]
fn rework_waits_its_turn_and_then_comes_before_new_work() {
    let shift = Shift::start();
    let Shift { lead, one, eye, .. } = &shift;
    shift.submitted(one, "alpha");
    lead.add(&["beta"]);
    lead.add(&["urgent", "--priority", "0"]);
    one.ok(&["claim", "2"]);
    eye.ok(&["reject", "1", "--reason", "too thin"]);
    assert_eq!(one.json(&["claim"])["id"], 2);
    one.build("beta");
    one.ok(&["submit"]);
    assert_has!(one.ok(&["claim"]), "task 1 (claimed, one)", "reason: too thin");
    assert_eq!(one.read("src/alpha.txt"), "alpha\n");
}

#[test]
fn the_next_claim_clears_away_the_branch_of_a_merged_task() {
    let shift = Shift::start();
    shift.merged(&shift.one, "alpha");
    shift.lead.add(&["beta"]);
    shift.one.ok(&["claim"]);
    assert_eq!(
        shift.owner.git(&["for-each-ref", "--format=%(refname:short)", "refs/heads/artel"]),
        "artel/2/one"
    );
}
