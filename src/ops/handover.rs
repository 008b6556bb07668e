//! Carries a task's work from one holder to the next. When a task is taken away, its commits are
//! pinned (kept reachable from a ref) and its uncommitted files are saved. When it is claimed, its
//! branch is checked out with both.

use super::{
    Context,
    saved_files::{Saved, fail_if_disk_full},
    task_branches::used_elsewhere,
};
use crate::{
    board::{
        Board,
        card::{Card, Work},
        ids::{Oid, TaskId, listed, sha256},
        operation::Operation,
        refusal::Refusal,
        sharing,
    },
    git::{Git, refs::branch_ref},
    process::file::replace,
    refuse,
};
use anyhow::{Context as _, Result};
use std::path::PathBuf;

/// Passes a task's work from one holder to the next.
#[derive(Clone, Copy)]
pub struct Handover<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn handover(&self) -> Handover<'_> {
        Handover { cx: self }
    }
}

impl Handover<'_> {
    /// Applies an operation that takes a task from its holder. The holder's work is saved first,
    /// and passed to `operation` to be recorded on the card.
    pub fn act_keeping_work<O: Operation>(
        self,
        id: TaskId,
        operation: impl Fn(Option<Work>) -> Result<O>,
    ) -> Result<O::Output> {
        self.cx.preview(operation(None)?)?;
        let seen = self.cx.store.board()?.card(id)?;
        let saved = self.save_uncommitted(&seen)?;
        let work = saved.as_ref().map(|saved| self.pin_work(&seen, saved.snapshot.clone()));
        let work = work.transpose()?.flatten();
        let mut is_taken = false;
        let result = self.cx.act_with(|board| {
            let is_same_holder = board.card(id)?.holder == seen.holder;
            let operation = operation(work.clone().filter(|_| is_same_holder))?;
            let card = self.cx.inspect_board(board, |board, actor| {
                operation.clone().apply(board, actor).and_then(|_| board.card(id))
            })?;
            is_taken = is_same_holder && (card.holder != seen.holder || card.state != seen.state);
            Ok(operation)
        })?;
        if let Some(saved) = saved.filter(|_| is_taken) {
            self.cx.saved_files().mark_pending(&seen, &saved)?;
        }
        Ok(result)
    }

    /// Saves the holder's uncommitted files. `None` if the holder has not started on the task in
    /// this clone.
    fn save_uncommitted(self, card: &Card) -> Result<Option<Saved>> {
        let Some(by) = &card.holder else { return Ok(None) };
        if self.awaits_adoption(card).is_some()
            || awaits_restart(self.cx, card)
            || self.cx.store.remote().is_elsewhere(&self.cx.store.board()?, by)?
        {
            return Ok(None);
        }
        self.cx.saved_files().save(card).map(Some).or_else(|error| {
            let error = fail_if_disk_full(error)?;
            tracing::warn!("the uncommitted files of {by} stay in its tree alone: {error:#}");
            Ok(Some(Saved::default()))
        })
    }

    /// Pins the holder's commits, if it has any work to hand over.
    fn pin_work(self, card: &Card, snapshot: Option<String>) -> Result<Option<Work>> {
        let (Some(by), Some(branches)) = (card.holder.clone(), self.cx.task_branches(card)?) else {
            return Ok(None);
        };
        let (branch, Some(tip)) = (branches.current(), branches.tip()) else { return Ok(None) };
        let (git, target) = (self.cx.git(), self.cx.target().status(&self.cx.store.board()?)?);
        let classified = self.cx.removed().classify(&target, Some(card), &tip)?;
        let own = match classified.own_tip() {
            // The work conflicts once the owner's removed commits are left out. Hand it over as it
            // is for the next holder to resolve, unless a shared board would publish them.
            Err(error) if error.is::<Refusal>() && self.cx.store.remote().link()?.is_none() => {
                Ok(tip)
            }
            own => own,
        };
        let commit = match own
            .and_then(|own| self.cx.store.remote().require_publishable(&own).map(|()| own))
        {
            Ok(commit) => commit,
            Err(error) => {
                let error = fail_if_disk_full(error)?;
                tracing::warn!("the work of {by} stays on {branch} in this clone alone: {error:#}");
                return Ok(None);
            }
        };
        if snapshot.is_none() && git.contains(target.base()?, &commit)? {
            return Ok(None);
        }
        self.cx.store.pins().add(&self.cx.me, &commit, Some(card.id))?;
        let below = target.accepted_tips().chain(&classified.removed);
        let base = git.merge_bases(&commit, below)?.into_iter().next();
        Ok(Some(Work { commit, base, by, snapshot }))
    }

    /// Checks out a claimed task's branch, with whatever an earlier holder left.
    pub(super) fn check_out(self, board: &Board, tree: &Git, card: &Card) -> Result<()> {
        let branches = self.cx.task_branches(card)?.context("a claimed task has a branch")?;
        let (handed_over, target) = (self.awaits_adoption(card), self.cx.target().status(board)?);
        self.cx.target().remember(&target)?;
        let withheld = sharing::withheld(board)?;
        let (work, absent): (Vec<_>, Vec<_>) = (card.work.iter()).partition(|work| {
            !withheld.contains(&work.commit) || self.cx.store.repo.has(&work.commit)
        });
        let (mut branch, mut tip, here) = (branches.current(), branches.tip(), tree.branch()?);
        let mut is_new = tip.is_none();
        if !is_new
            && here.as_ref() != Some(&branch)
            && let Some(other) = used_elsewhere(tree, &branch)?
        {
            let (other, copy) = (other.display(), branches.reserve_copy(self.cx, card)?);
            tracing::warn!("{branch} is checked out in {other}, so the work goes on in {copy}");
            (branch, is_new) = (copy, true);
        }
        if let Some(earlier) = &tip
            && is_outdated(
                self.cx,
                card,
                earlier,
                handed_over.as_ref().filter(|_| absent.is_empty()).map(|(work, _)| *work),
            )?
        {
            require_clean(tree, &tree.unsaved()?)?;
            if !is_new {
                let aside = format!("{branch}-before-{}", earlier.short());
                tree.with_intent(&[&branch_ref(&branch), &branch_ref(&aside)], || {
                    tree.rename_branch(&branch, &aside)
                })?;
            }
            (tip, is_new) = (None, true);
        }
        if is_new || here.as_ref() != Some(&branch) {
            let commit = match (&tip, work.first()) {
                (Some(tip), _) => tip.clone(),
                (None, Some(work)) => work.commit.clone(),
                (None, None) => target.base()?.clone(),
            };
            if let (None, [Work { by, .. }]) = (&tip, &absent[..]) {
                tracing::warn!(
                    "the work of {by} stays in the owner's clone; the task starts afresh"
                );
            }
            self.cx.worktrees().keep_detached_commits(&self.cx.me, tree.dir())?;
            super::setup::deprovision_all_clients(self.cx, tree, Some(&commit))?;
            let switched = tree.switch(&branch, &commit, is_new);
            super::setup::provision_all_clients(self.cx, tree.dir());
            switched?;
        }
        if awaits_restart(self.cx, card) {
            replace(&restart_mark(self.cx, card), "")?;
        }
        if tip.is_some() || !work.is_empty() {
            self.cx.removed().drop_from_tree(&target, tree, Some(card))?;
        }
        self.cx.saved_files().restore(tree, card)?;
        handed_over.map_or(Ok(()), |(_, mark)| replace(&mark, ""))
    }

    /// An earlier holder's work that the present holder has not checked out yet, with the path of
    /// the marker file that records when it has. After that, the holder may rewrite the work.
    fn awaits_adoption(self, card: &Card) -> Option<(&Work, PathBuf)> {
        let (work, holder) = (card.work.as_ref()?, card.holder.as_ref()?);
        let Work { commit, by, snapshot, .. } = work;
        // This text is hashed into the name of a file that must be found again after an upgrade. It
        // is spelled out so that it does not change when `Work` gains a field.
        let key = format!(
            "{} {holder} Work {{ commit: {commit:?}, by: {by:?}, snapshot: {snapshot:?} }}",
            card.id
        );
        let mark = self.cx.store.local().join("adopted").join(sha256(key));
        (work.by != *holder && !mark.exists()).then_some((work, mark))
    }
}

