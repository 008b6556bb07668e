//! The commands that only read the board: `ready`, `list`, `show` and `log`. This file also has the
//! limit on rows that all lists share.

use super::{
    Context,
    task::{Detail, Task},
};
use crate::{
    board::{
        card::State,
        ids::{Name, TaskId},
        index::IndexGroup,
        journal::Verb,
    },
    process::threads::each_using_this_thread,
    store::{BOARD_REF, Entry, Store},
};
use anyhow::Result;
use serde::Serialize;
use std::thread;

/// Agents pay per token, so a list stops here unless all of it is asked for.
pub const ROWS: usize = 20;

/// The fewest cards (tasks' records) that are worth a thread, which has to open the repository
/// again.
const SMALLEST_CHUNK: usize = 1000;
const MOST_THREADS: usize = 4;

/// When a list is cut short, tasks in the earlier states are the ones kept.
pub(super) const BY_INTEREST: [State; 8] = [
    State::Verified,
    State::Submitted,
    State::Rework,
    State::Claimed,
    State::Parked,
    State::Open,
    State::Merged,
    State::Dropped,
];

#[derive(Debug, Serialize)]
pub struct Tasks {
    pub tasks: Vec<Task>,
    pub omitted: usize,
}

#[derive(Debug, Serialize)]
pub struct Log {
    /// Newest first.
    pub entries: Vec<Entry>,
    /// Whether older entries were left out.
    pub more: bool,
}

/// How many rows of a list to return.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowLimit {
    /// At most [`ROWS`].
    #[default]
    Standard,
    All,
}

impl RowLimit {
    pub fn rows(self) -> usize {
        match self {
            RowLimit::Standard => ROWS,
            RowLimit::All => usize::MAX,
        }
    }
}

/// The tasks that can be claimed now. This reads every unblocked card, so a large board is split
/// among threads.
pub fn ready(cx: &Context, limit: RowLimit) -> Result<Tasks> {
    let tip = cx.store.repo.tip(BOARD_REF)?;
    let ids: Vec<TaskId> =
        cx.store.board_at(tip.as_ref())?.queues().unblocked().collect::<Result<_>>()?;
    let read = |store: &Store, ids: &[TaskId]| -> Result<Tasks> {
        let board = store.board_at(tip.as_ref())?;
        let mut ready = board.queues().ready_among(ids.iter().copied().map(Ok))?;
        let tasks = ready.by_ref().take(limit.rows()).map(|card| Ok(Task::from(&card?)));
        let tasks = tasks.collect::<Result<_>>()?;
        Ok(Tasks { tasks, omitted: ready.try_fold(0, |count, card| card.map(|_| count + 1))? })
    };
    let cores = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let (chunks, dir) = (ids.chunks(ids.len().div_ceil(cores).max(SMALLEST_CHUNK)), &cx.dir);
    let parts = each_using_this_thread(
        chunks,
        |first| read(&cx.store, first),
        |other| read(&Store::open(dir)?, other),
    )?;
    let total: usize = parts.iter().map(|part| part.tasks.len() + part.omitted).sum();
    let tasks = Vec::from_iter(parts.into_iter().flat_map(|part| part.tasks).take(limit.rows()));
    Ok(Tasks { omitted: total - tasks.len(), tasks })
}

pub fn list(cx: &Context, states: &[State], limit: RowLimit) -> Result<Tasks> {
    let board = cx.store.board()?;
    let states =
        BY_INTEREST.into_iter().filter(|state| states.is_empty() || states.contains(state));
    let cards = board.cards(states.clone().flat_map(IndexGroup::holding)).take(limit.rows());
    let mut tasks: Vec<Task> = cards.map(|card| Ok(Task::from(&card?))).collect::<Result<_>>()?;
    tasks.sort_by_key(|task| task.id);
    let ledger = board.ledger()?;
    let total: u32 = states.filter_map(|state| ledger.counts.get(&state)).sum();
    Ok(Tasks { omitted: (total as usize).saturating_sub(tasks.len()), tasks })
}

pub fn show(cx: &Context, id: TaskId) -> Result<Detail> {
    cx.tasks().detail(&cx.store.board()?.card(id)?)
}

/// As [`show`], with each break (a deliberate fault in the task's code) that the tests caught.
pub fn show_caught(cx: &Context, id: TaskId) -> Result<Detail> {
    let card = cx.store.board()?.card(id)?;
    Ok(Detail {
        caught: cx.tasks().trials_where(&card, |row| row.outcome.is_noticed())?,
        ..cx.tasks().detail(&card)?
    })
}

/// The board's journal, or with `session` that session's own. With `id`, only the entries about
/// that task.
pub fn log(
    cx: &Context,
    id: Option<TaskId>,
    session: Option<&Name>,
    limit: RowLimit,
) -> Result<Log> {
    let board = cx.store.board()?;
    id.map(|id| board.card(id)).transpose()?;
    let mut entries = Vec::new();
    for entry in session
        .map_or_else(|| cx.store.history(BOARD_REF), |name| cx.store.sessions().history(name))?
    {
        let entry = entry?;
        if id.is_some_and(|id| !entry.tasks.contains(&id)) {
            continue;
        }
        if entries.len() == limit.rows() {
            return Ok(Log { entries, more: true });
        }
        let is_creation = id.is_some() && entry.verb() == Some(Verb::Add);
        entries.push(entry);
        // No older entry can be about this task.
        if is_creation {
            break;
        }
    }
    Ok(Log { entries, more: false })
}
