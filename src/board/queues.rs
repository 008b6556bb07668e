//! Read-only lists of tasks: what is ready to claim, what a session has in hand, and what waits to be
//! verified or merged.

use super::{
    Board,
    actor::Actor,
    card::{Card, State},
    crew::Role,
    held_files::HeldFiles,
    ids::{Name, TaskId},
    index::IndexGroup,
    order::Registries,
    scope::{Glob, Matcher},
};
use anyhow::Result;

#[derive(Clone, Copy)]
pub struct Queues<'a>(&'a Board);

impl Board {
    pub fn queues(&self) -> Queues<'_> {
        Queues(self)
    }
}

impl Queues<'_> {
    /// The tasks that can be claimed now, most urgent first.
    pub fn ready(self) -> Result<impl Iterator<Item = Result<Card>>> {
        self.ready_among(self.unblocked())
    }

    /// The open tasks that wait for no other, most urgent first.
    pub fn unblocked(self) -> impl Iterator<Item = Result<TaskId>> {
        IndexGroup::unblocked().flat_map(move |group| self.0.index().ids(group))
    }

    /// Those of some [`unblocked`](Queues::unblocked) tasks whose files are free.
    pub fn ready_among(
        self,
        ids: impl Iterator<Item = Result<TaskId>>,
    ) -> Result<impl Iterator<Item = Result<Card>>> {
        let holds = HeldFiles::of(self.0.held()?);
        let keep_if_free = move |id: Result<TaskId>| {
            let card = self.0.card(id?)?;
            let is_free = holds.clash(card.id, &card.scope).is_none()
                && self.0.order().would_shut_out(&card)?.is_none();
            Ok(is_free.then_some(card))
        };
        Ok(ids.filter_map(move |id| keep_if_free(id).transpose()))
    }

    /// The task that a session is working on.
    pub fn claimed_by(self, name: &Name) -> Result<Option<Card>> {
        Ok(self.0.in_state(State::Claimed)?.into_iter().find(|card| card.is_held_by(name)))
    }

    /// The task that a session is working on, or else its most urgent rework.
    pub fn own_work(self, name: &Name) -> Result<Option<Card>> {
        let rework =
            self.0.in_state(State::Rework)?.into_iter().filter(|card| card.is_held_by(name));
        Ok(self.claimed_by(name)?.or(rework.min_by_key(|card| card.priority)))
    }

    /// The tasks that a session has still to hand in.
    pub(super) fn in_hand_of(self, name: &Name) -> Result<Vec<Card>> {
        let states = State::HELD.into_iter().filter(|state| state.is_in_hand());
        let mut cards: Vec<Card> =
            self.0.cards(states.map(IndexGroup::In)).collect::<Result<_>>()?;
        cards.retain(|card| card.is_held_by(name));
        Ok(cards)
    }

    /// What `claim` with no id gives a session: its own work, or the most urgent ready task.
    pub fn next_claim(self, name: &Name) -> Result<Option<Card>> {
        match self.own_work(name)? {
            Some(card) => Ok(Some(card)),
            None => self.ready()?.next().transpose(),
        }
    }

    /// The submissions that this actor could verify: first the one that it has leased, then by urgency and age.
    pub fn to_verify(self, actor: Actor) -> Result<Vec<Card>> {
        let mut queue = Vec::new();
        for card in self.0.in_state(State::Submitted)? {
            let submission = card.submitted()?;
            if card.verdict.is_none()
                && submission.proof.by != *actor.name
                && self.other_verifier(actor, &card)?.is_none()
            {
                queue.push((
                    (card.lease.as_ref() != Some(actor.name), card.priority, submission.at),
                    card,
                ));
            }
        }
        queue.sort_by_key(|(order, _)| *order);
        Ok(queue.into_iter().map(|(_, card)| card).collect())
    }

    /// The live observer, other than the actor, who has the lease on this card. A lease that the
    /// coordinator took while standing in does not count, so any observer may take it over.
    pub(super) fn other_verifier<'c>(
        self,
        actor: Actor,
        card: &'c Card,
    ) -> Result<Option<&'c Name>> {
        let crew = self.0.crew()?;
        Ok(card.lease.as_ref().filter(|name| {
            *name != actor.name
                && crew.in_role(Role::Observer).any(|observer| observer == *name)
                && (actor.is_live)(name)
        }))
    }

    /// The verified tasks that can land together now, in order.
    pub fn to_merge(self) -> Result<Vec<Card>> {
        let mut waiting = self.0.in_state(State::Verified)?;
        waiting.sort_by_key(|card| (card.priority, card.id));
        Ok(self.0.order().arrange(waiting, Registries::NotGranted))
    }

    /// The recently merged tasks that changed a file in this scope.
    pub fn recently_merged_in(self, scope: &[Glob]) -> Result<Vec<Card>> {
        let recent = if scope.is_empty() { Vec::new() } else { self.0.ledger()?.recent.clone() };
        let mut cards: Vec<Card> =
            recent.into_iter().rev().map(|id| self.0.card(id)).collect::<Result<_>>()?;
        if !cards.is_empty() {
            let scope = Matcher::new(scope)?;
            cards.retain(|card| {
                card.submission
                    .iter()
                    .flat_map(|submission| &submission.files)
                    .any(|file| scope.covers(file))
            });
        }
        Ok(cards)
    }
}
