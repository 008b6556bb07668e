//! The operations that decide who holds a task and its files: claiming, assigning, releasing, and
//! widening a scope.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::{Card, State, Work},
    crew::Role,
    difference::Difference,
    held_files::refuse_overlap,
    ids::{Name, TaskId, listed},
    journal::Verb,
    operation::{Operation, Replay},
    scope::Glob,
    wanting::awaited,
};
use crate::refuse;
use anyhow::Result;

/// Gives the actor a task. Claiming the task that it already works on changes nothing, so a claim
/// that was killed half-way can be run again.
#[derive(Clone)]
pub struct Claim {
    /// `None` takes the actor's own unfinished work, or else the most urgent ready task.
    pub id: Option<TaskId>,
}

impl Operation for Claim {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let Claim { id } = self;
        actor.require(board, Power::Execute, "claim a task")?;
        let card = match id {
            Some(id) => board.unfinished(id)?,
            None => match board.queues().next_claim(actor)? {
                Some(card) => card,
                None => refuse!(
                    Nothing,
                    "no task is ready",
                    "see what the others wait for: git artel list"
                ),
            },
        };
        card.refuse_if_with_the_owner()?;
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
            (_, State::Open) => leave_it_to_executors(board, actor)?,
            _ => {}
        }
        let card = hand_to(board, card, actor.name)?;
        board.record(Verb::Claim, card, (state == State::Rework).then_some("rework"))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let is_claim = |old: &Card, new: &Card| {
            new.state == State::Claimed && old.state != State::Claimed && new.is_held_by(diff.by)
        };
        if let Some(card) = diff.card(is_claim) {
            replay.attempt(format!("claim task {}", card.old.id), Claim { id: Some(card.old.id) });
        }
        Ok(())
    }
}

/// The coordinator gives a task to a session, and takes it from any earlier holder.
#[derive(Clone)]
pub struct Assign<'a> {
    pub id: TaskId,
    pub name: &'a Name,
    /// What the earlier holder has done so far, already pinned.
    pub work: Option<Work>,
}

impl Operation for Assign<'_> {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let Assign { id, name, work } = self;
        actor.require(board, Power::Coordinate, "assign a task")?;
        let mut card = board.unfinished(id)?;
        match board.crew()?.member(name).map(|member| member.role) {
            None => refuse!(Usage, "{name} is not on the crew", "see who is: git artel status"),
            Some(Role::Observer) => refuse!(
                Refused,
                "{name} is an observer, who takes no tasks",
                "name an executor from: git artel status"
            ),
            Some(Role::Coordinator) => leave_it_to_executors(board, Actor { name, ..actor })?,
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
        card.refuse_if_with_the_owner()?;
        card.reopen_if_parked();
        card.work = work.or(card.work);
        card.remove_holder(State::Open, None);
        let card = hand_to(board, card, name)?;
        board.record(Verb::Assign, card, Some(&format!("to {name}")))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) =
            diff.card(|old, new| new.state == State::Claimed && old.holder != new.holder)
            && let Some(name) = &card.new.holder
        {
            let id = card.old.id;
            replay
                .attempt(format!("assign task {id}"), Assign { id, name, work: card.saved_work() });
        }
        Ok(())
    }
}

/// The holder or the coordinator gives a task back, so that anyone may claim it.
#[derive(Clone)]
pub struct Release {
    pub id: TaskId,
    /// What the holder has done so far, already pinned.
    pub work: Option<Work>,
}

impl Operation for Release {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let Release { id, work } = self;
        actor.require(board, Power::Speak, "release")?;
        let mut card = board.unfinished(id)?;
        let state = card.state;
        let Some(holder) = &card.holder else {
            refuse!(
                Refused,
                "task {id} is {state}, and nobody holds it",
                "see what you hold: git artel status"
            );
        };
        if holder != actor.name && actor.require(board, Power::Coordinate, "release").is_err() {
            refuse!(
                Held,
                "task {id} is held by {holder}",
                "only its holder or the coordinator may release it"
            );
        }
        card.work = work.or(card.work);
        card.remove_holder(State::Open, None);
        board.record(Verb::Release, card, None)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) = diff.card(|old, new| old.state.is_held() && new.state == State::Open) {
            let id = card.old.id;
            replay.attempt(format!("release task {id}"), Release { id, work: card.saved_work() });
        }
        Ok(())
    }
}

