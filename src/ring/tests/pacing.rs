//! The pace of a keeper (a session's supervisor process), on a virtual clock.

use crate::{
    board::{
        card::{Card, State},
        ids::TaskId,
        tests::oid,
    },
    ring::pacing::{Cause, Mark, Pace, Response, Stage, Step, Subject},
};
use jiff::Timestamp;
use std::time::Duration;

const TICK: Duration = Duration::from_mins(5);
const FIRST: Subject = Subject::Task(TaskId(1));

fn task(id: u32, state: State, tree: u64) -> Mark {
    Mark::Task(Stage::of(&Card { state, ..Card::new(TaskId(id), String::new()) }), Some(oid(tree)))
}

/// Its runs take no time, and exit 0.
#[derive(Default)]
struct Keeper {
    pace: Pace,
    now: Timestamp,
    /// Each pause, in seconds.
    pauses: Vec<u64>,
    notices: u32,
}

impl Keeper {
    fn step(&mut self, subject: &Subject) -> Step {
        self.pace.step(subject, "the job", self.now, TICK)
    }

    /// Runs a job that leaves these marks; false if the keeper stops instead.
    fn run(&mut self, subject: &Subject, marks: &[Mark]) -> bool {
        loop {
            let step = self.step(subject);
            self.notices += u32::from(matches!(step, Step::Cap(_)));
            match step {
                Step::Launch => break,
                Step::GiveUpTask(..) | Step::Stop(_) => return false,
                Step::BackOff(_, pause) | Step::Cap(pause) | Step::Wait(pause) => {
                    self.pauses.push(pause.as_secs());
                    self.now += pause;
                }
            }
        }
        self.pace.launch(subject, self.now);
        self.pace.see(subject, marks.to_vec());
        self.pace.blame(subject, Cause::Exited(0));
        true
    }

    fn response(&self) -> Option<Response> {
        self.pace.stuck().map(|stuck| stuck.response)
    }

    /// Only what was saved survives.
    fn restart(&mut self) {
        self.pace = serde_json::from_value(serde_json::to_value(&self.pace).unwrap()).unwrap();
        self.pace.restart(self.now);
    }
}

#[test]
fn a_job_with_no_progress_is_stuck_from_its_first_back_off_and_stops_the_keeper() {
    let mut keeper = Keeper::default();
    keeper.run(&FIRST, &[]);
    assert_eq!(keeper.response(), None);
    keeper.run(&FIRST, &[]);
    assert_eq!(keeper.response(), Some(Response::Retrying));
    assert_eq!((0..9).filter(|_| keeper.run(&FIRST, &[])).count(), 4);
    assert_eq!(keeper.pauses, [5, 15, 45, 135, 405]);
    assert_eq!(keeper.response(), Some(Response::Stopped));
}

#[test]
fn only_the_first_lap_of_a_circle_is_progress_whatever_else_gets_done_meanwhile() {
    let mut keeper = Keeper::default();
    let circle = [State::Claimed, State::Submitted, State::Rework].into_iter().cycle();
    let runs = (2..100).zip(circle).take_while(|(other, state)| {
        keeper.run(&Subject::Task(TaskId(*other)), &[task(*other, State::Merged, 0)]);
        keeper.run(&FIRST, &[task(1, *state, 7)])
    });
    assert_eq!(runs.count(), 3 + 6);
}

#[test]
fn progress_clears_the_count_and_the_owners_list_whoever_makes_it() {
    let other = Subject::Question(1);
    for (by, mark) in [(&FIRST, Mark::Commit(oid(1))), (&other, task(1, State::Claimed, 1))] {
        let mut keeper = Keeper::default();
        (0..5).for_each(|_| _ = keeper.run(&FIRST, &[]));
        assert!(keeper.pace.see(by, [mark.clone()]) && !keeper.pace.see(by, [mark]));
        assert_eq!((keeper.step(&FIRST), keeper.response()), (Step::Launch, None));
    }
}

#[test]
fn a_run_that_is_excused_adds_no_back_off_and_forgives_none() {
    let mut keeper = Keeper::default();
    keeper.run(&FIRST, &[]);
    for _ in 0..10 {
        keeper.run(&FIRST, &[]);
        keeper.pace.excuse(&FIRST);
    }
    (0..2).for_each(|_| _ = keeper.run(&FIRST, &[]));
    assert_eq!(keeper.pauses, [5, 15]);
}

#[test]
fn endless_commits_or_messages_get_thirty_launches_an_hour() {
    let commits = |nth| (FIRST, vec![Mark::Commit(oid(nth))]);
    let messages = |nth: u64| (Subject::Message(nth.to_string()), vec![]);
    for job in [commits, messages] {
        let mut keeper = Keeper::default();
        (0..61).map(job).for_each(|(subject, marks)| _ = keeper.run(&subject, &marks));
        assert_eq!((&keeper.pauses[..], keeper.notices), (&[3600, 3600][..], 2));
        assert_eq!(keeper.response(), Some(Response::Capped));
        keeper.run(&FIRST, &[task(1, State::Submitted, 0)]);
        assert_eq!(keeper.response(), None);
    }
}

#[test]
fn a_busy_night_has_no_pause_below_two_hundred_launches_an_hour() {
    let mut keeper = Keeper::default();
    for id in 1..=101 {
        assert_eq!(keeper.pauses, [0; 0]);
        keeper.run(&Subject::Message(id.to_string()), &[]);
        keeper.run(&Subject::Task(TaskId(id)), &[task(id, State::Merged, 0)]);
    }
    assert_eq!(keeper.pauses, [3600]);
}

#[test]
fn a_killed_keeper_goes_on_with_its_pause_and_one_that_ended_gets_one_try_at_once() {
    let mut keeper = Keeper::default();
    keeper.pace.launch(&FIRST, keeper.now);
    keeper.restart();
    assert_eq!(keeper.step(&FIRST), Step::BackOff(Cause::Interrupted, Duration::from_secs(5)));
    keeper.now += Duration::from_secs(2);
    keeper.restart();
    assert_eq!(keeper.step(&FIRST), Step::Wait(Duration::from_secs(3)));
    keeper.now -= Duration::from_hours(24);
    assert_eq!(keeper.step(&FIRST), Step::Wait(Duration::from_secs(5)));

    while keeper.run(&FIRST, &[]) {}
    for (rest, tries) in [(0, 1), (59, 1), (60, 6)] {
        keeper.pace.end();
        keeper.now += Duration::from_mins(rest);
        keeper.restart();
        assert_eq!(keeper.step(&FIRST), Step::Launch);
        assert_eq!((0..9).filter(|_| keeper.run(&FIRST, &[])).count(), tries);
    }
}

#[test]
fn an_agent_that_does_other_jobs_well_costs_one_task_and_not_its_keeper() {
    let (mut keeper, second) = (Keeper::default(), Subject::Task(TaskId(2)));
    let last_step = |keeper: &mut Keeper, subject: &Subject| {
        assert!((0..6).all(|_| keeper.run(subject, &[])));
        keeper.step(subject)
    };
    keeper.pace.succeed(&Subject::Task(TaskId(9)));
    keeper.pace.succeed(&FIRST);
    assert_eq!(last_step(&mut keeper, &FIRST), Step::GiveUpTask(TaskId(1), Cause::Exited(0)));
    assert_eq!(keeper.response(), None);
    // Claiming the next task shows nothing about the agent.
    keeper.pace.succeed(&second);
    assert_eq!(last_step(&mut keeper, &second), Step::Stop(Cause::Exited(0)));
}
