//! `next` is the command that an agent runs in a loop. It makes a tick (a round of liveness
//! checks), and then names the one thing that the session should do now, waiting for one if asked
//! to.

pub use super::instructions::Next;

use super::{
    instructions::describe,
    plan_offers::{PlanOffer, press_for_the_goal},
    tick::{Ticked, tick, tick_if_due},
};
use crate::{
    board::{Board, card::State, goal::is_done},
    ops::{
        Context, discuss::attending, goal::announce_if_done, late_commits, merge, setbacks,
        target::Standing, up::current_run::CurrentRun,
    },
    process::lock::Lock,
    ring::{
        next,
        next::{Action, Job, JobFacts, Offer},
        takeover::{Resume, may_resume},
        watch::look_interval,
    },
};
use anyhow::Result;
use std::{
    cell::Cell,
    time::{Duration, Instant},
};

/// How long `next` waits for a job if there is none.
#[derive(Clone, Copy, Debug)]
pub enum Wait {
    No,
    For(Duration),
    Forever,
}

/// Who asks for a job, and so which jobs it is given.
#[derive(Clone, Copy)]
enum Asker<'a> {
    /// A session with no keeper. Its wait holds back a job that rests after a failure.
    Session,
    /// An agent in a keeper's run, which is given only what the run is for.
    Run(&'a CurrentRun),
    /// A keeper, with the jobs that it can take. It pauses after a failure by itself, and writes no
    /// beats meanwhile, so that the ring can take the work over.
    Keeper(&'a dyn Fn(&Board, &Job) -> Result<bool>),
}

impl Asker<'_> {
    fn can_take(self, cx: &Context, board: &Board, job: &Job) -> Result<bool> {
        match self {
            Asker::Session => Ok(true),
            Asker::Run(run) => run.covers(cx, board, job),
            Asker::Keeper(can_take) => can_take(board, job),
        }
    }

    /// Only `verify` and `merge` record their own failures. Any other job rests because a keeper or a
    /// stop hook saw it left undone, and those pace themselves.
    fn holds_back(self, job: &Job) -> bool {
        !matches!(self, Asker::Keeper(_))
            && matches!(job.key().action, Action::Verify | Action::Merge)
    }
}

pub fn next(cx: &Context, wait: Wait) -> Result<Next> {
    let run = CurrentRun::of(cx)?;
    let mut next =
        wait_for_job(cx, wait, run.as_ref().map_or(Asker::Session, Asker::Run), &|| false)?;
    if run.is_some() && next.action == Action::Idle {
        next.facts.push("end your turn: your keeper starts you again when a job needs you".into());
    }
    if cx.caller.is_agent {
        next.limit_wait(cx.caller.safe_wait());
    }
    Ok(next)
}

