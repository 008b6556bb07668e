//! The gate's rule: which moves of the target branch may pass, and the exceptions that the owner has
//! recorded. `ops/gate` finds the facts in the repository, and asks here.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    config::Config,
    difference::Difference,
    ids::{Name, Oid, TaskId},
    journal::Verb,
    limits,
    operation::{Operation, Replay},
    sharing,
    sharing::Offer,
};
use crate::refuse;
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const ALLOWED: &str = "allowed.yaml";

/// The owner's word that a commit, with its history, may reach the target unverified.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    pub commit: Oid,
    /// The commit's tree. A commit that the gate refused and the owner makes again has a new id,
    /// but the same tree.
    pub tree: Oid,
    pub reason: String,
    pub at: Timestamp,
}

/// How a commit was recognised as a task's work: it is the task's commit, it has the same patch
/// id, or it has a file exactly as the task wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum MatchedBy {
    Ancestry,
    Patch,
    Blob,
}

/// What ties a commit to a task.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trace {
    pub task: TaskId,
    /// How the commit was matched to the task. The name is a key of the JSON output.
    pub likeness: MatchedBy,
    /// For a blob, its path.
    pub file: Option<String>,
}

/// A commit that is new to the target, and has neither landed nor been allowed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Arrival {
    pub commit: Oid,
    pub trace: Option<Trace>,
}

impl Arrival {
    /// Whether the gate stops this commit. It always stops a task's work, and under the strict
    /// policy it stops everything.
    pub fn offends(&self, policy: Policy) -> bool {
        policy == Policy::Strict || self.trace.is_some()
    }
}

impl std::fmt::Display for Arrival {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let commit = self.commit.short();
        let Some(Trace { task, likeness, file }) = &self.trace else {
            return write!(f, "{commit} did not come through git artel merge");
        };
        let file = file.as_deref().unwrap_or_default();
        match likeness {
            MatchedBy::Ancestry => write!(f, "{commit} is a commit of task {task}"),
            MatchedBy::Patch => write!(f, "{commit} makes the same change as task {task}"),
            MatchedBy::Blob => write!(f, "{commit} has {file} as task {task} wrote it"),
        }
    }
}

/// Which of the owner's own commits may reach the target without `merge`. Under either policy, a
/// commit that has an [`Allowance`] may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Any commit that contains no task's work.
    Lenient,
    /// No commit. A clone applies this if the setting `strict` is on. The server's hook and CI
    /// always apply it, since they cannot tell whether it is the owner who pushes.
    Strict,
}

impl Policy {
    pub fn of(config: &Config) -> Policy {
        if config.strict { Policy::Strict } else { Policy::Lenient }
    }
}

/// What is being done to the target.
#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// Forward, and no further than the landed tip.
    CatchUp,
    Delete,
    To {
        tip: Oid,
        /// Whether it takes commits off the target.
        rewinds: bool,
        /// The commits that are new to the target, newest first. Under the strict policy their
        /// traces may be left out.
        arrivals: Vec<Arrival>,
    },
}

/// Refuses a move of the target that the gate stops.
pub fn admit(board: &Board, by: &Name, change: &Move, policy: Policy) -> Result<()> {
    let (target, strict) = (&board.config()?.target, policy == Policy::Strict);
    match change {
        Move::CatchUp => Ok(()),
        _ if !by.is_owner() => {
            let who = match *by == Name::guest() {
                true => "an agent that has not joined the crew".into(),
                false => format!("the session {by}"),
            };
            refuse!(
                Refused,
                "{who} may not move or delete {target}",
                "commit on a task's branch and run `git artel submit`; verified work lands by `git artel merge`"
            )
        }
        Move::Delete if strict => refuse!(
            Refused,
            "the gate is strict, and {target} may not be deleted",
            "first name another target: git artel retarget BRANCH"
        ),
        Move::Delete => Ok(()),
        Move::To { tip, rewinds, arrivals } => {
            let allow = format!("git artel allow {} --reason TEXT", tip.short());
            if let Some(arrival) = arrivals.iter().find(|arrival| arrival.offends(policy)) {
                let Some(Trace { task, .. }) = &arrival.trace else {
                    refuse!(
                        Refused,
                        "the gate on {target} is strict, and {arrival}",
                        "make it a task, or record an exception and try again: {allow}"
                    );
                };
                let state = board.card(*task)?.state;
                let by_merge = match state.is_finished() {
                    true => "make it a new task".into(),
                    false => format!("have it verified and run `git artel merge {task}`"),
                };
                refuse!(
                    Refused,
                    "{target} takes task work only through git artel merge: {arrival} ({state})",
                    "{by_merge}, or record an exception and try again: {allow}"
                );
            }
            let is_allowed = allowances(board)?.iter().any(|allowed| allowed.commit == *tip);
            if strict && *rewinds && !is_allowed {
                refuse!(
                    Refused,
                    "the gate is strict, and this takes commits off {target}",
                    "record an exception and try again: {allow}"
                );
            }
            Ok(())
        }
    }
}

pub fn allowances(board: &Board) -> Result<Rc<Vec<Allowance>>> {
    board.get_or_default(ALLOWED)
}

/// Records an exception to the gate. Allowing a commit again changes nothing.
#[derive(Clone)]
pub struct Allow<'a> {
    pub commit: &'a Oid,
    pub tree: &'a Oid,
    pub reason: &'a str,
    /// Set to also offer `commit` to the crew of a shared board, so that tasks may start from it
    /// although the owner has not pushed it. See [`Offer`].
    pub offer: Option<Offer<'a>>,
}

impl Operation for Allow<'_> {
    type Output = Allowance;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Allowance> {
        let Allow { commit, tree, reason, offer } = self;
        actor.require(board, Power::Own, "allow a commit through the gate")?;
        limits::TEXT.filled(reason)?;
        let known = allowances(board)?.iter().find(|known| known.commit == *commit).cloned();
        let (commit, tree) = (commit.clone(), tree.clone());
        let allowance = Allowance { commit, tree, reason: reason.into(), at: actor.now };
        if known.is_none() {
            board.log(Verb::Allow, None, format!("{} ({reason})", allowance.commit.short()));
            board
                .records_mut()
                .update(ALLOWED, |all: &mut Vec<Allowance>| all.push(allowance.clone()))?;
        }
        offer.map(|offer| offer.apply(board, actor)).transpose()?;
        Ok(known.unwrap_or(allowance))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let (old, new) = (allowances(diff.old)?, allowances(diff.new)?);
        if let Some(Allowance { commit, tree, reason, at }) = new.last().filter(|_| old != new) {
            let is_offered = sharing::offered(diff.new)?.as_ref() == Some(commit);
            let allow =
                Allow { commit, tree, reason, offer: is_offered.then_some(Offer { commit }) };
            replay.attempt_at(*at, "allow a commit through the gate", allow);
        }
        Ok(())
    }
}
