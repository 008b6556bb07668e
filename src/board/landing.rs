//! The operations that move the landed tip: the commit at which the board says that the target branch
//! should be. `merge` first records the merge here, and only then moves the branch to that commit.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::{Card, State},
    claiming::send_back,
    difference::Difference,
    format::Format,
    ids::{Oid, TaskId},
    journal::Verb,
    operation::{ANY_WORDS, Operation, Replay},
    order::Registries,
    planning::free_dependents,
    sharing,
    sharing::Offer,
};
use crate::refuse;
use anyhow::Result;
use std::collections::BTreeMap;

/// How many merged tasks `add` looks back over.
const RECENT: usize = 20;
const FAILED_MERGES_TO_PARK: u32 = 3;

/// A commit that has passed the gate, and is ready to become the landed tip.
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
    /// The new [`Card::on_target`] of each task that lands, or whose commits are replaced.
    pub on_target: BTreeMap<TaskId, Vec<Oid>>,
    /// The tip of earlier work that `tip` holds as other commits, after a squash or a rebase.
    pub replaced: Option<Oid>,
}

impl Landing {
    /// Moves the landed tip, and points the cards at the commits that now carry their work.
    pub(super) fn move_tip(&self, board: &mut Board) -> Result<()> {
        for (&id, commits) in &self.on_target {
            board.save(&Card { on_target: commits.clone(), ..board.card(id)? })?;
        }
        board.update_ledger(|ledger| {
            ledger.landed = Some(self.tip.clone());
            ledger.pushed = self.pushed.clone();
            ledger.superseded.extend(self.replaced.clone());
        })
    }

    /// The landing that `diff` shows, without its tasks.
    pub(super) fn shown_by(diff: &Difference) -> Result<Option<Landing>> {
        let (old, new) = (diff.old.ledger()?, diff.new.ledger()?);
        let moved = diff.changed.iter().filter(|card| card.old.on_target != card.new.on_target);
        Ok(new.landed.as_ref().map(|tip| Landing {
            after: old.landed.clone(),
            tip: tip.clone(),
            pushed: new.pushed.clone(),
            tasks: Vec::new(),
            what: ANY_WORDS.into(),
            note: diff.changed.iter().find_map(|card| card.added_note()).unwrap_or(tip.clone()),
            on_target: moved.map(|card| (card.new.id, card.new.on_target.clone())).collect(),
            replaced: new.superseded.get(old.superseded.len()).cloned(),
        }))
    }
}

/// Marks verified tasks as merged, and moves the landed tip. Returns `None`, and changes nothing, if the
/// landed tip or one of the tasks has changed since the gate began.
#[derive(Clone)]
pub struct Land<'a> {
    pub landing: &'a Landing,
}

impl Operation for Land<'_> {
    type Output = Option<Vec<Card>>;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Option<Vec<Card>>> {
        let Land { landing } = self;
        actor.require(board, Power::Coordinate, "merge")?;
        let mut cards = Vec::new();
        for gated in &landing.tasks {
            match board.order().mergeable(gated.id, Registries::Granted, &cards) {
                Ok(card) if card.round == gated.round => cards.push(card),
                _ => return Ok(None),
            }
        }
        if board.ledger()?.landed != landing.after {
            return Ok(None);
        }
        for card in &mut cards {
            free_dependents(board, card)?;
            card.state = State::Merged;
            card.lease = None;
            card.landed = Some(landing.tip.clone());
            card.notes.push(landing.note.clone());
            board.record(Verb::Merge, card.clone(), None)?;
        }
        if cards.is_empty() {
            board.log(Verb::Merge, None, &landing.what);
        }
        landing.move_tip(board)?;
        board.update_ledger(|ledger| {
            ledger.recent.extend(cards.iter().map(|card| card.id));
            ledger.recent.drain(..ledger.recent.len().saturating_sub(RECENT));
        })?;
        cards.iter().map(|card| board.card(card.id)).collect::<Result<_>>().map(Some)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let (old, new) = (diff.old.ledger()?, diff.new.ledger()?);
        let merged = diff
            .changed
            .iter()
            .filter(|card| card.old.state != card.new.state && card.new.state == State::Merged);
        if let Some(landing) = Landing::shown_by(diff)?
            && (merged.clone().next().is_some()
                || (&old.landed, &old.pushed) != (&new.landed, &new.pushed))
        {
            // `recent` gives the order in which the last few tasks merged. The order of the others
            // does not affect the board.
            let mut tasks = Vec::from_iter(merged.map(|card| Card::clone(&card.old)));
            tasks.sort_by_key(|card| new.recent.iter().position(|id| *id == card.id));
            let tasks = diff.old.order().arrange(tasks, Registries::Granted);
            replay.attempt("merge", Land { landing: &Landing { tasks, ..landing } });
        }
        Ok(())
    }
}

