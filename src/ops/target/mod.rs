//! Compares the target branch with the board's landed tip, and moves the branch to that tip.
//!
//! The two can differ, because `merge` records a landing on the board before it moves the branch,
//! and because the owner may commit on the branch or rewrite it. The comparison also gives the base
//! from which new work starts.

mod comparison;
mod state;

pub use state::{Standing, Target};

use super::{Context, gate::hooks::record_target_name, verdict_notes};
use crate::{
    board::{Board, ids::Oid},
    git::{Git, refs::branch_ref},
    process::file::replace,
    refuse,
    store::TipHistory,
};
use anyhow::Result;
use std::{fs, path::PathBuf};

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
        comparison::compare(&self.cx.store, board)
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
            // Leave `followed` as it is, since it tells that the branch awaits a reset.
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
