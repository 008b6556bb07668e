//! The owner's queue: `escalate` adds an item to it, `owner` lists the items, and `answer` settles
//! one.

use super::alarm::{Alarm, run_alarm};
use crate::{
    board::{card::State, ids::TaskId},
    ops::{Context, read::RowLimit},
    ring::{
        owner,
        owner::{Answer, Answered, Escalate, Item, Ruling},
    },
};
use anyhow::Result;
use serde::Serialize;

/// An item that was just queued or answered.
#[derive(Debug, Serialize)]
pub struct HandledItem {
    #[serde(flatten)]
    pub item: Item,
    pub answered: bool,
    /// The state that its task is now in.
    pub task_state: Option<State>,
    /// Why the work that the task had handed in could not go on as it was.
    pub obstacle: Option<String>,
    /// How the command `artel.notify` failed, if it did.
    pub trouble: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct WaitingItem {
    #[serde(flatten)]
    pub item: Item,
    /// The state to which a plain answer returns the work that its task had handed in.
    pub resumes_as: Option<State>,
}

#[derive(Debug, Serialize)]
pub struct OwnerQueue {
    pub items: Vec<WaitingItem>,
    pub omitted: usize,
}

pub fn escalate(cx: &Context, text: &str, task: Option<TaskId>) -> Result<HandledItem> {
    let item = match task {
        Some(id) => cx.handover().act_keeping_work(id, |work| Ok(Escalate { text, task, work }))?,
        None => cx.act(Escalate { text, task: None, work: None })?,
    };
    let trouble = run_alarm(
        cx,
        Alarm::Notify,
        "escalate",
        &cx.me,
        &format!("{} needs the owner (item {}): {text}", cx.me, item.id),
    )?;
    Ok(HandledItem { trouble, ..handled(cx, item)? })
}

pub fn queue(cx: &Context, limit: RowLimit) -> Result<OwnerQueue> {
    let board = cx.store.board()?;
    let items = owner::waiting(&board)?;
    let omitted = items.len().saturating_sub(limit.rows());
    let waiting = |item: Item| {
        let card = item.task.map(|id| board.card(id)).transpose()?;
        Ok(WaitingItem { item, resumes_as: card.and_then(|card| Some(card.suspended?.state)) })
    };
    let items = items.into_iter().take(limit.rows()).map(waiting).collect::<Result<_>>()?;
    Ok(OwnerQueue { items, omitted })
}

pub fn answer(cx: &Context, id: u32, text: &str, ruling: Ruling) -> Result<HandledItem> {
    let Answered { item, obstacle } = cx.act(Answer { id, text, ruling })?;
    Ok(HandledItem { answered: true, obstacle, ..handled(cx, item)? })
}

fn handled(cx: &Context, item: Item) -> Result<HandledItem> {
    let task_state =
        item.task.map(|id| cx.store.board()?.card(id)).transpose()?.map(|card| card.state);
    Ok(HandledItem { item, answered: false, task_state, obstacle: None, trouble: None })
}
