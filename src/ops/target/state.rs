//! The state of the target branch at one moment, and the base from which new work starts.

use crate::{board::ids::Oid, git::Git, refuse};
use anyhow::Result;
use serde::Serialize;

/// How the target branch relates to the landed tip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The branch contains the landed tip, or all its work as other commits.
    Current,
    /// The branch is behind the landed tip, and has yet to be moved there.
    Lagging,
    /// The branch lacks landed work, and also has new commits of the owner's.
    Diverged,
    /// The owner has deleted the branch, or removed commits from it that the crew builds on.
    Rewound,
}

/// The state of the target branch at one moment.
#[derive(Clone, Debug, Serialize)]
pub struct Target {
    pub branch: String,
    pub tip: Option<Oid>,
    pub landed: Option<Oid>,
    pub standing: Standing,
    /// The remote's name, if the branch was rewound there and not in this clone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewound_on: Option<String>,
    /// Why git could not move the branch to the landed tip just now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<String>,
    /// Whether the branch has commits that the crew of a shared board ignores, since they are not
    /// pushed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unpushed: bool,
    /// Why the remote's target lacks landed work, though `push_target` is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_pushed: Option<String>,
    #[serde(skip)]
    pub(crate) base: Option<Oid>,
    /// Tips with commits of the owner's that the base lacks. The next merge takes them in.
    #[serde(skip)]
    pub owner_tips: Vec<Oid>,
    /// Whether the base has all the landed work, but as other commits: the target has taken it by a
    /// squash or a rebase. The base is then among `owner_tips` too, so that the next merge records it.
    #[serde(skip)]
    pub replaces_landed: bool,
}

impl Target {
    /// Where new work starts: the landed tip, or the target's tip if that contains it. On a shared
    /// board only what the remote has of the target counts, so it is the same in every clone.
    pub fn base(&self) -> Result<&Oid> {
        let branch = &self.branch;
        match &self.base {
            Some(base) => Ok(base),
            None if self.unpushed => refuse!(
                Refused,
                "the remote has no commit of {branch} for work to start from",
                "the owner pushes {branch}, or runs: git artel sync --publish"
            ),
            None => refuse!(
                Refused,
                "the target branch {branch} does not exist",
                "the owner names another: git artel retarget BRANCH"
            ),
        }
    }

    /// The base as the board has recorded it, before any squash or rebase by the target.
    pub fn base_as_landed(&self) -> Result<&Oid> {
        self.landed.as_ref().filter(|_| self.replaces_landed).map_or_else(|| self.base(), Ok)
    }

    /// The newest commit that work may start from. Known failures and outages are recorded for it.
    pub fn newest_base(&self) -> Result<&Oid> {
        Ok(self.owner_tips.last().unwrap_or(self.base()?))
    }

    /// The tips whose history the crew may build on: the base, and the owner's tips that the next
    /// merge takes in.
    pub fn accepted_tips(&self) -> impl Iterator<Item = &Oid> {
        self.base.iter().chain(&self.owner_tips)
    }

    /// Where `commit` forked from the history that the crew may build on.
    pub fn fork_of(&self, git: &Git, commit: &Oid) -> Result<Option<Oid>> {
        Ok(git.merge_bases(commit, self.accepted_tips())?.into_iter().next())
    }

    /// Makes `tip` the base if it descends from the base, or adds it to `owner_tips` if the two
    /// have diverged.
    pub(super) fn add_owners_tip(&mut self, git: &Git, tip: Oid) -> Result<()> {
        let Some(base) = &self.base else {
            self.base = Some(tip);
            return Ok(());
        };
        match if *base == tip { None } else { git.merge_base(base, &tip)? } {
            Some(fork) if fork == *base => self.base = Some(tip),
            Some(fork) if fork != tip => self.owner_tips.push(tip),
            _ => {}
        }
        Ok(())
    }
}
