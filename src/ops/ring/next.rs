//! `next` is the command that an agent runs in a loop. It makes a tick (a round of liveness
//! checks), and then names the one thing that the session should do now, waiting for one if asked
//! to.

pub use super::instructions::Next;

use super::{
    instructions::describe,
    tick::{Ticked, tick, tick_if_due},
};
use crate::{
    board::{Board, card::State, ids::sha256},
    ops::{Context, merge, target::Standing},
    process::{file::replace, lock::Lock},
    ring::{
        next,
        next::{Action, Job, JobFacts},
        takeover::{Resume, may_resume},
        watch::look_interval,
    },
};
use anyhow::Result;

use std::time::{Duration, Instant};

/// How long `next` waits for a job if there is none.
#[derive(Clone, Copy, Debug)]
pub enum Wait {
    No,
    For(Duration),
    Forever,
}

pub fn next(cx: &Context, wait: Wait) -> Result<Next> {
    next_unless(cx, wait, &|| false)
}

/// As [`next`], but the wait also ends when `is_cancelled` returns true. That is checked whenever
/// the store changes, and at each of the ring's periodic looks.
pub fn next_unless(cx: &Context, wait: Wait, is_cancelled: &dyn Fn() -> bool) -> Result<Next> {
    cx.store.remote().retry_after_fetch(|| cx.store.board()?.crew()?.role_of(&cx.me))?;
    let began = Instant::now();
    let mut ring = tick(cx)?;
    loop {
        // Read the mark before the board, so that a change in between still ends the wait.
        let change_mark = cx.store.changes().mark();
        let (board, job) = choose(cx)?;
        let left = match wait {
            Wait::No => Duration::ZERO,
            Wait::For(timeout) => timeout.saturating_sub(began.elapsed()),
            Wait::Forever => Duration::MAX,
        };
        let mut next = describe(cx, &board, &job)?;
        // While the remote is unreachable, keep waiting rather than name a command that must fail.
        let would_fail = !matches!(wait, Wait::No)
            && cx.store.remote().trouble().is_some()
            && !matches!(next.action, Action::Read | Action::Work);
        // A waiting coordinator is given each planning job only once. Otherwise one that has
        // nothing to plan could never wait.
        if would_fail
            || matches!(job, Job::Plan(_))
                && !record_plan_job_if_new(cx, &board, &next)?
                && !matches!(wait, Wait::No)
        {
            next = describe(cx, &board, &Job::Idle)?;
        }
        if next.action != Action::Idle || left.is_zero() || is_cancelled() {
            return Ok(Next { ring, ..next });
        }
        cx.store.changes().wait(&change_mark, left.min(look_interval(&*board.config()?)));
        cx.heartbeat().beat();
        let Ticked { done, trouble } = tick_if_due(cx)?;
        ring.done.extend(done);
        ring.trouble.extend(trouble);
        ring.trouble.dedup();
    }
}

/// Whether `earlier` is still the session's job. Mail or a vote that has come up since takes
/// priority and hides it, so then it is assumed to be.
pub fn is_still_due(cx: &Context, earlier: &Next) -> Result<bool> {
    let (board, job) = choose(cx)?;
    let now = describe(cx, &board, &job)?;
    let is_hidden =
        now.action < earlier.action && matches!(now.action, Action::Read | Action::Vote);
    Ok(is_hidden || (now.action, &now.subject) == (earlier.action, &earlier.subject))
}

/// Picks the session's job. A coordinator for which another session stands in first takes its role
/// back, unless a merge is running.
fn choose(cx: &Context) -> Result<(Board, Job)> {
    if may_resume(&cx.store.board()?, &cx.me)?
        && cx.store.remote().trouble().is_none()
        && let Some(_no_merge_runs) = Lock::try_take(&merge::lock_path(cx))?
    {
        let resumed = cx.act(Resume);
        if cx.store.remote().trouble().is_none() {
            resumed?;
        }
    }
    cx.inspect(|board, actor| {
        let is_rewound = board.count_of(State::Verified)? > 0
            && cx.target().status(board)?.standing == Standing::Rewound;
        let facts = JobFacts { has_mail: cx.mailbox().unread(board, 0)?.omitted > 0, is_rewound };
        Ok((board.clone(), next::job(board, actor, facts)?))
    })
}

/// Records `next` as the last planning job that the session was given. Returns false if it was
/// given the same one last time, on a board that has not changed in a way that matters.
fn record_plan_job_if_new(cx: &Context, board: &Board, next: &Next) -> Result<bool> {
    let file = cx.store.local().join("cache/planned").join(cx.me.as_str());
    let ledger = board.ledger()?;
    let situation =
        sha256(format!("{:?}", (&next.job, &next.facts, ledger.last_id, board.held()?.is_empty())));
    let is_new = std::fs::read_to_string(&file).ok().as_ref() != Some(&situation);
    if is_new {
        replace(&file, situation)?;
    }
    Ok(is_new)
}
