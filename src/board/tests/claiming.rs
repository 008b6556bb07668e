//! Who gets which task: `ready`, `claim`, `assign` and `release`.

use super::{Kind::*, State::*, *};
use crate::board::{
    card::{Work, task_of_branch},
    claiming::{Assign, Claim, Release},
    planning::EditTask,
};
use strum::VariantArray;

fn claim(scene: &mut Scene, by: &str, id: impl Into<Option<TaskId>>) -> Result<Card> {
    scene.act(by, Claim { id: id.into() })
}

fn assign(scene: &mut Scene, id: TaskId, to: &str) -> Result<Card> {
    scene.act("owner", Assign { id, name: &name(to), work: None })
}

fn release(scene: &mut Scene, by: &str, id: TaskId) -> Result<Card> {
    scene.act(by, Release { id, work: None })
}

fn at_priority(priority: u8) -> Draft {
    Draft { priority: Some(priority), ..Draft::default() }
}

#[test]
fn the_ready_tasks_come_most_urgent_first_and_then_oldest_first() {
    let mut scene = Scene::new();
    let [last, old, first, young] = [4, 2, 0, 2].map(|it| scene.add_with(at_priority(it)));
    assert_eq!(scene.ready(), [first, old, young, last]);
    assert_eq!(claim(&mut scene, "one", None).unwrap().id, first);
}

#[test]
fn a_task_is_ready_only_once_its_dependencies_have_merged() {
    let mut scene = Scene::new();
    let earlier = scene.task_in(Verified);
    let later = scene.add_after(&[earlier]);
    refused(claim(&mut scene, "two", None), Nothing, "no task is ready");
    refused(claim(&mut scene, "two", later), Refused, "task 2 waits for task 1 to merge");
    assert_eq!(ids(scene.board.in_state(Open).unwrap()), [later]);
    scene.land(&[earlier]);
    assert_eq!(scene.ready(), [later]);
}

#[test]
fn a_scope_is_held_from_claim_to_merge() {
    for &state in State::VARIANTS {
        let mut scene = Scene::new();
        let [held, inside, apart] = ["src/**", "src/a.rs", "docs/**"].map(|it| scene.add(&[it]));
        scene.bring(held, state);
        let is_held = [Claimed, Rework, Submitted, Verified].contains(&state);
        assert_eq!(scene.ready().contains(&inside), !is_held, "{state}");
        assert!(scene.ready().contains(&apart), "{state}");
        match is_held {
            true => refused(claim(&mut scene, "two", inside), Held, "1 holds (src/**, with one)"),
            false => assert!(scene.claim("two", inside).is_held_by(&name("two"))),
        }
    }
}

#[test]
fn a_claim_names_the_state_that_stands_in_its_way() {
    for (state, by, kind, words) in [
        (Claimed, "two", Held, "task 1 is held by one"),
        (Rework, "two", Held, "task 1 is held by one"),
        (Submitted, "one", Refused, "task 1 is already submitted"),
        (Verified, "one", Refused, "task 1 is already verified"),
        (Parked, "one", Refused, "task 1 is parked; the coordinator cuts it anew"),
        (Merged, "one", Refused, "task 1 is merged; further work is a new task"),
        (Dropped, "one", Refused, "task 1 is dropped"),
        (Open, "eye", Refused, "may not claim a task"),
    ] {
        let mut scene = Scene::new();
        let id = scene.task_in(state);
        refused(claim(&mut scene, by, id), kind, words);
    }
    refused(claim(&mut Scene::new(), "one", TaskId(9)), Usage, "there is no task 9");
}

#[test]
fn a_session_works_on_one_task_at_a_time_and_a_repeated_claim_changes_nothing() {
    let mut scene = Scene::new();
    let (mine, next) = (scene.task_in(Claimed), scene.add_with(at_priority(0)));
    for asked in [Some(mine), None] {
        assert_eq!(claim(&mut scene, "one", asked).unwrap().id, mine);
        assert!(scene.events.is_empty());
    }
    refused(claim(&mut scene, "one", next), Refused, "one is working on task 1");
    scene.bring(mine, Submitted);
    assert_eq!(claim(&mut scene, "one", None).unwrap().id, next);
}

