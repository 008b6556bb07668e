//! Queries that recognise the same work in different commits, and that say which refs keep it.
//!
//! A cherry-pick or a squash changes a commit's id, but not its patch id or the blobs that it
//! writes. The gate compares those to find a task's work under another id.

use super::command::{Git, fields, id_lines, oids, optional_output};
use crate::board::ids::Oid;
use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};

/// A path that a commit changes, with its new blob; `None` if it is deleted.
pub type Written = (String, Option<Oid>);

impl Git {
    /// The commits from `tip` back to any of `bases` along first parents, newest first, which
    /// leaves out what was merged in. A commit that is missing here is passed over.
    pub fn first_parent_commits(&self, tip: &Oid, bases: &[Oid]) -> Result<Vec<Oid>> {
        let list = self.run(["rev-list", "--ignore-missing", "--first-parent", "--stdin"]);
        oids(&list.input(id_lines("", [tip]) + &id_lines("^", bases)).text()?)
    }

    pub fn common_ancestor<'a>(
        &self,
        of: impl IntoIterator<Item = &'a Oid>,
    ) -> Result<Option<Oid>> {
        let query = self.run(["merge-base", "--octopus"]).args(of.into_iter().map(Oid::as_str));
        optional_output(query)?.map(|id| id.parse()).transpose()
    }

    /// A branch's reflog, newest first: each value with its message.
    pub fn reflog(&self, name: &str) -> Result<Vec<(Oid, String)>> {
        let log = self.run(["log", "-g", "--no-show-signature", "--format=%H %gs", name, "--"]);
        let text = log.text()?;
        let entries = text.lines().filter_map(|line| line.split_once(' '));
        entries.map(|(id, message)| Ok((id.parse()?, message.into()))).collect()
    }

    /// The paths and blobs that each commit writes. For a merge, these are only the ones that
    /// differ from all of its parents.
    pub fn written<'a>(
        &self,
        commits: impl IntoIterator<Item = &'a Oid>,
    ) -> Result<HashMap<Oid, Vec<Written>>> {
        let diff =
            self.run(["diff-tree", "--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-renames"]);
        let raw = diff.input(id_lines("", commits)).bytes()?;
        let (mut fields, mut commits) = (fields(&raw), Vec::<(Oid, Vec<Written>)>::new());
        while let Some(field) = fields.next() {
            if !field.starts_with(':') {
                commits.push((field.trim().parse()?, Vec::new()));
                continue;
            }
            let parts = field.rsplit(' ').nth(1).zip(fields.next()).zip(commits.last_mut());
            let ((blob, path), (_, written)) = parts.context("unexpected output from diff-tree")?;
            written.push((path, Some(blob.parse::<Oid>()?).filter(|blob| !blob.is_zero())));
        }
        Ok(commits.into_iter().collect())
    }

    /// Returns pairs of a patch id and its commit. There is one for each of `commits` that is not a
    /// merge, and one for the combined change of each `(tip, base)` in `ranges`. Context lines are
    /// left out of the ids, since they change as the target moves.
    pub fn patch_ids<'a>(
        &self,
        commits: impl IntoIterator<Item = &'a Oid>,
        ranges: &[(Oid, Oid)],
    ) -> Result<Vec<(Oid, Oid)>> {
        // After a line `TIP BASE`, `diff-tree` takes `BASE` for that tip's parent until it exits.
        // So the ranges come last.
        let mut input = id_lines("", commits);
        input.extend(ranges.iter().map(|(tip, base)| format!("{tip} {base}\n")));
        let diff = self.run(["diff-tree", "--stdin", "-r", "-U0", "--full-index", "--no-renames"]);
        let ids = self.run(["patch-id", "--stable"]).input(diff.input(input).bytes()?).text()?;
        let pairs = ids.lines().filter_map(|line| line.split_once(' '));
        pairs.map(|(patch, commit)| Ok((patch.parse()?, commit.parse()?))).collect()
    }

    /// Whether `path` held this blob at some time before `commit`.
    pub fn had_blob_before(&self, commit: &Oid, path: &str, blob: &Oid) -> Result<bool> {
        let Some(parent) = self.find_commit(&format!("{commit}^"))? else { return Ok(false) };
        let log = self.run(["log", "-1", "-s", "--format=%H", "--no-show-signature"]);
        let find = log.args([&format!("--find-object={blob}"), parent.as_str(), "--", path]);
        Ok(!find.text()?.is_empty())
    }

    /// Those of `commits`, and of their ancestors, that no ref matching `glob` reaches.
    pub fn unreachable_from<'a>(
        &self,
        commits: impl IntoIterator<Item = &'a Oid>,
        glob: &str,
    ) -> Result<Vec<Oid>> {
        let list = self.run(["rev-list", "--stdin", "--not", &format!("--glob={glob}")]);
        oids(&list.input(id_lines("", commits)).text()?)
    }

    /// Every object that is reachable from the refs matching `glob`.
    pub fn reachable_objects(&self, glob: &str) -> Result<HashSet<Oid>> {
        let list = self.run(["rev-list", "--objects", "--no-object-names"]);
        list.arg(format!("--glob={glob}")).text()?.lines().map(str::parse).collect()
    }
}
