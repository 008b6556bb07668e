//! The boards before and after one commit. `Operation::recognise` reads an operation's arguments
//! back from their difference.

use super::{
    Board,
    card::{Card, Work},
    ids::{Name, Oid},
};
use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};
use std::rc::Rc;

pub struct Difference<'a> {
    pub old: &'a Board,
    pub new: &'a Board,
    /// Who wrote the commit.
    pub by: &'a Name,
    /// Every file in which the boards differ.
    pub paths: &'a [String],
    /// The cards that only the new board has, in the order of their ids.
    pub added: Vec<Rc<Card>>,
    /// The cards that both boards have, and that differ.
    pub changed: Vec<ChangedCard>,
}

/// A record that a commit changed. `old` is `None` if the commit added it.
pub struct Changed<T> {
    pub old: Option<Rc<T>>,
    pub new: Rc<T>,
}

pub struct ChangedCard {
    pub old: Rc<Card>,
    pub new: Rc<Card>,
}

impl<'a> Difference<'a> {
    pub fn of(old: &'a Board, new: &'a Board, by: &'a Name, paths: &'a [String]) -> Result<Self> {
        let mut diff = Difference { old, new, by, paths, added: Vec::new(), changed: Vec::new() };
        for Changed { old, new } in diff.records::<Card>(|path| path.starts_with("tasks/"))? {
            match old {
                Some(old) => diff.changed.push(ChangedCard { old, new }),
                None => diff.added.push(new),
            }
        }
        diff.added.sort_by_key(|card| card.id);
        Ok(diff)
    }

    /// The records of one type that were added or changed. `is_one` says whether a path holds that
    /// type.
    pub fn records<T: Serialize + DeserializeOwned + 'static>(
        &self,
        is_one: impl Fn(&str) -> bool,
    ) -> Result<Vec<Changed<T>>> {
        let mut records = Vec::new();
        for path in self.paths.iter().filter(|path| is_one(path)) {
            let old = self.old.get(path)?;
            records.extend(self.new.get(path)?.map(|new| Changed { old, new }));
        }
        Ok(records)
    }

    /// The first changed card for which `is_it(old, new)` holds.
    pub fn card(&self, is_it: impl Fn(&Card, &Card) -> bool) -> Option<&ChangedCard> {
        self.changed.iter().find(|card| is_it(&card.old, &card.new))
    }
}

impl ChangedCard {
    /// The evidence note that the commit added to the card, if any.
    pub fn added_note(&self) -> Option<Oid> {
        self.new.notes.get(self.old.notes.len()).cloned()
    }

    /// The holder's saved work, if the commit recorded any.
    pub fn saved_work(&self) -> Option<Work> {
        self.new.work.clone().filter(|_| self.new.work != self.old.work)
    }
}
