//! Reads blobs, trees and commits through gix, in this process. The store reads the board this way.

use super::Repo;
use crate::board::ids::Oid;
use anyhow::{Context, Result};
use gix::{ObjectId, objs::TreeRefIter};
use jiff::Timestamp;
use std::{collections::BTreeSet, ops::Range};

/// How many first parents [`Repo::contains`] follows itself before it runs git.
const MAX_PARENT_WALK: usize = 64;
/// No board record has more folders above it than this. A card has three.
pub(super) const MAX_DEPTH: usize = 8;

pub struct Commit {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub author: String,
    pub at: Timestamp,
    pub message: String,
}

/// A tree's entries by name.
#[derive(Default)]
pub struct Folder {
    /// All the names in one string. A board may have a thousand folders of a hundred names each,
    /// and this saves an allocation for every name.
    names: String,
    /// Each entry's range in `names`, and its object, sorted by name.
    entries: Vec<(Range<usize>, ObjectId)>,
}

impl Folder {
    /// Of two entries with one name, the later counts.
    pub fn get(&self, name: &str) -> Option<Oid> {
        let end = self.entries.partition_point(|(at, _)| &self.names[at.clone()] <= name);
        let (at, id) = self.entries[..end].last()?;
        (&self.names[at.clone()] == name).then(|| from_gix(*id))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(at, _)| &self.names[at.clone()])
    }

    pub fn ids(&self) -> impl Iterator<Item = Oid> {
        self.entries.iter().map(|(_, id)| from_gix(*id))
    }
}

impl Repo {
    /// Refuses a blob of more than `limit` bytes without reading it.
    pub fn blob(&self, id: &Oid, limit: u64) -> Result<Vec<u8>> {
        let size = self
            .gix
            .find_header(to_gix(id)?)
            .with_context(|| format!("cannot read object {id}"))?
            .size();
        anyhow::ensure!(size <= limit, "object {id} has {size} bytes, and the limit is {limit}");
        Ok(self
            .gix
            .find_blob(to_gix(id)?)
            .with_context(|| format!("cannot read blob {id}"))?
            .take_data())
    }

    pub fn has(&self, id: &Oid) -> bool {
        to_gix(id).is_ok_and(|id| self.gix.has_object(id))
    }

    pub fn folder(&self, id: &Oid) -> Result<Folder> {
        let tree =
            self.gix.find_tree(to_gix(id)?).with_context(|| format!("cannot read tree {id}"))?;
        let Folder { mut names, mut entries } = Folder::default();
        for entry in TreeRefIter::from_bytes(&tree.data, self.gix.object_hash()) {
            let (entry, start) = (entry?, names.len());
            names += &String::from_utf8_lossy(entry.filename);
            entries.push((start..names.len(), entry.oid.to_owned()));
        }
        entries.sort_by_key(|(at, _)| &names[at.clone()]);
        Ok(Folder { names, entries })
    }

    /// The paths at which two trees of records differ. An empty folder counts as a file.
    pub fn differing(&self, old: &Oid, new: &Oid) -> Result<Vec<String>> {
        let entries = |id: &Option<Oid>| match id {
            Some(id) if self.gix.find_header(to_gix(id)?)?.kind().is_tree() => self.folder(id),
            _ => Ok(Folder::default()),
        };
        let mut todo = vec![(Vec::<String>::new(), Some(old.clone()), Some(new.clone()))];
        let mut paths = Vec::new();
        while let Some((path, old, new)) = todo.pop() {
            anyhow::ensure!(path.len() <= MAX_DEPTH + 1, "{} lies too deep", path.join("/"));
            let (was, is) = (entries(&old)?, entries(&new)?);
            if (old.is_some() && was.entries.is_empty()) || (new.is_some() && is.entries.is_empty())
            {
                paths.push(path.join("/"));
            }
            for name in was.names().chain(is.names()).collect::<BTreeSet<_>>().into_iter().rev() {
                if was.get(name) != is.get(name) {
                    let below = [&path[..], &[name.into()]].concat();
                    todo.push((below, was.get(name), is.get(name)));
                }
            }
        }
        Ok(paths)
    }

