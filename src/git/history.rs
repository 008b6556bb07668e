//! Questions about the user's commits, and merges of them that touch no worktree.

use super::command::{Git, answer, fields, id_lines, oids};
use crate::{board::ids::Oid, refuse};
use anyhow::{Context, Result};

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
            || answer(self.run([
                "merge-base",
                "--is-ancestor",
                ancestor.as_str(),
                commit.as_str(),
            ]))?
            .is_some())
    }

    pub fn merge_base(&self, a: &Oid, b: &Oid) -> Result<Option<Oid>> {
        answer(self.run(["merge-base", a.as_str(), b.as_str()]))?.map(|id| id.parse()).transpose()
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
