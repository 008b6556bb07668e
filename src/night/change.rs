//! A commit of the board, reduced to what a night's account needs.

use crate::{
    board::{
        Board,
        card::{Card, State},
        crew::{Crew, Role},
        ids::{Name, TaskId},
        index::IndexGroup,
    },
    ring::next::has_work_to_land,
};
use anyhow::Result;
use jiff::Timestamp;
use std::{rc::Rc, time::Duration};

/// Where a task stands.
#[derive(Clone, Debug)]
pub struct Position {
    pub id: TaskId,
    pub state: State,
    pub holder: Option<Name>,
    pub lease: Option<Name>,
    pub escalated: bool,
}

impl Position {
    /// Whether anyone's silence could hold it up.
    pub(super) fn is_under_way(&self) -> bool {
        self.state.is_held() || (self.escalated && self.state == State::Parked)
    }
}

#[derive(Clone, Debug)]
pub struct Change {
    pub at: Timestamp,
    pub by: Name,
    /// The tasks that it touched, as it left them.
    pub tasks: Vec<Position>,
    pub crew: Rc<Crew>,
    /// Whether verified work needs nothing more than the coordinator.
    pub can_land: bool,
    /// Whether the crew has an executor, and an open task has its dependencies merged.
    pub can_start: bool,
    /// Whether an outage keeps some task from going on.
    pub is_paused: bool,
    /// How long the gate ran before this commit, if it is a merge. No commit marks the start of
    /// that run.
    pub gate: Duration,
}

impl Change {
    /// `board` is as the commit left it.
    pub fn of(board: &Board, at: Timestamp, by: &Name, touched: &[Card]) -> Result<Change> {
        let position = |card: &Card| Position {
            id: card.id,
            state: card.state,
            holder: card.holder.clone(),
            lease: card.lease.clone(),
            escalated: card.escalated,
        };
        let crew = board.crew()?;
        let open = IndexGroup::unblocked()
            .flat_map(|group| board.index().ids(group))
            .next()
            .transpose()?;
        let (health, mut is_paused) = (board.health()?, false);
        for id in health.outage.iter().flat_map(|outage| outage.paused.keys()) {
            let card = board.card(*id)?;
            is_paused |= card.state.is_held() && health.outage_of(&card).is_some();
        }
        Ok(Change {
            at,
            by: by.clone(),
            tasks: touched.iter().map(position).collect(),
            can_start: open.is_some() && crew.in_role(Role::Executor).next().is_some(),
            crew,
            can_land: has_work_to_land(board)?,
            is_paused,
            gate: Duration::ZERO,
        })
    }
}
