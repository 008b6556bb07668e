//! A red base, an outage and flaky tests: what is recorded, and who goes on meanwhile.

use super::{next::jobs, *};
use crate::{
    board::{
        card::Card,
        claiming::{Claim, Release},
        evidence::Breakdown,
    },
    ring::health::{EndOutage, RecordFlakes, RecordKnownFailures, RecordOutage},
};

impl Scene {
    /// Returns the mend, if this opens one.
    fn see_failing(&mut self, tests: &[&str]) -> Option<Card> {
        self.act("eye", RecordKnownFailures { tests: &words(tests).into_iter().collect() }).unwrap()
    }

    /// Returns whether the outage is new.
    fn see_outage(&mut self, task: TaskId) -> bool {
        let outage = RecordOutage { cause: Breakdown::NoBuild, base: &oid(5), tasks: &[task] };
        self.act("eye", outage).unwrap()
    }
}

#[test]
fn a_red_base_gets_one_urgent_task_which_goes_before_all_others() {
    let mut scene = with_task(State::Open);
    let mend = scene.see_failing(&["test_date"]).unwrap();
    assert!(mend.body.contains("- test_date\n"), "{}", mend.body);
    assert_eq!(scene.ready(), [mend.id, TASK]);
    assert_eq!(scene.see_failing(&["test_date", "test_zone"]), None);
    assert_eq!(scene.see_failing(&["test_date", "test_zone"]), None);
    assert_eq!(scene.journal(), [""; 0]);
}

#[test]
fn another_mend_opens_for_what_a_merged_one_left_and_after_a_drop_only_for_new_failures() {
    let mut scene = Scene::new();
    let first = scene.see_failing(&["a", "b"]).unwrap().id;
    scene.bring(first, State::Merged);
    let second = scene.see_failing(&["b"]).unwrap().id;
    scene.bring(second, State::Dropped);
    assert_eq!(scene.see_failing(&["b"]), None);
    assert!(scene.see_failing(&["b", "c"]).is_some());
}

#[test]
fn a_base_that_is_green_again_drops_its_mend_unless_that_is_handed_in() {
    for (state, after, letters) in [
        (State::Open, State::Dropped, 0),
        (State::Claimed, State::Dropped, 1),
        (State::Submitted, State::Submitted, 0),
    ] {
        let mut scene = Scene::new();
        let mend = scene.see_failing(&["a"]).unwrap().id;
        scene.bring(mend, state);
        scene.see_failing(&[]);
        assert_eq!((scene.state(mend), scene.letters("one").len()), (after, letters));
        assert_eq!(scene.board.health().unwrap().red, None);
    }
}

#[test]
fn an_outage_pauses_each_task_that_met_it_and_lets_any_other_have_a_try() {
    for (state, job) in
        [(State::Claimed, "work"), (State::Submitted, "verify"), (State::Verified, "merge")]
    {
        let mut scene = with_task(state);
        let is_given = |scene: &Scene| jobs(scene).contains(&format!("{job} 1"));
        assert!(scene.see_outage(TASK) && !is_given(&scene), "{state}");
        assert_eq!(scene.letters("lead").len(), 1);
        scene.act("two", EndOutage).unwrap();
        assert!(is_given(&scene), "{state}");
    }
    let mut scene = with_task(State::Submitted);
    scene.task_in(State::Submitted);
    scene.see_outage(TASK);
    assert_eq!(jobs(&scene)[3], "verify 2");
}

#[test]
fn an_outage_is_tried_again_ever_less_often_and_a_run_in_the_pause_does_not_prolong_it() {
    let (mut scene, mut tries) = (with_task(State::Submitted), Vec::new());
    for minute in 0..50 {
        if jobs(&scene)[3] == "verify 1" {
            tries.push(minute);
        }
        assert_eq!(scene.see_outage(TASK), minute == 0);
        scene.pass(60);
    }
    assert_eq!(tries, [0, 1, 3, 7, 15, 30, 45]);
    assert_eq!(scene.letters("lead").len(), 1);
}

#[test]
fn a_paused_executor_is_given_only_urgent_work_and_comes_back_to_its_own() {
    let mut scene = with_task(State::Claimed);
    scene.add(&["other"]);
    scene.see_outage(TASK);
    assert_eq!(jobs(&scene)[1..3], ["idle", "claim 2"]);
    let mend = scene.add_with(Draft { priority: Some(0), ..Draft::default() });
    assert_eq!(scene.act("one", Claim { id: None }).unwrap().id, mend);
    assert!(scene.card(TASK).is_held_by(&name("one")));
    scene.submit("one", mend, &[]);
    scene.act("lead", EndOutage).unwrap();
    assert_eq!(jobs(&scene)[1], "rework 1");
}

#[test]
fn flakes_are_counted_by_test_and_the_steadiest_are_forgotten_first() {
    let mut scene = Scene::new();
    for nth in (0..=200).chain([200]) {
        scene.pass(1);
        scene.act("one", RecordFlakes { tests: &[format!("test {nth}")].into() }).unwrap();
    }
    let flaky = &scene.board.health().unwrap().flaky;
    assert_eq!((flaky.len(), flaky["test 200"].times), (200, 2));
    assert!(!flaky.contains_key("test 0"));
}

#[test]
fn a_paused_task_that_holds_the_files_of_a_mend_is_the_coordinators_to_release() {
    let mut scene = Scene::new();
    let paused = scene.add(&["settings"]);
    scene.claim("one", paused);
    scene.add(&["settings"]);
    scene.see_outage(paused);
    assert_eq!(jobs(&scene)[..2], ["idle", "idle"]);
    scene.add(&["settings"]);
    assert_eq!(jobs(&scene)[0], "1 is in the way of 3");
    scene.act("lead", Release { id: paused, work: None }).unwrap();
    assert_eq!(jobs(&scene)[1], "claim 3");
}