    /// Whether `path` is a folder in the commit; `None` if it is not there at all.
    pub fn is_folder(&self, commit: &Oid, path: &str) -> Result<Option<bool>> {
        let tree = self.gix.find_commit(to_gix(commit)?)?.tree()?;
        Ok(tree.lookup_entry(path.split('/'))?.map(|entry| entry.mode().is_tree()))
    }

    /// Whether `is_it` holds for a file of `commit` that lies below `folder`, and has at most `depth`
    /// names in its path. `folder` is empty or ends with `/`. It stops at the first such file.
    pub fn has_file(
        &self,
        commit: &Oid,
        folder: &str,
        depth: Option<usize>,
        is_it: impl Fn(&str) -> bool,
    ) -> Result<bool> {
        let root = self.gix.find_commit(to_gix(commit)?)?.tree()?;
        let top = match folder.strip_suffix('/') {
            Some(path) => (root.lookup_entry(path.split('/'))?)
                .filter(|entry| entry.mode().is_tree())
                .map(|entry| entry.object_id()),
            None => Some(root.id),
        };
        let mut todo = std::collections::VecDeque::from_iter(top.map(|id| (folder.to_owned(), id)));
        while let Some((folder, id)) = todo.pop_front() {
            let may_descend = depth.is_none_or(|most| folder.split('/').count() < most);
            for entry in self.gix.find_tree(id)?.iter() {
                let entry = entry?;
                let path = format!("{folder}{}", entry.filename());
                if !entry.mode().is_tree() && is_it(&path) {
                    return Ok(true);
                } else if entry.mode().is_tree() && may_descend {
                    todo.push_back((path + "/", entry.object_id()));
                }
            }
        }
        Ok(false)
    }

    /// As [`Git::contains`](super::Git::contains), but it starts no process if one of the two
    /// commits is a recent first-parent ancestor of the other.
    pub fn contains(&self, commit: &Oid, ancestor: &Oid) -> Result<bool> {
        let parent = |id: Option<Oid>| self.commit(&id?).ok()?.parents.into_iter().next();
        let (mut below_commit, mut below_ancestor) = (Some(commit.clone()), Some(ancestor.clone()));
        for _ in 0..MAX_PARENT_WALK {
            if below_commit.as_ref() == Some(ancestor) {
                return Ok(true);
            } else if below_ancestor.as_ref() == Some(commit) {
                return Ok(false);
            }
            (below_commit, below_ancestor) = (parent(below_commit), parent(below_ancestor));
        }
        self.git().contains(commit, ancestor)
    }

    /// Whether `commit` is in the history of any of `tips`.
    pub fn any_contains<'a>(
        &self,
        tips: impl IntoIterator<Item = &'a Oid>,
        commit: &Oid,
    ) -> Result<bool> {
        for tip in tips {
            if self.contains(tip, commit)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Those of `commits` that are not in the history of `tip`.
    pub fn not_in(&self, tip: &Oid, commits: Vec<Oid>) -> Result<Vec<Oid>> {
        let mut missing = Vec::new();
        for commit in commits {
            if !self.contains(tip, &commit)? {
                missing.push(commit);
            }
        }
        Ok(missing)
    }

    pub fn commit(&self, id: &Oid) -> Result<Commit> {
        let commit = self
            .gix
            .find_commit(to_gix(id)?)
            .with_context(|| format!("cannot read commit {id}"))?;
        let (decoded, author) = (commit.decode()?, commit.author()?);
        Ok(Commit {
            tree: from_gix(decoded.tree()),
            parents: decoded.parents().map(from_gix).collect(),
            author: author.name.to_string(),
            at: Timestamp::from_second(author.seconds())?,
            message: decoded.message.to_string(),
        })
    }
}

pub(super) fn to_gix(id: &Oid) -> Result<ObjectId> {
    Ok(ObjectId::from_hex(id.as_str().as_bytes())?)
}

pub(super) fn from_gix(id: ObjectId) -> Oid {
    Oid::of_bytes(id.as_bytes())
}
