//! The board: where each record lives in its tree, and the one way to store a card.

use super::{
    card::{Card, State},
    config::Config,
    crew::Crew,
    format::Format,
    ids::{Name, Oid, TaskId},
    index::Shelf,
    records::Records,
};
use crate::refuse;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, rc::Rc};

const CREW: &str = "crew.yaml";
const LEDGER: &str = "ledger.yaml";

/// What the board has issued and landed so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub last_id: u32,
    pub counts: BTreeMap<State, u32>,
    /// The commit that the target is to be at; `None` until the first merge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub landed: Option<Oid>,
    /// The newest commit of the landed history that the remote's target had at the last merge. By
    /// it a clone tells that the target was rewound there, though it never saw it before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pushed: Option<Oid>,
    /// The landed tip before each `retarget`, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub superseded: Vec<Oid>,
    /// The last few tasks that merged, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recent: Vec<TaskId>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<Name, Counter>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counter {
    pub last: u64,
    /// The unfinished tasks that have a number, by number.
    pub waiting: BTreeMap<u64, TaskId>,
}

/// The board at one commit, with the changes that a rule has made so far.
/// A rule that fails may have changed it half-way: throw it away then.
#[derive(Clone)]
pub struct Board(Records);

impl Board {
    /// The file of the settings.
    pub const CONFIG: &str = "config.yaml";

    pub fn create(config: Config) -> Board {
        let mut board = Board(Records::default());
        board.put(Format::FILE, Format::CURRENT);
        board.log("init", None, format!("a board for {}", config.target));
        board.set_config(config);
        board
    }

    pub fn open(records: Records) -> Result<Board> {
        let board = Board(records);
        board.format()?.require_readable()?;
        Ok(board)
    }

    pub fn config(&self) -> Result<Rc<Config>> {
        self.get(Self::CONFIG)?.with_context(|| format!("the board has no {}", Self::CONFIG))
    }

    pub(super) fn set_config(&mut self, config: Config) {
        self.put(Self::CONFIG, config);
    }

    pub fn crew(&self) -> Result<Rc<Crew>> {
        self.get_or_default(CREW)
    }

    pub fn update_crew<R>(&mut self, change: impl FnOnce(&mut Crew) -> R) -> Result<R> {
        self.update(CREW, change)
    }

    pub fn ledger(&self) -> Result<Rc<Ledger>> {
        self.get_or_default(LEDGER)
    }

    pub(super) fn update_ledger<R>(&mut self, change: impl FnOnce(&mut Ledger) -> R) -> Result<R> {
        self.update(LEDGER, change)
    }

    /// A copy of the card, to read or to change and [`save`](Board::save).
    pub fn card(&self, id: TaskId) -> Result<Card> {
        match self.get::<Card>(&card_path(id))? {
            Some(card) => Ok(Rc::unwrap_or_clone(card)),
            None => refuse!(Usage, "there is no task {id}", "see the tasks: git artel list --all"),
        }
    }

    pub fn cards(
        &self,
        shelves: impl IntoIterator<Item = Shelf>,
    ) -> impl Iterator<Item = Result<Card>> {
        shelves.into_iter().flat_map(|shelf| self.shelf(shelf)).map(|id| self.card(id?))
    }

    pub fn in_state(&self, state: State) -> Result<Vec<Card>> {
        self.cards(Shelf::holding(state)).collect()
    }

    pub fn count_of(&self, state: State) -> Result<u32> {
        Ok(self.ledger()?.counts.get(&state).copied().unwrap_or(0))
    }

    /// Every task that has a holder.
    pub fn held(&self) -> Result<Vec<Card>> {
        self.cards(State::HELD.map(Shelf::In)).collect()
    }

    /// Stores a card, and keeps the indexes and the counts in step with it.
    pub fn save(&mut self, card: &Card) -> Result<()> {
        let path = card_path(card.id);
        let old = self.get::<Card>(&path)?;
        self.reindex(old.as_deref(), card)?;
        let was = old.map(|old| old.state);
        if was != Some(card.state) {
            self.update_ledger(|ledger| {
                if let Some(count) = was.and_then(|was| ledger.counts.get_mut(&was)) {
                    *count = count.saturating_sub(1);
                }
                *ledger.counts.entry(card.state).or_default() += 1;
                if card.state.is_finished() {
                    ledger
                        .counters
                        .values_mut()
                        .for_each(|counter| counter.waiting.retain(|_, id| *id != card.id));
                }
            })?;
        }
        self.put(&path, card.clone());
        Ok(())
    }

    /// Saves a card and logs the operation on it, with its title and any detail.
    pub fn record(&mut self, operation: &str, card: Card, detail: Option<&str>) -> Result<Card> {
        self.save(&card)?;
        let text = detail
            .map_or_else(|| card.title.clone(), |detail| format!("{} ({detail})", card.title));
        self.log(operation, Some(card.id), text);
        Ok(card)
    }
}

/// No folder holds more than a hundred entries until there are a million cards.
pub fn card_path(id: TaskId) -> String {
    format!("tasks/{:02}/{:02}/{id}.yaml", id.0 / 10_000, id.0 / 100 % 100)
}

impl std::ops::Deref for Board {
    type Target = Records;
    fn deref(&self) -> &Records {
        &self.0
    }
}

impl std::ops::DerefMut for Board {
    fn deref_mut(&mut self) -> &mut Records {
        &mut self.0
    }
}
