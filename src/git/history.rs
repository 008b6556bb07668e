//! Queries about the history of the user's commits, and merges of them that touch no worktree.

use super::command::{Git, fields, id_lines, oids, optional_output};
use crate::{board::ids::Oid, refuse};
use anyhow::{Context, Result};
use std::collections::HashSet;

/// The result of merging two commits in memory.
pub enum Merge {
    Tree(Oid),
    Conflict(Vec<String>),
}

impl Git {
    /// The commit that a user's revision names.
    pub fn commit(&self, revision: &str) -> Result<Oid> {
        match self.find_commit(revision)? {
            Some(commit) => Ok(commit),
            None => {
                refuse!(Usage, "{revision:?} is not a commit", "name one from: git log --oneline")
            }
        }
    }

    pub fn find_commit(&self, revision: &str) -> Result<Option<Oid>> {
        let output = self
            .run([
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ])
            .output()?;
        output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).trim().parse())
            .transpose()
    }

    pub fn tree_of(&self, commit: &Oid) -> Result<Oid> {
        self.run(["rev-parse", &format!("{commit}^{{tree}}")]).text()?.parse()
    }

    /// Whether `ancestor` is `commit` or lies in its history.
    pub fn contains(&self, commit: &Oid, ancestor: &Oid) -> Result<bool> {
        Ok(commit == ancestor
            || optional_output(self.run([
                "merge-base",
                "--is-ancestor",
                ancestor.as_str(),
                commit.as_str(),
            ]))?
            .is_some())
    }

    pub fn merge_base(&self, a: &Oid, b: &Oid) -> Result<Option<Oid>> {
        optional_output(self.run(["merge-base", a.as_str(), b.as_str()]))?
            .map(|id| id.parse())
            .transpose()
    }

    /// The commits in the history of `tips` and of none of `known`, newest first.
    pub fn commits_since<'a>(
        &self,
        tips: impl IntoIterator<Item = &'a Oid>,
        known: impl IntoIterator<Item = &'a Oid>,
    ) -> Result<Vec<Oid>> {
        let revisions = id_lines("", tips) + &id_lines("^", known);
        oids(&self.run(["rev-list", "--stdin"]).input(revisions).text()?)
    }

    /// The commits of `tip` that `known` lacks, each after its parents.
    pub(super) fn oldest_first(&self, tip: &Oid, known: &Oid) -> Result<Vec<Oid>> {
        let list = self.run(["rev-list", "--topo-order", "--reverse"]);
        oids(&list.args([tip.as_str(), &format!("^{known}")]).text()?)
    }

    /// The commits of `tip` that `known` lacks, oldest first and without merges. These are the
    /// commits that a rebase would pick.
    pub fn changes_since(&self, tip: &Oid, known: &Oid) -> Result<Vec<Oid>> {
        let list = self.run(["rev-list", "--topo-order", "--reverse", "--no-merges"]);
        oids(&list.args([tip.as_str(), &format!("^{known}")]).text()?)
    }

    /// The subjects of the last commits of `tip` that are no merges.
    pub fn last_subjects(&self, tip: &Oid, count: usize) -> Result<Vec<String>> {
        let list = self.run(["rev-list", "--no-merges", "--no-commit-header", "--format=%s"]);
        let text = list.args([&format!("--max-count={count}"), tip.as_str()]).text()?;
        Ok(text.lines().map(Into::into).collect())
    }

    /// Whether any of `tips` contains a commit that was dropped from a branch. The branch was once
    /// at each of `former`, and its tip is `now`.
    pub fn has_dropped_commit(&self, tips: &[Oid], former: &[Oid], now: &Oid) -> Result<bool> {
        if former.is_empty() {
            return Ok(false);
        }
        let removed = self.commits_since(former, [now])?.len();
        Ok(self.commits_since(former, tips.iter().chain([now]))?.len() < removed)
    }

    /// The commits in the history of `tips` that have one of `ancestors` in their own.
    pub fn descendants_of<'a>(
        &self,
        ancestors: &HashSet<Oid>,
        tips: impl IntoIterator<Item = &'a Oid>,
    ) -> Result<HashSet<Oid>> {
        let list = self.run(["rev-list", "--topo-order", "--reverse", "--parents", "--stdin"]);
        let mut found = HashSet::new();
        for line in list.input(id_lines("", tips)).text()?.lines() {
            let ids = line.split(' ').map(str::parse).collect::<Result<Vec<Oid>>>()?;
            if ids.iter().any(|id| ancestors.contains(id) || found.contains(id)) {
                found.extend(ids.into_iter().next());
            }
        }
        Ok(found)
    }

    /// The newest commits that `commit` shares with any of `others`.
    pub fn merge_bases<'a>(
        &self,
        commit: &Oid,
        others: impl IntoIterator<Item = &'a Oid>,
    ) -> Result<Vec<Oid>> {
        let others = Vec::from_iter(others.into_iter().map(Oid::as_str));
        if others.is_empty() {
            return Ok(Vec::new());
        }
        let query = self.run(["merge-base", "--all", commit.as_str()]).args(others);
        oids(&optional_output(query)?.unwrap_or_default())
    }

    /// Merges two commits without a worktree or an index, and writes the resulting tree.
    pub fn merge(&self, ours: &Oid, theirs: &Oid) -> Result<Merge> {
        let output = self
            .run([
                "merge-tree",
                "--write-tree",
                "--name-only",
                "--no-messages",
                "-z",
                ours.as_str(),
                theirs.as_str(),
            ])
            .output()?;
        let mut fields = fields(&output.stdout);
        let tree = fields.next().with_context(|| {
            format!("cannot merge: {}", String::from_utf8_lossy(&output.stderr).trim())
        })?;
        Ok(if output.status.success() {
            Merge::Tree(tree.parse()?)
        } else {
            Merge::Conflict(fields.collect())
        })
    }
}
