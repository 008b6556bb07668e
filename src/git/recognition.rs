//! Recognises work that another line of history has taken as other commits, by a squash, a rebase or
//! a cherry-pick.
//!
//! Messages and patch ids prove nothing. A commit *carries* a change only if merging that change into
//! it alters no file. The commit that brought the change is tried as well as the tip, so the change is
//! still recognised after someone has edited or reverted it.

use super::{Repo, history::Merge, patch_ids::Written};
use crate::board::ids::Oid;
use anyhow::Result;
use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

/// How many of their commits, besides the tip, are tried for each of ours.
const CANDIDATES: usize = 2;

/// Two lines of history, from where they part.
struct Comparison<'a> {
    repo: &'a Repo,
    their_tip: &'a Oid,
    /// Newest first.
    ours: Vec<Oid>,
    /// Those of their commits that write a path which ours write too. Oldest first.
    theirs: Vec<Oid>,
    written: HashMap<Oid, Vec<Written>>,
    carriers: HashMap<Oid, Oid>,
}

impl Repo {
    /// For each commit of `ours` that `theirs` lacks but carries, the commit that brought it there.
    pub fn carriers(&self, ours: &Oid, theirs: &Oid) -> Result<HashMap<Oid, Oid>> {
        let mut comparison = Comparison::of(self, ours, theirs)?;
        for commit in comparison.ours.clone() {
            comparison.recognise(&commit)?;
        }
        Ok(comparison.carriers)
    }

    /// Whether this is a merge that adds nothing to what its parents have.
    pub fn is_plain_merge(&self, id: &Oid) -> Result<bool> {
        let commit = self.commit(id)?;
        let [ours, theirs] = &commit.parents[..] else { return Ok(false) };
        Ok(matches!(self.git().merge(ours, theirs), Ok(Merge::Tree(tree)) if tree == commit.tree))
    }

    /// Whether `theirs` has or carries every change in the history of `ours`.
    pub fn is_carried_by(&self, ours: &Oid, theirs: &Oid) -> Result<bool> {
        let mut comparison = Comparison::of(self, ours, theirs)?;
        for commit in comparison.ours.clone() {
            if !comparison.recognise(&commit)? && self.commit(&commit)?.parents.len() < 2 {
                return Ok(false);
            }
        }
        Ok(comparison.ours.is_empty() || !comparison.carriers.is_empty())
    }
}

impl<'a> Comparison<'a> {
    fn of(repo: &'a Repo, our_tip: &Oid, their_tip: &'a Oid) -> Result<Self> {
        let git = repo.git();
        let mut ours = git.oldest_first(our_tip, their_tip)?;
        ours.reverse();
        let mut theirs = git.oldest_first(their_tip, our_tip)?;
        // Unrelated histories cannot be merged, and so cannot be compared.
        if ours.is_empty() || git.merge_base(our_tip, their_tip)?.is_none() {
            theirs.clear();
        }
        let written = match theirs.is_empty() {
            true => HashMap::new(),
            false => git.written(ours.iter().chain(&theirs))?,
        };
        let paths = |commit| written.get(commit).into_iter().flatten().map(|(path, _)| path);
        let our_paths: HashSet<&String> = ours.iter().flat_map(paths).collect();
        let is_near = |commit| paths(commit).any(|path| our_paths.contains(path));
        let theirs = theirs.iter().filter(|commit| is_near(commit)).cloned().collect();
        Ok(Comparison { repo, their_tip, ours, theirs, written, carriers: HashMap::new() })
    }

    /// Looks for a commit that carries `commit` with all its history, as the squash of a branch does,
    /// or else its own change alone.
    fn recognise(&mut self, commit: &Oid) -> Result<bool> {
        if self.carriers.contains_key(commit) || self.theirs.is_empty() {
            return Ok(self.carriers.contains_key(commit));
        }
        let (git, parents) = (self.repo.git(), self.repo.commit(commit)?.parents);
        let mut candidates = self.most_like(commit);
        candidates.extend((!candidates.contains(self.their_tip)).then(|| self.their_tip.clone()));
        for candidate in candidates {
            let tree = self.repo.commit(&candidate)?.tree;
            let changes_nothing = |merge| matches!(merge, Merge::Tree(merged) if merged == tree);
            let carried = if changes_nothing(git.merge(&candidate, commit)?) {
                git.commits_since([commit], [self.their_tip])?
            } else if parents.len() == 1
                && self.likeness(commit)(&candidate).1 > 0
                && let Some(whole) = self.with_later_edits(commit, &candidate)?
                && changes_nothing(self.repo.apply_change(&whole, &parents, &candidate)?)
            {
                vec![commit.clone()]
            } else {
                continue;
            };
            for commit in carried {
                let carrier = self.most_like(&commit).into_iter().next();
                self.carriers.entry(commit).or_insert(carrier.unwrap_or(candidate.clone()));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// A scratch commit with `commit`, and with what our later commits that `carrier` is known to carry
    /// did to its files. A squash shows only the outcome of them all. `None` after a conflict.
    fn with_later_edits(&self, commit: &Oid, carrier: &Oid) -> Result<Option<Oid>> {
        let (likeness, mut tip) = (self.likeness(commit), commit.clone());
        let later = self.ours.iter().rev().skip_while(|it| *it != commit).skip(1);
        for edit in later.filter(|it| self.carriers.get(it) == Some(carrier) && likeness(it).1 > 0)
        {
            let parents = self.repo.commit(edit)?.parents;
            let Merge::Tree(tree) = self.repo.apply_change(edit, &parents, &tip)? else {
                return Ok(None);
            };
            tip = self.repo.write_copy(edit, &tree, &[tip])?;
        }
        Ok(Some(tip))
    }

    /// Their commits that are likeliest to have brought our `commit`.
    fn most_like(&self, commit: &Oid) -> Vec<Oid> {
        let (mut theirs, likeness) = (Vec::from_iter(&self.theirs), self.likeness(commit));
        theirs.sort_by_cached_key(|theirs| Reverse(likeness(theirs)));
        theirs.into_iter().take(CANDIDATES).cloned().collect()
    }

    /// Counts the files that another commit writes exactly as `ours` does, and those that it writes
    /// at all.
    fn likeness(&self, ours: &Oid) -> impl Fn(&Oid) -> (usize, usize) {
        let files = self.written.get(ours).into_iter().flatten();
        let blobs: HashMap<_, _> = files.map(|(path, blob)| (path, blob)).collect();
        move |theirs| {
            let files = self.written.get(theirs).into_iter().flatten();
            let shared = files.filter_map(|(path, blob)| Some(*blobs.get(path)? == blob));
            (shared.clone().filter(|is_same| *is_same).count(), shared.count())
        }
    }
}
