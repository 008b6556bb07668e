//! One commit's tree as a source of records.

use super::Store;
use crate::{
    board::{
        ids::Oid,
        records::{MAX_RECORD_BYTES, Records, Source},
    },
    git::{Repo, objects::Folder},
};
use anyhow::Result;
use std::{cell::RefCell, collections::HashMap, rc::Rc};

pub(super) struct Snapshot {
    repo: Rc<Repo>,
    root: Oid,
    folders: RefCell<HashMap<String, Option<Rc<Folder>>>>,
}

impl Snapshot {
    pub(super) fn of(repo: &Rc<Repo>, commit: &Oid) -> Result<Snapshot> {
        Ok(Snapshot {
            repo: repo.clone(),
            root: repo.commit(commit)?.tree,
            folders: RefCell::default(),
        })
    }

    fn id(&self, path: &str) -> Result<Option<Oid>> {
        if path.is_empty() {
            return Ok(Some(self.root.clone()));
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        Ok(self.folder(folder)?.and_then(|folder| folder.get(name)))
    }

    fn folder(&self, path: &str) -> Result<Option<Rc<Folder>>> {
        if let Some(known) = self.folders.borrow().get(path) {
            return Ok(known.clone());
        }
        let folder = self.id(path)?.map(|id| self.repo.folder(&id)).transpose()?.map(Rc::new);
        self.folders.borrow_mut().insert(path.into(), folder.clone());
        Ok(folder)
    }
}

impl Source for Snapshot {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.id(path)?.map(|id| self.repo.blob(&id, MAX_RECORD_BYTES as u64)).transpose()
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self.folder(folder)?.map(|folder| folder.names().cloned().collect()).unwrap_or_default())
    }
}

impl Store {
    /// The records at a commit; none at all for a ref that does not exist yet.
    pub fn records_at(&self, commit: Option<&Oid>) -> Result<Records> {
        commit.map_or(Ok(Records::default()), |commit| {
            Ok(Records::over(Rc::new(Snapshot::of(&self.repo, commit)?)))
        })
    }
}
