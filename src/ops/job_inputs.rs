//! Records the state that a background job's result depends on.
//!
//! A slow command that outlives its `--timeout` goes on as a job, and repeating the command fetches
//! the result. If the recorded inputs have changed by then, the result is out of date, and
//! `cli::job` runs the work again.

use super::{Context, target::Standing};
use crate::board::{
    Board,
    card::{State, task_of_branch},
    ids::{Name, Oid, TaskId, sha256},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt::Debug, path::PathBuf};

/// A verb that can go on as a job, with the arguments that say what it works on.
#[derive(Clone, Copy)]
pub enum JobKind<'a> {
    Submit,
    Verify(Option<TaskId>),
    Merge(Option<TaskId>),
    /// `merge --registries`, which lands the caller's own commit.
    MergeRegistries,
    Replay(&'a str),
    /// With its range.
    Probe(Option<&'a str>),
    Doctor,
    Ask,
    Run,
    Discussion(&'a Name),
}

impl JobKind<'_> {
    /// The folder for this session's jobs of this kind. Jobs that change a task's state are kept
    /// apart, because the session's keeper waits for them and for no others.
    pub fn folder(self, cx: &Context) -> PathBuf {
        match self {
            JobKind::Submit | JobKind::Verify(_) | JobKind::Merge(_) | JobKind::MergeRegistries => {
                task_jobs_folder(cx)
            }
            _ => other_jobs_folder(cx),
        }
    }
}

/// The folder of this session's `submit`, `verify` and `merge` jobs.
pub(super) fn task_jobs_folder(cx: &Context) -> PathBuf {
    cx.store.local().join("jobs/tasks").join(cx.me.as_str())
}

pub(super) fn other_jobs_folder(cx: &Context) -> PathBuf {
    cx.store.local().join("jobs/other").join(cx.me.as_str())
}

/// The state that a job read. It is stored as JSON in the job's folder.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JobInputs {
    /// The commit that the job works on. `None` if there is none, as when it has landed already.
    commit: Option<Oid>,
    /// The tasks that the job worked on, or could have chosen.
    tasks: BTreeMap<TaskId, Round>,
    /// A digest of the other state that the job read, and may itself have changed.
    rest: String,
    /// A digest of the board's settings, if they may have caused the result.
    settings: Option<String>,
}

/// Each submission, rejection and change of a task's check begins a new round.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Round {
    number: u32,
    /// Whether the task has passed verification. Always false unless the job is a merge.
    has_passed: bool,
}

impl JobInputs {
    /// The inputs that a job of this kind would have if it started now.
    pub fn of(cx: &Context, kind: JobKind) -> Result<JobInputs> {
        JobInputs::with_tasks_of(cx, kind, &JobInputs::default())
    }

    /// The inputs to record for a job that started with `self` and succeeded. The job itself
    /// changed its tasks, and would have been refused had another session changed them first, so
    /// its result describes the state at its end.
    pub fn after_success(self, cx: &Context, kind: JobKind) -> Result<JobInputs> {
        let end = JobInputs::with_tasks_of(cx, kind, &self)?;
        let settings = self.settings.filter(|_| matches!(kind, JobKind::Doctor));
        Ok(JobInputs { commit: self.commit, settings, ..end })
    }

    /// The inputs to record for a job that started with `self` and failed. The error is about the
    /// state at the start. Tasks that appeared meanwhile are added, or on a busy board the error
    /// would be out of date before anyone read it.
    pub fn after_error(mut self, cx: &Context, kind: JobKind) -> Result<JobInputs> {
        for (id, round) in JobInputs::of(cx, kind)?.tasks {
            self.tasks.entry(id).or_insert(round);
        }
        Ok(self)
    }

    /// Whether the same command, given now, would have the same inputs.
    pub fn are_current(&self, cx: &Context, kind: JobKind) -> Result<bool> {
        let now = JobInputs::with_tasks_of(cx, kind, self)?;
        Ok((now.commit.is_none() || now.commit == self.commit)
            && (&now.tasks, &now.rest) == (&self.tasks, &self.rest)
            && (self.settings.is_none() || now.settings == self.settings))
    }

