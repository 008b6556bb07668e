//! Who holds which task and which files: claim, assign, release and widening a scope.

use super::{
    Board,
    card::{Card, State, Work},
    crew::{Actor, Power, Role},
    ids::{Name, TaskId, listed},
    index::Shelf,
    scope::Glob,
};
use crate::refuse;
use anyhow::Result;
use std::collections::HashSet;

/// What the held tasks keep others from.
struct Holds(Vec<(Vec<Glob>, Card)>);

impl Holds {
    fn of(cards: Vec<Card>) -> Holds {
        Holds(cards.into_iter().map(|card| (card.holds(), card)).collect())
    }

    /// Another task that holds one of these files, and the glob by which it does.
    fn clash(&self, id: TaskId, wanted: &[Glob]) -> Option<(&Card, &Glob)> {
        let mut others = self.0.iter().filter(|(_, card)| card.id != id);
        others.find_map(|(globs, card)| {
            Some((card, globs.iter().find(|held| wanted.iter().any(|glob| glob.overlaps(held)))?))
        })
    }
}

impl Card {
    fn refuse_if_escalated(&self) -> Result<()> {
        let id = self.id;
        if self.escalated {
            refuse!(
                Refused,
                "task {id} is parked until the owner answers",
                "see the question: git artel owner"
            );
        }
        Ok(())
    }
}

impl Board {
    /// The tasks that can be claimed now, most urgent first.
    pub fn ready(&self) -> Result<impl Iterator<Item = Result<Card>>> {
        self.ready_among(self.unblocked())
    }

    /// The open tasks that wait for no other, most urgent first.
    pub fn unblocked(&self) -> impl Iterator<Item = Result<TaskId>> {
        Shelf::unblocked().flat_map(|shelf| self.shelf(shelf))
    }

    /// Those of some [`unblocked`](Board::unblocked) tasks that are ready.
    pub fn ready_among(
        &self,
        ids: impl Iterator<Item = Result<TaskId>>,
    ) -> Result<impl Iterator<Item = Result<Card>>> {
        let holds = Holds::of(self.held()?);
        let keep_if_free = move |id: Result<TaskId>| {
            let card = self.card(id?)?;
            let is_free = holds.clash(card.id, &card.scope).is_none()
                && self.would_shut_out(&card)?.is_none();
            Ok(is_free.then_some(card))
        };
        Ok(ids.filter_map(move |id| keep_if_free(id).transpose()))
    }

    /// The task that a session is working on.
    pub fn claimed_by(&self, name: &Name) -> Result<Option<Card>> {
        Ok(self.in_state(State::Claimed)?.into_iter().find(|card| card.is_held_by(name)))
    }

    /// The task that a session is working on, or else its most urgent rework.
    pub fn own_work(&self, name: &Name) -> Result<Option<Card>> {
        let rework = self.in_state(State::Rework)?.into_iter().filter(|card| card.is_held_by(name));
        Ok(self.claimed_by(name)?.or(rework.min_by_key(|card| card.priority)))
    }

    /// The tasks that a session has still to hand in.
    pub(super) fn in_hand_of(&self, name: &Name) -> Result<Vec<Card>> {
        let states = State::HELD.into_iter().filter(|state| state.is_in_hand());
        let mut cards: Vec<Card> = self.cards(states.map(Shelf::In)).collect::<Result<_>>()?;
        cards.retain(|card| card.is_held_by(name));
        Ok(cards)
    }

    /// What `claim` with no id gives a session: its own work, or the most urgent ready task.
    pub fn next_claim(&self, name: &Name) -> Result<Option<Card>> {
        match self.own_work(name)? {
            Some(card) => Ok(Some(card)),
            None => self.ready()?.next().transpose(),
        }
    }

    /// Claiming the task that the session already works on changes nothing, so a killed claim reruns.
    pub fn claim(&mut self, actor: Actor, id: Option<TaskId>) -> Result<Card> {
        self.require(actor, Power::Execute, "claim a task")?;
        let card = match id {
            Some(id) => self.unfinished(id)?,
            None => match self.next_claim(actor.name)? {
                Some(card) => card,
                None => refuse!(
                    Nothing,
                    "no task is ready",
                    "see what the others wait for: git artel list"
                ),
            },
        };
        card.refuse_if_escalated()?;
        let (id, state) = (card.id, card.state);
        match (&card.holder, state) {
            (Some(holder), _) if holder != actor.name => {
                refuse!(Held, "task {id} is held by {holder}", "take another: git artel claim")
            }
            (_, State::Claimed) => return Ok(card),
            (_, State::Parked) => refuse!(
                Refused,
                "task {id} is parked",
                "the coordinator cuts it anew: git artel edit {id}"
            ),
            (_, State::Submitted | State::Verified) => {
                refuse!(Refused, "task {id} is already {state}", "take the next: git artel claim")
            }
            (_, State::Open) => self.leave_it_to_executors(actor)?,
            _ => {}
        }
        let card = self.hand_to(card, actor.name)?;
        self.record("claim", card, (state == State::Rework).then_some("rework"))
    }

