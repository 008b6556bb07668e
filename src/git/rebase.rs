//! Rebases, replays and reverts commits in memory. No worktree and no ref is touched.

use super::{Repo, batch::Batch, history::Merge};
use crate::board::ids::Oid;
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};

/// The new tip, or the files that conflicted.
pub enum Rebased {
    Tip(Oid),
    Conflict(Vec<String>),
}

/// The result of the rebase for one of the old commits.
#[derive(Clone)]
struct Moved {
    new: Oid,
    /// The commits outside the rebased range on which this one was built. What it has changed since
    /// these is the work to carry over.
    bases: BTreeSet<Oid>,
    /// Whether this commit, or one of its ancestors, is in the rebased range and was not left out.
    is_rebased: bool,
}

impl Moved {
    fn base(commit: &Oid, new: &Oid) -> Moved {
        Moved { new: new.clone(), bases: [commit.clone()].into(), is_rebased: false }
    }
}

impl Repo {
    /// Rebuilds on `onto` the commits of `tip` that it lacks, apart from `left_out`. A commit with
    /// none of those in its history stays as it is. Merges keep their shape and their resolutions.
    pub fn rebase(&self, tip: &Oid, onto: &Oid, left_out: &HashSet<Oid>) -> Result<Rebased> {
        let mut moved: HashMap<Oid, Moved> = HashMap::new();
        for id in self.git().oldest_first(tip, onto)? {
            let parents = self.commit(&id)?.parents;
            let below = |parent| moved.get(parent).cloned().unwrap_or(Moved::base(parent, parent));
            let below = Vec::from_iter(parents.iter().map(below));
            let bases = below.iter().flat_map(|it| it.bases.clone()).collect();
            let new_parents = Vec::from_iter(below.iter().map(|it| it.new.clone()));
            let new = match &new_parents[..] {
                _ if left_out.contains(&id) => {
                    let line = below.into_iter().find(|it| it.is_rebased);
                    let skipped = line.unwrap_or(Moved::base(&id, onto));
                    moved.insert(id, skipped);
                    continue;
                }
                same if same == parents => Rebased::Tip(id.clone()),
                [parent] => self.copy_change(&id, &parents, parent, &new_parents)?,
                // Applying a merge's diff against one parent would bring along all the history of
                // the other parent. So everything that changed between the bases and the merge is
                // applied to the new base in one go.
                _ => {
                    let parents = self.independent(new_parents.iter().chain([onto]))?;
                    self.copy_change(&id, &bases, onto, &parents)?
                }
            };
            let Rebased::Tip(new) = new else { return Ok(new) };
            moved.insert(id, Moved { new, bases, is_rebased: true });
        }
        Ok(Rebased::Tip(moved.remove(tip).map_or(tip.clone(), |it| it.new)))
    }

    /// Puts `commits`, which are no merges, on top of `onto` in a line. Returns what became of each,
    /// or else the files that conflict. A commit that is in its place already stays as it is. One that
    /// would be empty is dropped, and its parent stands for it.
    pub fn replay(&self, commits: &[Oid], onto: &Oid) -> Result<Result<Vec<Oid>, Vec<String>>> {
        let mut copies: Vec<Oid> = Vec::new();
        for id in commits {
            let (tip, parents) =
                ([copies.last().unwrap_or(onto).clone()], self.commit(id)?.parents);
            copies.push(match parents == tip {
                true => id.clone(),
                false => match self.copy_change(id, &parents, &tip[0], &tip)? {
                    Rebased::Tip(copy) => copy,
                    Rebased::Conflict(files) => return Ok(Err(files)),
                },
            });
        }
        Ok(Ok(copies))
    }

    /// The files of `to`, without the changes from each `(base, commit)`. The last is taken out first.
    pub fn revert_changes(&self, changes: &[(Oid, Oid)], to: &Oid) -> Result<Merge> {
        let mut tree = self.commit(to)?.tree;
        for (base, commit) in changes.iter().rev() {
            let since = std::slice::from_ref(commit);
            let inverse = self.write_copy(base, &self.commit(base)?.tree, since)?;
            tree = match self.git().merge(&self.write_copy(to, &tree, since)?, &inverse)? {
                Merge::Tree(tree) => tree,
                conflict => return Ok(conflict),
            };
        }
        Ok(Merge::Tree(tree))
    }

    /// Applies to the tree of `to` what `commit` has changed since `since`, and commits the result
    /// with these parents. A commit that would be empty is dropped.
    fn copy_change<'a>(
        &self,
        commit: &Oid,
        since: impl IntoIterator<Item = &'a Oid>,
        to: &Oid,
        parents: &[Oid],
    ) -> Result<Rebased> {
        let tree = match self.apply_change(commit, since, to)? {
            Merge::Tree(tree) => tree,
            Merge::Conflict(files) => return Ok(Rebased::Conflict(files)),
        };
        Ok(Rebased::Tip(match parents {
            [parent] if self.commit(parent)?.tree == tree => parent.clone(),
            _ => self.copy_to_project(commit, &tree, parents)?,
        }))
    }

    /// The files of `to`, with what `commit` has changed since its ancestors `since`.
    pub fn apply_change<'a>(
        &self,
        commit: &Oid,
        since: impl IntoIterator<Item = &'a Oid>,
        to: &Oid,
    ) -> Result<Merge> {
        // `merge-tree` accepts a merge base only from git 2.40 on, and then only one. So we merge
        // with a copy of `to` whose parents are `since`, and git finds those bases itself.
        let since = Vec::from_iter(since.into_iter().cloned());
        self.git().merge(&self.write_copy(to, &self.commit(to)?.tree, &since)?, commit)
    }

    pub(super) fn write_copy(&self, commit: &Oid, tree: &Oid, parents: &[Oid]) -> Result<Oid> {
        let mut batch = Batch::new(self);
        let copy = batch.copy_commit(commit, tree, parents)?;
        batch.write().map(|()| copy)
    }

    /// Those of `commits` that are ancestors of no other, in the order given.
    fn independent<'a>(&self, commits: impl Iterator<Item = &'a Oid>) -> Result<Vec<Oid>> {
        let mut independent: Vec<Oid> = Vec::new();
        for commit in commits {
            if !self.any_contains(&independent, commit)? {
                independent = self.not_in(commit, independent)?;
                independent.push(commit.clone());
            }
        }
        Ok(independent)
    }

    /// Finds which of `others` a rebase or a cherry-pick made from one of `originals`, and returns
    /// pairs of the original and its copy. A copy has the same author, author date and message, and
    /// changes no file that the original does not.
    pub fn rebased_copies(&self, originals: &[Oid], others: &[Oid]) -> Result<Vec<(Oid, Oid)>> {
        let identity =
            |id| self.commit(id).map(|commit| (commit.author, commit.at, commit.message));
        let mut by_identity: HashMap<_, Vec<&Oid>> = HashMap::new();
        for original in originals {
            by_identity.entry(identity(original)?).or_default().push(original);
        }
        let mut pairs = Vec::new();
        for other in others {
            for &original in by_identity.get(&identity(other)?).into_iter().flatten() {
                let written = self.git().written([original, other])?;
                let paths = |commit| -> HashSet<&String> {
                    written.get(commit).into_iter().flatten().map(|(path, _)| path).collect()
                };
                if !paths(other).is_empty()
                    && paths(other).is_subset(&paths(original))
                    && !self.contains(other, original)?
                {
                    pairs.push((original.clone(), other.clone()));
                }
            }
        }
        Ok(pairs)
    }
}
