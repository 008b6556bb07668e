//! The commands that only read the board: `ready`, `list`, `show` and `log`. This file also has the
//! limit on rows that all lists share.

use super::{
    Context,
    task::{Detail, Task},
    waiting::with_waits,
};
use crate::{
    board::{
        Board,
        card::{Card, State},
        ids::{Name, Oid, TaskId},
        index::IndexGroup,
        journal::Verb,
    },
    process::threads::each_using_this_thread,
    ring::{question::Question, waits::Wait},
    store::{BOARD_REF, Entry, Store},
};
use anyhow::Result;
use serde::Serialize;
use std::{collections::HashSet, thread};

/// Agents pay per token, so a list stops here unless all of it is asked for.
pub const ROWS: usize = 20;

/// The fewest cards (tasks' records) that are worth a thread, which has to open the repository
/// again.
const SMALLEST_CHUNK: usize = 1000;
const MOST_THREADS: usize = 4;

/// How many of the open tasks that cannot start `ready` explains, unless all are asked for.
const MOST_EXPLAINED: usize = 5;

#[derive(Debug, Serialize)]
pub struct TaskRow {
    #[serde(flatten)]
    pub task: Task,
    /// `None` if the task is finished.
    pub wait: Option<Wait>,
}

#[derive(Debug, Serialize)]
pub struct Tasks {
    pub tasks: Vec<TaskRow>,
    pub omitted: usize,
}

#[derive(Debug, Serialize)]
pub struct Ready {
    #[serde(flatten)]
    pub ready: Tasks,
    /// The open tasks that cannot start.
    pub not_ready: Tasks,
    /// How many tasks are held or parked.
    #[serde(skip)]
    pub begun: usize,
}

#[derive(Debug, Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub detail: Detail,
    pub wait: Option<Wait>,
    /// The questions about the task. One that is open holds no ballots.
    pub questions: Vec<Question>,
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

/// The tasks that can be claimed now, and why the other open ones cannot.
pub fn ready(cx: &Context, limit: RowLimit) -> Result<Ready> {
    let tip = cx.store.repo.tip(BOARD_REF)?;
    let board = cx.store.board_at(tip.as_ref())?;
    let unblocked: Vec<TaskId> = board.queues().unblocked().collect::<Result<_>>()?;
    let parts = in_parts(cx, tip.as_ref(), &unblocked, |board, part| ready_in(board, part, limit))?;
    let (ids, rows): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let ids = ids.concat();
    let tasks = Vec::from_iter(rows.into_iter().flatten().take(limit.rows()));
    let ready = Tasks { omitted: ids.len() - tasks.len(), tasks };

    let others = (board.count_of(State::Open)? as usize).saturating_sub(ids.len());
    let most = if limit == RowLimit::All { others } else { others.min(MOST_EXPLAINED) };
    let is_ready: HashSet<TaskId> =
        if most == 0 { HashSet::new() } else { ids.into_iter().collect() };
    let open = IndexGroup::holding(State::Open).into_iter().flat_map(|it| board.index().ids(it));
    let waiting = open.filter(|id| !id.as_ref().is_ok_and(|id| is_ready.contains(id)));
    let waiting: Vec<TaskId> = waiting.take(most).collect::<Result<_>>()?;
    let cards: Vec<Vec<Card>> = in_parts(cx, tip.as_ref(), &waiting, |board, part| {
        part.iter().map(|&id| board.card(id)).collect()
    })?;
    let not_ready = with_their_waits(cx, &board, cards.into_iter().flatten().map(Ok), others)?;
    let begun = count_in(&board, State::HELD.into_iter().chain([State::Parked]))?;
    Ok(Ready { ready, not_ready, begun })
}

/// The ids of all the ready tasks among `unblocked`, and the rows of the first ones.
fn ready_in(
    board: &Board,
    unblocked: &[TaskId],
    limit: RowLimit,
) -> Result<(Vec<TaskId>, Vec<TaskRow>)> {
    let (mut ids, mut rows) = (Vec::new(), Vec::new());
    for card in board.queues().ready_among(unblocked.iter().copied().map(Ok))? {
        let card = card?;
        ids.push(card.id);
        if rows.len() < limit.rows() {
            rows.push(TaskRow { task: Task::from(&card), wait: Some(Wait::Executor) });
        }
    }
    Ok((ids, rows))
}

/// Splits many tasks among threads, which `read` them from the board at `tip`. The results are in order.
fn in_parts<T: Send>(
    cx: &Context,
    tip: Option<&Oid>,
    ids: &[TaskId],
    read: impl Fn(&Board, &[TaskId]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let cores = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let (parts, dir) = (ids.chunks(ids.len().div_ceil(cores).max(SMALLEST_CHUNK)), &cx.dir);
    each_using_this_thread(
        parts,
        |first| read(&cx.store.board_at(tip)?, first),
        |other| read(&Store::open(dir)?.board_at(tip)?, other),
    )
}

pub fn list(cx: &Context, states: &[State], limit: RowLimit) -> Result<Tasks> {
    let board = cx.store.board()?;
    let states =
        State::BY_INTEREST.into_iter().filter(|state| states.is_empty() || states.contains(state));
    let cards = board.cards(states.clone().flat_map(IndexGroup::holding)).take(limit.rows());
    let mut list = with_their_waits(cx, &board, cards, count_in(&board, states)?)?;
    list.tasks.sort_by_key(|row| row.task.id);
    Ok(list)
}

fn count_in(board: &Board, states: impl Iterator<Item = State>) -> Result<usize> {
    states.map(|state| Ok(board.count_of(state)? as usize)).sum()
}

/// The first rows of a list that has `total` in all.
fn with_their_waits(
    cx: &Context,
    board: &Board,
    cards: impl Iterator<Item = Result<Card>>,
    total: usize,
) -> Result<Tasks> {
    let tasks: Vec<TaskRow> = with_waits(cx, board, |waits| {
        let row = |card: Card| Ok(TaskRow { task: Task::from(&card), wait: waits.of(&card)? });
        cards.map(|card| row(card?)).collect()
    })?;
    Ok(Tasks { omitted: total.saturating_sub(tasks.len()), tasks })
}

pub fn show(cx: &Context, id: TaskId) -> Result<Shown> {
    let board = cx.store.board()?;
    let card = board.card(id)?;
    Ok(Shown {
        detail: cx.tasks().detail(&card)?,
        wait: with_waits(cx, &board, |waits| waits.of(&card))?,
        questions: card
            .questions
            .iter()
            .map(|id| board.questions().get(*id))
            .collect::<Result<_>>()?,
    })
}

/// As [`show`], with each break (a deliberate fault in the task's code) that the tests caught.
pub fn show_caught(cx: &Context, id: TaskId) -> Result<Shown> {
    let (mut shown, card) = (show(cx, id)?, cx.store.board()?.card(id)?);
    shown.detail.caught = cx.tasks().trials_where(&card, |row| row.outcome.is_noticed())?;
    Ok(shown)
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
