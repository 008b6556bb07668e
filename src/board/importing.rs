//! The operation that adds many tasks from a file at once. It adds all of them or none, and none twice.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::{Card, State},
    difference::Difference,
    ids::{TaskId, listed},
    journal::Verb,
    limits,
    operation::{ANY_WORDS, Operation, Replay},
    planning::{Draft, apply_draft},
};
use crate::refuse;
use anyhow::{Context, Result};
use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap, HashSet, hash_map::Entry as Slot};

/// One task of a file.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// Where it stands in the file, for messages: `line 12`.
    pub place: String,
    /// What identifies the task at its source. A second import skips it by this, even if it has
    /// been renamed or dropped.
    pub origin: String,
    /// The task's fields. The draft's own `after` is ignored in favour of [`Entry::after`].
    pub draft: Draft,
    pub is_done: bool,
    /// Why its source would not offer it. It then arrives parked, and only the owner opens it.
    pub held_back: Option<String>,
    pub after: Vec<Need>,
}

/// A dependency.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    /// The entry at this index.
    Entry(usize),
    /// A task that is on the board.
    Task(TaskId),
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

/// What an import did.
#[derive(Debug, Default, Serialize)]
pub struct ImportReport {
    pub added: usize,
    /// How many of the added were finished already.
    pub finished: usize,
    /// The added tasks have the ids from this one on, in the order of the file.
    pub first: Option<TaskId>,
    pub skipped: Vec<Skipped>,
    pub dangling: Vec<Dangling>,
    /// The added tasks that arrived parked.
    pub held_back: Vec<Skipped>,
    /// The task of each entry.
    #[serde(skip)]
    pub ids: Vec<TaskId>,
}

impl Entry {
    pub fn title(&self) -> &str {
        self.draft.title.as_deref().unwrap_or_default()
    }
}

/// Adds the entries that the board does not have yet, with their dependencies.
#[derive(Clone)]
pub struct Import<'a> {
    pub entries: &'a [Entry],
    /// Names the file in the journal.
    pub source: &'a str,
}

