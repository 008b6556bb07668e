//! The rules for landing: what may merge, in which order, and how the landed tip moves.

use super::{
    Board,
    card::{Card, State},
    crew::{Actor, Power},
    ids::{Oid, TaskId, listed},
};
use crate::refuse;
use anyhow::Result;

/// How many merged tasks `add` looks back over.
const RECENT: usize = 20;

/// A gated commit, ready to become the landed tip.
#[derive(Clone, Debug)]
pub struct Landing {
    /// The landed tip on which it was built.
    pub after: Option<Oid>,
    pub tip: Oid,
    /// On a shared board, the newest commit of `tip` that the remote's target has.
    pub pushed: Option<Oid>,
    /// The cards as they were when the gate began, in the order of merging.
    pub tasks: Vec<Card>,
    /// What lands, for the journal, when no task does.
    pub what: String,
    pub note: Oid,
}

impl Board {
    /// The task, if it may land once those in `ahead` have.
    pub fn mergeable(&self, id: TaskId, with_registries: bool, ahead: &[Card]) -> Result<Card> {
        let card = self.card(id)?;
        let state = card.state;
        if state != State::Verified {
            refuse!(
                Refused,
                "task {id} is {state}, and only a verified task merges",
                "see where it stands: git artel show {id}"
            );
        }
        let registries = listed(&card.submitted()?.registries);
        if !registries.is_empty() && !with_registries {
            refuse!(
                Refused,
                "task {id} asks to change registry files: {registries}",
                "read the change, then grant it: git artel merge {id} --registries"
            );
        }
        let mut earlier = self.numbered_before(&card)?.into_iter().map(|card| card.id);
        if let Some(earlier) = earlier.find(|earlier| ahead.iter().all(|card| card.id != *earlier))
        {
            refuse!(
                Refused,
                "task {earlier} has a lower number than task {id}, and lands first",
                "wait for it to land; see where it stands: git artel show {earlier}"
            );
        }
        Ok(card)
    }

    /// The verified tasks that can land together now, in order.
    pub fn merge_queue(&self) -> Result<Vec<Card>> {
        let mut waiting = self.in_state(State::Verified)?;
        waiting.sort_by_key(|card| (card.priority, card.id));
        let mut queue = Vec::new();
        while let Some(next) =
            waiting.iter().position(|card| self.mergeable(card.id, false, &queue).is_ok())
        {
            queue.push(waiting.remove(next));
        }
        Ok(queue)
    }

    /// Lands a gated commit. `None` if the landed tip or a verdict has changed since the gate began.
    pub fn land(&mut self, actor: Actor, landing: &Landing) -> Result<Option<Vec<Card>>> {
        self.require(actor, Power::Coordinate, "merge")?;
        let mut cards = Vec::new();
        for gated in &landing.tasks {
            match self.mergeable(gated.id, true, &cards) {
                Ok(card) if card.round == gated.round => cards.push(card),
                _ => return Ok(None),
            }
        }
        if self.ledger()?.landed != landing.after {
            return Ok(None);
        }
        for card in &mut cards {
            for blocked in std::mem::take(&mut card.blocks) {
                let mut blocked = self.card(blocked)?;
                blocked.waits_for.retain(|earlier| *earlier != card.id);
                self.save(&blocked)?;
            }
            card.state = State::Merged;
            card.lease = None;
            card.landed = Some(landing.tip.clone());
            card.notes.push(landing.note.clone());
            self.record("merge", card.clone(), None)?;
        }
        if cards.is_empty() {
            self.log("merge", None, &landing.what);
        }
        self.update_ledger(|ledger| {
            ledger.landed = Some(landing.tip.clone());
            ledger.pushed = landing.pushed.clone();
            ledger.recent.extend(cards.iter().map(|card| card.id));
            ledger.recent.drain(..ledger.recent.len().saturating_sub(RECENT));
        })?;
        Ok(Some(cards))
    }

    /// Sends back a task that cannot land as it was handed in. `None` if it has changed meanwhile.
    pub fn bounce(&mut self, actor: Actor, gated: &Card, reason: &str) -> Result<Option<Card>> {
        self.require(actor, Power::Coordinate, "merge")?;
        let mut card = self.card(gated.id)?;
        if !card.state.is_handed_in() || card.round != gated.round {
            return Ok(None);
        }
        self.send_back(&mut card, reason)?;
        self.record("rework", card, Some(reason)).map(Some)
    }

    /// Takes the owner's word that work lands on `branch` from now on, starting at `tip`.
    pub fn retarget(&mut self, actor: Actor, branch: &str, tip: &Oid) -> Result<()> {
        self.require(actor, Power::Own, "retarget")?;
        let mut config = (*self.config()?).clone();
        config.target = branch.into();
        self.set_config(config);
        self.update_ledger(|ledger| {
            ledger.pushed = None;
            if let Some(landed) = &mut ledger.landed {
                ledger.superseded.push(std::mem::replace(landed, tip.clone()));
            }
        })?;
        self.withdraw_offer()?;
        self.log("retarget", None, format!("{branch} at {}", tip.short()));
        Ok(())
    }
}
