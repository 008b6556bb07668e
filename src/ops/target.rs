//! Compares the target branch with the board's landed tip, and moves the branch to that tip.
//!
//! The two can differ, because `merge` records a landing on the board before it moves the branch,
//! and because the owner may commit on the branch or rewrite it. The comparison also gives the base
//! from which new work starts.

use super::{Context, gate::hooks::record_target_name, verdict_notes};
use crate::{
    board::{Board, ids::Oid, sharing},
    git::{Git, refs::branch_ref},
    process::file::replace,
    refuse,
    store::TipHistory,
};
use anyhow::Result;
use serde::Serialize;
use std::{fs, path::PathBuf};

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
    fn add_owners_tip(&mut self, git: &Git, tip: Oid) -> Result<()> {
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

/// The branch that verified work lands on.
#[derive(Clone, Copy)]
pub struct TargetBranch<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn target(&self) -> TargetBranch<'_> {
        TargetBranch { cx: self }
    }
}

impl TargetBranch<'_> {
    pub fn status(self, board: &Board) -> Result<Target> {
        let (branch, landed) = (board.config()?.target.clone(), board.ledger()?.landed.clone());
        let (git, repo) = (self.cx.git(), &self.cx.store.repo);
        let tip = repo.tip(&branch_ref(&branch))?;
        // Format 1 did not pin the tip that `retarget` accepted, so git may have pruned it.
        let is_pruned = sharing::of(board)?.is_none() && landed.iter().any(|it| !repo.has(it));
        let standing = match (&tip, &landed) {
            (None, _) => Standing::Rewound,
            _ if is_pruned => Standing::Rewound,
            (Some(_), None) => Standing::Current,
            (Some(tip), Some(landed)) if repo.contains(tip, landed)? => Standing::Current,
            (Some(tip), Some(landed)) if repo.contains(landed, tip)? => Standing::Lagging,
            _ => Standing::Diverged,
        };
        let mut target = Target {
            base: landed.clone(),
            branch,
            tip,
            landed,
            standing,
            rewound_on: None,
            blocked_by: None,
            unpushed: false,
            not_pushed: None,
            owner_tips: Vec::new(),
            replaces_landed: false,
        };
        let followed = || self.cx.store.former_tips().followed();
        let Some(sharing) = sharing::of(board)? else {
            if standing == Standing::Current || is_pruned {
                target.base = target.tip.clone();
            } else if self.was_rewound(&target, target.tip.as_ref(), followed(), true)? {
                target.standing = Standing::Rewound;
            } else if standing == Standing::Diverged && self.awaits_reset(board, &target)? {
                target.standing = Standing::Lagging;
            } else if standing == Standing::Diverged {
                target.owner_tips.extend(target.tip.clone());
                self.go_on_from(target.tip.clone(), &mut target);
            }
            return Ok(target);
        };
        let theirs = self.cx.store.remote().remote_target(&target.branch)?;
        // An offer that has been squashed or rebased with the landed work has been taken.
        let superseded = &board.ledger()?.superseded;
        let is_taken =
            |offer| repo.any_contains(superseded.iter().filter(|it| repo.has(it)), offer);
        let offered = sharing.offered.iter().filter(|offer| !is_taken(offer).unwrap_or(false));
        for tip in theirs.iter().chain(offered) {
            target.add_owners_tip(&git, tip.clone())?;
        }
        if let Some(tip) = target.tip.as_ref().filter(|tip| Some(*tip) != target.base.as_ref()) {
            target.unpushed = !git.commits_since([tip], target.accepted_tips())?.is_empty();
        }
        let seen_there = self.cx.store.former_tips().remote(board)?;
        // A squash in this clone alone is a rewind: the crew would go on with the old commits.
        let has_moved_there = theirs.as_ref().is_some_and(|tip| target.owner_tips.contains(tip));
        if self.was_rewound(&target, target.tip.as_ref(), followed(), has_moved_there)? {
            target.standing = Standing::Rewound;
        } else if self.was_rewound(&target, theirs.as_ref(), seen_there, true)? {
            target.standing = Standing::Rewound;
            target.rewound_on = self.cx.store.remote().link()?.map(|link| link.remote);
        } else if target.unpushed && self.awaits_reset(board, &target)? {
            (target.standing, target.unpushed) = (Standing::Lagging, false);
        } else if has_moved_there {
            self.go_on_from(theirs, &mut target);
        }
        Ok(target)
    }

    /// Makes `tip`, which has diverged from the landed work, the base if it carries all of that work.
    fn go_on_from(self, tip: Option<Oid>, target: &mut Target) {
        let (Some(tip), Some(landed)) = (tip, &target.landed) else { return };
        if self.carries(&tip, landed) {
            if target.tip.as_ref() == Some(&tip) {
                target.standing = Standing::Current;
            }
            (target.base, target.replaces_landed) = (Some(tip), true);
        }
    }

    /// The comparison writes objects. Where that cannot be done, nothing counts as carried.
    fn carries(self, tip: &Oid, work: &Oid) -> bool {
        self.cx.store.repo.is_carried_by(work, tip).unwrap_or(false)
    }

    /// Whether a branch that moved from the tips `former` to `now` has lost a commit that the crew
    /// builds on. If it `may_rewrite`, a commit whose change it still has is not lost.
    fn was_rewound(
        self,
        target: &Target,
        now: Option<&Oid>,
        former: Vec<Oid>,
        may_rewrite: bool,
    ) -> Result<bool> {
        let Some(now) = now else { return Ok(false) };
        let tips = Vec::from_iter(target.accepted_tips().cloned());
        let left = self.cx.store.repo.not_in(now, former)?;
        Ok(self.cx.git().has_dropped_commit(&tips, &left, now)?
            && !(may_rewrite && left.iter().all(|former| self.carries(now, former))))
    }

    /// Whether the branch still points at landed work that has since been replaced, so that it
    /// must be reset to the new landed tip.
    fn awaits_reset(self, board: &Board, target: &Target) -> Result<bool> {
        let (repo, ledger) = (&self.cx.store.repo, board.ledger()?);
        let Some(tip) = &target.tip else { return Ok(false) };
        Ok(repo.any_contains(ledger.superseded.iter().filter(|old| repo.has(old)), tip)?
            && !self
                .cx
                .git()
                .commits_since(&self.cx.store.former_tips().followed(), target.accepted_tips())?
                .is_empty())
    }

    /// Remembers what the target and the base now hold, so that it is noticed if the owner removes
    /// any of it. Call it before work is built on them.
    pub(super) fn remember(self, target: &Target) -> Result<()> {
        let (store, repo) = (&self.cx.store, &self.cx.store.repo);
        target
            .accepted_tips()
            .try_for_each(|tip| store.former_tips().remember(TipHistory::Base, tip))?;
        let Some(tip) = &target.tip else { return Ok(()) };
        store.former_tips().remember(TipHistory::Local, tip)?;
        let replaced = target.landed.iter().filter(|_| target.replaces_landed);
        match target.standing {
            Standing::Rewound => Ok(()),
            _ if repo.any_contains(target.accepted_tips().chain(replaced), tip)? => {
                store.former_tips().set_followed(std::slice::from_ref(tip))
            }
            // Leave `followed` as it is, since `awaits_reset` depends on it.
            Standing::Lagging => Ok(()),
            _ => {
                // What the owner has pushed since our last fetch is the crew's to build on too.
                let pushed = store.former_tips().tracked_tip(&target.branch)?;
                store.former_tips().set_followed(
                    &self.cx.git().merge_bases(tip, target.accepted_tips().chain(&pushed))?,
                )
            }
        }
    }

    /// Pushes the landed tip to the remote's target if the setting `push_target` is on. Returns why
    /// that failed, if it did. The work has landed all the same, and the next merge, sync or
    /// coordinator's tick tries again.
    pub fn push(self) -> Option<String> {
        let push = || match self.status(&self.cx.store.board()?)? {
            // Pushing the landed tip would publish commits that the owner has removed.
            Target { standing: Standing::Rewound, tip: Some(_), .. }
            | Target { replaces_landed: true, .. } => Ok(()),
            _ => self.cx.store.remote().push_target(),
        };
        let failure = push().err().map(|error| format!("{error:#}"));
        // The file only adds the reason to what `status_with_push` finds, so it may be lost.
        match &failure {
            Some(why) => drop(replace(&self.push_failure_file(), why)),
            None => drop(fs::remove_file(self.push_failure_file())),
        }
        failure
    }

    /// As [`status`](TargetBranch::status), and says why if `push_target` is on and the remote was not
    /// seen to have the landed tip. Every clone can tell that, but only the one that pushed knows why.
    pub fn status_with_push(self, board: &Board) -> Result<Target> {
        let (mut target, store) = (self.status(board)?, &self.cx.store);
        let is_due = board.config()?.push_target
            && target.standing != Standing::Rewound
            && !target.replaces_landed;
        let (true, Some(landed), Some(link)) = (is_due, &target.landed, store.remote().link()?)
        else {
            return Ok(target);
        };
        let branch = &target.branch;
        let seen =
            [store.remote().remote_target(branch)?, store.former_tips().tracked_tip(branch)?];
        if !store.repo.any_contains(seen.iter().flatten(), landed)? {
            let unknown =
                |_| format!("{branch} has landed work that was not pushed to {}", link.remote);
            target.not_pushed =
                Some(fs::read_to_string(self.push_failure_file()).unwrap_or_else(unknown));
        }
        Ok(target)
    }

    fn push_failure_file(self) -> PathBuf {
        self.cx.store.local().join("push-failure")
    }

    /// Moves a lagging target to the landed tip, unless the owner's edits are in the way.
    pub fn follow(self) -> Result<Target> {
        self.cx.git().recover();
        let mut target = self.status(&self.cx.store.board()?)?;
        record_target_name(self.cx, &target.branch)?;
        self.remember(&target)?;
        if let (Standing::Lagging, Some(tip), Some(landed)) =
            (target.standing, &target.tip, &target.landed)
        {
            match self.move_to(&target.branch, tip, landed) {
                Ok(()) => {
                    (target.tip, target.standing) = (target.landed.clone(), Standing::Current);
                    self.remember(&target)?;
                }
                Err(error) => target.blocked_by = Some(format!("{error:#}")),
            }
        }
        verdict_notes::refresh(self.cx);
        Ok(target)
    }

    /// Fast-forwards the branch, or resets it if its commits were replaced. Neither overwrites an uncommitted
    /// file.
    fn move_to(self, branch: &str, tip: &Oid, landed: &Oid) -> Result<()> {
        let is_forward = self.cx.store.repo.contains(landed, tip)?;
        for tree in
            self.cx.git().worktrees()?.into_iter().filter(|tree| tree.path.join(".git").exists())
        {
            let git = Git::at(&tree.path);
            match tree.branch {
                Some(out) if out != branch_ref(branch) => {}
                Some(_) if is_forward => return git.advance(Some(branch), landed),
                Some(_) => {
                    anyhow::ensure!(git.commit("HEAD")? == *tip, "{branch} has just moved");
                    return git.reset_to(Some(branch), landed);
                }
                None if git.is_rewriting(branch)? => anyhow::bail!(
                    "{branch} is being rebased or bisected in {}",
                    tree.path.display()
                ),
                None => {}
            }
        }
        let git = self.cx.git();
        git.with_intent(&[&branch_ref(branch)], || match is_forward {
            true => git.move_branch(branch, tip, landed),
            false => git.reset_branch(branch, tip, landed),
        })
    }

    /// The tip of a local branch that the user named.
    pub fn tip_of(self, branch: &str) -> Result<Oid> {
        match self.cx.store.repo.tip(&branch_ref(branch))? {
            Some(tip) => Ok(tip),
            None => refuse!(
                Usage,
                "there is no branch {branch:?} with a commit",
                "commit on it first, or name one from: git branch"
            ),
        }
    }
}
