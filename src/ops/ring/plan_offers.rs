//! Counts how often a waiting coordinator has been given each `plan` job. If a wait gave the same one
//! every time, a coordinator that has nothing to plan could never wait.

use super::{instructions::Next, owner::escalate};
use crate::{
    board::{Board, ids::sha256},
    ops::Context,
    process::file::replace,
};
use anyhow::Result;
use std::path::PathBuf;

/// While a goal is open, a job that holds work up is given this often, and then goes to the owner.
const TIMES_FOR_A_GOAL: usize = 3;
/// How many offers are remembered.
const REMEMBERED: usize = 500;

/// One `plan` job, on a board that has not changed in a way that matters to it.
pub(super) struct PlanOffer {
    file: PathBuf,
    /// A digest for each earlier offer, oldest first.
    earlier: Vec<String>,
    digest: String,
}

impl PlanOffer {
    pub fn of(cx: &Context, board: &Board, next: &Next) -> Result<PlanOffer> {
        let round = next.task.map(|id| board.card(id)).transpose()?.map(|card| card.round);
        // With no goal, an empty queue is news again after each new task, and when the last one lands.
        let queue = match (next.task, board.goal()?) {
            (None, None) => Some((board.ledger()?.last_id, board.held()?.is_empty())),
            _ => None,
        };
        let digest = sha256(format!("{:?}", (&next.job, &next.facts, round, queue, board.goal()?)));
        let file = cx.store.local().join("cache/planned").join(cx.me.as_str());
        let earlier = std::fs::read_to_string(&file).unwrap_or_default();
        Ok(PlanOffer { file, earlier: earlier.lines().map(Into::into).collect(), digest })
    }

    pub fn times_made(&self) -> usize {
        self.earlier.iter().filter(|digest| **digest == self.digest).count()
    }

    pub fn record(mut self) -> Result<()> {
        self.earlier.push(self.digest);
        let kept = &self.earlier[self.earlier.len().saturating_sub(REMEMBERED)..];
        replace(&self.file, kept.join("\n"))
    }
}

/// Whether a wait should give `next`, a job that holds work up, while a goal is open. If it has been
/// given too often, it goes to the owner's queue instead.
pub(super) fn press_for_the_goal(cx: &Context, offer: &PlanOffer, next: &Next) -> Result<bool> {
    if offer.times_made() < TIMES_FOR_A_GOAL {
        return Ok(true);
    }
    let left_undone = match next.task {
        Some(_) => format!("did nothing about {} ({})", next.job, next.facts.join("; ")),
        None => "neither added a task nor called the goal met. Say what is missing, or end it with `git artel goal --met WHY`".into(),
    };
    let text =
        format!("The coordinator was asked to plan {TIMES_FOR_A_GOAL} times, and {left_undone}");
    escalate(cx, &text, next.task).map(|_| false)
}
