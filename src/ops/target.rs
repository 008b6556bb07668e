//! The target branch: how it stands to the landed tip, and making it follow.

use super::Context;
use crate::{
    board::{
        Board,
        ids::{Oid, TaskId},
    },
    git::{Git, refs::branch_ref},
    process::file::replace,
    refuse,
};
use anyhow::Result;
use serde::Serialize;
use std::{fs, path::PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It contains all that has landed.
    Current,
    /// It has yet to follow the landed tip.
    Lagging,
    /// It lags, and the owner has committed on it.
    Diverged,
    /// The owner has taken commits off it, or deleted it.
    Rewound,
}

#[derive(Clone, Debug, Serialize)]
pub struct Target {
    pub branch: String,
    pub tip: Option<Oid>,
    pub landed: Option<Oid>,
    pub standing: Standing,
    /// Git's reason why it could not follow just now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<String>,
    /// Whether it has commits that a shared board may not take in, since they are not pushed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unpushed: bool,
    /// Why `push_target` failed just now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_pushed: Option<String>,
    #[serde(skip)]
    pub(crate) base: Option<Oid>,
    /// The owner's commits that the base lacks, for the next merge to take in.
    #[serde(skip)]
    pub intake: Vec<Oid>,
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

    fn add_owners_tip(&mut self, git: &Git, tip: Oid) -> Result<()> {
        let Some(base) = &self.base else {
            self.base = Some(tip);
            return Ok(());
        };
        match if *base == tip { None } else { git.merge_base(base, &tip)? } {
            Some(fork) if fork == *base => self.base = Some(tip),
            Some(fork) if fork != tip => self.intake.push(tip),
            _ => {}
        }
        Ok(())
    }
}

#[derive(Debug, Serialize)]
pub struct Retargeted {
    pub target: Target,
    /// Recently merged tasks whose commits the target no longer holds.
    pub left_out: Vec<TaskId>,
}

impl Context {
    pub fn target(&self, board: &Board) -> Result<Target> {
        let (branch, landed, git) =
            (board.config()?.target.clone(), board.ledger()?.landed.clone(), self.git());
        let tip = self.store.repo.tip(&branch_ref(&branch))?;
        let standing = match (&tip, &landed) {
            (None, _) => Standing::Rewound,
            (Some(_), None) => Standing::Current,
            (Some(tip), Some(landed)) if self.store.repo.contains(tip, landed)? => {
                Standing::Current
            }
            (Some(tip), Some(landed)) => match self.followed_to() {
                Some(followed) if !self.store.repo.contains(tip, &followed)? => Standing::Rewound,
                _ if self.store.repo.contains(landed, tip)? => Standing::Lagging,
                _ => Standing::Diverged,
            },
        };
        let mut target = Target {
            base: landed.clone(),
            branch,
            tip,
            landed,
            standing,
            blocked_by: None,
            unpushed: false,
            not_pushed: None,
            intake: Vec::new(),
        };
        let Some(sharing) = board.sharing()? else {
            match standing {
                Standing::Current => target.base = target.tip.clone(),
                Standing::Diverged => target.intake.extend(target.tip.clone()),
                Standing::Lagging | Standing::Rewound => {}
            }
            return Ok(target);
        };
        for tip in
            self.store.remote_target(&target.branch)?.into_iter().chain(sharing.offered.clone())
        {
            target.add_owners_tip(&git, tip)?;
        }
        if let Some(tip) = target.tip.as_ref().filter(|tip| Some(*tip) != target.base.as_ref()) {
            target.unpushed =
                !git.commits_since([tip], target.base.iter().chain(&target.intake))?.is_empty();
        }
        Ok(target)
    }

    /// Pushes the landed tip where `push_target` asks for it, and says why if that fails. The work
    /// has landed all the same, and the next merge, sync or coordinator's tick tries again.
    pub fn push_target(&self) -> Option<String> {
        self.store.push_target().err().map(|error| format!("{error:#}"))
    }