    /// `work` is the earlier holder's branch tip, already pinned.
    pub fn assign(
        &mut self,
        actor: Actor,
        id: TaskId,
        name: &Name,
        work: Option<Work>,
    ) -> Result<Card> {
        self.require(actor, Power::Coordinate, "assign a task")?;
        let mut card = self.unfinished(id)?;
        match self.crew()?.member(name).map(|member| member.role) {
            None => refuse!(Usage, "{name} is not on the crew", "see who is: git artel status"),
            Some(Role::Observer) => refuse!(
                Refused,
                "{name} is an observer, who takes no tasks",
                "name an executor from: git artel status"
            ),
            Some(Role::Coordinator) => self.leave_it_to_executors(Actor { name, ..actor })?,
            Some(Role::Executor) => {}
        }
        let state = card.state;
        if state.is_handed_in() {
            refuse!(
                Refused,
                "task {id} is already {state}",
                "to have it done again, first run: git artel release {id}"
            );
        }
        if card.is_held_by(name) {
            return Ok(card);
        }
        card.refuse_if_escalated()?;
        card.reopen_if_parked();
        card.work = work.or(card.work);
        card.let_go(State::Open, None);
        let card = self.hand_to(card, name)?;
        self.record("assign", card, Some(&format!("to {name}")))
    }

    /// Gives a task back, by its holder or the coordinator. `work` is its branch tip, already pinned.
    pub fn release(&mut self, actor: Actor, id: TaskId, work: Option<Work>) -> Result<Card> {
        self.require(actor, Power::Speak, "release")?;
        let mut card = self.unfinished(id)?;
        let state = card.state;
        let Some(holder) = &card.holder else {
            refuse!(
                Refused,
                "task {id} is {state}, and nobody holds it",
                "see what you hold: git artel status"
            );
        };
        if holder != actor.name && self.require(actor, Power::Coordinate, "release").is_err() {
            refuse!(
                Held,
                "task {id} is held by {holder}",
                "only its holder or the coordinator may release it"
            );
        }
        card.work = work.or(card.work);
        card.let_go(State::Open, None);
        self.record("release", card, None)
    }

    /// Adds to a task's scope, where the files are free.
    pub fn widen(&mut self, actor: Actor, id: TaskId, globs: &[Glob]) -> Result<Card> {
        let old = self.unfinished(id)?;
        if !old.is_held_by(actor.name) {
            self.require(
                actor,
                Power::Coordinate,
                "widen the scope of a task that it does not hold",
            )?;
        }
        let mut card = old.clone();
        // A task with no scope keeps the files that it has reserved.
        card.scope = old.holds();
        card.widen(globs)?;
        if card == old {
            return Ok(card);
        }
        if card.state.is_held() {
            self.refuse_overlap(&card)?;
            card.void_verdict();
        }
        self.record("scope", card, Some(&format!("+ {}", listed(globs))))
    }

    /// Refuses if another task holds a file that this one would hold.
    pub fn refuse_overlap(&self, card: &Card) -> Result<()> {
        let holds = Holds::of(self.held()?);
        if let Some((other, glob)) = holds.clash(card.id, &card.holds()) {
            let (id, other, holder) = (card.id, other.id, listed(&other.holder));
            refuse!(
                Held,
                "task {id} needs files that task {other} holds ({glob}, with {holder})",
                "they are free once task {other} merges; until then: git artel ready"
            );
        }
        Ok(())
    }

    /// Rework goes to the holder. If the holder has left the crew, it goes to whoever claims next.
    pub(super) fn send_back(&self, card: &mut Card, reason: &str) -> Result<()> {
        let crew = self.crew()?;
        card.round += 1;
        card.lease = None;
        card.state = State::Rework;
        card.reason = Some(reason.into());
        if card
            .holder
            .as_ref()
            .and_then(|holder| crew.member(holder))
            .is_none_or(|member| member.role == Role::Observer)
        {
            card.let_go(State::Open, None);
        }
        Ok(())
    }

    fn hand_to(&self, mut card: Card, name: &Name) -> Result<Card> {
        let id = card.id;
        if let Some(current) = self.claimed_by(name)?.map(|card| card.id) {
            refuse!(
                Refused,
                "{name} is working on task {current}",
                "one task at a time: submit it, or run: git artel release {current}"
            );
        }
        if !card.waits_for.is_empty() {
            let earlier = listed(&card.waits_for);
            refuse!(
                Refused,
                "task {id} waits for task {earlier} to merge",
                "take one that is ready: git artel claim"
            );
        }
        self.refuse_overlap(&card)?;
        if let (State::Open, Some(earlier)) = (card.state, self.would_shut_out(&card)?) {
            refuse!(
                Refused,
                "task {earlier} must land before task {id}, for a lower number, and needs the same files",
                "it goes first: git artel claim {earlier}"
            );
        }
        card.state = State::Claimed;
        card.holder = Some(name.clone());
        Ok(card)
    }

    /// An open task that must land before this one, for its number or for an earlier number's sake,
    /// and that cannot start while this one is held.
    pub fn would_shut_out(&self, card: &Card) -> Result<Option<TaskId>> {
        let (mut todo, mut seen, mut earlier) =
            (self.numbered_before(card)?, HashSet::new(), Vec::new());
        while let Some(next) = todo.pop() {
            if seen.insert(next.id) {
                todo.extend(self.landing_before(&next)?);
                earlier.extend((next.state == State::Open).then_some(next));
            }
        }
        Ok(Holds::of(earlier).clash(card.id, &card.holds()).map(|(earlier, _)| earlier.id))
    }

    fn leave_it_to_executors(&self, actor: Actor) -> Result<()> {
        let crew = self.crew()?;
        if crew.role_of(actor.name)? == Role::Executor {
            return Ok(());
        }
        for executor in crew.in_role(Role::Executor) {
            if self.in_hand_of(executor)?.is_empty() && (actor.is_live)(executor) {
                refuse!(
                    Refused,
                    "the coordinator takes no task while {executor} is free",
                    "give it away: git artel assign ID {executor}"
                );
            }
        }
        Ok(())
    }
}
