//! Counters: each number once, and numbered tasks in order.

use super::{Kind::*, State::*, *};
use crate::board::{
    claiming::Claim,
    numbering::{IssueNumber, counter_pattern},
    order::Registries,
    planning::EditTask,
};

fn number(scene: &mut Scene, by: &str, task: Option<TaskId>, floor: u64) -> Result<u64> {
    scene.act(by, IssueNumber { counter: &name("db"), task, floor })
}

fn numbered(scene: &mut Scene, draft: Draft) -> TaskId {
    let id = scene.add_with(draft);
    number(scene, "lead", Some(id), 0).unwrap();
    id
}

fn on(file: &str) -> Draft {
    Draft { scope: Some(globs(&[file])), ..Draft::default() }
}

#[test]
fn a_counter_must_be_defined() {
    let mut scene = Scene::new();
    refused(counter_pattern(&scene.board, &name("db")), Usage, "there is no counter db");
    scene.set("counters", &["db = m/*.sql"]);
    assert_eq!(counter_pattern(&scene.board, &name("db")).unwrap().as_str(), "m/*.sql");
}

#[test]
fn a_number_is_above_the_target_s_files_and_above_every_earlier_one() {
    let mut scene = Scene::new();
    let issued = [12, 12, 0, 40].map(|floor| number(&mut scene, "two", None, floor).unwrap());
    assert_eq!(issued, [13, 14, 15, 41]);
    assert_eq!(scene.journal(), ["number: db 41"]);
    refused(number(&mut scene, "two", None, u64::MAX), Environment, "run out of numbers");
}

#[test]
fn a_task_is_numbered_once_by_its_holder_or_the_coordinator() {
    let mut scene = Scene::new();
    let (id, dropped) = (Some(scene.task_in(Claimed)), Some(scene.task_in(Dropped)));
    refused(number(&mut scene, "two", id, 0), Refused, "a task that it does not hold");
    refused(number(&mut scene, "lead", dropped, 0), Refused, "task 2 is dropped");
    assert_eq!(number(&mut scene, "one", id, 6).unwrap(), 7);
    assert_eq!(number(&mut scene, "one", id, 20).unwrap(), 7);
    assert!(scene.events.is_empty());
}

#[test]
fn numbered_tasks_land_in_order_unless_the_earlier_one_is_parked_or_dropped() {
    let mut scene = Scene::new();
    let low = numbered(&mut scene, Draft::default());
    let high = numbered(&mut scene, Draft { priority: Some(0), ..Draft::default() });
    scene.bring(high, Verified);
    refused(
        scene.board.order().mergeable(high, Registries::NotGranted, &[]),
        Refused,
        "task 1 has a lower number",
    );
    for (state, queue) in [
        (Submitted, &[][..]),
        (Verified, &[low, high]),
        (Merged, &[high]),
        (Parked, &[high]),
        (Dropped, &[high]),
    ] {
        let mut scene = scene.clone();
        scene.bring(low, state);
        assert_eq!(ids(scene.board.queues().to_merge().unwrap()), queue, "{state}");
    }
}

#[test]
fn a_number_and_a_dependency_cannot_make_a_cycle() {
    let mut scene = Scene::new();
    let first = scene.add(&[]);
    let low = numbered(&mut scene, Draft { after: Some(vec![first]), ..Draft::default() });
    refused(number(&mut scene, "lead", Some(first), 0), Refused, "a cycle: task 1, 2");
    let after = Some(vec![numbered(&mut scene, Draft::default())]);
    let edited =
        scene.act("lead", EditTask { id: low, draft: &Draft { after, ..Draft::default() } });
    refused(edited, Refused, "a cycle: task 2, 3");
}

#[test]
fn a_task_does_not_take_the_files_of_one_that_must_land_before_it() {
    let mut scene = Scene::new();
    let needed = scene.add(&["a"]);
    numbered(&mut scene, Draft { after: Some(vec![needed]), ..on("b") });
    let [on_a, on_b, apart] = ["a", "b", "c"].map(|file| numbered(&mut scene, on(file)));
    assert_eq!(scene.ready(), [needed, apart]);
    for (id, words) in [(on_a, "task 1 must land before task 3"), (on_b, "git artel claim 2")] {
        refused(scene.act("one", Claim { id: Some(id) }), Refused, words);
    }
    scene.bring(needed, Parked);
    assert_eq!(scene.ready(), [on_a, apart]);
}
