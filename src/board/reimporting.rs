//! Compares imported tasks with what their source says now, and brings its changes to those that nobody
//! has started.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::{Card, DEFAULT_PRIORITY, State},
    difference::Difference,
    ids::{Name, TaskId, listed},
    importing::{Entry, resolve},
    journal::Verb,
    limits,
    operation::{ANY_WORDS, Operation, Replay},
    planning::{Draft, apply_draft, free_dependents},
};
use crate::refuse;
use anyhow::{Context, Result};
use serde::Serialize;
use std::collections::BTreeSet;

/// A part of a task that its source gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Field {
    Title,
    Body,
    Priority,
    Kind,
    Scope,
    Check,
    After,
    Status,
}

/// Whether a source offers a task.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Open,
    HeldBack(String),
    Done,
}

/// New values for some fields of a task.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub id: TaskId,
    pub draft: Draft,
    pub status: Option<Status>,
}

impl Card {
    /// Whether nobody has started it, finished it, given it a number, or asked the owner about it.
    pub fn is_unstarted(&self) -> bool {
        let is_waiting = self.state == State::Open || (self.state == State::Parked && self.shelved);
        is_waiting && self.work.is_none() && !self.escalated && self.numbers.is_empty()
    }

    fn status(&self) -> Status {
        match &self.reason {
            _ if self.state == State::Merged => Status::Done,
            Some(reason) if self.shelved => Status::HeldBack(reason.clone()),
            _ => Status::Open,
        }
    }
}

impl Change {
    /// What turns the card `old` into `new`.
    pub fn between(old: &Card, new: &Card, by: &Name) -> Change {
        let status = Some(new.status()).filter(|status| *status != old.status());
        Change { id: old.id, draft: Draft::between(old, new, by), status }
    }

    /// What turns a card into what its entry says. `ids` has the task of each entry in the file.
    pub fn towards(board: &Board, card: &Card, entry: &Entry, ids: &[TaskId]) -> Result<Change> {
        let (given, unused) = (&entry.draft, board.ledger()?.last_id + 1);
        let mut after = BTreeSet::new();
        for need in &entry.after {
            after.extend(resolve(board, need, ids, unused)?.ok());
        }
        // Dependencies that are met make no difference.
        let mut waits_for = Vec::new();
        for id in &after {
            waits_for.extend((board.card(*id)?.state != State::Merged).then_some(*id));
        }
        let is_waiting = !entry.is_done && card.state != State::Merged;
        let mut scoped = Card::new(card.id, String::new());
        scoped.widen(given.scope.as_deref().unwrap_or_default())?;
        let priority = given.priority.unwrap_or(DEFAULT_PRIORITY);
        let check = given.check.clone().unwrap_or_default();
        let draft = Draft {
            title: given.title.clone().filter(|title| *title != card.title),
            body: Some(given.body.clone().unwrap_or_default()).filter(|body| *body != card.body),
            priority: (priority != card.priority).then_some(priority),
            kind: Some(given.kind.unwrap_or_default()).filter(|kind| *kind != card.kind),
            scope: Some(scoped.scope).filter(|scope| *scope != card.scope),
            check: (card.own_checks().next().map_or("", String::as_str) != check).then_some(check),
            after: (is_waiting && waits_for != card.waits_for).then(|| after.into_iter().collect()),
            again: true,
        };
        let status = match &entry.held_back {
            _ if entry.is_done => Status::Done,
            Some(reason) => Status::HeldBack(reason.clone()),
            None => Status::Open,
        };
        Ok(Change { id: card.id, draft, status: Some(status).filter(|it| *it != card.status()) })
    }

    /// For a task that its source has given up.
    pub fn withdrawing(card: &Card, why: &str) -> Change {
        let status = Status::HeldBack(format!("it is now skipped: {why}"));
        let status = Some(status).filter(|it| *it != card.status() && !card.state.is_finished());
        Change { id: card.id, draft: Draft { again: true, ..Draft::default() }, status }
    }

    pub fn fields(&self) -> BTreeSet<Field> {
        let Draft { title, scope, after, check, priority, kind, body, again: _ } = &self.draft;
        let all = [
            (Field::Title, title.is_some()),
            (Field::Body, body.is_some()),
            (Field::Priority, priority.is_some()),
            (Field::Kind, kind.is_some()),
            (Field::Scope, scope.is_some()),
            (Field::Check, check.is_some()),
            (Field::After, after.is_some()),
            (Field::Status, self.status.is_some()),
        ];
        all.into_iter().filter_map(|(field, is_set)| is_set.then_some(field)).collect()
    }

    pub fn leave_out(&mut self, field: Field) {
        match field {
            Field::Title => self.draft.title = None,
            Field::Body => self.draft.body = None,
            Field::Priority => self.draft.priority = None,
            Field::Kind => self.draft.kind = None,
            Field::Scope => self.draft.scope = None,
            Field::Check => self.draft.check = None,
            Field::After => self.draft.after = None,
            Field::Status => self.status = None,
        }
    }
}

/// Changes imported tasks that nobody has started, all or none.
#[derive(Clone)]
pub struct Reimport<'a> {
    /// In the order of their ids.
    pub changes: &'a [Change],
    /// Names the file in the journal.
    pub source: &'a str,
}

impl Operation for Reimport<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let Reimport { changes, source } = self;
        actor.require(board, Power::Coordinate, "import tasks")?;
        // Old dependencies go first, since two tasks may have changed places.
        let unlinked = &Draft { after: Some(Vec::new()), ..Draft::default() };
        for Change { id, draft, .. } in changes {
            let mut card = board.card(*id)?;
            if card.origin.is_none() || !card.is_unstarted() {
                refuse!(Held, "task {id} has been started meanwhile", "import again");
            }
            if draft.after.is_some() {
                apply_draft(board, actor, &mut card, unlinked)?;
                board.save(&card)?;
            }
        }
        for Change { id, draft, status } in changes {
            let mut card = board.card(*id)?;
            apply_draft(board, actor, &mut card, draft).with_context(|| format!("task {id}"))?;
            match status {
                None => {}
                Some(Status::HeldBack(reason)) => {
                    limits::TEXT.filled(reason)?;
                    card.shelve(reason);
                }
                Some(Status::Open) => {
                    (card.state, card.shelved, card.reason) = (State::Open, false, None)
                }
                Some(Status::Done) => finish(board, actor, &mut card)?,
            }
            board.save(&card)?;
        }
        if !changes.is_empty() {
            let ids = listed(changes.iter().map(|change| change.id));
            board.log(Verb::Import, None, format!("changes to task {ids} from {source}"));
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let imported = diff.changed.iter().filter(|card| card.old.origin.is_some());
        let mut changes =
            Vec::from_iter(imported.map(|card| Change::between(&card.old, &card.new, diff.by)));
        changes.retain(|change| !change.fields().is_empty());
        changes.sort_by_key(|change| change.id);
        if !changes.is_empty() && diff.added.is_empty() {
            replay.attempt(
                "update imported tasks",
                Reimport { changes: &changes, source: ANY_WORDS },
            );
        }
        Ok(())
    }
}

/// Makes a task one that arrived finished. It then waits for nothing, and nothing waits for it.
fn finish(board: &mut Board, actor: Actor, card: &mut Card) -> Result<()> {
    apply_draft(board, actor, card, &Draft { after: Some(Vec::new()), ..Draft::default() })?;
    free_dependents(board, card)?;
    (card.state, card.imported, card.shelved, card.reason) = (State::Merged, true, false, None);
    Ok(())
}