/// Returns a task for rework because it cannot land as it was handed in: it conflicts, say, or turns
/// the gate red. One that keeps coming back is parked. Returns `None`, and changes nothing, if the task
/// has changed meanwhile.
#[derive(Clone)]
pub struct SendBack<'a> {
    /// The card as it was when the merge began.
    pub gated: &'a Card,
    pub reason: &'a str,
    pub blame: Blame,
}

/// Whether being sent back counts towards parking a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    Task,
    /// Any task in its place would have met this, as with a conflict in a lock file.
    Nobody,
}

impl Operation for SendBack<'_> {
    type Output = Option<Card>;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Option<Card>> {
        let SendBack { gated, reason, blame } = self;
        actor.require(board, Power::Coordinate, "merge")?;
        let mut card = board.card(gated.id)?;
        if !card.state.is_handed_in() || card.round != gated.round {
            return Ok(None);
        }
        // Format 1 did not count.
        card.failed_merges += u32::from(blame == Blame::Task && board.format()? > Format::FIRST);
        if card.failed_merges < FAILED_MERGES_TO_PARK {
            send_back(board, &mut card, reason)?;
        } else {
            card.record_sending_back(board.format()?, reason);
            let reason =
                format!("it failed to merge {FAILED_MERGES_TO_PARK} times, last since {reason}");
            card.remove_holder(State::Parked, Some(&reason));
        }
        board.record(Verb::Rework, card, Some(reason)).map(Some)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let is_back = |new: &Card| matches!(new.state, State::Rework | State::Open | State::Parked);
        if let Some(card) = diff.card(|old, new| old.state.is_handed_in() && is_back(new)) {
            let what = format!("send task {} back", card.old.id);
            let is_counted = card.new.failed_merges != card.old.failed_merges;
            let blame = if is_counted { Blame::Task } else { Blame::Nobody };
            replay.attempt(what, SendBack { gated: &card.old, reason: ANY_WORDS, blame });
        }
        Ok(())
    }
}

/// Takes the owner's word that work lands on `branch` from now on, starting at `tip`.
#[derive(Clone)]
pub struct Retarget<'a> {
    pub branch: &'a str,
    pub tip: &'a Oid,
    /// The landed tip from which `tip` was made.
    pub after: Option<&'a Oid>,
    /// Takes the place of any earlier offer.
    pub offer: Option<Offer<'a>>,
}

impl Operation for Retarget<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let Retarget { branch, tip, after, offer } = self;
        actor.require(board, Power::Own, "retarget")?;
        if board.ledger()?.landed.as_ref() != after {
            refuse!(Held, "more work has landed meanwhile", "run this again, to include it");
        }
        // Format 1 kept no earlier tips.
        let is_first_format = board.format()? == Format::FIRST;

        let mut config = (*board.config()?).clone();
        config.target = branch.into();
        board.set_config(config);
        board.update_ledger(|ledger| {
            ledger.pushed = None;
            if let Some(landed) = &mut ledger.landed {
                let earlier = std::mem::replace(landed, tip.clone());
                ledger.superseded.extend((!is_first_format).then_some(earlier));
            }
        })?;
        sharing::withdraw_offer(board)?;
        board.log(Verb::Retarget, None, format!("{branch} at {}", tip.short()));
        offer.map_or(Ok(()), |offer| offer.apply(board, actor))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let (old, new, branch) =
            (diff.old.ledger()?, diff.new.ledger()?, &diff.new.config()?.target);
        let offered = sharing::offered(diff.new)?;
        if *branch != diff.old.config()?.target
            || old.superseded != new.superseded
            || (diff.by.is_owner()
                && (old.landed != new.landed || offered != sharing::offered(diff.old)?))
        {
            // While nothing has landed and nothing is on offer, the tip is not stored.
            let tip = &new
                .landed
                .clone()
                .or(offered.clone())
                .map_or_else(|| "0".repeat(40).parse(), Ok)?;
            let offer = offered.as_ref().map(|commit| Offer { commit });
            replay.attempt("retarget", Retarget { branch, tip, after: old.landed.as_ref(), offer });
        }
        Ok(())
    }
}