/// Whether a task's branch, at `tip`, is left from an earlier claim, and must be kept under another
/// name. That is so if another session has since done the work `handed_over`, or if the branch has
/// landed and the task was reopened.
fn is_outdated(cx: &Context, card: &Card, tip: &Oid, handed_over: Option<&Work>) -> Result<bool> {
    let repo = &cx.store.repo;
    if let Some(work) = handed_over {
        return Ok(!repo.contains(tip, &work.commit)?);
    }
    Ok(awaits_restart(cx, card))
}

/// Whether the task has landed before, and its holder has not checked it out since.
pub(super) fn awaits_restart(cx: &Context, card: &Card) -> bool {
    !card.past_landings.is_empty() && !restart_mark(cx, card).exists()
}

/// A file that exists once a task that had landed has been started afresh by its holder.
fn restart_mark(cx: &Context, card: &Card) -> PathBuf {
    let (holder, landings) = (listed(&card.holder), card.past_landings.len());
    cx.store.local().join("restarted").join(format!("{}-{landings}-{holder}", card.id))
}

/// Refuses if there are uncommitted files. The hint moves them to a new branch, because the present
/// branch may have been submitted, and because all worktrees share one stash.
pub(super) fn require_clean(tree: &Git, unsaved: &[String]) -> Result<()> {
    if unsaved.is_empty() {
        return Ok(());
    }
    let (tree, unsaved) = (tree.dir().display(), listed(unsaved));
    refuse!(
        Refused,
        "{tree} has uncommitted files: {unsaved}",
        "keep them on a new branch, in that folder: `git switch -c NAME && git add -A && git commit -m WIP`; then claim again"
    )
}
