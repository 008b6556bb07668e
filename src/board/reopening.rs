//! The owner's operations on a task that has landed. `Undo` records that its change was reverted, and
//! `Reopen` returns it for more work on top of that change.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::{Card, State},
    claiming::send_back,
    difference::Difference,
    held_files::holders_of,
    ids::{TaskId, listed},
    journal::Verb,
    landing::Landing,
    limits,
    operation::{ANY_WORDS, Operation, Replay},
};
use crate::refuse;
use anyhow::Result;
use strum::VariantArray;

/// Lands the revert of a task, and parks the task. Unfinished tasks that come after it lose their
/// holders, and wait for it again. Returns `None`, and changes nothing, if the landed tip has moved
/// since the revert was made.
#[derive(Clone)]
pub struct Undo<'a> {
    pub id: TaskId,
    pub reason: &'a str,
    pub landing: &'a Landing,
}

impl Operation for Undo<'_> {
    type Output = Option<Card>;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Option<Card>> {
        let Undo { id, reason, landing } = self;
        let mut card = undoable(board, actor, id, reason)?;
        if board.ledger()?.landed != landing.after {
            return Ok(None);
        }
        forget_landing(board, &mut card)?;
        card.past_landings.iter_mut().for_each(|past| past.reverted = true);
        card.remove_holder(State::Parked, Some(&format!("the owner undid it: {reason}")));
        card.undone = true;
        card.notes.push(landing.note.clone());
        let mut later = coming_after(board, id)?;
        later.retain(|later| !later.state.is_finished() && !later.waits_for.contains(&id));
        card.blocks.extend(later.iter().map(|later| later.id));
        board.record(Verb::Undo, card, Some(reason))?;
        for mut later in later {
            later.waits_for.push(id);
            later.waits_for.sort();
            if later.state.is_held() {
                let why = format!("it comes after task {id}, which the owner has undone");
                later.remove_holder(State::Open, Some(&why));
                board.log(Verb::Release, Some(later.id), &later.title);
            }
            board.save(&later)?;
        }
        landing.move_tip(board)?;
        board.card(id).map(Some)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) = diff.card(|old, new| !old.undone && new.undone)
            && let Some(landing) = &Landing::shown_by(diff)?
        {
            let id = card.old.id;
            replay.attempt(format!("undo task {id}"), Undo { id, reason: ANY_WORDS, landing });
        }
        Ok(())
    }
}

/// The card, if this actor may undo it now.
pub fn undoable(board: &Board, actor: Actor, id: TaskId, reason: &str) -> Result<Card> {
    actor.require(board, Power::Own, "undo a task")?;
    limits::TEXT.filled(reason)?;
    let card = board.card(id)?;
    let state = card.state;
    if card.imported {
        refuse!(
            Refused,
            "task {id} was imported as finished, so the board knows none of its commits",
            "find them with `git log`, and use `git revert`"
        );
    }
    if card.landings().iter().all(|landing| landing.reverted) {
        let step = match state.is_handed_in() {
            true => format!("send it back: git artel reject {id} --reason TEXT"),
            false => format!("see where it stands: git artel show {id}"),
        };
        refuse!(Refused, "task {id} is {state}, and the target has nothing of it", "{step}");
    }
    if state.is_held() {
        let holder = listed(&card.holder);
        refuse!(Held, "{holder} is reworking task {id}", "first run: git artel release {id}");
    }
    Ok(card)
}

/// The tasks that were told to come after this one, and were not dropped.
pub fn coming_after(board: &Board, id: TaskId) -> Result<Vec<Card>> {
    let mut later = Vec::new();
    for state in State::VARIANTS.iter().filter(|state| **state != State::Dropped) {
        later.extend(board.in_state(*state)?.into_iter().filter(|card| card.after.contains(&id)));
    }
    later.sort_by_key(|card| card.id);
    Ok(later)
}

/// Returns a merged task for rework. Its change stays on the target, and the rework starts from there.
/// It goes to the session that did it, unless that has left or another task now holds its files.
#[derive(Clone)]
pub struct Reopen<'a> {
    pub id: TaskId,
    pub reason: &'a str,
}

impl Operation for Reopen<'_> {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let Reopen { id, reason } = self;
        actor.require(board, Power::Own, "reopen a task")?;
        limits::TEXT.filled(reason)?;
        let mut card = board.card(id)?;
        if !card.has_landed() {
            refuse!(
                Refused,
                "task {id} has not landed",
                "see where it stands: git artel show {id}"
            );
        }
        forget_landing(board, &mut card)?;
        card.submission = None;
        send_back(board, &mut card, reason)?;
        if !holders_of(board, id, &card.holds())?.is_empty() {
            card.remove_holder(State::Open, None);
        }
        board.record(Verb::Reopen, card, Some(reason))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let is_reopened = |old: &Card, new: &Card| old.has_landed() && !new.has_landed();
        if let Some(card) = diff.card(|old, new| is_reopened(old, new) && !new.undone) {
            let id = card.old.id;
            replay.attempt(format!("reopen task {id}"), Reopen { id, reason: ANY_WORDS });
        }
        Ok(())
    }
}

/// Moves what a task has landed into its past, so that further work starts afresh from the base, and
/// needs its own verdict and waivers.
fn forget_landing(board: &mut Board, card: &mut Card) -> Result<()> {
    card.past_landings = card.landings();
    (card.work, card.verdict, card.landed) = (None, None, None);
    (card.rejections, card.inconclusive, card.failed_merges) = (0, 0, 0);
    card.waivers.clear();
    // Its files have their numbers already, and hold up no later ones.
    card.numbers.clear();
    board.update_ledger(|ledger| ledger.recent.retain(|id| *id != card.id))
}
