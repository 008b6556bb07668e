//! The one job that `next` gives each role, and what waits on the coordinator.

use super::*;
use crate::{
    board::{
        card::Submission,
        evidence::Outcome::{Caught, Survived},
        ids::listed,
        landing::{Blame, SendBack},
        numbering::IssueNumber,
        planning::EditTask,
        submitting::Submit,
        tests::{globs, submission},
        wanting::WantFiles,
    },
    ring::{
        next,
        next::{Action, Job, JobFacts, PlanningNeed},
        setbacks::JobKey,
    },
};

fn job_at(scene: &Scene, by: &str, facts: JobFacts) -> String {
    match scene.view(by, |board, actor| next::job(board, actor, &facts)).unwrap() {
        Job::Read => "read".into(),
        Job::Vote(question) => format!("vote {}", question.id),
        Job::On(action, card) => format!("{action} {}", card.id),
        Job::Merge(cards) => format!("merge {}", listed(cards.iter().map(|card| card.id))),
        Job::Grant(card) => format!("grant {}", card.id),
        Job::Plan(PlanningNeed::Parked(card)) => format!("recut {}", card.id),
        Job::Plan(PlanningNeed::Stranded { task, dropped }) => {
            format!("{task} waits for dropped {dropped}")
        }
        Job::Plan(PlanningNeed::Jammed { task, earlier }) => format!("{task} shuts out {earlier}"),
        Job::Plan(PlanningNeed::EmptyQueue) => "plan".into(),
        Job::Plan(PlanningNeed::Circle { task, others }) => {
            format!("{task} circles {}", listed(others))
        }
        Job::Plan(PlanningNeed::InTheWay { task, mend }) => {
            format!("{task} is in the way of {mend}")
        }
        Job::Plan(PlanningNeed::Standstill) => "plan the goal".into(),
        Job::Plan(PlanningNeed::NewGoal) => "see the new goal".into(),
        Job::MergeAlone(card) => format!("merge {} alone", card.id),
        Job::SubmitAgain(card) => format!("submit {} again", card.id),
        Job::Done => "done".into(),
        Job::Idle => "idle".into(),
    }
}

fn job(scene: &Scene, by: &str) -> String {
    job_at(scene, by, JobFacts::default())
}

/// The jobs of `lead`, `one`, `two` and `eye`.
pub(super) fn jobs(scene: &Scene) -> [String; 4] {
    ["lead", "one", "two", "eye"].map(|by| job(scene, by))
}

fn waits_on_coordinator(scene: &Scene) -> bool {
    scene.view("two", next::waits_on_coordinator).unwrap()
}

#[test]
fn each_state_of_a_task_is_one_roles_job_and_only_some_wait_on_the_coordinator() {
    for (state, expected, waits) in [
        (State::Open, ["idle", "claim 1", "claim 1", "idle"], false),
        (State::Claimed, ["plan", "work 1", "idle", "idle"], false),
        (State::Rework, ["plan", "rework 1", "idle", "idle"], false),
        (State::Submitted, ["plan", "idle", "idle", "verify 1"], false),
        (State::Verified, ["merge 1", "idle", "idle", "idle"], true),
        (State::Parked, ["recut 1", "idle", "idle", "idle"], true),
    ] {
        let scene = with_task(state);
        assert_eq!(jobs(&scene), expected, "{state}");
        assert_eq!(waits_on_coordinator(&scene), waits, "{state}");
    }
}

#[test]
fn merging_comes_first_then_mail_then_votes_then_the_roles_own_work() {
    let mut scene = with_task(State::Verified);
    for state in [State::Verified, State::Submitted, State::Claimed, State::Open] {
        scene.task_in(state);
    }
    scene.ask("one");
    assert_eq!(jobs(&scene), ["merge 1, 2", "work 4", "vote 1", "vote 1"]);
    let mail = JobFacts { unread_mail: Some(scene.now), ..JobFacts::default() };
    assert_eq!(["lead", "eye"].map(|by| job_at(&scene, by, mail.clone())), ["merge 1, 2", "read"]);
    assert_eq!(job_at(&scene, "lead", JobFacts { is_rewound: true, ..mail }), "read");
}

