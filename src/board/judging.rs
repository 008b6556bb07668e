//! The observer's operations on a submitted task: taking the lease, recording a verdict, waiving
//! findings and rejecting. The lease says which observer is verifying the task, so that two do not.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::{Card, State},
    claiming::send_back,
    difference::Difference,
    evidence::{Evidence, Waiver},
    format::Format,
    ids::{BreakId, Oid, TaskId, listed},
    journal::Verb,
    limits,
    operation::{ANY_WORDS, Operation, Replay},
};
use crate::refuse;
use anyhow::Result;

const REJECTIONS_TO_PARK: u32 = 3;
const INCONCLUSIVE_RUNS_TO_PARK: u32 = 2;

/// The result of one run of `verify`.
#[derive(Clone, Debug)]
pub enum Finding {
    Evidence(Evidence),
    /// The check is red on the commit, and green on its base.
    Red(String),
    Inconclusive(String),
}

/// Takes the lease on a submitted task, so that several observers can share one queue.
#[derive(Clone)]
pub struct TakeLease {
    /// `None` takes the first task in the queue.
    pub id: Option<TaskId>,
}

impl Operation for TakeLease {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let TakeLease { id } = self;
        actor.require(board, Power::Observe, "verify")?;
        let id = match id {
            Some(id) => id,
            None => match board.queues().to_verify(actor)?.first() {
                Some(card) => card.id,
                None => refuse!(
                    Nothing,
                    "no submission waits to be verified",
                    "see those that wait for a waiver or a rejection: git artel list --state submitted"
                ),
            },
        };
        let mut card = judgeable(board, actor, id, "verify")?;
        if card.lease.replace(actor.name.clone()).as_ref() == Some(actor.name) {
            return Ok(card);
        }
        board.record(Verb::Lease, card, None)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) = diff.card(|old, new| new.lease.is_some() && old.lease != new.lease) {
            replay.attempt(
                format!("verify task {}", card.old.id),
                TakeLease { id: Some(card.old.id) },
            );
        }
        Ok(())
    }
}

/// Gives the actor's lease back, after a run that said nothing about the task.
#[derive(Clone)]
pub struct EndLease<'a> {
    pub id: TaskId,
    pub why: &'a str,
}

impl Operation for EndLease<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let EndLease { id, why } = self;
        let mut card = board.card(id)?;
        if card.lease.take().as_ref() == Some(actor.name) {
            board.record(Verb::Unlease, card, Some(why))?;
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) = diff.card(|old, new| old.lease.is_some() && new.lease.is_none()) {
            let id = card.old.id;
            replay.attempt(format!("end the lease on task {id}"), EndLease { id, why: ANY_WORDS });
        }
        Ok(())
    }
}

/// Records the result of a run of `verify`, and ends the actor's lease. Returns the card, and the
/// result in a line.
#[derive(Clone)]
pub struct RecordVerdict<'a> {
    /// The card as it was when the run began.
    pub leased: &'a Card,
    pub finding: &'a Finding,
    /// Whether the task is to wait for a review by the observer's model.
    pub awaits_review: bool,
    /// The blob of the note that records it.
    pub note: Option<Oid>,
}

