//! The review: the turn in which an observer's model reads a change and adds breaks of its own. While
//! it is due, the task stays submitted, whatever its verdict.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::Actor,
    card::{Card, State},
    difference::Difference,
    journal::Verb,
    judging::judgeable,
    operation::{Operation, Replay},
};
use anyhow::Result;

impl Card {
    /// Whether it has a verdict, and waits for its review to end.
    pub fn is_in_review(&self) -> bool {
        self.awaits_review && self.state == State::Submitted && self.verdict.is_some()
    }
}

/// Ends a task's review, and lets its verdict decide its state. It changes nothing if the task is no
/// longer in the review of `seen`. Returns the card.
#[derive(Clone)]
pub struct EndReview<'a> {
    /// The card as it was when the review began.
    pub seen: &'a Card,
    /// Why the model's turn failed, if it did.
    pub failure: Option<&'a str>,
}

impl Operation for EndReview<'_> {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let EndReview { seen, failure } = self;
        let mut card = board.card(seen.id)?;
        let is_due = card.is_in_review() && card.round == seen.round;
        let Some(verdict) = card.verdict.clone().filter(|_| is_due) else { return Ok(card) };
        judgeable(board, actor, card.id, "review")?;
        card.awaits_review = false;
        let result = card.apply_verdict(verdict, board.format()?);
        match failure {
            Some(why) => board.record(Verb::Unreviewed, card, Some(&format!("{why}; {result}"))),
            None => board.record(Verb::Review, card, Some(&result)),
        }
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let has_ended = |old: &Card, new: &Card| {
            old.is_in_review() && !new.awaits_review && old.round == new.round
        };
        if let Some(card) = diff.card(has_ended) {
            let what = format!("end the review of task {}", card.old.id);
            replay.attempt(what, EndReview { seen: &card.old, failure: None });
        }
        Ok(())
    }
}
