//! The gate's rule: which moves of the target may pass, and the owner's recorded exceptions.

use super::{
    Board,
    crew::{Actor, Power},
    ids::{Name, Oid, TaskId},
    limits,
};
use crate::{refuse, word_enum};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const ALLOWED: &str = "allowed.yaml";

/// The owner's word that a commit, with its history, may reach the target unverified.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    pub commit: Oid,
    /// A refused commit that is made again has a new id, and the same tree.
    pub tree: Oid,
    pub reason: String,
    pub at: Timestamp,
}

word_enum! {
    /// How a commit was known for a task's work.
    Likeness {
        Ancestry = "ancestry",
        Patch = "patch",
        Blob = "blob",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trace {
    pub task: TaskId,
    pub likeness: Likeness,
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
    /// Task work never passes, and under the strict rule nothing does.
    pub fn offends(&self, strict: bool) -> bool {
        strict || self.trace.is_some()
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
            Likeness::Ancestry => write!(f, "{commit} is a commit of task {task}"),
            Likeness::Patch => write!(f, "{commit} makes the same change as task {task}"),
            Likeness::Blob => write!(f, "{commit} has {file} as task {task} wrote it"),
        }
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
        /// Newest first. The strict rule needs no traces.
        arrivals: Vec<Arrival>,
    },
}

impl Board {
    /// Refuses a move that the gate stops. `strict` is the setting in a clone's hook, and true
    /// wherever nobody can tell who moves the target.
    pub fn admit(&self, by: &Name, change: &Move, strict: bool) -> Result<()> {
        let target = &self.config()?.target;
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
                if let Some(arrival) = arrivals.iter().find(|arrival| arrival.offends(strict)) {
                    let Some(Trace { task, .. }) = &arrival.trace else {
                        refuse!(
                            Refused,
                            "the gate on {target} is strict, and {arrival}",
                            "make it a task, or record an exception and try again: {allow}"
                        );
                    };
                    let state = self.card(*task)?.state;
                    refuse!(
                        Refused,
                        "{target} takes task work only through git artel merge: {arrival} ({state})",
                        "have it verified and run `git artel merge {task}`, or record an exception and try again: {allow}"
                    );
                }
                let is_allowed = self.allowances()?.iter().any(|allowed| allowed.commit == *tip);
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

    pub fn allowances(&self) -> Result<Rc<Vec<Allowance>>> {
        self.get_or_default(ALLOWED)
    }

    /// Allowing a commit again changes nothing.
    pub fn allow(
        &mut self,
        actor: Actor,
        commit: &Oid,
        tree: &Oid,
        reason: &str,
    ) -> Result<Allowance> {
        self.require(actor, Power::Own, "allow a commit through the gate")?;
        limits::TEXT.filled(reason)?;
        if let Some(known) = self.allowances()?.iter().find(|known| known.commit == *commit) {
            return Ok(known.clone());
        }
        let (commit, tree) = (commit.clone(), tree.clone());
        self.log("allow", None, format!("{} ({reason})", commit.short()));
        let allowance = Allowance { commit, tree, reason: reason.into(), at: actor.now };
        self.update(ALLOWED, |all: &mut Vec<Allowance>| all.push(allowance.clone()))?;
        Ok(allowance)
    }
}
