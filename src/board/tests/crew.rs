//! Joining, leaving, and what each role may do.

use super::{Kind::*, State::*, *};
use crate::board::{
    actor::Power,
    crew::{Member, Role},
    membership::{Join, Leave},
};

fn join(scene: &mut Scene, who: Option<&str>, role: Option<Role>) -> Result<Member> {
    let crew = scene.board.crew()?;
    let vacant = crew.vacant_name(role.unwrap_or(crew.vacant_role()))?;
    scene.act(who.unwrap_or(vacant.as_str()), Join { role, clone: None })
}

fn leave(scene: &mut Scene, by: &str) -> Result<()> {
    scene.act(by, Leave)
}

fn may(scene: &Scene, by: &str, power: Power) -> Result<()> {
    scene.view(by, |board, actor| actor.require(board, power, "do it"))
}

fn holders(scene: &Scene, power: Power) -> Vec<&'static str> {
    let everyone = ["owner", "lead", "one", "eye", "guest", "stranger"];
    everyone.into_iter().filter(|by| may(scene, by, power).is_ok()).collect()
}

fn coordinator(scene: &Scene) -> Option<Name> {
    scene.board.crew().unwrap().coordinator.clone()
}

/// The observer stands in for a silent coordinator.
fn handed_over() -> Scene {
    let mut scene = Scene::new();
    scene.board.update_crew(|crew| crew.coordinator = Some(name("eye"))).unwrap();
    scene
}

#[test]
fn places_fill_as_coordinator_executor_observer_and_then_more_executors() {
    let mut scene = Scene::with_crew(&[]);
    for line in [
        "join: coordinator-1 as coordinator",
        "join: executor-1 as executor",
        "join: observer-1 as observer",
        "join: executor-2 as executor",
    ] {
        join(&mut scene, None, None).unwrap();
        assert_eq!(scene.journal(), [line]);
        assert_eq!(coordinator(&scene), Some(name("coordinator-1")));
    }
}

#[test]
fn joining_again_resumes_but_not_in_another_role() {
    let mut scene = Scene::new();
    for role in [None, Some(Role::Observer)] {
        assert_eq!(join(&mut scene, Some("eye"), role).unwrap().role, Role::Observer);
        assert!(scene.events.is_empty());
    }
    let other = join(&mut scene, Some("eye"), Some(Role::Executor));
    refused(other, Refused, "eye is on the crew as observer");
}

#[test]
fn a_second_coordinator_a_reserved_name_and_a_name_taken_in_another_case_are_refused() {
    let mut scene = Scene::new();
    refused(join(&mut scene, None, Some(Role::Coordinator)), Held, "lead is the coordinator");
    for reserved in ["owner", "Guest", "board", "ALL"] {
        refused(join(&mut scene, Some(reserved), None), Usage, "is reserved");
    }
    refused(join(&mut scene, Some("One"), None), Held, "One differs from it only in case");
    join(&mut scene, Some("Executor-1"), None).unwrap();
    assert_eq!(join(&mut scene, None, None).unwrap().name, name("executor-2"));
}

#[test]
fn each_power_belongs_to_its_roles() {
    let scene = Scene::new();
    assert_eq!(holders(&scene, Power::Speak), ["owner", "lead", "one", "eye"]);
    assert_eq!(holders(&scene, Power::Coordinate), ["owner", "lead"]);
    assert_eq!(holders(&scene, Power::Execute), ["lead", "one"]);
    assert_eq!(holders(&scene, Power::Observe), ["eye"]);
    assert_eq!(holders(&scene, Power::Own), ["owner"]);
}

#[test]
fn a_refusal_says_who_may_and_what_to_do_instead() {
    let scene = Scene::new();
    for (by, power, words) in [
        ("lead", Power::Own, "only the owner may do it, not lead (coordinator)"),
        ("one", Power::Coordinate, "coordinator may do it, not one (executor); leave it to lead"),
        ("eye", Power::Execute, "eye (observer) may not do it"),
        ("owner", Power::Observe, "an observer may do it, not the owner; leave it to eye"),
        ("owner", Power::Execute, "the owner is not a session"),
        ("guest", Power::Speak, "this agent has not joined"),
        ("ann", Power::Speak, "ann is not on the crew; run: git artel join ann"),
    ] {
        refused(may(&scene, by, power), Refused, words);
    }
}

#[test]
fn with_no_live_observer_the_coordinator_verifies() {
    let scene = Scene { stale: vec!["eye"], ..Scene::new() };
    assert_eq!(holders(&scene, Power::Observe), ["owner", "lead", "eye"]);
    refused(may(&scene, "one", Power::Observe), Refused, "the coordinator does it");
}

#[test]
fn a_coordinator_that_lost_the_role_is_told_why() {
    let scene = handed_over();
    assert_eq!(holders(&scene, Power::Coordinate), ["owner", "eye"]);
    let words = "lead was silent while work waited, so eye coordinates now";
    refused(may(&scene, "lead", Power::Coordinate), Refused, words);
}

#[test]
fn a_session_leaves_only_once_it_has_handed_in_its_work() {
    for (state, may_leave) in
        [(Claimed, false), (Rework, false), (Submitted, true), (Verified, true)]
    {
        let mut scene = Scene::new();
        let id = scene.task_in(state);
        leave(&mut scene, "two").unwrap();
        match may_leave {
            true => leave(&mut scene, "one").unwrap(),
            false => refused(leave(&mut scene, "one"), Refused, "one still holds task 1"),
        }
        assert_eq!(scene.state(id), state);
    }
}

#[test]
fn whoever_left_is_a_former_member_until_they_join_again() {
    let mut scene = Scene::new();
    leave(&mut scene, "one").unwrap();
    assert_eq!(scene.journal(), ["leave: one"]);
    refused(leave(&mut scene, "one"), Refused, "one is not on the crew");
    leave(&mut scene, "two").unwrap();
    join(&mut scene, Some("one"), None).unwrap();
    let crew = scene.board.crew().unwrap();
    let ring = Vec::from_iter(crew.members.iter().map(|member| member.name.as_str()));
    assert_eq!(ring, ["lead", "eye", "one"]);
    assert_eq!(crew.former, [name("two")]);
}

#[test]
fn the_role_returns_when_a_stand_in_leaves_and_is_vacant_when_the_coordinator_does() {
    let mut scene = handed_over();
    for (leaver, then) in [("one", Some("eye")), ("eye", Some("lead")), ("lead", None)] {
        leave(&mut scene, leaver).unwrap();
        assert_eq!(coordinator(&scene), then.map(name));
    }
    refused(may(&scene, "two", Power::Coordinate), Refused, "leave it to owner");
}
