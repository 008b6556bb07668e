//! A role or a task is taken only while the grounds still hold.

use super::*;
use crate::{
    board::{card::Card, ids::Oid},
    ring::takeover::{HandOver, Rescue, Resume},
};

fn hand_over(scene: &mut Scene, from: &str, beat: Option<Oid>, heir: &str) -> bool {
    let (silence, heir) = (silence(from), name(heir));
    scene.act("two", HandOver { silence: &silence, beat, heir: &heir }).unwrap()
}

fn rescue(scene: &mut Scene, from: &str, beat: Option<Oid>) -> Option<Card> {
    let silence = silence(from);
    scene.act("two", Rescue { silence: &silence, beat, id: TASK, work: Some(work()) }).unwrap()
}

fn coordinator(scene: &Scene) -> String {
    scene.board.crew().unwrap().coordinator.as_ref().unwrap().to_string()
}

#[test]
fn the_observer_takes_a_silent_coordinators_role_and_the_journal_names_the_beat() {
    let mut scene = with_task(State::Verified);
    assert!(hand_over(&mut scene, "lead", Some(oid(7)), "eye"));
    assert_eq!(coordinator(&scene), "eye");
    let line = "takeover: eye coordinates (lead was silent for 30m after beat 0000000007)";
    assert_eq!(scene.journal(), [line]);
}

#[test]
fn a_session_that_has_beaten_since_the_watcher_looked_keeps_its_role_and_its_task() {
    for beat in [Some(oid(8)), None] {
        let mut scene = with_task(State::Verified);
        assert!(!hand_over(&mut scene, "lead", beat.clone(), "eye"));
        assert_eq!(coordinator(&scene), "lead");
        let mut scene = with_task(State::Claimed);
        assert_eq!(rescue(&mut scene, "one", beat), None);
        assert_eq!((scene.state(TASK), scene.letters("one")), (State::Claimed, vec![]));
    }
}

#[test]
fn the_role_passes_only_from_its_holder_while_work_waits_and_never_to_an_executor() {
    for (state, from, heir) in [
        (State::Claimed, "lead", "eye"),
        (State::Verified, "one", "eye"),
        (State::Verified, "lead", "two"),
        (State::Verified, "lead", "stranger"),
    ] {
        assert!(!hand_over(&mut with_task(state), from, Some(oid(7)), heir), "{from} to {heir}");
    }
}

#[test]
fn only_a_coordinator_that_has_lost_its_role_takes_it_back() {
    let mut scene = Scene::new();
    scene.let_the_observer_stand_in();
    for (by, after, journal) in [
        ("one", "eye", &[][..]),
        ("lead", "lead", &["resume: lead coordinates again"]),
        ("lead", "lead", &[]),
        ("eye", "lead", &[]),
    ] {
        scene.act(by, Resume).unwrap();
        assert_eq!((coordinator(&scene), scene.journal()), (after.into(), words(journal)));
    }
}

#[test]
fn a_released_task_keeps_its_work_and_its_holder_is_told_why() {
    for (state, before) in [(State::Claimed, ""), (State::Rework, "; before that: unguarded")] {
        let mut scene = with_task(state);
        let card = rescue(&mut scene, "one", Some(oid(7))).unwrap();
        assert_eq!((card.state, card.holder, card.work), (State::Open, None, Some(work())));
        assert_eq!(card.reason.unwrap(), format!("released, since one was silent for 30m{before}"));
        let line = "rescue 1: task 1 (one was silent for 30m after beat 0000000007)";
        assert_eq!(scene.journal(), [line]);
        assert!(scene.letters("one")[0].starts_with("Task 1 was released, since one was silent"));
    }
}

#[test]
fn a_task_that_was_submitted_or_is_anothers_is_not_released() {
    assert_eq!(rescue(&mut with_task(State::Submitted), "one", Some(oid(7))), None);
    assert_eq!(rescue(&mut with_task(State::Claimed), "eye", Some(oid(7))), None);
}