impl Operation for RecordVerdict<'_> {
    type Output = (Card, String);

    fn apply(self, board: &mut Board, actor: Actor) -> Result<(Card, String)> {
        let RecordVerdict { leased, finding, awaits_review, note } = self;
        let mut card = still_judgeable(board, actor, leased, "verify")?;
        if card.lease.take().as_ref() != Some(actor.name) {
            let (name, id) = (actor.name, card.id);
            refuse!(
                Held,
                "{name} went stale, and another observer took task {id} over",
                "go on: git artel next"
            );
        }
        card.notes.extend(note);
        let result = match finding {
            Finding::Evidence(evidence) => {
                // In format 1, further breaks were added to the verdict of whoever had begun it.
                let format = board.format()?;
                let continues = card.verdict.as_ref().is_some_and(|begun| begun.by == evidence.by);
                if !(continues && format == Format::FIRST) {
                    actor.require_own_name(&evidence.by)?;
                }
                card.awaits_review = awaits_review;
                card.apply_verdict(evidence.clone(), format)
            }
            Finding::Red(why) => {
                card.verdict = None;
                count_rejection(board, &mut card, why)?;
                format!("{}: {why}", card.state)
            }
            Finding::Inconclusive(why) => {
                let result = format!("inconclusive: {why}");
                card.inconclusive += 1;
                card.void_verdict();
                if card.inconclusive >= INCONCLUSIVE_RUNS_TO_PARK {
                    card.remove_holder(State::Parked, Some(&result));
                }
                result
            }
        };
        Ok((board.record(Verb::Verify, card, Some(&result))?, result))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let is_judged = |old: &Card, new: &Card| {
            (new.verdict.is_some() && old.verdict != new.verdict && old.waivers == new.waivers)
                || (old.lease.is_some() && new.lease.is_none())
        };
        if let Some(card) = diff.card(is_judged) {
            let (old, new) = (&*card.old, &card.new);
            let finding = &match &new.verdict {
                _ if new.inconclusive > old.inconclusive => Finding::Inconclusive(ANY_WORDS.into()),
                Some(verdict) => Finding::Evidence(verdict.clone()),
                None => Finding::Red(ANY_WORDS.into()),
            };
            let whose = if old.is_held_by(diff.by) { "its own " } else { "" };
            let what = format!("give a verdict on {whose}task {}", old.id);
            let (awaits_review, note) = (new.awaits_review, card.added_note());
            replay.attempt(what, RecordVerdict { leased: old, finding, awaits_review, note });
        }
        Ok(())
    }
}

/// Accepts survivors or unexamined lines as they are, with a reason. If nothing else stands in the way,
/// the task is then verified. Returns the card, and the result in a line.
#[derive(Clone)]
pub struct Waive<'a> {
    /// The card as the actor read it.
    pub seen: &'a Card,
    pub breaks: &'a [BreakId],
    pub reason: &'a str,
    /// The blob of the note that records it.
    pub note: Option<Oid>,
}

impl Operation for Waive<'_> {
    type Output = (Card, String);

    fn apply(self, board: &mut Board, actor: Actor) -> Result<(Card, String)> {
        let Waive { seen, breaks, reason, note } = self;
        let mut card = still_judgeable(board, actor, seen, "waive")?;
        limits::TEXT.filled(reason)?;
        let id = card.id;
        let Some(verdict) = card.verdict.clone() else {
            refuse!(Refused, "task {id} has no verdict yet", "run: git artel verify {id}");
        };
        for waived in breaks {
            if !verdict.has_finding(waived) {
                refuse!(
                    Usage,
                    "{waived} is not a survivor of task {id}, nor one of its unexamined places",
                    "see them: git artel show {id}"
                );
            }
            card.waivers.retain(|waiver| waiver.id != *waived);
            card.waivers.push(Waiver {
                id: waived.clone(),
                by: actor.name.clone(),
                reason: reason.into(),
            });
        }
        card.notes.extend(note);
        let result = card.apply_verdict(verdict, board.format()?);
        Ok((
            board.record(Verb::Waive, card, Some(&format!("{}; {result}", listed(breaks))))?,
            result,
        ))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) =
            diff.card(|old, new| old.waivers != new.waivers || old.notes != new.notes)
            && let (Some(verdict), Some(last)) = (&card.old.verdict, card.new.waivers.last())
        {
            // The new waivers are the last ones, and share an author and a reason.
            let is_new = |waiver: &&Waiver| {
                (&waiver.by, &waiver.reason) == (&last.by, &last.reason)
                    && verdict.has_finding(&waiver.id)
            };
            let newest_first = card.new.waivers.iter().rev().take_while(is_new);
            let mut breaks = Vec::from_iter(newest_first.map(|waiver| waiver.id.clone()));
            breaks.reverse();
            let (seen, reason, note) = (&*card.old, &last.reason, card.added_note());
            let what = format!("waive a finding of task {}", seen.id);
            replay.attempt(what, Waive { seen, breaks: &breaks, reason, note });
        }
        Ok(())
    }
}

