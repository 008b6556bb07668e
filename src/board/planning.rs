//! The operations that say what the tasks are: adding, editing and dropping one, and writing a note on one.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::{Card, LOWEST_PRIORITY, Remark, State, TaskKind, Work},
    claiming::send_back,
    difference::Difference,
    held_files::refuse_overlap,
    ids::{Name, TaskId},
    journal::Verb,
    limits,
    numbering::IssueNumber,
    operation::{ANY_WORDS, Operation, Replay},
    scope::Glob,
    submitting::require_allowed_files,
};
use crate::refuse;
use anyhow::Result;

/// The fields that `add` and `edit` set. `None` leaves one as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub title: Option<String>,
    pub scope: Option<Vec<Glob>>,
    pub after: Option<Vec<TaskId>>,
    /// An empty command removes the task's own.
    pub check: Option<String>,
    pub priority: Option<u8>,
    pub kind: Option<TaskKind>,
    pub body: Option<String>,
    /// Allows a title that another task has.
    pub again: bool,
}

impl Draft {
    /// The draft with which `by` turns the card `old` into `new`.
    pub(super) fn between(old: &Card, new: &Card, by: &Name) -> Draft {
        fn if_changed<T: Clone + PartialEq>(old: &T, new: &T) -> Option<T> {
            (old != new).then(|| new.clone())
        }
        let check =
            if by.is_owner() || old.check != new.check { &new.check } else { &new.extra_check };
        let is_same_check = (&old.check, &old.extra_check) == (&new.check, &new.extra_check);
        Draft {
            title: if_changed(&old.title, &new.title),
            scope: if_changed(&old.scope, &new.scope),
            after: if_changed(&old.after, &new.after),
            check: (!is_same_check).then(|| check.clone().unwrap_or_default()),
            priority: if_changed(&old.priority, &new.priority),
            kind: (old.kind != new.kind || old.eased_by != new.eased_by).then_some(new.kind),
            body: if_changed(&old.body, &new.body),
            again: true,
        }
    }
}

/// Adds an open task under the next id.
#[derive(Clone)]
pub struct AddTask<'a> {
    pub draft: &'a Draft,
    /// The counters from which it takes a number, each with the highest number that a file has.
    pub numbers: &'a [(Name, u64)],
}

impl Operation for AddTask<'_> {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let AddTask { draft, numbers } = self;
        actor.require(board, Power::Coordinate, "add a task")?;
        let mut card = new_card(board)?;
        let id = card.id;
        apply_draft(board, actor, &mut card, draft)?;
        limits::TITLE.filled(&card.title)?;

        board.record(Verb::Add, card, None)?;
        for (counter, floor) in numbers {
            IssueNumber { counter, task: Some(id), floor: *floor }.apply(board, actor)?;
        }
        board.card(id)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) = diff.added.first().filter(|card| card.origin.is_none()) {
            let draft = &Draft::between(&Card::new(card.id, String::new()), card, diff.by);
            let floors =
                card.numbers.iter().map(|(counter, n)| (counter.clone(), n.saturating_sub(1)));
            replay.attempt("add a task", AddTask { draft, numbers: &Vec::from_iter(floors) });
        }
        Ok(())
    }
}

/// A blank card under the next id, for the caller to fill in and record.
pub fn new_card(board: &mut Board) -> Result<Card> {
    let id = board.update_ledger(|ledger| {
        ledger.last_id += 1;
        TaskId(ledger.last_id)
    })?;
    Ok(Card::new(id, String::new()))
}

/// Changes what a task is. A new scope, check or kind voids its verdict. A parked task opens again,
/// unless it waits for the owner's answer. One that was undone or shelved opens only by the owner's edit.
#[derive(Clone)]
pub struct EditTask<'a> {
    pub id: TaskId,
    pub draft: &'a Draft,
}

impl Operation for EditTask<'_> {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let EditTask { id, draft } = self;
        actor.require(board, Power::Coordinate, "edit a task")?;
        let old = board.unfinished(id)?;
        let mut card = old.clone();
        apply_draft(board, actor, &mut card, draft)?;
        if card.state.is_held() && (!card.needs_same_proof_as(&old) || card.scope != old.scope) {
            refuse_overlap(board, &card)?;
            card.void_verdict();
            if let (State::Submitted, Some(submission)) = (card.state, &card.submission)
                && let Err(refusal) = require_allowed_files(board, &card, &submission.files)
            {
                send_back(board, &mut card, &refusal.to_string())?;
            }
        }
        if actor.name.is_owner() {
            if card.shelved && card.state == State::Parked {
                card.reason = None;
            }
            (card.undone, card.shelved) = (false, false);
        }
        card.reopen_if_parked();
        if card == old { Ok(card) } else { board.record(Verb::Edit, card, None) }
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let no_change = Draft { again: true, ..Draft::default() };
        let is_edit = |old: &Card, new: &Card| {
            Draft::between(old, new, diff.by) != no_change
                || (old.undone, old.shelved) != (new.undone, new.shelved)
                || (old.state == State::Parked && new.state == State::Open)
        };
        if let Some(card) = diff.card(is_edit) {
            let (id, draft) = (card.old.id, Draft::between(&card.old, &card.new, diff.by));
            // Naming the same dependencies again may reorder the `blocks` of each.
            for after in [draft.after.clone(), Some(card.new.after.clone())] {
                let draft = &Draft { after, ..draft.clone() };
                replay.attempt(format!("edit task {id}"), EditTask { id, draft });
            }
        }
        Ok(())
    }
}

/// Gives a task up for good.
#[derive(Clone)]
pub struct DropTask<'a> {
    pub id: TaskId,
    pub reason: Option<&'a str>,
    /// What the holder has done so far, already pinned.
    pub work: Option<Work>,
}

