//! A goal: who sets it, when the coordinator is asked to plan, and when the night is done.

use super::{next::jobs, *};
use crate::{
    board::goal::{MeetGoal, SetGoal, is_done},
    ring::{
        next::{Job, JobFacts, job},
        owner::{Answer, Ruling},
    },
};

const MET: MeetGoal = MeetGoal { why: "it all landed" };

fn with_goal(mut scene: Scene) -> Scene {
    scene.act("owner", SetGoal { text: Some("Ship it") }).unwrap();
    scene
}

fn leads_job(scene: &Scene) -> String {
    jobs(scene)[0].clone()
}

#[test]
fn only_the_owner_sets_a_goal_and_only_the_coordinator_calls_it_met() {
    let mut scene = Scene::new();
    refused(scene.act("lead", SetGoal { text: Some("More") }), Kind::Refused, "only the owner");
    refused(scene.act("owner", SetGoal { text: Some(" \n") }), Kind::Usage, "the goal is empty");
    refused(scene.act("lead", MET), Kind::Refused, "no goal");
    let mut scene = with_goal(scene);
    refused(scene.act("one", MET), Kind::Refused, "only the coordinator");
    for events in [1, 0] {
        scene.act("lead", MET).unwrap();
        assert_eq!(scene.journal().len(), events);
    }
}

#[test]
fn the_coordinator_plans_at_the_start_and_again_only_when_no_task_can_go_on() {
    let mut scene = with_goal(Scene::new());
    assert_eq!(jobs(&scene), ["plan the goal", "idle", "idle", "idle"]);
    let first = scene.task_in(State::Claimed);
    let later = scene.add_after(&[first]);
    assert_eq!(leads_job(&scene), "idle");
    scene.bring(first, State::Merged);
    assert_eq!(leads_job(&scene), "idle");
    // What is left waits for the owner, or for a task that does.
    scene.add_after(&[later]);
    scene.ask_the_owner("one", Some(later)).unwrap();
    assert_eq!(leads_job(&scene), "plan the goal");
}

#[test]
fn a_new_goal_is_shown_while_earlier_tasks_go_on_and_the_same_one_again_changes_nothing() {
    let mut scene = with_goal(with_task(State::Claimed));
    assert_eq!(leads_job(&scene), "see the new goal");
    scene.add(&["other"]);
    assert_eq!(leads_job(&with_goal(scene)), "idle");
}

#[test]
fn a_goal_is_not_met_while_a_task_can_go_on() {
    for state in [State::Open, State::Claimed, State::Submitted, State::Verified, State::Parked] {
        let mut scene = with_goal(with_task(state));
        refused(scene.act("lead", MET), Kind::Refused, &format!("task 1 is still {state}"));
    }
    let mut scene = with_goal(with_task(State::Open));
    scene.add_after(&[TASK]);
    scene.bring(TASK, State::Dropped);
    refused(scene.act("lead", MET), Kind::Refused, "task 2 is still open");
}

#[test]
fn everyone_is_done_until_there_is_a_new_task_or_goal() {
    let mut scene = with_goal(Scene::new());
    scene.act("lead", MET).unwrap();
    assert_eq!(jobs(&scene), ["done"; 4]);
    let id = scene.add(&[]);
    assert_eq!(jobs(&scene), ["idle", "claim 1", "claim 1", "idle"]);
    scene.bring(id, State::Merged);
    assert!(is_done(&scene.board).unwrap());
    let mut scene = with_goal(scene);
    assert_eq!(leads_job(&scene), "plan the goal");
    scene.act("owner", SetGoal { text: None }).unwrap();
    assert_eq!(leads_job(&scene), "plan");
}

#[test]
fn only_mail_from_after_the_end_is_read_once_the_goal_is_met() {
    let mut scene = with_goal(Scene::new());
    let before = scene.now;
    scene.pass(1);
    scene.act("lead", MET).unwrap();
    scene.pass(1);
    for (sent, expected) in [(before, Job::Done), (scene.now, Job::Read)] {
        let facts = JobFacts { unread_mail: Some(sent), ..JobFacts::default() };
        assert_eq!(scene.view("lead", |board, actor| job(board, actor, &facts)).unwrap(), expected);
    }
}

#[test]
fn an_escalation_answers_only_the_standstill_at_which_the_coordinator_makes_it() {
    let mut scene = with_goal(with_task(State::Claimed));
    scene.ask_the_owner("lead", None).unwrap();
    scene.bring(TASK, State::Merged);
    scene.ask_the_owner("two", None).unwrap();
    assert_eq!(leads_job(&scene), "plan the goal");

    let item = scene.ask_the_owner("lead", None).unwrap();
    assert_eq!(leads_job(&scene), "idle");
    assert_eq!(scene.ask_the_owner("lead", None).unwrap(), 1, "a repeat adds no item");

    let mut answered = scene.clone();
    answered.answer(item);
    assert_eq!(leads_job(&answered), "plan the goal");
    scene.task_in(State::Merged);
    assert_eq!(leads_job(&scene), "plan the goal");
}

impl Scene {
    fn answer(&mut self, id: u32) {
        self.act("owner", Answer { id, text: "Go on", ruling: Ruling::GoOn }).unwrap();
    }
}
