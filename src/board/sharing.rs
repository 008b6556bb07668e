//! What the board records once it is shared through a remote: the clone in which each name works, and
//! which of the owner's unpushed commits the crew may build on.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    difference::Difference,
    ids::{Name, Oid},
    journal::Verb,
    operation::{Operation, Replay},
};
use crate::refuse;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

const SHARING: &str = "sharing.yaml";
const WITHHELD: &str = "withheld.yaml";

/// A random word that tells one clone from another, and says nothing of its machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CloneId(pub String);

/// Only a shared board has this record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sharing {
    pub clones: BTreeMap<Name, CloneId>,
    /// The newest commit of the target that the owner gave to the crew without pushing the branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offered: Option<Oid>,
}

/// `None` if the board is not shared.
pub fn of(board: &Board) -> Result<Option<Rc<Sharing>>> {
    board.get(SHARING)
}

/// The owner's unpushed commit on which the crew may build, if there is one.
pub fn offered(board: &Board) -> Result<Option<Oid>> {
    Ok(of(board)?.and_then(|sharing| sharing.offered.clone()))
}

/// Commits that cards name, but that were never pushed, because they rest on commits that the owner
/// had removed from the target. Only the clone that first shared the board has them.
pub fn withheld(board: &Board) -> Result<Rc<BTreeSet<Oid>>> {
    board.get_or_default(WITHHELD)
}

/// Whether the name belongs to another clone. One that is not on the crew belongs to none.
pub fn is_elsewhere(board: &Board, name: &Name, clone: &CloneId) -> Result<bool> {
    let Some(sharing) = of(board)? else { return Ok(false) };
    Ok(sharing.clones.get(name).is_some_and(|home| home != clone)
        && (name.is_owner() || board.crew()?.member(name).is_some()))
}

/// Refuses a name that belongs to another clone. This gives each of a session's refs one writer.
pub fn require_here(board: &Board, name: &Name, clone: &CloneId) -> Result<()> {
    if is_elsewhere(board, name, clone)? {
        refuse!(
            Held,
            "the name {name} belongs to another clone",
            "take a place of your own with `git artel join NAME`; only if that clone has stopped using the name, move it here: git artel join {name} --take"
        );
    }
    Ok(())
}

pub(super) fn withdraw_offer(board: &mut Board) -> Result<()> {
    match of(board)? {
        Some(_) => {
            board.records_mut().update(SHARING, |sharing: &mut Sharing| sharing.offered = None)
        }
        None => Ok(()),
    }
}

/// Refuses if the board is shared, since `namespace` can then no longer change.
pub(super) fn require_unshared(board: &Board) -> Result<()> {
    if of(board)?.is_some() {
        refuse!(
            Refused,
            "the board is shared, and every clone looks for it where it is",
            "leave it there; namespace is set before the first sync"
        );
    }
    Ok(())
}

/// Marks the board as shared. The owner, and all who have joined so far, belong to `clone`.
#[derive(Clone)]
pub struct Share<'a> {
    pub clone: &'a CloneId,
    /// See [`Offer`].
    pub offered: Option<Oid>,
}

impl Operation for Share<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let Share { clone, offered } = self;
        actor.require(board, Power::Own, "share the board")?;
        let crew = board.crew()?;
        let names = crew.members.iter().map(|member| member.name.clone()).chain([Name::owner()]);
        let clones = names.map(|name| (name, clone.clone())).collect();
        board.records_mut().put(SHARING, Sharing { clones, offered });
        board.log(Verb::Share, None, "the remote decides from here on");
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let (None, Some(sharing)) = (of(diff.old)?, of(diff.new)?)
            && let Some(clone) = sharing.clones.get(&Name::owner())
        {
            replay.attempt("share the board", Share { clone, offered: sharing.offered.clone() });
        }
        Ok(())
    }
}

/// Adds to the [`withheld`] commits.
#[derive(Clone)]
pub struct Withhold<'a> {
    pub commits: &'a BTreeSet<Oid>,
}

impl Operation for Withhold<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let Withhold { commits } = self;
        actor.require(board, Power::Own, "share the board")?;
        if !commits.is_subset(&*withheld(board)?) {
            board
                .records_mut()
                .update(WITHHELD, |all: &mut BTreeSet<Oid>| all.extend(commits.iter().cloned()))?;
            board.log(Verb::Withhold, None, "work on removed commits stays in the owner's clone");
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let commits = &*withheld(diff.new)?;
        if *withheld(diff.old)? != *commits {
            replay.attempt("withhold commits", Withhold { commits });
        }
        Ok(())
    }
}

/// Gives the actor's name to `clone`. No other clone can write under that name afterwards.
#[derive(Clone)]
pub struct MoveName<'a> {
    pub clone: &'a CloneId,
}

impl Operation for MoveName<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let MoveName { clone } = self;
        let name = actor.name;
        if of(board)?.is_some_and(|sharing| sharing.clones.get(name) != Some(clone)) {
            board.records_mut().update(SHARING, |all: &mut Sharing| {
                all.clones.insert(name.clone(), clone.clone())
            })?;
            if board.events().is_empty() {
                board.log(Verb::Take, None, format!("{name} moves to another clone"));
            }
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let (Some(old), Some(new)) = (of(diff.old)?, of(diff.new)?)
            && let Some(clone) = new.clones.get(diff.by).filter(|_| old.clones != new.clones)
        {
            replay.attempt("move its name to another clone", MoveName { clone });
        }
        Ok(())
    }
}

/// Lets claims start from a commit that the owner has not pushed, and lets merges take it in.
#[derive(Clone)]
pub struct Offer<'a> {
    pub commit: &'a Oid,
}

impl Operation for Offer<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let Offer { commit } = self;
        actor.require(board, Power::Own, "publish commits")?;
        if of(board)?.is_some_and(|sharing| sharing.offered.as_ref() != Some(commit)) {
            board
                .records_mut()
                .update(SHARING, |sharing: &mut Sharing| sharing.offered = Some(commit.clone()))?;
            board.log(Verb::Publish, None, commit.short());
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(commit) = &offered(diff.new)?
            && offered(diff.old)?.as_ref() != Some(commit)
        {
            replay.attempt("publish commits", Offer { commit });
        }
        Ok(())
    }
}
