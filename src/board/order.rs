//! The order in which tasks must land. A task lands after its dependencies, and after every task that
//! has a lower number from the same counter (see `numbering`).

use super::{
    Board,
    card::{Card, State},
    held_files::HeldFiles,
    ids::{TaskId, listed},
    opinions::require_released,
};
use crate::refuse;
use anyhow::Result;
use std::collections::{BTreeSet, HashSet};

/// Whether the coordinator has agreed to land a task's changes to registry files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Registries {
    Granted,
    NotGranted,
}

#[derive(Clone, Copy)]
pub struct LandingOrder<'a>(&'a Board);

impl Board {
    pub fn order(&self) -> LandingOrder<'_> {
        LandingOrder(self)
    }
}

impl LandingOrder<'_> {
    /// The task, if it may land once those in `ahead` have.
    pub fn mergeable(self, id: TaskId, grant: Registries, ahead: &[Card]) -> Result<Card> {
        let card = self.0.card(id)?;
        let state = card.state;
        if state != State::Verified {
            refuse!(
                Refused,
                "task {id} is {state}, and only a verified task merges",
                "see where it stands: git artel show {id}"
            );
        }
        require_released(self.0, &card)?;
        let registries = listed(&card.submitted()?.registries);
        if !registries.is_empty() && grant == Registries::NotGranted {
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

    /// Those of the `waiting` tasks that can land together, in an order in which they may. Where the
    /// rules leave a choice, the given order stands.
    pub fn arrange(self, mut waiting: Vec<Card>, grant: Registries) -> Vec<Card> {
        let mut arranged = Vec::new();
        while let Some(next) =
            waiting.iter().position(|card| self.mergeable(card.id, grant, &arranged).is_ok())
        {
            arranged.push(waiting.remove(next));
        }
        arranged
    }

    /// The tasks that must land before this one because their numbers are lower.
    pub fn numbered_before(self, card: &Card) -> Result<Vec<Card>> {
        if card.numbers.is_empty() {
            return Ok(Vec::new());
        }
        let ledger = self.0.ledger()?;
        let lower = card.numbers.iter().filter_map(|(counter, number)| {
            Some(ledger.counters.get(counter)?.waiting.range(..number))
        });
        let mut earlier: Vec<Card> =
            lower.flatten().map(|(_, id)| self.0.card(*id)).collect::<Result<_>>()?;
        earlier.retain(|card| card.state != State::Parked);
        Ok(earlier)
    }

    /// The tasks that this one directly waits for, by dependency or by number.
    pub(super) fn landing_before(self, card: &Card) -> Result<Vec<Card>> {
        card.waits_for
            .iter()
            .map(|id| self.0.card(*id))
            .chain(self.numbered_before(card)?.into_iter().map(Ok))
            .collect()
    }

    /// A task that must land before `card`, and that needs files of `card`: it is open, or it has asked
    /// for them. If `card` were claimed, each would wait for the other.
    pub fn would_shut_out(self, card: &Card) -> Result<Option<TaskId>> {
        let (mut todo, mut seen, mut earlier) =
            (self.numbered_before(card)?, HashSet::new(), Vec::new());
        while let Some(next) = todo.pop() {
            if seen.insert(next.id) {
                todo.extend(self.landing_before(&next)?);
                match next.state {
                    State::Open => earlier.push(next),
                    _ if next.wants.is_empty() => {}
                    _ => earlier.push(Card { scope: next.wants.clone(), ..next }),
                }
            }
        }
        Ok(HeldFiles::of(earlier).clash(card.id, &card.holds()).map(|(earlier, _)| earlier.id))
    }

    /// Refuses if one of `earlier` is `id` or must land after it, by dependency or by number.
    pub(super) fn refuse_cycle(self, id: TaskId, earlier: &[TaskId]) -> Result<()> {
        let mut seen = HashSet::new();
        for &start in earlier {
            let mut todo = vec![start];
            while let Some(next) = todo.pop() {
                if next == id {
                    let cycle = listed(BTreeSet::from([id, start]));
                    refuse!(
                        Refused,
                        "that makes a cycle: task {cycle} would wait forever",
                        "see what waits for what: git artel show {start}"
                    );
                }
                if seen.insert(next) {
                    todo.extend(
                        self.landing_before(&self.0.card(next)?)?.iter().map(|card| card.id),
                    );
                }
            }
        }
        Ok(())
    }
}
