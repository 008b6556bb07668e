//! Keeps each session's record of failed jobs, which `ring::next` reads. It is a file in this clone.

use super::Context;
use crate::{
    board::{
        Board,
        card::State,
        crew::Member,
        ids::{Name, TaskId},
        refusal::{Kind, Refusal},
    },
    process::file::replace,
    ring::{
        action::Action,
        setbacks::{JobKey, Setback, Setbacks},
    },
};
use anyhow::{Error, Result};
use serde::Serialize;
use std::path::PathBuf;

/// A job that has failed this often needs the owner.
const TIMES_TO_REPORT: u32 = 3;

/// A `verify` or a `merge` that keeps ending in an error.
#[derive(Debug, Serialize)]
pub struct FailingJob {
    pub session: Name,
    pub action: Action,
    pub task: TaskId,
    pub times: u32,
    /// The first line of the last error.
    pub why: String,
}

/// The failing jobs of this clone's sessions, whose tasks still wait for them.
pub fn failing_jobs(cx: &Context, board: &Board) -> Result<Vec<FailingJob>> {
    let mut jobs = Vec::new();
    for Member { name, .. } in &board.crew()?.members {
        for Setback { job, times, why, .. } in load(cx, name).all() {
            let card =
                job.task.and_then(|id| board.card(id).ok()).filter(|it| it.round == job.round);
            let waiting = card.filter(|card| {
                [(Action::Verify, State::Submitted), (Action::Merge, State::Verified)]
                    .contains(&(job.action, card.state))
            });
            jobs.extend(waiting.filter(|_| *times >= TIMES_TO_REPORT).map(|card| FailingJob {
                session: name.clone(),
                action: job.action,
                task: card.id,
                times: *times,
                why: why.clone(),
            }));
        }
    }
    Ok(jobs)
}

fn file(cx: &Context, session: &Name) -> PathBuf {
    cx.store.local().join("cache/setbacks").join(session.as_str())
}

pub fn load(cx: &Context, session: &Name) -> Setbacks {
    serde_json::from_slice(&std::fs::read(file(cx, session)).unwrap_or_default())
        .unwrap_or_default()
}

/// Records that this session's job has failed. Failing to record that must not hide the first failure,
/// so it is only logged.
pub(super) fn record(cx: &Context, job: JobKey, why: &str) {
    let save = || -> Result<()> {
        let (mut setbacks, tick) = (load(cx, &cx.me), cx.store.board()?.config()?.tick.0);
        setbacks.record(job, why.lines().next().unwrap_or_default(), cx.store.clock.now(), tick);
        replace(&file(cx, &cx.me), serde_json::to_vec(&setbacks)?)
    };
    save().unwrap_or_else(|error| tracing::debug!("the setback is not recorded: {error:#}"));
}

/// As [`record`], for the error with which the job's command ended. An outage has its own pause, and
/// while the remote is unreachable `next` holds jobs back by itself.
pub(super) fn record_error(cx: &Context, job: JobKey, error: &Error) {
    let Refusal { kind, message, .. } = Refusal::of(error);
    let is_paused = || {
        let board = cx.store.board().ok()?;
        board.health().ok()?.outage_of(&board.card(job.task?).ok()?).map(drop)
    };
    if matches!(kind, Kind::Environment | Kind::Refused | Kind::Failed) && is_paused().is_none() {
        record(cx, job, &message);
    }
}
