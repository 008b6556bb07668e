//! The owner's queue: `escalate` adds an item to it, `owner` lists the items, and `answer` settles
//! one.

use super::alarm::{Alarm, run_alarm};
use crate::{
    board::{card::State, ids::TaskId},
    ops::{Context, read::RowLimit},
    ring::{
        owner,
        owner::{Answer, Escalate, Item},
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
    /// How the command `artel.notify` failed, if it did.
    pub trouble: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct OwnerQueue {
    pub items: Vec<Item>,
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
    let mut items = owner::waiting(&cx.store.board()?)?;
    let omitted = items.len().saturating_sub(limit.rows());
    items.truncate(limit.rows());
    Ok(OwnerQueue { items, omitted })
}

pub fn answer(cx: &Context, id: u32, text: &str) -> Result<HandledItem> {
    Ok(HandledItem { answered: true, ..handled(cx, cx.act(Answer { id, text })?)? })
}

fn handled(cx: &Context, item: Item) -> Result<HandledItem> {
    let task_state =
        item.task.map(|id| cx.store.board()?.card(id)).transpose()?.map(|card| card.state);
    Ok(HandledItem { item, answered: false, task_state, trouble: None })
}