/// Adds globs to a task's scope, if no other task holds those files. It voids any verdict.
#[derive(Clone)]
pub struct WidenScope<'a> {
    pub id: TaskId,
    pub globs: &'a [Glob],
}

impl Operation for WidenScope<'_> {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let WidenScope { id, globs } = self;
        let old = board.unfinished(id)?;
        if !old.is_held_by(actor.name) {
            actor.require(
                board,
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
        card.wants.clear();
        if card.state.is_held() {
            refuse_overlap(board, &card)?;
            card.void_verdict();
        }
        board.record(Verb::Scope, card, Some(&format!("+ {}", listed(globs))))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) = diff.card(|old, new| old.scope != new.scope) {
            let (id, held) = (card.old.id, card.old.holds());
            let globs =
                &Vec::from_iter(card.new.scope.iter().filter(|glob| !held.contains(glob)).cloned());
            replay.attempt(format!("widen the scope of task {id}"), WidenScope { id, globs });
        }
        Ok(())
    }
}

/// Returns a task to its holder for rework. If the holder has left the crew, the task opens instead.
pub(super) fn send_back(board: &Board, card: &mut Card, reason: &str) -> Result<()> {
    let crew = board.crew()?;
    card.round += 1;
    card.lease = None;
    card.state = State::Rework;
    card.reason = Some(reason.into());
    card.record_sending_back(board.format()?, reason);
    if card
        .holder
        .as_ref()
        .and_then(|holder| crew.member(holder))
        .is_none_or(|member| member.role == Role::Observer)
    {
        card.remove_holder(State::Open, None);
    }
    Ok(())
}

/// Makes `name` the holder, if it is free to take the task and the task can start.
fn hand_to(board: &mut Board, mut card: Card, name: &Name) -> Result<Card> {
    let id = card.id;
    if let Some(current) = board.queues().claimed_by(name)? {
        set_aside(board, current, name)?;
    }
    if !card.waits_for.is_empty() {
        let earlier = listed(&card.waits_for);
        refuse!(
            Refused,
            "task {id} waits for task {earlier} to merge",
            "take one that is ready: git artel claim"
        );
    }
    refuse_overlap(board, &card)?;
    if let (State::Open, Some(earlier)) = (card.state, board.order().would_shut_out(&card)?) {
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

/// Frees `name` from the task that it works on, if that cannot go on for now. It keeps the task and its
/// files, and comes back to it as to rework.
fn set_aside(board: &mut Board, mut card: Card, name: &Name) -> Result<()> {
    let (id, holders) = (card.id, awaited(board, &card)?);
    let reason = match board.health()?.outage_of(&card) {
        Some(_) => "it was set aside while nothing could be tested; submit it again".into(),
        None if holders.is_empty() => refuse!(
            Refused,
            "{name} is working on task {id}",
            "one task at a time: submit it, or run: git artel release {id}"
        ),
        None => format!("it was set aside to wait for {}", listed(&card.wants)),
    };
    (card.state, card.reason) = (State::Rework, Some(reason));
    board.save(&card)
}

/// Refuses to give the coordinator a task while a live executor has none.
fn leave_it_to_executors(board: &Board, actor: Actor) -> Result<()> {
    let crew = board.crew()?;
    if crew.role_of(actor.name)? == Role::Executor {
        return Ok(());
    }
    for executor in crew.in_role(Role::Executor) {
        if board.queues().in_hand_of(executor)?.is_empty() && (actor.is_live)(executor) {
            refuse!(
                Refused,
                "the coordinator takes no task while {executor} is free",
                "give it away: git artel assign ID {executor}"
            );
        }
    }
    Ok(())
}

impl Card {
    fn refuse_if_with_the_owner(&self) -> Result<()> {
        let id = self.id;
        if self.escalated {
            refuse!(
                Refused,
                "task {id} is parked until the owner answers",
                "see the question: git artel owner"
            );
        }
        if self.shelved {
            let why = self.reason.as_deref().unwrap_or("it is held back");
            refuse!(
                Refused,
                "task {id} is parked: {why}",
                "leave it; only the owner opens it, with: git artel edit {id}"
            );
        }
        if self.undone {
            refuse!(
                Refused,
                "task {id} was undone by the owner",
                "leave it; only the owner opens it again, with: git artel edit {id}"
            );
        }
        Ok(())
    }
}
