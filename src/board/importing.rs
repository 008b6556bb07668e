//! The rule for bringing many tasks at once: all or nothing, and nothing twice.

use super::{
    Board,
    card::{Card, State},
    crew::{Actor, Power},
    ids::{TaskId, listed},
    limits,
    planning::Draft,
};
use crate::refuse;
use anyhow::{Context, Result};
use serde::Serialize;
use std::collections::{HashMap, HashSet, hash_map::Entry as Slot};

/// One task of a file.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// Where it stands in the file, for messages: `line 12`.
    pub place: String,
    /// What identifies it at its source, so that a second import knows it whatever became of it.
    pub origin: String,
    /// Its `after` is not used.
    pub draft: Draft,
    pub is_done: bool,
    pub after: Vec<Need>,
}

/// A dependency.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    /// The entry at this index.
    Entry(usize),
    /// Not in the file. It may have been imported before, under this origin.
    Outside { name: String, origin: String },
    /// Not in the file. It may be the title or the id of a task on the board.
    Named(String),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Skipped {
    pub place: String,
    pub reason: String,
    /// The task that the board has for it.
    pub task: Option<TaskId>,
}

/// A dependency that points nowhere, and was left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dangling {
    pub place: String,
    pub task: TaskId,
    pub after: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Intake {
    pub added: usize,
    /// How many of the added were finished already.
    pub finished: usize,
    /// The added tasks have the ids from this one on, in the order of the file.
    pub first: Option<TaskId>,
    pub skipped: Vec<Skipped>,
    pub dangling: Vec<Dangling>,
}

impl Entry {
    pub fn title(&self) -> &str {
        self.draft.title.as_deref().unwrap_or_default()
    }
}

impl Board {
    /// `source` names the file in the journal.
    pub fn import(&mut self, actor: Actor, entries: &[Entry], source: &str) -> Result<Intake> {
        self.require(actor, Power::Coordinate, "import tasks")?;
        let mut intake = Intake::default();
        let first = self.ledger()?.last_id + 1;
        let (mut ids, mut new) = (Vec::new(), Vec::new());
        for (entry, known) in entries.iter().zip(self.known(entries)?) {
            ids.push(known.map_or(TaskId(first + new.len() as u32), |(id, _)| id));
            match known {
                Some((id, reason)) => intake.skipped.push(Skipped {
                    place: entry.place.clone(),
                    reason: reason.into(),
                    task: Some(id),
                }),
                None => new.push(entry),
            }
        }
        let mut cards = Vec::new();
        for (id, entry) in (first..).map(TaskId).zip(&new) {
            let mut card = Card::new(id, String::new());
            limits::TITLE
                .filled(entry.title())
                .and_then(|()| {
                    self.fill(
                        actor,
                        &mut card,
                        &Draft { again: true, after: None, ..entry.draft.clone() },
                    )
                })
                .context(entry.place.clone())?;
            (card.origin, card.imported) = (Some(entry.origin.clone()), entry.is_done);
            card.state = if entry.is_done { State::Merged } else { State::Open };
            cards.push(card);
        }
        let mut older = HashMap::new();
        for (nth, entry) in new.iter().enumerate() {
            let task = cards[nth].id;
            let mut needed = Vec::new();
            for need in &entry.after {
                match self.resolve(need, &ids, first)? {
                    Ok(id) => needed.push(id),
                    Err(after) => {
                        intake.dangling.push(Dangling { place: entry.place.clone(), task, after })
                    }
                }
            }
            needed.sort();
            needed.dedup();
            for id in needed {
                let earlier = match id.0.checked_sub(first) {
                    Some(index) => &mut cards[index as usize],
                    None => match older.entry(id) {
                        Slot::Occupied(slot) => slot.into_mut(),
                        Slot::Vacant(slot) => slot.insert(self.card(id)?),
                    },
                };
                // What is finished waits for nothing, whatever its source says.
                let waits = earlier.state != State::Merged;
                if waits && !entry.is_done {
                    earlier.blocks.push(task);
                    cards[nth].waits_for.push(id);
                }
                cards[nth].after.extend((!waits || !entry.is_done).then_some(id));
            }
        }
        refuse_cycles(&cards, &new, first)?;
        if cards.is_empty() {
            return Ok(intake);
        }
        cards.iter().chain(older.values()).try_for_each(|card| self.save(card))?;
        (intake.added, intake.first) = (cards.len(), Some(TaskId(first)));
        intake.finished = cards.iter().filter(|card| card.imported).count();
        let last = first + cards.len() as u32 - 1;
        self.update_ledger(|ledger| ledger.last_id = last)?;
        self.log("import", None, format!("tasks {first} to {last} from {source}"));
        Ok(intake)
    }