impl Operation for DropTask<'_> {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let DropTask { id, reason, work } = self;
        actor.require(board, Power::Coordinate, "drop a task")?;
        let mut card = board.card(id)?;
        if card.state == State::Dropped {
            return Ok(card);
        }
        board.unfinished(id)?;
        reason.map(|reason| limits::TEXT.filled(reason)).transpose()?;
        card.work = work.or(card.work);
        card.remove_holder(State::Dropped, reason);
        board.record(Verb::Drop, card, reason)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) =
            diff.card(|old, new| old.state != new.state && new.state == State::Dropped)
        {
            let (id, reason) = (card.old.id, card.new.reason.as_ref().and(Some(ANY_WORDS)));
            replay.attempt(
                format!("drop task {id}"),
                DropTask { id, reason, work: card.saved_work() },
            );
        }
        Ok(())
    }
}

/// Adds a note in the actor's name to any task, even a finished one.
#[derive(Clone)]
pub struct AddRemark<'a> {
    pub id: TaskId,
    pub text: &'a str,
}

impl Operation for AddRemark<'_> {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let AddRemark { id, text } = self;
        actor.require(board, Power::Speak, "write a note")?;
        limits::TEXT.filled(text)?;
        let mut card = board.card(id)?;
        card.remarks.push(Remark { by: actor.name.clone(), at: actor.now, text: text.into() });
        board.save(&card)?;
        board.log(Verb::Note, Some(id), text);
        Ok(card)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) = diff.card(|old, new| old.remarks != new.remarks)
            && let Some(Remark { at, text, .. }) = card.new.remarks.last()
        {
            let id = card.old.id;
            replay.attempt_at(*at, format!("write a note on task {id}"), AddRemark { id, text });
        }
        Ok(())
    }
}

/// Sets the fields that `draft` gives on the card, which the caller then saves.
pub(super) fn apply_draft(
    board: &mut Board,
    actor: Actor,
    card: &mut Card,
    draft: &Draft,
) -> Result<()> {
    let format = board.format()?;
    if let Some(title) = &draft.title {
        limits::TITLE.filled(title)?;
        if let Some(twin) =
            board.index().titled(title)?.into_iter().find(|twin| *twin != card.id && !draft.again)
        {
            let state = board.card(twin)?.state;
            refuse!(
                Refused,
                "task {twin} ({state}) has this title",
                "read it: git artel show {twin}; if this is other work, pass --again"
            );
        }
        card.title = title.clone();
    }
    if let Some(priority) = draft.priority {
        if priority > LOWEST_PRIORITY {
            refuse!(
                Usage,
                "there is no priority {priority}",
                "give 0 (most urgent) to {LOWEST_PRIORITY}"
            );
        }
        card.priority = priority;
    }
    if let Some(scope) = &draft.scope {
        card.scope.clear();
        card.widen(scope)?;
    }
    if let Some(check) = &draft.check {
        card.set_check(actor.name, check, format)?;
    }
    if let Some(body) = &draft.body {
        limits::BODY.fits(body.len())?;
        card.body = body.clone();
    }
    if let Some(kind) = draft.kind {
        card.set_kind(actor.name, kind, format)?;
    }
    draft.after.as_ref().map_or(Ok(()), |after| set_dependencies(board, card, after))
}

/// Ends the wait of the tasks that come after this one, which the caller then saves as merged.
pub(super) fn free_dependents(board: &mut Board, card: &mut Card) -> Result<()> {
    for blocked in std::mem::take(&mut card.blocks) {
        let mut blocked = board.card(blocked)?;
        blocked.waits_for.retain(|earlier| *earlier != card.id);
        board.save(&blocked)?;
    }
    Ok(())
}

/// Replaces the card's dependencies, and updates the `blocks` of the old and the new ones.
fn set_dependencies(board: &mut Board, card: &mut Card, after: &[TaskId]) -> Result<()> {
    let id = card.id;
    for old in std::mem::take(&mut card.waits_for) {
        let mut old = board.card(old)?;
        old.blocks.retain(|blocked| *blocked != id);
        board.save(&old)?;
    }
    card.after = after.to_vec();
    card.after.sort();
    card.after.dedup();
    // Nothing can wait for a task that is only now being added.
    if board.card(id).is_ok() {
        board.order().refuse_cycle(id, &card.after)?;
    }
    for &earlier in &card.after {
        let mut dependency = board.card(earlier)?;
        match dependency.state {
            State::Merged => continue,
            State::Dropped => refuse!(
                Refused,
                "task {earlier} was dropped, so nothing can come after it",
                "leave it out of --after"
            ),
            _ if card.state.is_held() => refuse!(
                Refused,
                "task {id} has begun, without the code of task {earlier}",
                "first run: git artel release {id}"
            ),
            _ => {}
        }
        dependency.blocks.push(id);
        board.save(&dependency)?;
        card.waits_for.push(earlier);
    }
    Ok(())
}

impl Card {
    /// Adds to the scope those globs that it does not have yet.
    pub(super) fn widen(&mut self, globs: &[Glob]) -> Result<()> {
        let most = limits::SCOPE_GLOBS;
        if self.scope.len() + globs.len() > most {
            refuse!(
                Usage,
                "a scope holds at most {most} globs",
                "name folders instead of files: 'src/auth/**'"
            );
        }
        for glob in globs {
            if !self.scope.contains(glob) {
                self.scope.push(glob.clone());
            }
        }
        Ok(())
    }

    /// Opens a parked task with its counts reset, unless it waits for the owner.
    pub fn reopen_if_parked(&mut self) {
        if self.state == State::Parked && !self.waits_for_owner() {
            self.state = State::Open;
            (self.rejections, self.inconclusive, self.failed_merges) = (0, 0, 0);
        }
    }
}
