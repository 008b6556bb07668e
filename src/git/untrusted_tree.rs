//! Walks the changed files of a fetched or pushed commit of board records.
//!
//! Anyone who can push may have made the commit, so its shape and size are checked before any file
//! is visited. A small tree can otherwise repeat its subtrees until it stands for billions of
//! files.

use super::{
    Repo,
    objects::{MAX_DEPTH, from_gix, to_gix},
};
use crate::board::{ids::Oid, limits, records::MAX_RECORD_BYTES};
use anyhow::{Context, Result, ensure};
use gix::{
    ObjectId,
    objs::{Kind, Tree, tree::EntryKind},
};
use std::collections::{BTreeMap, HashMap};

/// Is called with each path that differs, and with its new blob or `None` if it was removed.
pub type Visit<'a> = dyn FnMut(&str, Option<Oid>) -> Result<()> + 'a;

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    File(ObjectId),
    Folder(ObjectId),
}

type Entries = BTreeMap<String, Entry>;

struct TreeWalk<'a, 'v> {
    repo: &'a Repo,
    visit: &'a mut Visit<'v>,
    /// How many entries each tree would have if it were checked out. With this cache, a subtree
    /// that is repeated is counted only once.
    sizes: HashMap<ObjectId, usize>,
}

impl Repo {
    /// Visits the files in which the commit `new` differs from the trusted commit `old`. Fails on
    /// anything that a tree of records cannot hold: a link, a name that git refuses, an object past
    /// the size limit, or too many files.
    pub fn walk_untrusted(&self, old: Option<&Oid>, new: &Oid, visit: &mut Visit) -> Result<()> {
        self.require_small(to_gix(new)?, Kind::Commit)?;
        let root = |commit: &Oid| to_gix(&self.commit(commit)?.tree);
        let (old, new) = (old.map(root).transpose()?, root(new)?);
        let mut tree_walk = TreeWalk { repo: self, visit, sizes: HashMap::new() };
        tree_walk.size("", old, new)?;
        tree_walk.walk("", old, Some(new))
    }

    fn require_small(&self, id: ObjectId, kind: Kind) -> Result<()> {
        let header = self.gix.find_header(id)?;
        ensure!(header.kind() == kind, "{id} is a {}, not a {kind}", header.kind());
        let most = MAX_RECORD_BYTES >> 20;
        ensure!(header.size() <= MAX_RECORD_BYTES as u64, "{id} is past the limit of {most} MiB");
        Ok(())
    }
}

impl TreeWalk<'_, '_> {
    /// An upper bound on the number of entries below `new` that differ from `old`. Fails as soon as
    /// that passes the limit.
    fn size(&mut self, folder: &str, old: Option<ObjectId>, new: ObjectId) -> Result<usize> {
        if let Some(size) = self.sizes.get(&new).filter(|_| old.is_none()) {
            return Ok(*size);
        }
        ensure!(folder.matches('/').count() <= MAX_DEPTH, "{folder} lies too deep");
        let (was, mut size) = (self.entries(folder, old)?, 0);
        for (name, entry) in self.entries(folder, Some(new))? {
            let before = was.get(&name).copied();
            if before != Some(entry) {
                let path = format!("{folder}{name}/");
                size += 1 + match entry {
                    Entry::Folder(id) => self.size(&path, folder_of(before), id)?,
                    Entry::File(_) => 0,
                };
            }
            let most = limits::ARRIVING_RECORDS;
            ensure!(size <= most, "it holds more than {most} new records");
        }
        if old.is_none() {
            self.sizes.insert(new, size);
        }
        Ok(size)
    }

    fn walk(&mut self, folder: &str, old: Option<ObjectId>, new: Option<ObjectId>) -> Result<()> {
        let (was, is) = (self.entries(folder, old)?, self.entries(folder, new)?);
        for name in is.keys().chain(was.keys().filter(|name| !is.contains_key(*name))) {
            let [before, after] = [&was, &is].map(|entries| entries.get(name).copied());
            if before == after {
                continue;
            }
            let path = format!("{folder}{name}");
            match (before, after) {
                (_, Some(Entry::File(id))) => {
                    self.repo
                        .require_small(id, Kind::Blob)
                        .with_context(|| format!("in {path}"))?;
                    (self.visit)(&path, Some(from_gix(id)))?
                }
                (Some(Entry::File(_)), _) => (self.visit)(&path, None)?,
                _ => {}
            }
            if folder_of(before).or(folder_of(after)).is_some() {
                self.walk(&format!("{path}/"), folder_of(before), folder_of(after))?;
            }
        }
        Ok(())
    }

    fn entries(&self, folder: &str, id: Option<ObjectId>) -> Result<Entries> {
        let (Some(id), mut entries) = (id, Entries::new()) else { return Ok(Entries::new()) };
        self.repo.require_small(id, Kind::Tree).with_context(|| format!("in {folder:?}"))?;
        let tree: Tree = self.repo.gix.find_tree(id)?.decode()?.into();
        ensure!(tree.entries.is_sorted(), "the folder {folder:?} is out of order");
        ensure!(folder.is_empty() || !tree.entries.is_empty(), "the folder {folder:?} is empty");
        for entry in tree.entries {
            let (name, kind) = (entry.filename.to_string(), entry.mode.kind());
            let is_plain = entry.filename == name && !name.is_empty() && !name.starts_with('.');
            ensure!(
                is_plain
                    && !name.contains('/')
                    && matches!(kind, EntryKind::Blob | EntryKind::Tree),
                "{:?} is no plain file or folder",
                format!("{folder}{name:.100}")
            );
            let entry = match kind {
                EntryKind::Tree => Entry::Folder(entry.oid),
                _ => Entry::File(entry.oid),
            };
            let duplicate = entries.insert(name, entry);
            ensure!(duplicate.is_none(), "the folder {folder:?} has a name twice");
        }
        Ok(entries)
    }
}

fn folder_of(entry: Option<Entry>) -> Option<ObjectId> {
    match entry? {
        Entry::Folder(id) => Some(id),
        Entry::File(_) => None,
    }
}