/// Sends a submitted task back to its holder, with a reason. Returns the card, and the result in a line.
#[derive(Clone)]
pub struct Reject<'a> {
    /// The card as the actor read it.
    pub seen: &'a Card,
    pub reason: &'a str,
    /// The blob of the note that records it.
    pub note: Option<Oid>,
}

impl Operation for Reject<'_> {
    type Output = (Card, String);

    fn apply(self, board: &mut Board, actor: Actor) -> Result<(Card, String)> {
        let Reject { seen, reason, note } = self;
        let mut card = unchanged_since(seen, rejectable(board, actor, seen.id)?)?;
        limits::TEXT.filled(reason)?;
        card.notes.extend(note);
        count_rejection(board, &mut card, reason)?;
        let result = format!("{}: {reason}", card.state);
        Ok((board.record(Verb::Reject, card, Some(&result))?, result))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(card) = diff.card(|old, new| new.rejections > old.rejections) {
            let reject = Reject { seen: &card.old, reason: ANY_WORDS, note: card.added_note() };
            replay.attempt(format!("reject task {}", card.old.id), reject);
        }
        Ok(())
    }
}

/// Counts a rejection. The task goes back to its holder, or is parked if it has had too many.
fn count_rejection(board: &Board, card: &mut Card, reason: &str) -> Result<()> {
    card.rejections += 1;
    if card.rejections < REJECTIONS_TO_PARK {
        return send_back(board, card, reason);
    }
    card.record_sending_back(board.format()?, reason);
    card.remove_holder(
        State::Parked,
        Some(&format!("rejected {REJECTIONS_TO_PARK} times, last for: {reason}")),
    );
    Ok(())
}

/// The card, if this actor may pass judgement on it now.
pub fn judgeable(board: &Board, actor: Actor, id: TaskId, verb: &str) -> Result<Card> {
    actor.require(board, Power::Observe, verb)?;
    let (card, name) = (handed_in(board, id)?, actor.name);
    if card.submitted()?.proof.by == *name {
        refuse!(
            Refused,
            "{name} submitted task {id}, and nobody judges their own commit",
            "leave it to an observer"
        );
    }
    if let Some(other) = board.queues().other_verifier(actor, &card)? {
        refuse!(Held, "{other} is verifying task {id}", "take the next: git artel verify");
    }
    Ok(card)
}

/// The card, if this actor may reject it now. The owner may, whoever else is judging it.
pub fn rejectable(board: &Board, actor: Actor, id: TaskId) -> Result<Card> {
    if !actor.name.is_owner() {
        return judgeable(board, actor, id, "reject");
    }
    if board.card(id)?.has_landed() {
        refuse!(Refused, "task {id} has landed", "revert it: git artel undo {id} --reason TEXT");
    }
    handed_in(board, id)
}

fn handed_in(board: &Board, id: TaskId) -> Result<Card> {
    let card = board.card(id)?;
    let state = card.state;
    if !state.is_handed_in() {
        refuse!(
            Refused,
            "task {id} is {state}, not submitted",
            "see what is: git artel list --state submitted"
        );
    }
    Ok(card)
}

fn still_judgeable(board: &Board, actor: Actor, seen: &Card, verb: &str) -> Result<Card> {
    unchanged_since(seen, judgeable(board, actor, seen.id, verb)?)
}

/// Refuses if the submission, check, kind or scope has changed since `seen`. A judgement of the old
/// ones must not count for the new.
fn unchanged_since(seen: &Card, card: Card) -> Result<Card> {
    let id = seen.id;
    if card.round != seen.round {
        refuse!(
            Refused,
            "task {id} changed meanwhile, so this result is void",
            "run: git artel verify {id}"
        );
    }
    Ok(card)
}
