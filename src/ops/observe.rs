//! `verify --loop`: an observer that needs no model. It waives nothing, and sends survivors back.

use super::{
    Context,
    judge::{self, Judged},
    verify::{self, Request},
};
use crate::{
    board::{
        card::{Card, State},
        crew::Power,
        ids::{TaskId, listed},
        verdict::Shortfall,
    },
    mutation::experiment::Progress,
};
use anyhow::Result;
use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

const POLL: Duration = Duration::from_millis(200);

/// Judges submissions as they come, until the session may no longer verify.
pub fn observe(
    cx: &Context,
    jobs: usize,
    progress: &(dyn Fn(Progress) + Sync),
    tell: &dyn Fn(Result<Judged>),
) -> Result<std::convert::Infallible> {
    // A task whose run failed for no fault of its own rests for a tick, and holds up no other.
    let mut resting: HashMap<(TaskId, u32), Instant> = HashMap::new();
    loop {
        cx.beat();
        let tick = cx.store.board()?.config()?.tick.0;
        resting.retain(|_, since| since.elapsed() < tick);
        let queue = cx.preview(|board, actor| {
            board.require(actor, Power::Observe, "verify")?;
            let mut unjudged = board.in_state(State::Submitted)?;
            unjudged
                .retain(|card| card.verdict.as_ref().is_some_and(|verdict| verdict.by == cx.me));
            Ok([unjudged, board.verify_queue(actor)?].concat())
        })?;
        match queue.iter().find(|card| !resting.contains_key(&(card.id, card.round))) {
            Some(card) => tell(
                step(cx, card, jobs, progress)
                    .inspect_err(|_| _ = resting.insert((card.id, card.round), Instant::now())),
            ),
            None => std::thread::sleep(POLL),
        }
    }
}

fn step(
    cx: &Context,
    card: &Card,
    jobs: usize,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Judged> {
    let Some(verdict) = &card.verdict else {
        return verify::verify(
            cx,
            &Request { id: Some(card.id), breaks: Vec::new(), jobs },
            progress,
        );
    };
    let reason = match card.shortfall(verdict) {
        Some(Shortfall::NoCatch) => {
            "no break was caught; submit with one that the tests catch: --replace FILE OLD NEW"
                .into()
        }
        _ => format!(
            "no test guards {}",
            listed(verdict.survivors().map(|row| format!("{}:{}", row.file, row.line)))
        ),
    };
    judge::reject(cx, card.id, &reason)
}
