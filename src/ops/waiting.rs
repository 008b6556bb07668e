//! Gathers what `ring::waits` must know beyond the board: the time, who is live, and how the target
//! stands.

use super::{
    Context,
    target::{Standing, Target},
    up::has_stopped,
};
use crate::{
    board::{Board, actor::Actor, card::State, ids::Name},
    ring::waits::{WaitFacts, Waits},
};
use anyhow::Result;

pub(super) fn with_facts<T>(
    cx: &Context,
    board: &Board,
    target: Option<&Target>,
    look: impl FnOnce(WaitFacts) -> Result<T>,
) -> Result<T> {
    let (config, liveness) = (board.config()?, cx.liveness());
    let is_live = &|name: &Name| {
        name.is_owner() || (liveness.is_live(&config, name) && !has_stopped(cx, name))
    };
    look(WaitFacts {
        actor: Actor { name: &cx.me, now: cx.store.clock.now(), is_live },
        is_rewound: target.is_some_and(|target| target.standing == Standing::Rewound),
        base: target.and_then(|target| target.newest_base().ok()),
    })
}

/// Looks at the target, which can take a run of git, only if some wait depends on it.
pub(super) fn with_waits<T>(
    cx: &Context,
    board: &Board,
    look: impl FnOnce(&Waits) -> Result<T>,
) -> Result<T> {
    let matters = board.count_of(State::Verified)? > 0 || board.health()?.outage.is_some();
    let target = matters.then(|| cx.target().status(board)).transpose()?;
    with_facts(cx, board, target.as_ref(), |facts| look(&Waits::on(board, facts)?))
}
