//! Reads what `watch` shows of the board at one moment. It writes nothing, not even a heartbeat, so
//! leaving `watch` open does not make a session look live.

use super::{Context, report::NeedsOwner, spend::Spend, status, task::Task};
use crate::{
    board::{
        card::State,
        goal::Goal,
        ids::{Name, Oid},
        index::IndexGroup,
        span::Span,
    },
    night::LONGEST_NIGHT,
    store::{BOARD_REF, Entry},
};
use anyhow::Result;
use std::collections::BTreeMap;

const MOST_TASKS: usize = 200;
const MOST_ENTRIES: usize = 50;

pub struct Dashboard {
    pub tip: Option<Oid>,
    pub goal: Option<Goal>,
    /// The tasks in progress, then the open ones, then those that merged last.
    pub tasks: Vec<Task>,
    /// Newest first.
    pub journal: Vec<Entry>,
    pub counts: BTreeMap<State, u32>,
    pub coordinator: Option<Name>,
    /// Every session of the crew, with its role and how long it has been silent.
    pub ring: Vec<status::Session>,
    pub stale_after: Span,
    pub needs: NeedsOwner,
    pub spend: Spend,
    /// The seconds since the last sync, that is, since this clone last reached the remote. `None`
    /// if the board is not shared, or the remote was never reached.
    pub age: Option<u64>,
}

/// The tasks and the journal are read again only if the board has moved since `last`.
pub fn dashboard(cx: &Context, last: Option<Dashboard>) -> Result<Dashboard> {
    let tip = cx.store.repo.tip(BOARD_REF)?;
    let board = cx.store.board_at(tip.as_ref())?;
    let ledger = board.ledger()?;
    let (tasks, journal) = match last.filter(|last| last.tip == tip) {
        Some(last) => (last.tasks, last.journal),
        None => {
            let states = State::BY_INTEREST.into_iter().filter(|state| !state.is_finished());
            let unfinished = board.cards(states.flat_map(IndexGroup::holding)).take(MOST_TASKS);
            let cards = unfinished.chain(ledger.recent.iter().rev().map(|id| board.card(*id)));
            (
                cards.map(|card| Ok(Task::from(&card?))).collect::<Result<_>>()?,
                cx.store.history(BOARD_REF)?.take(MOST_ENTRIES).collect::<Result<_>>()?,
            )
        }
    };
    Ok(Dashboard {
        tip,
        goal: board.goal()?.as_deref().cloned(),
        tasks,
        journal,
        counts: ledger.counts.clone(),
        coordinator: board.crew()?.coordinator.clone(),
        ring: status::ring(cx, &board)?,
        stale_after: board.config()?.stale_after,
        needs: NeedsOwner::of(cx, &board, cx.store.clock.now().checked_sub(LONGEST_NIGHT)?)?,
        spend: Spend::tonight(cx, &board)?,
        age: cx.store.remote().age()?.and_then(|age| age.age),
    })
}
