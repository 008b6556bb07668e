//! Keeps commits that the owner has removed from the target from coming back with a task.
//!
//! A task's branch may have started from commits that the owner later reset or amended away. This
//! file finds them in the branch's history, and rebases the task's own commits without them.

use super::{Context, gate::unlanded::is_new_content, setup, target::Target};
use crate::{
    board::{
        Board,
        card::Card,
        ids::{Oid, TaskId, listed},
        refusal::Refusal,
    },
    git::{Git, LocalChanges, rebase::Rebased, refs::branch_ref},
    refuse,
};
use anyhow::{Error, Result};
use std::collections::HashSet;

/// A branch's history, divided into its own commits and those that the owner has removed.
pub(super) struct Classified<'a> {
    cx: &'a Context,
    target: &'a Target,
    tip: Oid,
    /// The removed commits in its history, and copies that a rebase made of them. Newest first.
    pub removed: Vec<Oid>,
    /// The removed commits that its branch has or once had.
    ever_included: Vec<Oid>,
}

/// The commits that the owner has taken off the target.
#[derive(Clone, Copy)]
pub struct RemovedCommits<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn removed(&self) -> RemovedCommits<'_> {
        RemovedCommits { cx: self }
    }
}

impl<'a> RemovedCommits<'a> {
    /// Every commit that the target or the crew's base once had, and has no more. `bases` are
    /// further commits on which work is known to have been built.
    pub(super) fn find(
        self,
        board: &Board,
        target: &Target,
        bases: &[&Oid],
    ) -> Result<HashSet<Oid>> {
        let (git, store) = (self.cx.git(), &self.cx.store);
        let (shared, local) =
            (store.former_tips().bases(board)?, store.former_tips().local(board)?);
        let bases = bases.iter().copied().filter(|base| store.repo.has(base));
        let mut removed = git.commits_since(shared.iter().chain(bases), target.accepted_tips())?;
        // What only this clone's target holds is unpushed, not removed.
        removed.extend(git.commits_since(&local, target.accepted_tips().chain(&target.tip))?);
        Ok(removed.into_iter().collect())
    }

    /// Finds the removed commits in the history of `tip`. `card` is the task that it belongs to, if
    /// any.
    pub(super) fn classify(
        self,
        target: &'a Target,
        card: Option<&Card>,
        tip: &Oid,
    ) -> Result<Classified<'a>> {
        let mut classified = Classified {
            cx: self.cx,
            target,
            tip: tip.clone(),
            removed: vec![],
            ever_included: vec![],
        };
        let work = card.and_then(|card| card.work.as_ref());
        let submission = card.and_then(|card| card.submission.as_ref());
        let bases = work.and_then(|work| work.base.as_ref()).into_iter();
        let bases = Vec::from_iter(bases.chain(submission.map(|it| &it.base)));
        let mut removed = self.find(&self.cx.store.board()?, target, &bases)?;
        if removed.is_empty() {
            return Ok(classified);
        }
        let git = self.cx.git();
        let mut reflog = Vec::new();
        if let Some(branches) = card.map(|card| self.cx.task_branches(card)).transpose()?.flatten()
        {
            for branch in branches.existing() {
                reflog.extend(git.reflog(&branch_ref(&branch))?);
            }
        }
        // A task's commit stays its own if it reached the target around the gate and was taken off.
        for (made, _) in reflog.iter().filter(|(_, message)| message.starts_with("commit")) {
            removed.remove(made);
        }
        if let Some(submission) = submission.filter(|it| removed.contains(&it.commit)) {
            for made in git.commits_since([&submission.commit], [&submission.base])? {
                removed.remove(&made);
            }
        }
        let earlier = work.map(|work| &work.commit).filter(|commit| self.cx.store.repo.has(commit));
        let tips = reflog.iter().map(|(value, _)| value).chain(earlier).chain([tip]);
        classified.ever_included = git.commits_since(tips, target.accepted_tips())?;
        classified.ever_included.retain(|commit| removed.contains(commit));
        classified.removed = git.commits_since([tip], target.accepted_tips())?;
        let others = classified.removed.iter().filter(|commit| !removed.contains(commit)).cloned();
        let copies = self
            .cx
            .store
            .repo
            .rebased_copies(&classified.ever_included, &Vec::from_iter(others))?;
        removed.extend(copies.into_iter().map(|(_, copy)| copy));
        classified.removed.retain(|commit| removed.contains(commit));
        Ok(classified)
    }

    /// Rebases a worktree's `HEAD` without the removed commits. If there are uncommitted files or a
    /// conflict, it leaves the tree alone, and `submit` deals with it later.
    pub(super) fn drop_from_tree(
        self,
        target: &Target,
        tree: &Git,
        card: Option<&Card>,
    ) -> Result<()> {
        let classified = self.classify(target, card, &tree.commit("HEAD")?)?;
        if classified.removed.is_empty() || !tree.unsaved()?.is_empty() {
            return Ok(());
        }
        match classified.rebuild(tree).map_err(Error::downcast::<Refusal>) {
            Ok(_) => {}
            Err(Ok(Refusal { message, hint, .. })) => tracing::warn!("{message}; {hint}"),
            Err(Err(error)) => return Err(error),
        }
        Ok(())
    }
}

