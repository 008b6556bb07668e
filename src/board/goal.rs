//! The goal: what the owner wants, in prose. The coordinator cuts it into tasks, and says when it is met.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::State,
    difference::Difference,
    ids::Name,
    journal::Verb,
    limits,
    operation::{Operation, Replay},
};
use crate::refuse;
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const GOAL: &str = "goal.yaml";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub text: String,
    pub at: Timestamp,
    /// The id of the newest task when the goal was set. Later tasks were added for it.
    pub last_task_before: u32,
    #[serde(default)]
    pub met: Option<Met>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub escalation: Option<Escalation>,
}

/// The statement that a goal is met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Met {
    pub why: String,
    pub by: Name,
    pub at: Timestamp,
}

/// The item in the owner's queue with which the coordinator answered a standstill.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Escalation {
    pub item: u32,
    /// The value of [`progress`] at that standstill.
    pub progress: u32,
}

impl Board {
    pub fn goal(&self) -> Result<Option<Rc<Goal>>> {
        self.get(GOAL)
    }
}

/// Whether the goal is met, and no task has come up since that the crew can work on.
pub fn is_done(board: &Board) -> Result<bool> {
    Ok(board.goal()?.is_some_and(|goal| goal.met.is_some())
        && board.queues().first_that_can_go_on()?.is_none())
}

/// The goal, if it is not met and no task can go on without the owner. That is a standstill.
pub fn at_standstill(board: &Board) -> Result<Option<Rc<Goal>>> {
    match board.goal()?.filter(|goal| goal.met.is_none()) {
        Some(goal) if board.queues().first_that_can_go_on()?.is_none() => Ok(Some(goal)),
        _ => Ok(None),
    }
}

/// A number that grows whenever a task is added or finished, and so tells two standstills apart.
pub fn progress(board: &Board) -> Result<u32> {
    Ok(board.ledger()?.last_id + board.count_of(State::Merged)? + board.count_of(State::Dropped)?)
}

/// Records that `item` is the coordinator's answer to the present standstill.
pub fn record_escalation(board: &mut Board, goal: &Goal, item: u32) -> Result<()> {
    let escalation = Some(Escalation { item, progress: progress(board)? });
    board.records_mut().put(GOAL, Goal { escalation, ..goal.clone() });
    Ok(())
}

/// The owner sets the goal, in place of any earlier one.
#[derive(Clone)]
pub struct SetGoal<'a> {
    /// `None` leaves the board with no goal.
    pub text: Option<&'a str>,
}

impl Operation for SetGoal<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        actor.require(board, Power::Own, "set the goal")?;
        match (self.text, board.goal()?) {
            (None, None) => {}
            (None, Some(_)) => {
                board.records_mut().remove(GOAL);
                board.log(Verb::Goal, None, "cleared");
            }
            // Running `up --goal` again must not make the crew start over.
            (Some(text), Some(old)) if old.text == text && old.met.is_none() => {}
            (Some(text), _) => {
                limits::GOAL.filled(text)?;
                let goal = Goal {
                    text: text.into(),
                    at: actor.now,
                    last_task_before: board.ledger()?.last_id,
                    met: None,
                    escalation: None,
                };
                board.records_mut().put(GOAL, goal);
                board.log(Verb::Goal, None, text);
            }
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        match (diff.old.goal()?, diff.new.goal()?) {
            (Some(_), None) => replay.attempt("clear the goal", SetGoal { text: None }),
            (old, Some(new))
                if new.met.is_none() && new.escalation.is_none() && old.as_ref() != Some(&new) =>
            {
                replay.attempt_at(new.at, "set the goal", SetGoal { text: Some(&new.text) })
            }
            _ => {}
        }
        Ok(())
    }
}

/// The coordinator says that the goal is met, and why. Saying it again changes nothing.
#[derive(Clone)]
pub struct MeetGoal<'a> {
    pub why: &'a str,
}

impl Operation for MeetGoal<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let MeetGoal { why } = self;
        actor.require(board, Power::Coordinate, "say that the goal is met")?;
        limits::TEXT.filled(why)?;
        let Some(goal) = board.goal()? else {
            refuse!(Refused, "the board has no goal", "the owner sets one: git artel goal TEXT");
        };
        if goal.met.is_some() {
            return Ok(());
        }
        if let Some(card) = board.queues().first_that_can_go_on()? {
            let (id, state) = (card.id, card.state);
            refuse!(
                Refused,
                "task {id} is still {state}, so the goal cannot be called met yet",
                "wait for it: git artel next --wait; or, if it is not needed: git artel drop {id}"
            );
        }
        let met = Some(Met { why: why.into(), by: actor.name.clone(), at: actor.now });
        board.records_mut().put(GOAL, Goal { met, ..Goal::clone(&goal) });
        board.log(Verb::Met, None, why);
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let met = |board: &Board| anyhow::Ok(board.goal()?.and_then(|goal| goal.met.clone()));
        if let (None, Some(Met { why, at, .. })) = (met(diff.old)?, &met(diff.new)?) {
            replay.attempt_at(*at, "say that the goal is met", MeetGoal { why });
        }
        Ok(())
    }
}
