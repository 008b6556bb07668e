//! Reads records from one commit's tree. This is the [`Source`] behind every [`Records`] that the
//! store hands to the rules.

use super::{
    Store,
    card_cache::{CardCache, FEWEST_CACHED_CARDS},
    local_folder,
};
use crate::{
    board::{
        ids::Oid,
        records::{MAX_RECORD_BYTES, Records, Source},
        yaml,
    },
    git::{Repo, objects::Folder},
};
use anyhow::Result;
use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

/// A larger card is read from its blob each time.
const LARGEST_CACHED_CARD: u64 = 64 << 10;

pub(super) struct TreeSource {
    repo: Rc<Repo>,
    root: Oid,
    folders: RefCell<HashMap<String, Option<Rc<Folder>>>>,
    cards_read: Cell<usize>,
    /// The card cache of the folder that was read last.
    cache: RefCell<Option<CardCache>>,
}

impl TreeSource {
    pub(super) fn of(repo: &Rc<Repo>, commit: &Oid) -> Result<TreeSource> {
        Ok(TreeSource {
            repo: repo.clone(),
            root: repo.commit(commit)?.tree,
            folders: RefCell::default(),
            cards_read: Cell::default(),
            cache: RefCell::default(),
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

impl Source for TreeSource {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.id(path)?.map(|id| self.repo.blob(&id, MAX_RECORD_BYTES as u64)).transpose()
    }

    fn read_json(&self, path: &str) -> Option<String> {
        let (place, name) = path.rsplit_once('/').filter(|_| path.starts_with("tasks/"))?;
        if self.cards_read.replace(self.cards_read.get() + 1) < FEWEST_CACHED_CARDS {
            return None;
        }
        let (folder, mut last) = (self.folder(place).ok()??, self.cache.borrow_mut());
        let blob = folder.get(name)?;
        last.take_if(|cache| !Rc::ptr_eq(&cache.folder, &folder));
        let file = || local_folder(self.repo.common_dir()).join("cache").join(place);
        let make = || yaml::to_json(&self.repo.blob(&blob, LARGEST_CACHED_CARD).ok()?).ok();
        last.get_or_insert_with(|| CardCache::load(folder, file()))
            .get_or_insert(&blob, make)
            .map(str::to_owned)
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self
            .folder(folder)?
            .map(|folder| folder.names().map(Into::into).collect())
            .unwrap_or_default())
    }
}

impl Store {
    /// The records at a commit; none at all for a ref that does not exist yet.
    pub fn records_at(&self, commit: Option<&Oid>) -> Result<Records> {
        commit.map_or(Ok(Records::default()), |commit| {
            Ok(Records::over(Rc::new(TreeSource::of(&self.repo, commit)?)))
        })
    }
}