    /// The present inputs, extended to the tasks that `earlier` names.
    fn with_tasks_of(cx: &Context, kind: JobKind, earlier: &JobInputs) -> Result<JobInputs> {
        // A probe needs no board.
        if let JobKind::Probe(range) = kind {
            let ends = range.unwrap_or_default().split("..").chain(["HEAD"]);
            let commits = ends.map(|end| cx.git().commit(end.trim_start_matches('.')).ok());
            let settings = cx.store.board().and_then(|board| board.config()).ok();
            return Ok(JobInputs {
                rest: digest((Vec::from_iter(commits), settings)),
                ..JobInputs::default()
            });
        }
        let board = cx.store.board()?;
        let is_merge = matches!(kind, JobKind::Merge(_));
        let ids = tasks(cx, &board, kind)?.into_iter().chain(earlier.tasks.keys().copied());
        let round = |id| {
            let card = board.card(id).ok()?;
            Some((id, Round { number: card.round, has_passed: is_merge && card.has_passed() }))
        };
        Ok(JobInputs {
            commit: commit(cx, &board, kind)?,
            tasks: ids.filter_map(round).collect(),
            rest: other_inputs(cx, &board, kind)?,
            settings: Some(digest(board.config()?)),
        })
    }
}

/// A digest of the caller's `HEAD` and of every held task's round. It is a coarse substitute for
/// [`JobInputs`], for a caller that does not know the kind of the job.
pub fn fingerprint(cx: &Context) -> Result<String> {
    let held = cx.store.board()?.held()?;
    let rounds = Vec::from_iter(held.iter().map(|card| (card.id, card.round)));
    Ok(digest((cx.git().commit("HEAD").ok(), rounds)))
}

fn tasks(cx: &Context, board: &Board, kind: JobKind) -> Result<Vec<TaskId>> {
    let all_in = |state| Ok(board.in_state(state)?.iter().map(|card| card.id).collect());
    match kind {
        JobKind::Verify(Some(id)) | JobKind::Merge(Some(id)) => Ok(vec![id]),
        JobKind::Verify(None) => all_in(State::Submitted),
        JobKind::Merge(None) => all_in(State::Verified),
        JobKind::Submit => {
            let branch = cx.worktrees().own().and_then(|tree| tree.branch()).ok().flatten();
            Ok(Vec::from_iter(branch.as_deref().and_then(task_of_branch)))
        }
        _ => Ok(Vec::new()),
    }
}

fn commit(cx: &Context, board: &Board, kind: JobKind) -> Result<Option<Oid>> {
    let head = || cx.worktrees().own().and_then(|tree| tree.commit("HEAD")).ok();
    Ok(match kind {
        JobKind::Submit => head(),
        JobKind::MergeRegistries => {
            let landed = board.ledger()?.landed.clone();
            let has_landed = |head: &Oid| {
                landed
                    .as_ref()
                    .is_some_and(|tip| cx.store.repo.contains(tip, head).unwrap_or(false))
            };
            head().filter(|head| !has_landed(head))
        }
        JobKind::Replay(revision) => cx.git().commit(revision).ok(),
        JobKind::Doctor => cx.target().status(board)?.base,
        _ => None,
    })
}

fn other_inputs(cx: &Context, board: &Board, kind: JobKind) -> Result<String> {
    Ok(match kind {
        JobKind::Merge(_) | JobKind::MergeRegistries => {
            let target = cx.target().status(board)?;
            digest((target.base, target.owner_tips, target.standing == Standing::Rewound))
        }
        JobKind::Replay(_) => {
            digest(commit(cx, board, kind)?.map(|commit| cx.store.notes().on(&commit).ok()))
        }
        JobKind::Run => {
            digest((cx.git().commit("HEAD").ok(), cx.git().unsaved_patch().ok().map(sha256)))
        }
        JobKind::Discussion(slug) => digest(board.discussions().get(slug).ok()),
        JobKind::Submit
        | JobKind::Verify(_)
        | JobKind::Probe(_)
        | JobKind::Doctor
        | JobKind::Ask => String::new(),
    })
}

fn digest(value: impl Debug) -> String {
    sha256(format!("{value:?}"))
}