    /// Moves a lagging target to the landed tip, unless the owner's edits are in the way.
    pub fn follow(&self) -> Result<Target> {
        self.git().mend();
        let mut target = self.target(&self.store.board()?)?;
        self.aim_gate(&target.branch)?;
        if let (Standing::Lagging, Some(tip), Some(landed)) =
            (target.standing, &target.tip, &target.landed)
        {
            self.mark_followed(tip)?;
            match self.fast_forward(&target.branch, tip, landed) {
                Ok(()) => {
                    (target.tip, target.standing) = (target.landed.clone(), Standing::Current)
                }
                Err(error) => target.blocked_by = Some(format!("{error:#}")),
            }
        }
        if let (Standing::Current, Some(landed)) = (target.standing, &target.landed) {
            self.mark_followed(landed)?;
        }
        Ok(target)
    }

    fn fast_forward(&self, branch: &str, tip: &Oid, landed: &Oid) -> Result<()> {
        for tree in
            self.git().worktrees()?.into_iter().filter(|tree| tree.path.join(".git").exists())
        {
            let git = Git::at(&tree.path);
            match tree.branch {
                Some(out) if out == branch_ref(branch) => return git.advance(Some(branch), landed),
                None if git.is_rewriting(branch)? => anyhow::bail!(
                    "{branch} is being rebased or bisected in {}",
                    tree.path.display()
                ),
                _ => {}
            }
        }
        let git = self.git();
        git.step(&[&branch_ref(branch)], || git.move_branch(branch, tip, landed))
    }

    /// The last landed commit that this clone's target was seen to hold. It tells a rewind from a lag.
    fn followed_to(&self) -> Option<Oid> {
        let commit = fs::read_to_string(self.followed_file()).ok()?.trim().parse().ok();
        commit.filter(|commit| self.store.repo.has(commit))
    }

    fn mark_followed(&self, commit: &Oid) -> Result<()> {
        if self.followed_to().as_ref() != Some(commit) {
            replace(&self.followed_file(), format!("{commit}\n"))?;
        }
        Ok(())
    }

    fn followed_file(&self) -> PathBuf {
        self.store.local().join("followed")
    }

    /// The tip of a local branch that the user named.
    pub fn branch_tip(&self, branch: &str) -> Result<Oid> {
        match self.store.repo.tip(&branch_ref(branch))? {
            Some(tip) => Ok(tip),
            None => refuse!(
                Usage,
                "there is no branch {branch:?} with a commit",
                "commit on it first, or name one from: git branch"
            ),
        }
    }
}

/// Accepts the target as it now is, or makes `branch` the target.
pub fn retarget(cx: &Context, branch: Option<&str>) -> Result<Retargeted> {
    let before = cx.target(&cx.store.board()?)?;
    let branch = branch.unwrap_or(&before.branch);
    if branch == before.branch && matches!(before.standing, Standing::Lagging | Standing::Diverged)
    {
        refuse!(
            Refused,
            "{branch} was not rewound; it has yet to follow the landed work",
            "bring that work in: git artel merge"
        );
    }
    let tip = cx.branch_tip(branch)?;
    if cx.store.link()?.is_some() {
        // Every clone must get the commit that becomes the landed tip.
        cx.preview(|board, actor| board.retarget(actor, branch, &tip))?;
        cx.store.require_pushed(branch, &tip)?;
        cx.store.pin(&cx.me, &tip, None)?;
    }
    cx.act(|board, actor| board.retarget(actor, branch, &tip))?;
    cx.store.fetch()?;
    let board = cx.store.board()?;
    let mut left_out = Vec::new();
    for &id in &board.ledger()?.recent {
        if !cx.git().contains(&tip, &board.card(id)?.submitted()?.commit)? {
            left_out.push(id);
        }
    }
    Ok(Retargeted { target: cx.follow()?, left_out })
}