/// As [`next`], for a keeper. The wait also ends when `is_cancelled` returns true. That is checked
/// whenever the store changes, and at each of the ring's periodic looks.
pub fn next_for_keeper(
    cx: &Context,
    wait: Wait,
    can_take: &dyn Fn(&Board, &Job) -> Result<bool>,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<Next> {
    wait_for_job(cx, wait, Asker::Keeper(can_take), is_cancelled)
}

fn wait_for_job(
    cx: &Context,
    wait: Wait,
    asker: Asker,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<Next> {
    cx.store.remote().retry_after_fetch(|| cx.store.board()?.crew()?.role_of(&cx.me))?;
    let began = Instant::now();
    let mut ring = tick(cx)?;
    // An agent must not wait while its keeper has a job, which can begin only after the run.
    let keeper_has_job = Cell::new(false);
    loop {
        // Read the mark before the board, so that a change in between still ends the wait.
        let change_mark = cx.store.changes().mark();
        let (board, job) = choose(cx, |board, job, offer| match wait {
            _ if !asker.can_take(cx, board, job)? => {
                keeper_has_job.set(matches!(asker, Asker::Run(_)));
                Ok(false)
            }
            Wait::No => note_if_planning(cx, board, job).map(|()| true),
            _ if offer == Offer::Resting && asker.holds_back(job) => Ok(false),
            _ => is_worth_waking_for(cx, board, job),
        })?;
        if !matches!(asker, Asker::Run(_)) && board.crew()?.coordinates(&cx.me) {
            attending::start_due(cx, &board).inspect_err(|error| tracing::warn!("{error:#}")).ok();
        }
        let left = match wait {
            Wait::No => Duration::ZERO,
            Wait::For(timeout) => timeout.saturating_sub(began.elapsed()),
            Wait::Forever => Duration::MAX,
        };
        if job == Job::Done {
            ring.trouble.extend(announce_if_done(cx)?);
        }
        if job != Job::Idle || left.is_zero() || keeper_has_job.get() || is_cancelled() {
            return Ok(Next { ring, ..describe(cx, &board, &job)? });
        }
        cx.store.changes().wait(&change_mark, left.min(look_interval(&*board.config()?)));
        cx.heartbeat().beat();
        let Ticked { done, trouble } = tick_if_due(cx)?;
        ring.done.extend(done);
        ring.trouble.extend(trouble);
        ring.trouble.dedup();
    }
}

/// Whether `earlier` is still among the session's jobs.
pub fn is_still_due(cx: &Context, earlier: &Next) -> Result<bool> {
    let (_, job) = choose(cx, |board, job, _| {
        let now = describe(cx, board, job)?;
        let is_same = (now.action, &now.subject) == (earlier.action, &earlier.subject);
        Ok(is_same
            || matches!(job, Job::Merge(cards) if earlier.action == Action::Merge
            && cards.iter().any(|card| Some(card.id) == earlier.task)))
    })?;
    Ok(job.key().action.is_job())
}

/// The first of the session's jobs that `takes` accepts. A coordinator for which another session stands
/// in first takes its role back, unless a merge is running.
fn choose(
    cx: &Context,
    takes: impl Fn(&Board, &Job, Offer) -> Result<bool>,
) -> Result<(Board, Job)> {
    let is_reachable = || cx.store.remote().trouble().is_none();
    if may_resume(&cx.store.board()?, &cx.me)?
        && is_reachable()
        && let Some(_no_merge_runs) = Lock::try_take(&merge::lock_path(cx))?
    {
        let resumed = cx.act(Resume);
        if is_reachable() {
            resumed?;
        }
    }
    let changed_late = match late_commits::check_own(cx, &cx.store.board()?) {
        Err(_) if !is_reachable() => None,
        changed => changed?,
    };
    cx.inspect(|board, actor| {
        let is_rewound = board.count_of(State::Verified)? > 0
            && cx.target().status(board)?.standing == Standing::Rewound;
        // The time of the newest letter matters only once the goal is met.
        let inbox = cx.mailbox().unread(board, if is_done(board)? { usize::MAX } else { 1 })?;
        let unread_mail = inbox.messages.last().map(|message| message.letter.at);
        let setbacks = setbacks::load(cx, &cx.me);
        let facts = JobFacts { unread_mail, is_rewound, changed_late, setbacks };
        let job = next::first_taken(board, actor, &facts, |job, offer| takes(board, job, offer))?;
        Ok((board.clone(), job))
    })
}

/// Whether a wait should end for this job.
fn is_worth_waking_for(cx: &Context, board: &Board, job: &Job) -> Result<bool> {
    // While the remote is unreachable, keep waiting rather than name a command that must fail.
    if cx.store.remote().trouble().is_some() {
        return Ok(matches!(job.key().action, Action::Read | Action::Work));
    }
    let Job::Plan(need) = job else { return Ok(true) };
    let next = describe(cx, board, job)?;
    let offer = PlanOffer::of(cx, board, &next)?;
    let is_due = match need.holds_work_up() && board.goal()?.is_some() {
        true => press_for_the_goal(cx, &offer, &next)?,
        false => offer.times_made() == 0,
    };
    if is_due { offer.record().map(|()| true) } else { Ok(false) }
}

/// Records a `plan` job that is given without a wait, but only once: looking again is not another turn.
fn note_if_planning(cx: &Context, board: &Board, job: &Job) -> Result<()> {
    let Job::Plan(_) = job else { return Ok(()) };
    let offer = PlanOffer::of(cx, board, &describe(cx, board, job)?)?;
    if offer.times_made() == 0 { offer.record() } else { Ok(()) }
}
