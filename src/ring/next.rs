//! Lists what a session could do now, most urgent first, for every role. This is the rule behind
//! `git artel next`.

pub use super::{action::Action, planning_need::PlanningNeed};
use super::{
    planning_need,
    question::Question,
    setbacks::{JobKey, Setbacks},
};
use crate::board::{
    Board,
    actor::{Actor, Power},
    card::{Card, State},
    crew::Role,
    goal::is_done,
    ids::Name,
    judging::judgeable,
    order::Registries,
};
use anyhow::Result;
use jiff::Timestamp;

#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    Read,
    Vote(Box<Question>),
    /// `Rework`, `Work`, `Claim`, `Verify` or `Judge`, on one task.
    On(Action, Box<Card>),
    /// The branch of this task has changed since it was handed in.
    SubmitAgain(Box<Card>),
    /// These verified tasks can land together. They are all that can.
    Merge(Vec<Card>),
    /// This verified task lands without the others, since a merge has failed or one of them awaits a vote.
    MergeAlone(Box<Card>),
    /// This verified task asks for registry files.
    Grant(Box<Card>),
    Plan(PlanningNeed),
    Idle,
    Done,
}

impl Job {
    pub fn key(&self) -> JobKey {
        match self {
            Job::Read => JobKey::of(Action::Read, None),
            Job::Vote(_) => JobKey::of(Action::Vote, None),
            Job::On(action, card) => JobKey::of(*action, Some(card)),
            Job::SubmitAgain(card) => JobKey::of(Action::Work, Some(card)),
            Job::Merge(cards) => JobKey::of(Action::Merge, cards.first()),
            Job::MergeAlone(card) | Job::Grant(card) => JobKey::of(Action::Merge, Some(card)),
            Job::Plan(need) => JobKey { task: need.task(), ..JobKey::of(Action::Plan, None) },
            Job::Idle => JobKey::of(Action::Idle, None),
            Job::Done => JobKey::of(Action::Done, None),
        }
    }

    /// Whether the session is free to leave this job undone.
    pub fn is_optional(&self) -> bool {
        matches!(self, Job::Plan(need) if !need.holds_work_up())
    }
}

/// What a session's job depends on besides the board.
#[derive(Clone, Debug, Default)]
pub struct JobFacts {
    /// When the newest letter that it has not acknowledged was sent.
    pub unread_mail: Option<Timestamp>,
    /// The target was rewound, so nothing can merge until the owner deals with that.
    pub is_rewound: bool,
    /// The handed-in task whose branch it has changed since, and still has checked out.
    pub changed_late: Option<Card>,
    pub setbacks: Setbacks,
}

/// The standing of a job that is offered to a session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offer {
    Fresh,
    /// The job has failed lately, and nothing else is to be done.
    Resting,
}

/// Whether a kind of job is this session's, and how to list those of that kind.
type Choice<'a> = (bool, &'a dyn Fn() -> Result<Vec<Job>>);

/// The session's most urgent job.
pub fn job(board: &Board, actor: Actor, facts: &JobFacts) -> Result<Job> {
    first_taken(board, actor, facts, |_, _| Ok(true))
}

/// Offers the session's jobs to `takes`, the most urgent first, and returns the one that it takes. A job
/// that rests after a failure comes after all others that must be done.
pub fn first_taken(
    board: &Board,
    actor: Actor,
    facts: &JobFacts,
    mut takes: impl FnMut(&Job, Offer) -> Result<bool>,
) -> Result<Job> {
    let crew = board.crew()?;
    let role = crew.role_of(actor.name)?;
    if is_done(board)? {
        // Later mail, such as the owner's answer, may call for more work.
        let met_at = board.goal()?.and_then(|goal| Some(goal.met.as_ref()?.at));
        let has_news = facts.unread_mail > met_at && takes(&Job::Read, Offer::Fresh)?;
        return Ok(if has_news { Job::Read } else { Job::Done });
    }
    let coordinates = crew.coordinates(actor.name);
    // A coordinator claims a task itself only when no executor is live.
    let claims = role == Role::Executor
        || (role == Role::Coordinator && !crew.in_role(Role::Executor).any(actor.is_live));
    let choices: [Choice; 7] = [
        (coordinates && !facts.is_rewound, &|| landing_jobs(board, actor.now, &facts.setbacks)),
        (facts.unread_mail.is_some(), &|| Ok(vec![Job::Read])),
        (true, &|| {
            let open = board.questions().open()?.into_iter();
            let asked = open.filter(|question| question.awaits(actor.name));
            Ok(asked.map(|question| Job::Vote(Box::new(question))).collect())
        }),
        (actor.require(board, Power::Observe, "verify").is_ok(), &|| observing_jobs(board, actor)),
        (true, &|| {
            Ok(facts.changed_late.iter().map(|it| Job::SubmitAgain(it.clone().into())).collect())
        }),
        (role != Role::Observer, &|| working_jobs(board, actor, claims)),
        (coordinates, &|| Ok(planning_need::all(board)?.into_iter().map(Job::Plan).collect())),
    ];
    let (tick, mut resting, mut optional) = (board.config()?.tick.0, Vec::new(), Vec::new());
    for (_, jobs) in choices.into_iter().filter(|(applies, _)| *applies) {
        for job in jobs()? {
            if job.is_optional() {
                optional.push((job, Offer::Fresh));
            } else if facts.setbacks.is_resting(job.key(), actor.now, tick) {
                resting.push((job, Offer::Resting));
            } else if takes(&job, Offer::Fresh)? {
                return Ok(job);
            }
        }
    }
    for (job, offer) in resting.into_iter().chain(optional) {
        if takes(&job, offer)? {
            return Ok(job);
        }
    }
    Ok(Job::Idle)
}

