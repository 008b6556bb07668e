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
    wanting::awaited,
};
use anyhow::Result;
use jiff::Timestamp;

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
    pub fn in_hand_of(self, name: &Name) -> Result<Vec<Card>> {
        let states = State::HELD.into_iter().filter(|state| state.is_in_hand());
        let mut cards: Vec<Card> =
            self.0.cards(states.map(IndexGroup::In)).collect::<Result<_>>()?;
        cards.retain(|card| card.is_held_by(name));
        Ok(cards)
    }

    /// Whether a task that is in hand cannot go on for now: it waits for files, or an outage pauses it.
    pub fn is_held_up(self, card: &Card, now: Timestamp) -> Result<bool> {
        Ok(self.0.health()?.pauses(card, now) || !awaited(self.0, card)?.is_empty())
    }

    /// What an executor could work on, best first: its own tasks that are not held up, and then the
    /// ready ones. In an outage, those that may mend it come first, and for an executor whose own task is
    /// paused no other is worth beginning.
    pub fn to_work_on(self, actor: Actor) -> Result<impl Iterator<Item = Result<Card>>> {
        let (mut own, health) = (self.in_hand_of(actor.name)?, self.0.health()?);
        own.sort_by_key(|card| (card.state != State::Claimed, card.priority));
        let is_paused = own.iter().any(|card| health.pauses(card, actor.now));
        let mut free = Vec::new();
        for card in own {
            if !self.is_held_up(&card, actor.now)? {
                free.push(card);
            }
        }
        // One task at a time: nothing else can be claimed while this one can go on.
        let is_busy = free.first().is_some_and(|card| card.state == State::Claimed);
        if is_busy {
            free.truncate(1);
        } else if let Some(outage) = &health.outage {
            let ready: Vec<Card> = self.ready()?.collect::<Result<_>>()?;
            free.extend(ready.into_iter().filter(|card| outage.may_be_mended_by(card)));
        }
        let others = (!is_busy && !is_paused).then(|| self.ready()).transpose()?;
        Ok(free.into_iter().map(Ok).chain(others.into_iter().flatten()))
    }

    /// What `claim` with no id gives a session. If there is nothing else, that is its own task that is
    /// held up.
    pub fn next_claim(self, actor: Actor) -> Result<Option<Card>> {
        match self.to_work_on(actor)?.next() {
            Some(card) => card.map(Some),
            None => self.own_work(actor.name),
        }
    }

    /// A task that the crew can move on without the owner: one that is held, ready, parked for the
    /// coordinator, or stranded.
    pub fn first_that_can_go_on(self) -> Result<Option<Card>> {
        let held = self.0.cards(State::HELD.map(IndexGroup::In));
        let parked = self.0.cards([IndexGroup::In(State::Parked)]);
        let parked = parked.filter(|card| !card.as_ref().is_ok_and(Card::waits_for_owner));
        match held.chain(self.ready()?).chain(parked).next() {
            Some(card) => card.map(Some),
            None => Ok(self.stranded()?.into_iter().next().map(|(card, _)| card)),
        }
    }

    /// The open tasks that wait for a dropped one, each with the id of that one.
    pub fn stranded(self) -> Result<Vec<(Card, TaskId)>> {
        let mut stranded = Vec::new();
        for dropped in self.0.in_state(State::Dropped)? {
            for &task in &dropped.blocks {
                let card = self.0.card(task)?;
                stranded.extend((card.state == State::Open).then_some((card, dropped.id)));
            }
        }
        Ok(stranded)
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