#[test]
fn a_session_s_own_rework_comes_before_any_ready_task() {
    let mut scene = Scene::new();
    let [slow, urgent, ready] = [4, 3, 0].map(|it| scene.add_with(at_priority(it)));
    scene.bring(slow, Rework);
    scene.bring(urgent, Rework);
    assert_eq!(claim(&mut scene, "two", None).unwrap().id, ready);
    claim(&mut scene, "one", None).unwrap();
    assert_eq!(scene.journal(), ["claim 2: task 2 (rework)"]);
}

#[test]
fn the_coordinator_takes_a_task_only_while_no_live_executor_is_free() {
    for (state, is_free) in [(Claimed, false), (Rework, false), (Submitted, true)] {
        let mut scene = Scene::new();
        let id = scene.add(&[]);
        scene.task_in(state);
        refused(claim(&mut scene, "lead", id), Refused, "is free; give it away");
        refused(assign(&mut scene, id, "lead"), Refused, "is free; give it away");
        scene.stale = vec!["two"];
        match is_free {
            true => refused(claim(&mut scene, "lead", id), Refused, "while one is free"),
            false => assert!(scene.claim("lead", id).is_held_by(&name("lead"))),
        }
    }
}

#[test]
fn assign_moves_a_task_with_its_commits_to_the_new_holder_s_branch() {
    let mut scene = Scene::new();
    let id = scene.task_in(Claimed);
    assign(&mut scene, id, "one").unwrap();
    assert!(scene.events.is_empty());
    let work = Some(Work { commit: oid(7), base: None, by: name("one"), snapshot: None });
    let card = scene.act("lead", Assign { id, name: &name("two"), work: work.clone() }).unwrap();
    assert_eq!(scene.journal(), ["assign 1: task 1 (to two)"]);
    assert_eq!(
        (card.state, card.branch().unwrap(), card.work),
        (Claimed, "artel/1/two".into(), work)
    );
}

#[test]
fn only_a_task_s_branch_names_a_task() {
    assert_eq!(task_of_branch("artel/12/two"), Some(TaskId(12)));
    for other in ["main", "artel/12", "artel/x/two", "feature/12/two"] {
        assert_eq!(task_of_branch(other), None, "{other}");
    }
}

#[test]
fn assign_refuses_a_stranger_an_observer_and_work_that_is_handed_in() {
    for (state, to, kind, words) in [
        (Open, "ann", Usage, "ann is not on the crew"),
        (Open, "eye", Refused, "eye is an observer"),
        (Submitted, "two", Refused, "already submitted"),
        (Verified, "two", Refused, "already verified; to have it done again"),
    ] {
        let mut scene = Scene::new();
        let id = scene.task_in(state);
        refused(assign(&mut scene, id, to), kind, words);
    }
}

#[test]
fn assign_gives_a_parked_task_a_fresh_start() {
    let mut scene = Scene::new();
    let id = scene.task_in(Parked);
    let card = assign(&mut scene, id, "two").unwrap();
    assert_eq!((card.state, card.rejections), (Claimed, 0));
}

#[test]
fn nobody_opens_a_task_that_waits_for_the_owner() {
    let mut scene = Scene::new();
    let id = scene.task_in(Parked);
    scene.board.save(&Card { escalated: true, ..scene.card(id) }).unwrap();
    refused(claim(&mut scene, "one", id), Refused, "parked until the owner answers");
    refused(assign(&mut scene, id, "one"), Refused, "parked until the owner answers");
    assert_eq!(scene.act("lead", EditTask { id, draft: &titled("anew") }).unwrap().state, Parked);
}

#[test]
fn its_holder_or_the_coordinator_releases_a_task_and_its_commits_are_kept() {
    for by in ["one", "lead", "owner"] {
        let mut scene = Scene::new();
        let id = scene.task_in(Submitted);
        refused(release(&mut scene, "two", id), Held, "task 1 is held by one");
        let card = release(&mut scene, by, id).unwrap();
        assert_eq!(scene.journal(), ["release 1: task 1"]);
        assert_eq!(card.branch().unwrap(), "artel/1/one");
        assert_eq!((card.state, card.holder, card.submission), (Open, None, None));
        assert_eq!(card.work.unwrap().commit, oid(1));
        refused(release(&mut scene, by, id), Refused, "task 1 is open, and nobody holds it");
    }
}