impl Operation for Import<'_> {
    type Output = ImportReport;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<ImportReport> {
        let Import { entries, source } = self;
        actor.require(board, Power::Coordinate, "import tasks")?;
        let mut report = ImportReport::default();
        let first = board.ledger()?.last_id + 1;
        let (mut ids, mut new) = (Vec::new(), Vec::new());
        for (entry, known) in entries.iter().zip(known(board, entries)?) {
            ids.push(known.map_or(TaskId(first + new.len() as u32), |(id, _)| id));
            match known {
                Some((id, reason)) => report.skipped.push(Skipped {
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
                    apply_draft(
                        board,
                        actor,
                        &mut card,
                        &Draft { again: true, after: None, ..entry.draft.clone() },
                    )
                })
                .context(entry.place.clone())?;
            (card.origin, card.imported) = (Some(entry.origin.clone()), entry.is_done);
            card.state = if entry.is_done { State::Merged } else { State::Open };
            if let Some(reason) = entry.held_back.as_ref().filter(|_| !entry.is_done) {
                limits::TEXT.filled(reason).context(entry.place.clone())?;
                card.shelve(reason);
                let (place, reason) = (entry.place.clone(), reason.clone());
                report.held_back.push(Skipped { place, reason, task: Some(id) });
            }
            cards.push(card);
        }
        let mut older = HashMap::new();
        for (nth, entry) in new.iter().enumerate() {
            let task = cards[nth].id;
            let mut needed = Vec::new();
            for need in &entry.after {
                match resolve(board, need, &ids, first)? {
                    Ok(id) => needed.push(id),
                    Err(after) => {
                        report.dangling.push(Dangling { place: entry.place.clone(), task, after })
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
                        Slot::Vacant(slot) => slot.insert(board.card(id)?),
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
        report.ids = ids;
        if cards.is_empty() {
            return Ok(report);
        }
        cards.iter().chain(older.values()).try_for_each(|card| board.save(card))?;
        (report.added, report.first) = (cards.len(), Some(TaskId(first)));
        report.finished = cards.iter().filter(|card| card.imported).count();
        let last = first + cards.len() as u32 - 1;
        board.update_ledger(|ledger| ledger.last_id = last)?;
        board.log(Verb::Import, None, format!("tasks {first} to {last} from {source}"));
        Ok(report)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let Some(first) = diff.added.first().filter(|card| card.origin.is_some()) else {
            return Ok(());
        };
        // An import skips an entry whose title the board has, unless another entry already matched
        // that task. So the replay needs one such entry for each older task with the same title.
        let mut namesakes = BTreeMap::new();
        for card in &diff.added {
            namesakes.extend(
                diff.old.index().titled(&card.title)?.into_iter().map(|id| (id, &card.title)),
            );
        }
        let standing_for = |title: &String| Entry {
            draft: Draft { title: Some(title.clone()), ..Draft::default() },
            ..Entry::default()
        };
        let mut entries = Vec::from_iter(namesakes.into_values().map(standing_for));
        let (skipped, count) = (entries.len(), diff.added.len());
        let need = |id: &TaskId| match id.0.checked_sub(first.id.0).map(|nth| nth as usize) {
            Some(nth) if nth < count => Need::Entry(skipped + nth),
            _ => Need::Task(*id),
        };
        entries.extend(diff.added.iter().map(|card| Entry {
            place: format!("task {}", card.id),
            origin: card.origin.clone().unwrap_or_default(),
            draft: Draft::between(&Card::new(card.id, String::new()), card, diff.by),
            is_done: card.imported,
            held_back: card.reason.clone().filter(|_| card.shelved),
            after: card.after.iter().map(need).collect(),
        }));
        replay.attempt("import tasks", Import { entries: &entries, source: ANY_WORDS });
        Ok(())
    }
}

/// For each entry, the task that the board already has for it, and how the two were matched. A task
/// matches at most one entry, so a source may have two items with the same title.
fn known(board: &Board, entries: &[Entry]) -> Result<Vec<Option<(TaskId, &'static str)>>> {
    let by_origin = entries.iter().map(|entry| {
        Ok(board.index().imported_as(&entry.origin)?.map(|id| (id, "imported before")))
    });
    let mut known: Vec<_> = by_origin.collect::<Result<_>>()?;
    let mut taken: HashSet<TaskId> = known.iter().flatten().map(|(id, _)| *id).collect();
    for (entry, known) in entries.iter().zip(&mut known).filter(|(_, known)| known.is_none()) {
        *known = board
            .index()
            .titled(entry.title())?
            .into_iter()
            .find(|id| taken.insert(*id))
            .map(|id| (id, "the board has this title"));
    }
    Ok(known)
}

/// The task that a dependency means, or else its name.
pub(super) fn resolve(
    board: &Board,
    need: &Need,
    ids: &[TaskId],
    first: u32,
) -> Result<Result<TaskId, String>> {
    let (found, name) = match need {
        Need::Entry(index) => (Some(ids[*index]), None),
        Need::Task(id) => (Some(*id).filter(|id| id.0 < first), None),
        Need::Outside { name, origin } => (board.index().imported_as(origin)?, Some(name)),
        Need::Named(name) => {
            let by_id = name.parse().ok().filter(|id: &TaskId| (1..first).contains(&id.0));
            (board.index().titled(name)?.last().copied().or(by_id), Some(name))
        }
    };
    Ok(match found {
        Some(id) if id.0 < first && board.card(id)?.state == State::Dropped => {
            Err(format!("task {id}, which was dropped"))
        }
        Some(id) => Ok(id),
        None => Err(name.cloned().unwrap_or_default()),
    })
}

/// Refuses new tasks that wait for each other. No older task waits for a new one, so a cycle can
/// only lie among the new, whose ids start at `first`.
fn refuse_cycles(cards: &[Card], entries: &[&Entry], first: u32) -> Result<()> {
    let waits = cards.iter().flat_map(|card| card.waits_for.iter().map(|id| (card.id, *id)));
    let graph: DiGraphMap<TaskId, ()> = waits.collect();
    let is_cycle = |ids: &Vec<TaskId>| ids.len() > 1 || graph.contains_edge(ids[0], ids[0]);
    let Some(mut cycle) = kosaraju_scc(&graph).into_iter().find(is_cycle) else { return Ok(()) };
    cycle.sort();
    let members = cycle.iter().map(|id| entries[(id.0 - first) as usize]);
    let cycle = listed(members.map(|entry| format!("{:?} ({})", entry.title(), entry.place)));
    refuse!(
        Usage,
        "these wait for each other in a cycle: {cycle}",
        "take one of the dependencies out, and import again"
    )
}
