//! `verify --loop` is an observer that needs no model. It verifies each submission, never waives a
//! finding, and rejects a task that has any. If it has taken over as coordinator, it also merges.

use super::{
    Context,
    judge::{self, Judged},
    merge::{self, Merged},
    ring::tick::tick_if_due,
    verify::{self, Request},
};
use crate::{
    board::{
        actor::Power,
        card::{Card, State},
        ids::TaskId,
        order::Registries,
    },
    mutation::experiment::Progress,
    ring::{automatic::Automatic, next::judge_queue, watch::look_interval},
};
use anyhow::Result;
use std::{collections::HashMap, convert::Infallible, time::Instant};

pub enum Observed {
    Judged(Box<Judged>),
    Merged(Box<Merged>),
}

/// Judges submissions as they come, until the session may no longer verify.
pub fn observe(
    cx: &Context,
    jobs: Option<usize>,
    progress: &(dyn Fn(Progress) + Sync),
    report: &dyn Fn(Result<Observed>),
) -> Result<Infallible> {
    // A task whose step ended in an error is skipped for one tick, so that it holds up no other.
    let mut failed_at: HashMap<(TaskId, u32), Instant> = HashMap::new();
    loop {
        cx.heartbeat().beat();
        tick_if_due(cx)?;
        let (change_mark, config) = (cx.store.changes().mark(), cx.store.board()?.config()?);
        failed_at.retain(|_, since| since.elapsed() < config.tick.0);
        let queue = cx.inspect(|board, actor| {
            actor.require(board, Power::Observe, "verify")?;
            let is_acting_coordinator = board.crew()?.coordinates(actor.name);
            Ok([
                if is_acting_coordinator { board.queues().to_merge()? } else { Vec::new() },
                judge_queue(board, actor)?,
                board.queues().to_verify(actor)?,
            ]
            .concat())
        })?;
        match queue.iter().find(|card| !failed_at.contains_key(&(card.id, card.round))) {
            Some(card) => report(
                step(cx, card, jobs, progress)
                    .inspect_err(|_| _ = failed_at.insert((card.id, card.round), Instant::now())),
            ),
            None => cx.store.changes().wait(&change_mark, look_interval(&config)),
        }
    }
}

/// Does the next thing that a task needs: verifies it, rejects it or merges it.
fn step(
    cx: &Context,
    card: &Card,
    jobs: Option<usize>,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Observed> {
    let step = match card.state {
        State::Verified => Automatic::Merge(None),
        _ => Automatic::judging(card, &*cx.store.board()?.config()?),
    };
    Ok(match step {
        Automatic::Merge(id) => {
            Observed::Merged(merge::merge(cx, id, Registries::NotGranted)?.into())
        }
        Automatic::Reject(id, reason) => Observed::Judged(judge::reject(cx, id, &reason)?.into()),
        Automatic::Verify(id) => {
            let request = Request { id: Some(id), jobs, is_loop: true, ..Request::default() };
            Observed::Judged(verify::verify(cx, &request, progress)?.into())
        }
    })
}
