//! The board's state machine. Every change to a board is one [`Operation`], and that operation's
//! `apply` is the only place that says who may make the change and what it does.
//!
//! A command builds an operation from its arguments and has the store commit the result. A receiver
//! of someone else's commit has only the boards before and after it, so it works out the operation
//! from their difference and applies it again. See `conformance`.

use super::{Board, actor::Actor, difference::Difference, ids::Name};
use anyhow::Result;
use jiff::Timestamp;

/// Stands in for a reason or a message when an operation is replayed. The wording is the writer's
/// choice, so a receiver does not compare it.
pub const ANY_WORDS: &str = "(the writer's own words)";

/// One kind of change to the board, with its arguments.
pub trait Operation: Clone {
    type Output;

    /// The rule: makes the change in memory, or refuses. It does no I/O and reads no clock, so after
    /// a lost race it can simply run again. After a refusal the board may be half changed, and must
    /// be thrown away.
    fn apply(self, board: &mut Board, actor: Actor) -> Result<Self::Output>;

    /// If `diff` looks like the work of this operation, reads the arguments out of it and passes
    /// them to [`Replay::attempt`]. This is only a guess and grants nothing: a commit is accepted
    /// only if `apply` then makes the very same change.
    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()>;
}

/// Applies guessed operations, each to its own copy of the board as it was before a commit.
pub struct Replay<'a> {
    board: &'a Board,
    by: &'a Name,
    now: Option<Timestamp>,
    pub attempts: Vec<Attempt>,
}

/// What one guessed operation did.
pub struct Attempt {
    /// Completes the sentence "NAME may not …".
    pub what: String,
    /// The board that the rule made, or its refusal.
    pub result: Result<Board>,
}

impl<'a> Replay<'a> {
    /// `now` is the time at which `by` wrote the commit, if a letter or the like in it tells.
    pub fn new(board: &'a Board, by: &'a Name, now: Option<Timestamp>) -> Replay<'a> {
        Replay { board, by, now, attempts: Vec::new() }
    }

    pub fn now(&self) -> Option<Timestamp> {
        self.now
    }

    /// `what` completes the sentence "NAME may not …".
    pub fn attempt(&mut self, what: impl Into<String>, operation: impl Operation) {
        self.attempt_at(self.now.unwrap_or_default(), what, operation);
    }

    /// For an operation that stores the time at which it ran.
    pub fn attempt_at(
        &mut self,
        now: Timestamp,
        what: impl Into<String>,
        operation: impl Operation,
    ) {
        let mut board = self.board.clone();
        // Nobody can check later who was silent, so the writer gets the benefit of the doubt. No
        // rule allows less when others are silent.
        let actor = Actor { name: self.by, now, is_live: &|_| false };
        let result = operation.apply(&mut board, actor).map(|_| board);
        self.attempts.push(Attempt { what: what.into(), result });
    }
}
