//! Keeps each session's record of failed jobs, which `ring::next` reads. It is a file in this clone.

use super::Context;
use crate::{
    board::{
        ids::Name,
        refusal::{Kind, Refusal},
    },
    process::file::replace,
    ring::setbacks::{JobKey, Setbacks},
};
use anyhow::{Error, Result};
use std::path::PathBuf;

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