#[test]
fn an_observer_that_stands_in_merges_first_and_claims_nothing() {
    let mut scene = with_task(State::Verified);
    scene.task_in(State::Submitted);
    scene.let_the_observer_stand_in();
    assert_eq!(jobs(&scene), ["idle", "idle", "idle", "merge 1"]);
    let mut scene = with_task(State::Open);
    scene.stale = vec!["one", "two"];
    assert_eq!(job(&scene, "eye"), "idle");
}

#[test]
fn the_coordinator_claims_or_verifies_only_when_nobody_of_that_role_is_live() {
    for (state, stale, expected, waits) in [
        (State::Open, vec!["one"], "idle", false),
        (State::Open, vec!["one", "two"], "claim 1", false),
        (State::Open, vec!["eye"], "idle", false),
        (State::Submitted, vec!["eye"], "verify 1", true),
    ] {
        let scene = Scene { stale, ..with_task(state) };
        assert_eq!((job(&scene, "lead"), waits_on_coordinator(&scene)), (expected.into(), waits));
    }
}

#[test]
fn survivors_are_judged_before_the_next_run_by_their_observer_while_it_lives() {
    let mut scene = with_task(State::Submitted);
    let judged = scene.task_in(State::Submitted);
    scene.add_an_observer();
    scene.verify("eye", judged, &[Caught, Survived]);
    assert_eq!([job(&scene, "eye"), job(&scene, "ear")], ["judge 2", "verify 1"]);
    scene.stale = vec!["eye"];
    assert_eq!(job(&scene, "ear"), "judge 2");
}

#[test]
fn an_observer_that_is_back_judges_what_the_coordinator_ran() {
    let mut scene = Scene { stale: vec!["eye"], ..with_task(State::Submitted) };
    scene.verify("lead", TASK, &[]);
    scene.stale.clear();
    assert_eq!([job(&scene, "eye"), job(&scene, "lead")], ["judge 1", "plan"]);
}

#[test]
fn nobody_is_sent_to_judge_its_own_commit() {
    let mut scene = Scene { stale: vec!["one", "two", "eye"], ..with_task(State::Open) };
    scene.claim("lead", TASK);
    scene.submit("lead", TASK, &[]);
    scene.verify("eye", TASK, &[Survived]);
    assert_eq!(job(&scene, "lead"), "plan");
}

#[test]
fn verified_work_that_asks_for_registry_files_waits_for_a_grant() {
    let mut scene = with_task(State::Claimed);
    let request = Submission { registries: words(&["routes"]), ..submission("one", &[]) };
    scene.act("one", Submit { id: TASK, submission: &request, note: None }).unwrap();
    scene.bring(TASK, State::Verified);
    assert_eq!(job(&scene, "lead"), "grant 1");
}

#[test]
fn a_task_that_can_never_start_is_the_coordinators_and_one_parked_for_the_owner_is_not() {
    let mut scene = with_task(State::Open);
    let later = scene.add_with(Draft { after: Some(vec![TASK]), ..Draft::default() });
    scene.bring(TASK, State::Dropped);
    assert_eq!(job(&scene, "lead"), "2 waits for dropped 1");
    scene.ask_the_owner("lead", Some(later)).unwrap();
    assert_eq!((job(&scene, "lead"), waits_on_coordinator(&scene)), ("plan".into(), false));
}

#[test]
fn a_task_that_holds_the_files_of_a_lower_number_is_the_coordinators() {
    let mut scene = Scene::new();
    let ids = [scene.add(&["a"]), scene.add(&[])];
    for id in ids {
        scene.act("lead", IssueNumber { counter: &name("db"), task: Some(id), floor: 0 }).unwrap();
    }
    scene.claim("one", ids[1]);
    scene.submit("one", ids[1], &["a"]);
    scene.bring(ids[1], State::Verified);
    assert_eq!(job(&scene, "lead"), "2 shuts out 1");
}

/// Facts in which this job has just failed.
fn after_failing(scene: &Scene, action: Action, id: Option<TaskId>) -> JobFacts {
    let (mut facts, card) = (JobFacts::default(), id.map(|id| scene.card(id)));
    let tick = scene.board.config().unwrap().tick.0;
    facts.setbacks.record(JobKey::of(action, card.as_ref()), "no space", scene.now, tick);
    facts
}