/// Whether tasks are held up until the coordinator acts. An empty queue does not count.
pub fn waits_on_coordinator(board: &Board, actor: Actor) -> Result<bool> {
    let has_observer = board.crew()?.in_role(Role::Observer).any(actor.is_live);
    Ok(!landing_jobs(board, actor.now, &Setbacks::default())?.is_empty()
        || planning_need::all(board)?.iter().any(PlanningNeed::holds_work_up)
        || (!has_observer && board.count_of(State::Submitted)? > 0))
}

/// Whether some verified work needs only the coordinator. Work that an outage pauses counts too.
pub fn has_work_to_land(board: &Board) -> Result<bool> {
    Ok(!landing_jobs(board, Timestamp::MAX, &Setbacks::default())?.is_empty())
}

/// The verified work that needs only the coordinator, and that no outage pauses.
fn landing_jobs(board: &Board, now: Timestamp, setbacks: &Setbacks) -> Result<Vec<Job>> {
    let (queue, health) = (board.queues().to_merge()?, board.health()?);
    let (verified, mut in_question) = (board.in_state(State::Verified)?, Vec::new());
    for card in &verified {
        in_question.extend(board.questions().open_on(card.id)?.map(|_| card.id));
    }
    let can_land = |card: &Card, grant| {
        !health.pauses(card, now)
            && !in_question.contains(&card.id)
            && board.order().mergeable(card.id, grant, &[]).is_ok()
    };
    let must_go_alone = |card: &Card| {
        in_question.contains(&card.id)
            || setbacks.of(JobKey::of(Action::Merge, Some(card))).is_some()
    };
    let mut jobs = Vec::new();
    if queue.iter().any(must_go_alone) {
        let alone = queue.iter().filter(|card| can_land(card, Registries::NotGranted));
        jobs.extend(alone.map(|card| Job::MergeAlone(card.clone().into())));
    } else if queue.iter().any(|card| !health.pauses(card, now)) {
        jobs.push(Job::Merge(queue));
    }
    let requests = verified.into_iter().filter(|card| {
        can_land(card, Registries::Granted) && !can_land(card, Registries::NotGranted)
    });
    jobs.extend(requests.map(|card| Job::Grant(card.into())));
    Ok(jobs)
}

fn observing_jobs(board: &Board, actor: Actor) -> Result<Vec<Job>> {
    let health = board.health()?;
    let judge =
        judge_queue(board, actor)?.into_iter().map(|card| match card.has_passing_verdict() {
            true if card.is_in_review() => (Action::Verify, card),
            _ => (Action::Judge, card),
        });
    let verify = board.queues().to_verify(actor)?.into_iter().map(|card| (Action::Verify, card));
    let due = judge.chain(verify).filter(|(_, card)| !health.pauses(card, actor.now));
    Ok(due.map(|(action, card)| Job::On(action, card.into())).collect())
}

/// The session's own tasks that can go on, and if it `claims`, the most urgent ready one.
fn working_jobs(board: &Board, actor: Actor, claims: bool) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for card in board.queues().to_work_on(actor)? {
        let card = Box::new(card?);
        match card.state {
            State::Claimed => jobs.push(Job::On(Action::Work, card)),
            State::Rework => jobs.push(Job::On(Action::Rework, card)),
            _ => {
                jobs.extend(claims.then_some(Job::On(Action::Claim, card)));
                break;
            }
        }
    }
    Ok(jobs)
}

/// The submissions whose verdict waits for a review, a waiver, more breaks or a rejection. Each is left to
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
