//! Pins keep a task's commits reachable whatever becomes of its branch. Each session has a chain of
//! them, in which every commit has the pinned one as its second parent.

use super::{Store, own_refs::own_ref};
use crate::board::{
    ids::{Name, Oid, TaskId},
    journal::{Event, Verb},
};
use anyhow::Result;

/// The refs that keep work reachable.
#[derive(Clone, Copy)]
pub struct Pins<'a> {
    pub(super) store: &'a Store,
}

impl Store {
    pub fn pins(&self) -> Pins<'_> {
        Pins { store: self }
    }
}

impl Pins<'_> {
    /// Pins a commit. On a shared board a pin publishes the commit, so one that is built on the
    /// owner's unpushed commits is refused.
    pub fn add(self, name: &Name, commit: &Oid, task: Option<TaskId>) -> Result<()> {
        self.store.remote().require_publishable(commit)?;
        self.append(name, commit, task)
    }

    /// Pins a commit that the owner has cleared to leave the clone, with all its history.
    pub fn publish(self, name: &Name, commit: &Oid) -> Result<()> {
        self.append(name, commit, None)
    }

    fn append(self, name: &Name, commit: &Oid, task: Option<TaskId>) -> Result<()> {
        let (chain, event) =
            (own_ref("work", name), Event { verb: Verb::Pin, task, text: commit.to_string() });
        if self.store.repo.tip(&chain)?.is_none() {
            // Start with an empty root commit, so that the first parents never lead into the user's
            // history.
            let root =
                Event { verb: Verb::Start, task: None, text: format!("commits kept for {name}") };
            self.store.advance(&chain, name, |write| write.commit(&[], None, &root, &[]))?;
        }
        self.store.advance(&chain, name, |write| match &write.tip {
            Some(tip) if self.store.repo.commit(tip)?.parents.get(1) == Some(commit) => Ok(()),
            _ => write.commit(&[], Some(commit), &event, &[]),
        })
    }
}