#[test]
fn a_job_that_has_failed_comes_after_all_others_until_it_has_rested() {
    let mut scene = with_task(State::Verified);
    let failed = after_failing(&scene, Action::Merge, Some(TASK));
    let with_mail = JobFacts { unread_mail: Some(scene.now), ..failed.clone() };
    assert_eq!(job_at(&scene, "lead", with_mail.clone()), "read");
    assert_eq!(job_at(&scene, "lead", failed.clone()), "merge 1 alone");
    scene.task_in(State::Verified);
    assert_eq!(job_at(&scene, "lead", failed), "merge 2 alone");
    scene.pass(60);
    assert_eq!(job_at(&scene, "lead", with_mail), "merge 1 alone");

    let mut scene = with_task(State::Submitted);
    scene.task_in(State::Submitted);
    assert_eq!(
        job_at(&scene, "eye", after_failing(&scene, Action::Verify, Some(TASK))),
        "verify 2"
    );
    let unread =
        JobFacts { unread_mail: Some(scene.now), ..after_failing(&scene, Action::Read, None) };
    assert_eq!(job_at(&scene, "eye", unread), "verify 1");
}

#[test]
fn a_task_that_keeps_failing_to_merge_is_parked_unless_nobody_is_to_blame() {
    for (blame, after) in [(Blame::Task, "recut 1"), (Blame::Nobody, "plan")] {
        let mut scene = with_task(State::Open);
        for _ in 0..3 {
            scene.bring(TASK, State::Verified);
            scene.act("lead", SendBack { gated: &scene.card(TASK), reason: "red", blame }).unwrap();
        }
        assert_eq!(job(&scene, "lead"), after);
    }
}

#[test]
fn an_executor_that_waits_for_files_takes_other_work_and_comes_back_when_they_are_free() {
    let mut scene = Scene::new();
    let [waiting, holding, other] = ["a", "b", "c"].map(|file| scene.add(&[file]));
    scene.claim("one", waiting);
    scene.claim("two", holding);
    scene.act("one", WantFiles { id: waiting, globs: &globs(&["b"]), work: None }).unwrap();
    assert_eq!(job(&scene, "one"), "claim 3");
    scene.claim("one", other);
    scene.submit("one", other, &[]);
    assert_eq!(job(&scene, "one"), "idle");
    scene.bring(holding, State::Dropped);
    assert_eq!(job(&scene, "one"), "rework 1");
}

#[test]
fn a_circle_that_no_request_for_files_closed_is_the_coordinators() {
    let mut scene = Scene::with_crew(&["lead", "one", "eye", "two", "three"]);
    let ids = ["a", "b", "c"].map(|file| scene.add(&[file]));
    ["one", "two", "three"].into_iter().zip(ids).for_each(|(by, id)| drop(scene.claim(by, id)));
    scene.act("one", WantFiles { id: ids[0], globs: &globs(&["c"]), work: None }).unwrap();
    scene.act("two", WantFiles { id: ids[1], globs: &globs(&["a"]), work: None }).unwrap();
    scene.bring(ids[2], State::Dropped);
    let draft = &Draft { scope: Some(globs(&["b", "c"])), ..Draft::default() };
    scene.act("lead", EditTask { id: ids[1], draft }).unwrap();
    assert_eq!((job(&scene, "lead"), waits_on_coordinator(&scene)), ("2 circles 1".into(), true));
}

#[test]
fn verified_work_is_not_offered_for_merging_while_a_vote_on_it_is_open() {
    let mut scene = with_task(State::Verified);
    scene.task_in(State::Verified);
    scene.act("one", Ask { asked: &Asked { task: Some(TASK), ..asked() }, panel: &[] }).unwrap();
    assert_eq!(job(&scene, "lead"), "merge 2 alone");
    ["two", "eye"].iter().for_each(|by| drop(scene.vote(by, "a").unwrap()));
    assert_eq!(job(&scene, "lead"), "merge 1, 2");
}
