//! Joining, leaving, who is speaking, and what each role may do.

use crate::{
    assert_has,
    world::{Shift, World, race},
};
use serde_json::{Value, json};
use std::{collections::BTreeSet, time::Duration};

#[test]
fn join_fills_the_vacant_places_in_order_with_trees_beside_the_checkout() {
    let (world, owner) = World::board();
    let joined: Vec<Value> = (0..4).map(|_| owner.json(&["join"])).collect();
    assert_eq!(
        joined.iter().map(|it| it["session"].clone()).collect::<Value>(),
        json!(["coordinator-1", "executor-1", "observer-1", "executor-2"])
    );
    assert_eq!(joined[1]["worktree"], json!(world.path("project-artel-executor-1")));
    assert_eq!(owner.at("../project-artel-executor-1/src").json(&["join"]), joined[1]);
    assert_eq!(owner.json(&["status"])["coordinator"], "coordinator-1");
    owner.refuses(
        4,
        &["join", "rival", "--role", "coordinator"],
        "coordinator-1 is the coordinator",
    );
    owner.refuses(5, &["join", "executor-1", "--role", "observer"], "on the crew as executor");
    owner.refuses(4, &["join", "Executor-1"], "only in case");
}

#[test]
fn sixteen_sessions_join_at_once_and_get_sixteen_trees() {
    let (_world, owner) = World::board();
    let outputs = race((0..16).map(|_| owner.artel(&["join"])));
    assert!(outputs.iter().all(|output| output.status.success()), "{outputs:?}");
    let trees: BTreeSet<String> =
        outputs.iter().map(|output| crate::world::text(&output.stdout)).collect();
    assert_eq!(trees.len(), 16);
    trees.iter().for_each(|tree| assert_eq!(owner.at(tree.trim()).read("src/base.txt"), "base\n"));
}

#[test]
fn a_name_that_is_live_in_another_window_is_not_resumed() {
    let (world, owner) = World::board();
    let (first, second) = (owner.with_env("TMUX_PANE", "%1"), owner.with_env("TMUX_PANE", "%2"));
    first.ok(&["join", "ann"]);
    first.ok(&["join", "ann"]);
    second.refuses(4, &["join", "ann"], "live in another window");
    world.set_clock(Duration::from_mins(21));
    second.ok(&["join", "ann"]);
    first.ok(&["join", "ann", "--take"]);
}

#[test]
fn a_new_tree_gets_the_copies_and_the_setup() {
    let (_world, owner) = World::board();
    owner.write(".env", "KEY=1\n");
    owner.ok(&["config", "copy", ".env"]);
    owner.ok(&["config", "setup", "pwd >> ../setups"]);
    let ann = owner.join("ann", "executor");
    owner.join("ann", "executor");
    assert_eq!(ann.read(".env"), "KEY=1\n");
    assert_eq!(owner.read("../setups").lines().collect::<Vec<_>>(), [ann.dir.to_str().unwrap()]);
}

#[test]
fn leave_deletes_no_file_that_is_not_in_a_commit() {
    let shift = Shift::start();
    shift.submitted(&shift.one, "alpha");
    shift.eye.ok(&["verify"]);
    for (session, file) in
        [(&shift.one, "src/base.txt"), (&shift.two, "untracked"), (&shift.lead, ".env")]
    {
        session.write(file, "mine\n");
        assert_eq!(session.json(&["leave"])["kept"], json!(session.dir));
        assert_eq!(session.read(file), "mine\n");
    }
    shift.eye.ok(&["leave"]);
    assert!(!shift.eye.dir.exists() && !shift.world.path("project-lab-eye").exists());
    assert_eq!(shift.owner.json(&["status"])["sessions"], json!([]));
    shift.two.refuses(5, &["claim"], "not on the crew");
    assert_eq!(shift.owner.join("two", "executor").read("untracked"), "mine\n");
}

