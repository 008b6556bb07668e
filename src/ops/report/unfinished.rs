//! Lists each unfinished task with what it waits for, and finds in the period's commits since when.

use crate::{
    board::{
        Board,
        card::{Card, State},
        ids::TaskId,
        journal::Verb,
        scope::Glob,
    },
    ops::{Context, waiting::with_waits},
    ring::waits::Wait,
    store::Entry,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use std::collections::HashMap;

#[derive(Debug, Serialize)]
pub struct Unfinished {
    pub task: TaskId,
    pub title: String,
    pub state: State,
    pub wait: Wait,
    /// `None` if the wait began before the period.
    pub since: Option<Timestamp>,
}

/// When tasks moved during the period. A time that is missing lies before it.
pub(super) struct Moves {
    /// The id of the newest task so far.
    last_id: u32,
    moved: HashMap<TaskId, Timestamp>,
    /// When each task began to hold its files.
    taken: HashMap<TaskId, Timestamp>,
    /// The files that tasks ceased to hold, oldest first.
    freed: Vec<(Timestamp, Vec<Glob>)>,
}

impl Moves {
    pub fn from(initial: &Board) -> Result<Moves> {
        let last_id = initial.ledger()?.last_id;
        Ok(Moves { last_id, moved: HashMap::new(), taken: HashMap::new(), freed: Vec::new() })
    }

    /// Notes the tasks that a commit added. This reads no card.
    pub fn add_new_tasks(&mut self, cx: &Context, entry: &Entry) -> Result<()> {
        let last = match entry.verb() {
            // Its message does not name them.
            Some(Verb::Import) => cx.store.board_at(Some(&entry.commit))?.ledger()?.last_id,
            _ => entry.tasks.iter().map(|id| id.0).max().unwrap_or(0),
        };
        self.moved.extend((self.last_id + 1..=last).map(|id| (TaskId(id), entry.at)));
        self.last_id = self.last_id.max(last);
        Ok(())
    }

    /// `cards` are the tasks that a commit names, as it left them.
    pub fn add_commit(&mut self, at: Timestamp, before: &Board, cards: &[Card]) {
        for new in cards {
            // `before` lacks the tasks that were added since the last commit of any other kind.
            let old = before.card(new.id).unwrap_or_else(|_| Card {
                after: new.after.clone(),
                ..Card::new(new.id, String::new())
            });
            if position(&old) != position(new) {
                self.moved.insert(new.id, at);
            }
            match (old.state.is_held(), new.state.is_held()) {
                (false, true) => _ = self.taken.insert(new.id, at),
                (true, false) => self.freed.push((at, old.holds())),
                _ => {}
            }
        }
    }

    pub fn unfinished(&self, cx: &Context, board: &Board) -> Result<Vec<Unfinished>> {
        let row = |(card, wait): (Card, Wait)| {
            let since = self.moved(&card.id).max(self.cause_began(cx, board, &card, &wait)?);
            Ok(Unfinished { task: card.id, title: card.title, state: card.state, wait, since })
        };
        with_waits(cx, board, |waits| waits.all().map(|waiting| row(waiting?)).collect())
    }

    fn moved(&self, id: &TaskId) -> Option<Timestamp> {
        self.moved.get(id).copied()
    }

    /// When something other than the task's own last move brought this wait about.
    fn cause_began(
        &self,
        cx: &Context,
        board: &Board,
        card: &Card,
        wait: &Wait,
    ) -> Result<Option<Timestamp>> {
        let unblocked = || card.after.iter().filter_map(|id| self.moved(id)).max();
        let freed = |wanted: &[Glob]| {
            let is_wanted = |held: &Glob| wanted.iter().any(|glob| glob.overlaps(held));
            self.freed.iter().rfind(|(_, globs)| globs.iter().any(is_wanted)).map(|(at, _)| *at)
        };
        Ok(match wait {
            Wait::Executor => unblocked().max(freed(&card.scope)),
            Wait::Files { tasks } => {
                unblocked().max(tasks.iter().map(|id| self.taken.get(id).copied()).min().flatten())
            }
            Wait::Holder { .. } => freed(&card.wants),
            Wait::Dropped { task } | Wait::OtherTask { task, .. } => self.moved(task),
            Wait::SilentHolder { session } => cx.store.beats().last(session)?.map(|beat| beat.at),
            Wait::Outage { .. } => board.health()?.outage.as_ref().map(|outage| outage.since),
            _ => None,
        })
    }
}

/// The parts of a card that its wait follows from.
fn position(card: &Card) -> impl PartialEq {
    (card.state, &card.holder, &card.lease, card.escalated, &card.wants, &card.after)
}
