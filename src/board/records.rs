//! The files of one ref's tree as typed records, read on demand and changed in memory.
//!
//! Rules change records and nothing else. The store then turns those changes into one commit.

use super::{
    ids::TaskId,
    journal::{Event, Verb},
    yaml,
};
use anyhow::{Context, Result};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    any::Any,
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

/// No record is written, or read, past this size.
pub const MAX_RECORD_BYTES: usize = 16 << 20;

/// Past this many records, one that is cheap to read again is not kept in memory.
const MOST_REMEMBERED: usize = 500;

/// Read access to one immutable git tree. The store implements it.
pub trait Source {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
    /// The same record as JSON, if the source has that at hand.
    fn read_json(&self, _path: &str) -> Option<String> {
        None
    }
    /// The names in a folder; none if it is missing.
    fn list(&self, folder: &str) -> Result<Vec<String>>;
}

trait Record: Any {
    fn encode(&self) -> Result<String>;
    /// Reads `text` as a record of this type, and writes it as this program would.
    fn normalise(&self, text: &[u8]) -> Result<String>;
}

impl<T: Serialize + DeserializeOwned + 'static> Record for T {
    fn normalise(&self, text: &[u8]) -> Result<String> {
        yaml::decode::<T>(text)?.encode()
    }

    fn encode(&self) -> Result<String> {
        yaml::encode(self)
    }
}

/// `None` is a missing or removed file.
type Slot = Option<Rc<dyn Record>>;

/// A tree's records, with the changes made to them in memory. The default value has no tree behind
/// it, and stands for a ref that does not exist yet.
#[derive(Clone, Default)]
pub struct Records {
    source: Option<Rc<dyn Source>>,
    /// The tree never changes, so all copies share what any of them has read.
    read: Rc<RefCell<HashMap<String, Slot>>>,
    changed: BTreeMap<String, Slot>,
    events: Vec<Event>,
}

impl Records {
    pub fn over(source: Rc<dyn Source>) -> Records {
        Records { source: Some(source), ..Records::default() }
    }

