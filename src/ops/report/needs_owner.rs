//! Collects what needs the owner now, however long it has waited. `report` and `watch` both show
//! it.

use crate::{
    board::{Board, card::State, ids::TaskId, index::IndexGroup},
    ops::{
        Context,
        target::Target,
        up::{StuckJob, stuck_jobs},
    },
    ring::{owner, owner::Item},
};
use anyhow::Result;
use serde::Serialize;

const MOST_PARKED: usize = 100;

#[derive(Debug, Serialize)]
pub struct NeedsOwner {
    pub target: Target,
    pub stuck: Vec<StuckJob>,
    /// The owner's queue, with the discussions that wait for a decision.
    pub items: Vec<Item>,
    /// Parked tasks that were not escalated, and so are not among `items`.
    pub parked: Vec<Parked>,
    pub parked_omitted: usize,
}

#[derive(Debug, Serialize)]
pub struct Parked {
    pub task: TaskId,
    pub title: String,
    pub reason: Option<String>,
}

impl NeedsOwner {
    pub fn of(cx: &Context, board: &Board) -> Result<NeedsOwner> {
        let mut parked = Vec::new();
        for card in board.cards([IndexGroup::In(State::Parked)]).take(MOST_PARKED) {
            let card = card?;
            if !card.escalated {
                parked.push(Parked { task: card.id, title: card.title, reason: card.reason });
            }
        }
        Ok(NeedsOwner {
            target: cx.target().status(board)?,
            stuck: stuck_jobs(cx, board)?,
            items: owner::waiting(board)?,
            parked,
            parked_omitted: (board.count_of(State::Parked)? as usize).saturating_sub(MOST_PARKED),
        })
    }
}
