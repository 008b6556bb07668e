//! Lists the jobs on which this clone's keepers (the sessions' supervisor processes) keep failing,
//! and tells which keepers have stopped, for `report` and `watch` to show to the owner.

use super::state::KeeperFiles;
use crate::{
    board::{
        Board,
        ids::{Name, TaskId},
    },
    ops::Context,
    process::lock::Lock,
    ring::{
        pacing::{Response, Stage, Stuck, Subject},
        question::Standing,
    },
};
use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use std::path::PathBuf;

/// A file's time can lag the clock a little.
const FILE_TIME_LAG: SignedDuration = SignedDuration::from_secs(1);

#[derive(Debug, Serialize)]
pub struct StuckJob {
    pub session: Name,
    pub task: Option<TaskId>,
    pub job: String,
    pub runs: u32,
    pub cause: Option<String>,
    pub keeper: Response,
    /// The log, which is the only record of the agent's output. The path is relative to the main
    /// checkout if it is inside it.
    pub log: PathBuf,
}

/// A job stays in this list, even after `down`, until it makes progress. A keeper that gave up is
/// listed until `up` starts it again, or its session leaves.
pub fn stuck_jobs(cx: &Context, board: &Board) -> Result<Vec<StuckJob>> {
    let (home, mut jobs) = (cx.store.repo.home(), Vec::new());
    for member in &board.crew()?.members {
        let files = KeeperFiles::of(cx, &member.name);
        let pace = files.load_pace();
        let Some(Stuck { subject, job, runs, cause, response }) = pace.stuck() else { continue };
        let (task, stands) = match *subject {
            Subject::Task(id) => {
                // The ring reopens the task of a long-silent keeper. That does not count as
                // progress.
                let stands = board.card(id).is_ok_and(|card| {
                    let has_moved = card.state.is_held() && !pace.has_seen(Stage::of(&card));
                    !card.state.is_finished() && !has_moved
                });
                (Some(id), stands)
            }
            Subject::Question(id) => {
                (None, board.questions().get(id).is_ok_and(|it| it.state == Standing::Open))
            }
            _ => (None, true),
        };
        if stands || *response == Response::Stopped {
            jobs.push(StuckJob {
                session: member.name.clone(),
                task,
                job: job.clone(),
                runs: *runs,
                cause: cause.map(|cause| cause.to_string()),
                keeper: *response,
                log: files.log.strip_prefix(&home).unwrap_or(&files.log).into(),
            });
        }
    }
    Ok(jobs)
}

/// Whether a session's keeper has ended, and the session has not beaten since. It will then do no
/// more work, though it counts as live until its last beat grows stale.
pub fn has_stopped(cx: &Context, name: &Name) -> bool {
    let files = KeeperFiles::of(cx, name);
    let look = || {
        // A keeper's last act is a line in its log.
        let ended = Timestamp::try_from(files.log.metadata()?.modified()?)?;
        let beat = cx.store.beats().last(name)?;
        let has_beaten = beat.is_some_and(|beat| beat.at.duration_since(ended) > FILE_TIME_LAG);
        anyhow::Ok(!has_beaten && !Lock::is_held(&files.lock)?)
    };
    look().unwrap_or(false)
}