    pub fn get<T: Serialize + DeserializeOwned + 'static>(
        &self,
        path: &str,
    ) -> Result<Option<Rc<T>>> {
        let is_typed = |slot: &&Slot| slot.as_deref().is_none_or(|it| (it as &dyn Any).is::<T>());
        let read = || self.read.borrow().get(path).filter(is_typed).cloned();
        let known = self.changed.get(path).cloned().or_else(read);
        let slot = match known {
            Some(slot) => slot,
            None => {
                self.load::<T>(path).with_context(|| format!("cannot read the record {path}"))?
            }
        };
        slot.map(|record| {
            (record as Rc<dyn Any>)
                .downcast()
                .ok()
                .with_context(|| format!("{path} holds another kind of record"))
        })
        .transpose()
    }

    /// The record, or its default if the file is missing.
    pub fn get_or_default<T: Serialize + DeserializeOwned + Default + 'static>(
        &self,
        path: &str,
    ) -> Result<Rc<T>> {
        Ok(self.get(path)?.unwrap_or_default())
    }

    pub fn put<T: Serialize + DeserializeOwned + 'static>(&mut self, path: &str, record: T) {
        self.changed.insert(path.into(), Some(Rc::new(record)));
    }

    pub fn remove(&mut self, path: &str) {
        self.changed.insert(path.into(), None);
    }

    /// Changes a record in place. One that ends up as its default has no file.
    pub fn update<T, R>(&mut self, path: &str, change: impl FnOnce(&mut T) -> R) -> Result<R>
    where
        T: Serialize + DeserializeOwned + Clone + Default + PartialEq + 'static,
    {
        let record = self.get_or_default::<T>(path)?;
        // Drop the map's reference first, so that repeated updates of one record clone it only
        // once.
        self.changed.remove(path);
        let mut record = Rc::unwrap_or_clone(record);
        let result = change(&mut record);
        if record == T::default() {
            self.remove(path)
        } else {
            self.put(path, record)
        }
        Ok(result)
    }

    /// The sorted names in a folder. A subfolder that this change has emptied is still named.
    pub fn list(&self, folder: &str) -> Result<BTreeSet<String>> {
        let stored = self.source.as_ref().map(|source| source.list(folder)).transpose()?;
        let mut names: BTreeSet<String> = stored.into_iter().flatten().collect();
        let prefix = format!("{folder}/");
        let below = self
            .changed
            .range(prefix.clone()..)
            .map_while(|(path, slot)| Some((path.strip_prefix(&prefix)?, slot)));
        for (rest, slot) in below {
            match slot {
                Some(_) => names.insert(rest.split('/').next().unwrap_or(rest).into()),
                None => names.remove(rest),
            };
        }
        Ok(names)
    }

    /// Adds an event for the commit message. Changes are committed only if there is at least one
    /// event.
    pub fn log(&mut self, verb: Verb, task: Option<TaskId>, text: impl Into<String>) {
        self.events.push(Event { verb, task, text: text.into() });
    }

    /// As [`log`](Records::log), but puts the event first, so that it becomes the commit's subject.
    pub fn log_first(&mut self, verb: Verb, task: Option<TaskId>, text: impl Into<String>) {
        self.log(verb, task, text);
        self.events.rotate_right(1);
    }

    #[cfg(test)]
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Each changed file with its new text; `None` removes it.
    pub fn changes(&self) -> Result<Vec<(String, Option<String>)>> {
        self.changed
            .iter()
            .map(|(path, slot)| {
                Ok((path.clone(), slot.as_deref().map(Record::encode).transpose()?))
            })
            .collect()
    }

    /// The files that were put or removed since these records were a copy of `earlier`.
    pub fn changed_since(&self, earlier: &Records) -> Vec<String> {
        let is_same = |path: &String, slot: &Slot| match (slot, earlier.changed.get(path)) {
            (Some(ours), Some(Some(theirs))) => Rc::ptr_eq(ours, theirs),
            (None, Some(None)) => true,
            _ => false,
        };
        let changed = self.changed.iter().filter(|(path, slot)| !is_same(path, slot));
        changed.map(|(path, _)| path.clone()).collect()
    }

    /// Whether `other` has the same record at `path`. One that was put here is compared by its
    /// meaning, since another version of this program may spell it differently.
    pub fn agrees_with(&self, other: &Records, path: &str) -> Result<bool> {
        Ok(match (self.changed.get(path), self.text(path)?, other.text(path)?) {
            (_, ours, theirs) if ours == theirs => true,
            (Some(Some(record)), Some(ours), Some(theirs)) => {
                record.normalise(&theirs)?.as_bytes() == ours
            }
            _ => false,
        })
    }

    /// A file's bytes, whatever its type.
    pub fn text(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match (self.changed.get(path), &self.source) {
            (Some(slot), _) => slot.as_deref().map(|r| Ok(r.encode()?.into_bytes())).transpose(),
            (None, Some(source)) => source.read(path),
            (None, None) => Ok(None),
        }
    }

    fn load<T: Serialize + DeserializeOwned + 'static>(&self, path: &str) -> Result<Slot> {
        let Some(source) = &self.source else { return Ok(None) };
        // If the cached JSON does not parse, the YAML gives the record or the real error.
        let cached = source.read_json(path).and_then(|json| serde_json::from_str::<T>(&json).ok());
        let is_cheap = cached.is_some();
        let record = match cached {
            Some(record) => Some(record),
            None => source.read(path)?.map(|bytes| yaml::decode::<T>(&bytes)).transpose()?,
        };
        let (slot, mut read) =
            (record.map(|it| Rc::new(it) as Rc<dyn Record>), self.read.borrow_mut());
        if !is_cheap || read.len() < MOST_REMEMBERED {
            read.insert(path.into(), slot.clone());
        }
        Ok(slot)
    }
}
