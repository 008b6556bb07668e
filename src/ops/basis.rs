//! What a job's result rests on. The result answers a later call only while that still holds.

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
pub enum Work<'a> {
    Submit,
    Verify(Option<TaskId>),
    Merge(Option<TaskId>),
    /// `merge --registries`, which lands the caller's own commit.
    MergeRegistries,
    Replay(&'a str),
    Doctor,
    Run,
    Discussion(&'a Name),
}

impl Work<'_> {
    /// Where this session's jobs of this kind are kept. Those that move tasks on have a folder of
    /// their own, since its keeper waits for them.
    pub fn folder(self, cx: &Context) -> PathBuf {
        match self {
            Work::Submit | Work::Verify(_) | Work::Merge(_) | Work::MergeRegistries => {
                task_jobs(cx)
            }
            _ => cx.store.local().join("jobs/other").join(cx.me.as_str()),
        }
    }
}

pub(super) fn task_jobs(cx: &Context) -> PathBuf {
    cx.store.local().join("jobs/tasks").join(cx.me.as_str())
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Basis {
    /// The commit that the job took up at its start, if that is still there to take up.
    commit: Option<Oid>,
    /// The tasks that it took up, or could have.
    tasks: BTreeMap<TaskId, Round>,
    /// A digest of what else it read, and may itself have changed.
    rest: String,
    /// A digest of the settings, if the result may be owed to them.
    settings: Option<String>,
}

/// Each submission, rejection and change of a task's check begins a new round.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Round {
    number: u32,
    /// Only a merge depends on this.
    has_passed: bool,
}

impl Basis {
    pub fn of(cx: &Context, work: Work) -> Result<Basis> {
        Basis::with_tasks_of(cx, work, &Basis::default())
    }

    /// The basis of a job that began on this one, and has done its work. That work moves tasks on,
    /// and fences itself against others who do, so the result describes the end.
    pub fn after_success(self, cx: &Context, work: Work) -> Result<Basis> {
        let end = Basis::with_tasks_of(cx, work, &self)?;
        let settings = self.settings.filter(|_| matches!(work, Work::Doctor));
        Ok(Basis { commit: self.commit, settings, ..end })
    }

    /// The same for one that ended in an error, which is about what it found at its start. Tasks
    /// that came up meanwhile do not outdate it, or on a busy board nobody would hear of it.
    pub fn after_error(mut self, cx: &Context, work: Work) -> Result<Basis> {
        for (id, round) in Basis::of(cx, work)?.tasks {
            self.tasks.entry(id).or_insert(round);
        }
        Ok(self)
    }

    /// Whether the same command, given now, would be about the same things.
    pub fn holds(&self, cx: &Context, work: Work) -> Result<bool> {
        let now = Basis::with_tasks_of(cx, work, self)?;
        Ok((now.commit.is_none() || now.commit == self.commit)
            && (&now.tasks, &now.rest) == (&self.tasks, &self.rest)
            && (self.settings.is_none() || now.settings == self.settings))
    }

    /// How things stand now, for the work and for the tasks that an earlier basis names.
    fn with_tasks_of(cx: &Context, work: Work, earlier: &Basis) -> Result<Basis> {
        let board = cx.store.board()?;
        let is_merge = matches!(work, Work::Merge(_));
        let ids = tasks(cx, &board, work)?.into_iter().chain(earlier.tasks.keys().copied());
        let round = |id| {
            let card = board.card(id).ok()?;
            Some((id, Round { number: card.round, has_passed: is_merge && card.has_passed() }))
        };
        Ok(Basis {
            commit: commit(cx, &board, work)?,
            tasks: ids.filter_map(round).collect(),
            rest: rest(cx, &board, work)?,
            settings: Some(digest(board.config()?)),
        })
    }
}

/// A digest of the caller's commit and of every task's round, for a result whose basis is unknown.
pub fn everything(cx: &Context) -> Result<String> {
    let held = cx.store.board()?.held()?;
    let rounds = Vec::from_iter(held.iter().map(|card| (card.id, card.round)));
    Ok(digest((cx.git().commit("HEAD").ok(), rounds)))
}

fn tasks(cx: &Context, board: &Board, work: Work) -> Result<Vec<TaskId>> {
    let all_in = |state| Ok(board.in_state(state)?.iter().map(|card| card.id).collect());
    match work {
        Work::Verify(Some(id)) | Work::Merge(Some(id)) => Ok(vec![id]),
        Work::Verify(None) => all_in(State::Submitted),
        Work::Merge(None) => all_in(State::Verified),
        Work::Submit => {
            let branch = cx.worktrees().own().and_then(|tree| tree.branch()).ok().flatten();
            Ok(Vec::from_iter(branch.as_deref().and_then(task_of_branch)))
        }
        _ => Ok(Vec::new()),
    }
}

fn commit(cx: &Context, board: &Board, work: Work) -> Result<Option<Oid>> {
    let head = || cx.worktrees().own().and_then(|tree| tree.commit("HEAD")).ok();
    Ok(match work {
        Work::Submit => head(),
        Work::MergeRegistries => {
            let landed = board.ledger()?.landed.clone();
            let has_landed = |head: &Oid| {
                landed
                    .as_ref()
                    .is_some_and(|tip| cx.store.repo.contains(tip, head).unwrap_or(false))
            };
            head().filter(|head| !has_landed(head))
        }
        Work::Replay(revision) => cx.git().commit(revision).ok(),
        Work::Doctor => cx.target().status(board)?.base,
        _ => None,
    })
}

fn rest(cx: &Context, board: &Board, work: Work) -> Result<String> {
    Ok(match work {
        Work::Merge(_) | Work::MergeRegistries => {
            let target = cx.target().status(board)?;
            digest((target.base, target.intake, target.standing == Standing::Rewound))
        }
        Work::Replay(_) => {
            digest(commit(cx, board, work)?.map(|commit| cx.store.notes().on(&commit).ok()))
        }
        Work::Run => {
            digest((cx.git().commit("HEAD").ok(), cx.git().unsaved_patch().ok().map(sha256)))
        }
        Work::Discussion(slug) => digest(board.discussions().get(slug).ok()),
        Work::Submit | Work::Verify(_) | Work::Doctor => String::new(),
    })
}

fn digest(value: impl Debug) -> String {
    sha256(format!("{value:?}"))
}
