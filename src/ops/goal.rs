//! `goal` shows the owner's goal, sets it, or says that it is met.

use super::{Context, ring::alarm::notify_once};
use crate::{
    board::goal::{Goal, MeetGoal, SetGoal, is_done, progress},
    refuse,
};
use anyhow::Result;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct GoalStatus {
    /// `None` once it is cleared.
    pub goal: Option<Goal>,
    /// Whether the goal is met, and no task has come up since.
    pub done: bool,
    /// How the command `artel.notify` failed, if it did.
    pub trouble: Option<String>,
    /// Whether the caller has just set it.
    #[serde(skip)]
    pub is_new: bool,
}

pub fn show(cx: &Context) -> Result<GoalStatus> {
    if cx.store.board()?.goal()?.is_none() {
        refuse!(Nothing, "the board has no goal", "the owner sets one: git artel goal TEXT");
    }
    status(cx)
}

/// `None` leaves the board with no goal.
pub fn set(cx: &Context, text: Option<&str>) -> Result<GoalStatus> {
    cx.act(SetGoal { text })?;
    Ok(GoalStatus { is_new: text.is_some(), ..status(cx)? })
}

pub fn meet(cx: &Context, why: &str) -> Result<GoalStatus> {
    cx.act(MeetGoal { why })?;
    let trouble = announce_if_done(cx)?;
    Ok(GoalStatus { trouble, ..status(cx)? })
}

/// Tells the owner if the crew is done, unless this clone has told of this end before. Returns how the
/// command `artel.notify` failed, if it did.
pub(super) fn announce_if_done(cx: &Context) -> Result<Option<String>> {
    let board = cx.store.board()?;
    let met = board.goal()?.and_then(|goal| goal.met.clone());
    let (Some(met), true) = (met, is_done(&board)?) else { return Ok(None) };
    let occasion = format!("{} {}", met.at, progress(&board)?);
    notify_once(cx, &occasion, "done", &met.by, &format!("the goal is met: {}", met.why))
}

fn status(cx: &Context) -> Result<GoalStatus> {
    let board = cx.store.board()?;
    let goal = board.goal()?.as_deref().cloned();
    Ok(GoalStatus { goal, done: is_done(&board)?, trouble: None, is_new: false })
}
