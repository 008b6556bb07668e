//! Chooses the one thing that a session should do now, for every role. This is the rule behind
//! `git artel next`.

use super::question::Question;
use crate::board::{
    Board,
    actor::{Actor, Power},
    card::{Card, State},
    crew::Role,
    ids::{Name, TaskId},
    judging::judgeable,
    order::Registries,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub enum Action {
    Read,
    Vote,
    Rework,
    Work,
    Claim,
    Verify,
    Judge,
    Merge,
    Plan,
    Idle,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    Read,
    Vote(Box<Question>),
    /// `Rework`, `Work`, `Claim`, `Verify` or `Judge`, on one task.
    On(Action, Box<Card>),
    /// These verified tasks can land together.
    Merge(Vec<Card>),
    /// This verified task asks for registry files.
    Grant(Box<Card>),
    Plan(PlanningNeed),
    Idle,
}

/// Why the coordinator has planning to do.
#[derive(Clone, Debug, PartialEq)]
pub enum PlanningNeed {
    Parked(Box<Card>),
    /// `task` waits for `dropped`, which will never merge.
    Stranded {
        task: TaskId,
        dropped: TaskId,
    },
    /// `task` is verified and cannot land before `earlier`, which needs the files that it holds.
    Jammed {
        task: TaskId,
        earlier: TaskId,
    },
    EmptyQueue,
}

/// What a session's job depends on besides the board.
#[derive(Clone, Copy, Debug, Default)]
pub struct JobFacts {
    pub has_mail: bool,
    /// The target was rewound, so nothing can merge until the owner deals with that.
    pub is_rewound: bool,
}

/// Whether a kind of job is this session's, and how to look for one.
type Choice<'a> = (bool, &'a dyn Fn() -> Result<Option<Job>>);

/// The session's most urgent job.
pub fn job(board: &Board, actor: Actor, facts: JobFacts) -> Result<Job> {
    let crew = board.crew()?;
    let role = crew.role_of(actor.name)?;
    let coordinates = crew.coordinates(actor.name);
    let on = |action, card: Option<Card>| card.map(|card| Job::On(action, Box::new(card)));
    // A coordinator claims a task itself only when no executor is live.
    let claims = role == Role::Executor
        || (role == Role::Coordinator && !crew.in_role(Role::Executor).any(actor.is_live));
    let choices: [Choice; 7] = [
        (coordinates && !facts.is_rewound, &|| landing_job(board)),
        (facts.has_mail, &|| Ok(Some(Job::Read))),
        (true, &|| {
            Ok(board
                .questions()
                .open()?
                .into_iter()
                .find(|question| question.awaits(actor.name))
                .map(|question| Job::Vote(Box::new(question))))
        }),
        (actor.require(board, Power::Observe, "verify").is_ok(), &|| observing_job(board, actor)),
        (role != Role::Observer, &|| {
            let own = board.queues().own_work(actor.name)?;
            Ok(on(
                if own.as_ref().is_some_and(|card| card.state == State::Rework) {
                    Action::Rework
                } else {
                    Action::Work
                },
                own,
            ))
        }),
        (claims, &|| Ok(on(Action::Claim, board.queues().ready()?.next().transpose()?))),
        (coordinates, &|| Ok(planning_need(board)?.map(Job::Plan))),
    ];
    let mut jobs = choices
        .into_iter()
        .filter(|(applies, _)| *applies)
        .filter_map(|(_, job)| job().transpose());
    jobs.next().unwrap_or(Ok(Job::Idle))
}

/// Whether tasks are held up until the coordinator acts. An empty queue does not count.
pub fn waits_on_coordinator(board: &Board, actor: Actor) -> Result<bool> {
    let has_observer = board.crew()?.in_role(Role::Observer).any(actor.is_live);
    Ok(landing_job(board)?.is_some()
        || planning_need(board)?.is_some_and(|need| need != PlanningNeed::EmptyQueue)
        || (!has_observer && board.count_of(State::Submitted)? > 0))
}

/// The verified work that needs only the coordinator.
pub fn landing_job(board: &Board) -> Result<Option<Job>> {
    let queue = board.queues().to_merge()?;
    if !queue.is_empty() {
        return Ok(Some(Job::Merge(queue)));
    }
    let request = board
        .in_state(State::Verified)?
        .into_iter()
        .find(|card| board.order().mergeable(card.id, Registries::Granted, &[]).is_ok());
    Ok(request.map(|card| Job::Grant(Box::new(card))))
}

fn observing_job(board: &Board, actor: Actor) -> Result<Option<Job>> {
    let judge = judge_queue(board, actor)?.into_iter().map(|card| (Action::Judge, card));
    let verify = board.queues().to_verify(actor)?.into_iter().map(|card| (Action::Verify, card));
    Ok(judge.chain(verify).next().map(|(action, card)| Job::On(action, Box::new(card))))
}

/// The submissions whose verdict waits for a waiver, more breaks or a rejection. Each is left to
/// the observer who verified it, while that observer is live.
pub fn judge_queue(board: &Board, actor: Actor) -> Result<Vec<Card>> {
    let crew = board.crew()?;
    let is_anothers = |name: &Name| {
        name != actor.name
            && crew.in_role(Role::Observer).any(|observer| observer == name)
            && (actor.is_live)(name)
    };
    let submitted = board.in_state(State::Submitted)?;
    let is_mine = |card: &&Card| {
        card.verdict
            .as_ref()
            .is_some_and(|verdict| !is_anothers(card.lease.as_ref().unwrap_or(&verdict.by)))
            && judgeable(board, actor, card.id, "judge").is_ok()
    };
    Ok(submitted.iter().filter(is_mine).cloned().collect())
}

fn planning_need(board: &Board) -> Result<Option<PlanningNeed>> {
    if let Some(card) = board.in_state(State::Parked)?.into_iter().find(|card| !card.escalated) {
        return Ok(Some(PlanningNeed::Parked(Box::new(card))));
    }
    for card in board.in_state(State::Verified)? {
        if let Some(earlier) = board.order().would_shut_out(&card)? {
            return Ok(Some(PlanningNeed::Jammed { task: card.id, earlier }));
        }
    }
    for dropped in board.in_state(State::Dropped)? {
        for &task in &dropped.blocks {
            if board.card(task)?.state == State::Open {
                return Ok(Some(PlanningNeed::Stranded { task, dropped: dropped.id }));
            }
        }
    }
    Ok((board.count_of(State::Open)? == 0).then_some(PlanningNeed::EmptyQueue))
}
