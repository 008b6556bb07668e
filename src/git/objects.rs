//! Reads blobs, trees and commits through gix.

use super::Repo;
use crate::board::ids::Oid;
use anyhow::{Context, Result};
use gix::{ObjectId, objs::TreeRefIter};
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};

/// No record lies deeper.
const DEEPEST: usize = 16;

pub struct Commit {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub author: String,
    /// Whether artel made it, and not a person or a session with plain git.
    pub is_by_artel: bool,
    pub at: Timestamp,
    pub message: String,
}

/// A tree's entries by name.
pub struct Folder(BTreeMap<String, ObjectId>);

impl Folder {
    pub fn get(&self, name: &str) -> Option<Oid> {
        self.0.get(name).map(|id| from_gix(*id))
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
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
        let entries = TreeRefIter::from_bytes(&tree.data, self.gix.object_hash());
        entries
            .map(|entry| Ok(entry.map(|entry| (entry.filename.to_string(), entry.oid.to_owned()))?))
            .collect::<Result<_>>()
            .map(Folder)
    }

    /// The paths at which two trees of records differ. An empty folder counts as a file.
    pub fn differing(&self, old: &Oid, new: &Oid) -> Result<Vec<String>> {
        let entries = |id: &Option<Oid>| match id {
            Some(id) if self.gix.find_header(to_gix(id)?)?.kind().is_tree() => self.folder(id),
            _ => Ok(Folder(BTreeMap::new())),
        };
        let mut todo = vec![(Vec::<String>::new(), Some(old.clone()), Some(new.clone()))];
        let mut paths = Vec::new();
        while let Some((path, old, new)) = todo.pop() {
            anyhow::ensure!(path.len() <= DEEPEST, "{} lies too deep", path.join("/"));
            let (was, is) = (entries(&old)?, entries(&new)?);
            if (old.is_some() && was.0.is_empty()) || (new.is_some() && is.0.is_empty()) {
                paths.push(path.join("/"));
            }
            for name in was.names().chain(is.names()).collect::<BTreeSet<_>>().into_iter().rev() {
                if was.get(name) != is.get(name) {
                    let below = [&path[..], std::slice::from_ref(name)].concat();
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
            is_by_artel: author.email.ends_with(b"@artel.invalid"),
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
