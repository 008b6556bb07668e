//! Makes the commits by which a change joins the target: a merge, a squash, or rebased copies. It
//! writes only git objects. Wherever a result has an inner error, that lists the files that conflict.

use super::message::{Convention, HISTORY_READ};
use crate::{
    board::{
        card::Card,
        ids::{Oid, one_line},
        landing_style::LandingStyle,
    },
    git::{history::Merge, project_commit::NewProjectCommit},
    ops::Context,
};
use anyhow::Result;
use std::collections::BTreeSet;

/// A change on top of a tip.
pub struct Joined {
    pub tip: Oid,
    /// The commits of `tip` that carry the change, oldest first and without merges.
    pub commits: Vec<Oid>,
}

/// Makes commits in the owner's name.
#[derive(Clone, Copy)]
pub struct Committer<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn committer(&self) -> Committer<'_> {
        Committer { cx: self }
    }
}

impl Committer<'_> {
    /// Puts a task's submission on top of `onto`. Every style gives the same files.
    pub fn add_task(
        self,
        style: LandingStyle,
        card: &Card,
        onto: &Oid,
    ) -> Result<Result<Joined, Vec<String>>> {
        let submission = card.submitted()?;
        let subject = format!("Merge task {}: {}", card.id, one_line(&card.title));
        self.add(style, (&submission.base, &submission.commit), onto, &subject, |own| {
            let repo = &self.cx.store.repo;
            let messages = own.iter().map(|id| Ok(repo.commit(id)?.message));
            let authors = own.iter().map(|id| repo.author_line(id)).collect::<Result<Vec<_>>>()?;
            let others = authors.iter().filter(|author| Some(*author) != authors.first());
            let (messages, others) =
                (messages.collect::<Result<Vec<_>>>()?, BTreeSet::from_iter(others.cloned()));
            Ok(self.convention(onto)?.squash(card, &messages, &others))
        })
    }

    /// Puts the change from `base` to `commit` on top of `onto`. A merge commit gets `subject`, and a
    /// squash the message that `squash_message` makes of the change's commits.
    pub fn add(
        self,
        style: LandingStyle,
        (base, commit): (&Oid, &Oid),
        onto: &Oid,
        subject: &str,
        squash_message: impl FnOnce(&[Oid]) -> Result<String>,
    ) -> Result<Result<Joined, Vec<String>>> {
        let (git, repo) = (self.cx.git(), &self.cx.store.repo);
        let (own, has_base) = (git.changes_since(commit, base)?, repo.contains(onto, base)?);
        // A merge on a base that has been replaced would bring the old commits back.
        if has_base && (style == LandingStyle::Merge || repo.contains(onto, commit)?) {
            return Ok(self.merge(onto, commit, subject)?.map(|tip| Joined { tip, commits: own }));
        }
        let merged = if has_base {
            git.merge(onto, commit)?
        } else {
            repo.apply_change(commit, [base], onto)?
        };
        let tree = match merged {
            Merge::Tree(tree) => tree,
            Merge::Conflict(files) => return Ok(Err(files)),
        };
        // Commits that were joined by a merge with a resolution of its own give other files one by
        // one, or conflict. They are squashed.
        if style != LandingStyle::Squash
            && let Ok(mut commits) = repo.replay(&own, onto)?
            && let Some(tip) = commits.last().filter(|tip| *tip != onto).cloned()
            && repo.commit(&tip)?.tree == tree
        {
            commits.retain(|commit| commit != onto);
            commits.dedup();
            return Ok(Ok(Joined { tip, commits }));
        }
        let tip = self.commit(tree, vec![onto.clone()], squash_message(&own)?, own.first())?;
        Ok(Ok(Joined { commits: vec![tip.clone()], tip }))
    }

    /// Merges `commit` into `onto`, by fast-forward if possible.
    pub fn merge(
        self,
        onto: &Oid,
        commit: &Oid,
        subject: &str,
    ) -> Result<Result<Oid, Vec<String>>> {
        let git = self.cx.git();
        for (later, earlier) in [(commit, onto), (onto, commit)] {
            if git.contains(later, earlier)? {
                return Ok(Ok(later.clone()));
            }
        }
        match git.merge(onto, commit)? {
            Merge::Tree(tree) => {
                let parents = vec![onto.clone(), commit.clone()];
                self.commit(tree, parents, format!("{subject}\n"), None).map(Ok)
            }
            Merge::Conflict(files) => Ok(Err(files)),
        }
    }

    pub fn commit(
        self,
        tree: Oid,
        parents: Vec<Oid>,
        message: String,
        author_of: Option<&Oid>,
    ) -> Result<Oid> {
        let (store, session) = (&self.cx.store, &self.cx.me);
        let key = store.keys().signing_key(session)?;
        store.repo.commit_to_project(NewProjectCommit {
            tree,
            parents,
            message,
            author_of,
            session,
            key,
        })
    }

    /// How the subjects in the history of `tip` are written.
    pub fn convention(self, tip: &Oid) -> Result<Convention> {
        Ok(Convention::of(&self.cx.git().last_subjects(tip, HISTORY_READ)?))
    }
}