#[test]
fn a_session_cannot_leave_with_its_task() {
    let shift = Shift::start();
    shift.lead.add(&["alpha"]);
    shift.one.ok(&["claim"]);
    shift.one.refuses(5, &["leave"], "still holds task 1");
}

#[test]
fn identity_is_the_flag_then_the_variable_then_the_tree_and_never_rises_to_owner() {
    let shift = Shift::start();
    let as_two = shift.one.at("src").with_env("ARTEL_SESSION", "two");
    assert_eq!(shift.owner.json(&["status"])["me"], "owner");
    assert_eq!(shift.one.at("src").json(&["status"])["me"], "one");
    assert_eq!(as_two.json(&["status"])["me"], "two");
    assert_eq!(as_two.json(&["status", "--as", "eye"])["me"], "eye");
    shift.one.refuses(5, &["add", "x", "--as", "owner"], "cannot act as the owner");
    shift.one.with_env("ARTEL_SESSION", "owner").refuses(
        5,
        &["add", "x"],
        "cannot act as the owner",
    );
    shift.owner.with_env("ARTEL_SESSION", "two").refuses(
        5,
        &["add", "x", "--as", "owner"],
        "cannot act as the owner",
    );
}

#[test]
fn an_agent_that_has_not_joined_is_not_the_owner_while_a_crew_is_live() {
    let shift = Shift::start();
    let agent = shift.owner.with_env("CLAUDECODE", "1");
    agent.refuses(5, &["add", "x"], "has not joined");
    agent.refuses(5, &["add", "x", "--as", "owner"], "has not joined");
    shift.world.set_clock(Duration::from_mins(21));
    agent.ok(&["add", "x"]);
}

#[test]
fn each_role_is_kept_to_its_work() {
    let shift = Shift::start();
    let Shift { lead, one, two, eye, .. } = &shift;
    shift.submitted(one, "alpha");
    lead.add(&["beta"]);
    for args in [
        &["add", "x"][..],
        &["edit", "1", "--check", "true"],
        &["drop", "1"],
        &["assign", "2", "two"],
        &["config", "tick", "1m"],
        &["merge"],
    ] {
        one.refuses(5, args, "only the coordinator");
        eye.refuses(5, args, "only the coordinator");
    }
    for args in [
        &["verify", "1"][..],
        &["waive", "1", "x", "--reason", "r"],
        &["reject", "1", "--reason", "r"],
    ] {
        two.refuses(5, args, "only an observer");
        lead.refuses(5, args, "only an observer");
    }
    eye.refuses(5, &["claim"], "may not claim");
    lead.refuses(5, &["claim"], "is free");
    lead.refuses(5, &["retarget"], "only the owner");
    lead.refuses(5, &["assign", "2", "eye"], "observer");
    shift.owner.refuses(5, &["claim"], "git artel join");
}

#[test]
fn nobody_verifies_their_own_commit_even_in_a_new_role() {
    let shift = Shift::start();
    shift.submitted(&shift.one, "alpha");
    shift.one.ok(&["leave"]);
    let turned = shift.owner.join("one", "observer");
    turned.refuses(5, &["verify", "1"], "nobody judges their own commit");
    turned.refuses(3, &["verify"], "no submission waits");
}

#[test]
fn any_command_of_a_session_is_a_beat_but_only_a_few_per_tick() {
    let shift = Shift::start();
    let beats = || shift.owner.git(&["rev-list", "--count", "refs/artel/beats/one"]);
    shift.one.ok(&["list"]);
    assert_eq!(beats(), "1");
    shift.world.set_clock(Duration::from_mins(10));
    shift.one.ok(&["list"]);
    shift.one.ok(&["list"]);
    assert_eq!(beats(), "2");
    let sessions = &shift.owner.json(&["status"])["sessions"];
    assert!(
        sessions[0]["silent_for"].as_u64().unwrap() >= 600
            && sessions[1]["silent_for"].as_u64().unwrap() < 600
    );
    assert_has!(shift.owner.git(&["show", "refs/artel/sessions/one:card.yaml"]), "role: executor");
}