impl Classified<'_> {
    /// The tip of the work, rebased without the removed commits. No ref moves. It refuses if the
    /// rebase conflicts.
    pub fn own_tip(&self) -> Result<Oid> {
        if self.removed.is_empty() {
            return Ok(self.tip.clone());
        }
        let left_out = self.removed.iter().cloned().collect();
        match self.cx.store.repo.rebase(&self.tip, self.target.base()?, &left_out)? {
            Rebased::Tip(tip) => Ok(tip),
            Rebased::Conflict(files) => {
                let (cause, files, manual_commands) =
                    (self.cause(), listed(files), self.manual_commands()?);
                refuse!(
                    Refused,
                    "{cause}, and without that it conflicts in {files}",
                    "on the task's branch, run `{manual_commands}`, and resolve the conflicts without bringing the removed change back"
                )
            }
        }
    }

    /// Moves a clean worktree to [`own_tip`](Classified::own_tip), and returns that commit. The old
    /// tip is kept on a ref in this clone.
    pub fn rebuild(&self, tree: &Git) -> Result<Oid> {
        let (cx, cause) = (self.cx, self.cause());
        if self.removed.is_empty() {
            return Ok(self.tip.clone());
        }
        // Keep the old tip even if this refuses below, since the manual repair also moves the
        // branch.
        let kept = cx.store.pins().keep(&cx.me, &self.tip)?;
        if cx.me.is_owner() {
            let manual_commands = self.manual_commands()?;
            refuse!(Refused, "{cause}", "leave that out: {manual_commands}");
        }
        let tip = self.own_tip()?;
        setup::deprovision_all_clients(cx, tree, Some(&tip))?;
        let moved = tree.reset_to(tree.branch()?.as_deref(), &tip);
        setup::provision_all_clients(cx, tree.dir());
        moved?;
        cx.worktrees()
            .pool(&cx.me, &*cx.store.board()?.config()?)
            .update_submodules(tree, LocalChanges::Keep)?;
        tracing::warn!("{cause}; it is rebuilt without that, and its old tip is at {kept}");
        Ok(tip)
    }

    /// Refuses a change that contains a file exactly as a removed commit wrote it. That is the only
    /// trace left when a removed commit was squashed into the task's own.
    pub fn refuse_removed_files(&self, fork: &Oid, commit: &Oid) -> Result<()> {
        if self.ever_included.is_empty() {
            return Ok(());
        }
        let git = self.cx.git();
        let written: HashSet<_> =
            git.written(&self.ever_included)?.into_values().flatten().collect();
        let mut paths = Vec::new();
        for changed in git.changed(fork, commit)? {
            let Some(blob) = changed.new.map(|entry| entry.id) else { continue };
            if written.contains(&(changed.path.clone(), Some(blob.clone())))
                && is_new_content(self.cx, fork, &changed.path, &blob)?
            {
                paths.push(changed.path);
            }
        }
        if !paths.is_empty() {
            let (branch, paths, fork) = (&self.target.branch, listed(paths), fork.short());
            refuse!(
                Refused,
                "the change brings back what the owner took off {branch}: {paths}",
                "take each out of the commit that has it, with `git restore --staged --worktree --source {fork} FILE` and `git commit --amend`; if the task needs it, ask the owner to put it back: git artel escalate"
            );
        }
        Ok(())
    }

    /// The reason to send a submitted task back to its holder, if it contains removed commits.
    pub fn reason_to_rework(&self, id: TaskId) -> Option<String> {
        let next = format!("run `git artel claim {id}`, which leaves that out, and submit again");
        (!self.removed.is_empty()).then(|| format!("{}; {next}", self.cause()))
    }

    pub fn cause(&self) -> String {
        let (commits, branch) = (self.removed.iter().map(Oid::short), &self.target.branch);
        format!("the work rests on {}, which {branch} no longer has", listed(commits))
    }

    /// The git commands that leave out the removed commits by hand.
    fn manual_commands(&self) -> Result<String> {
        let (git, base) = (self.cx.git(), self.target.base()?);
        let mut own = git.changes_since(&self.tip, base)?;
        own.retain(|commit| !self.removed.contains(commit));
        Ok(match self.removed.first() {
            Some(newest) if git.changes_since(&self.tip, newest)? == own => {
                format!("git rebase --onto {} {}", base.short(), newest.short())
            }
            _ => {
                let own = Vec::from_iter(own.iter().map(Oid::short)).join(" ");
                format!("git reset --keep {} && git cherry-pick {own}", base.short())
            }
        })
    }
}