    /// The task that the board has for each entry, and how it is known. One task stands for one
    /// entry, so a source may have two items with the same title.
    fn known(&self, entries: &[Entry]) -> Result<Vec<Option<(TaskId, &'static str)>>> {
        let by_origin = entries
            .iter()
            .map(|entry| Ok(self.imported_as(&entry.origin)?.map(|id| (id, "imported before"))));
        let mut known: Vec<_> = by_origin.collect::<Result<_>>()?;
        let mut taken: HashSet<TaskId> = known.iter().flatten().map(|(id, _)| *id).collect();
        for (entry, known) in entries.iter().zip(&mut known).filter(|(_, known)| known.is_none()) {
            *known = self
                .titled(entry.title())?
                .into_iter()
                .find(|id| taken.insert(*id))
                .map(|id| (id, "the board has this title"));
        }
        Ok(known)
    }

    /// The task that a dependency means, or else its name.
    fn resolve(&self, need: &Need, ids: &[TaskId], first: u32) -> Result<Result<TaskId, String>> {
        let (found, name) = match need {
            Need::Entry(index) => (Some(ids[*index]), None),
            Need::Outside { name, origin } => (self.imported_as(origin)?, Some(name)),
            Need::Named(name) => {
                let by_id = name.parse().ok().filter(|id: &TaskId| (1..first).contains(&id.0));
                (self.titled(name)?.last().copied().or(by_id), Some(name))
            }
        };
        Ok(match found {
            Some(id) if id.0 < first && self.card(id)?.state == State::Dropped => {
                Err(format!("task {id}, which was dropped"))
            }
            Some(id) => Ok(id),
            None => Err(name.cloned().unwrap_or_default()),
        })
    }
}

/// No older task waits for a new one, so a cycle lies among the new. Takes away the tasks that
/// wait for nothing until none is left, or only those in or behind a cycle.
fn refuse_cycles(cards: &[Card], entries: &[&Entry], first: u32) -> Result<()> {
    let among = |ids: &[TaskId]| {
        ids.iter().filter_map(|id| Some(id.0.checked_sub(first)? as usize)).collect::<Vec<_>>()
    };
    let mut waiting: Vec<usize> = cards.iter().map(|card| among(&card.waits_for).len()).collect();
    let mut free: Vec<usize> = (0..cards.len()).filter(|nth| waiting[*nth] == 0).collect();
    while let Some(nth) = free.pop() {
        for later in among(&cards[nth].blocks) {
            waiting[later] -= 1;
            free.extend((waiting[later] == 0).then_some(later));
        }
    }
    let Some(start) = waiting.iter().position(|count| *count > 0) else { return Ok(()) };
    let earlier = |nth: &usize| {
        among(&cards[*nth].waits_for).into_iter().find(|earlier| waiting[*earlier] > 0)
    };
    let (mut seen, mut walk) = (HashSet::new(), std::iter::successors(Some(start), earlier));
    let entered = walk.find(|nth| !seen.insert(*nth)).unwrap_or(start);
    let cycle = [entered].into_iter().chain(walk.take_while(|nth| *nth != entered));
    let cycle =
        listed(cycle.map(|nth| format!("{:?} ({})", entries[nth].title(), entries[nth].place)));
    refuse!(
        Usage,
        "these wait for each other in a cycle: {cycle}",
        "take one of the dependencies out, and import again"
    )
}
