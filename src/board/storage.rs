//! The board as storage: where each record lives in its tree, and the one way to store a card (a
//! task's record). It holds no rules. Who may change what is said by the operations; see
//! `operation`.

use super::{
    card::{Card, State},
    config::Config,
    crew::Crew,
    format::Format,
    ids::TaskId,
    index::{Index, IndexGroup, reindex},
    journal::Verb,
    ledger::Ledger,
    records::Records,
};
use crate::refuse;
use anyhow::{Context, Result};
use std::rc::Rc;

const CREW: &str = "crew.yaml";
const LEDGER: &str = "ledger.yaml";

/// The board at one commit, with the changes that an operation has made to it in memory.
#[derive(Clone)]
pub struct Board(Records);

impl Board {
    /// The file of the settings.
    pub const CONFIG: &str = "config.yaml";

    pub fn create(config: Config) -> Board {
        let mut board = Board(Records::default());
        board.0.put(Format::FILE, Format::CURRENT);
        board.0.log(Verb::Init, None, format!("a board for {}", config.target));
        board.set_config(config);
        board
    }

    pub fn open(records: Records) -> Result<Board> {
        let board = Board(records);
        board.format()?.require_readable()?;
        Ok(board)
    }

    pub fn format(&self) -> Result<Format> {
        let format = self.get::<Format>(Format::FILE)?;
        Ok(*format.with_context(|| format!("the board has no {}", Format::FILE))?)
    }

    /// Raises the format to the current one. It logs nothing, so the raise is committed only
    /// together with another change. Every record of an earlier format is valid as it stands.
    pub fn upgrade(&mut self) -> Result<()> {
        if self.format()? < Format::CURRENT {
            self.0.put(Format::FILE, Format::CURRENT);
        }
        Ok(())
    }

    /// The files themselves, for a rule that keeps records of its own.
    pub(crate) fn records_mut(&mut self) -> &mut Records {
        &mut self.0
    }

    /// Says in the journal what a rule did. A change is committed only if it logs something.
    pub(crate) fn log(&mut self, verb: Verb, task: Option<TaskId>, text: impl Into<String>) {
        self.0.log(verb, task, text);
    }

    pub fn index(&self) -> Index<'_> {
        Index(&self.0)
    }

    pub fn config(&self) -> Result<Rc<Config>> {
        self.get(Self::CONFIG)?.with_context(|| format!("the board has no {}", Self::CONFIG))
    }

    pub(super) fn set_config(&mut self, config: Config) {
        self.0.put(Self::CONFIG, config);
    }

    pub fn crew(&self) -> Result<Rc<Crew>> {
        self.get_or_default(CREW)
    }

    pub(crate) fn update_crew<R>(&mut self, change: impl FnOnce(&mut Crew) -> R) -> Result<R> {
        self.0.update(CREW, change)
    }

    pub fn ledger(&self) -> Result<Rc<Ledger>> {
        self.get_or_default(LEDGER)
    }

    pub(super) fn update_ledger<R>(&mut self, change: impl FnOnce(&mut Ledger) -> R) -> Result<R> {
        self.0.update(LEDGER, change)
    }

    /// A copy of the card, to read or to change and pass to `save`.
    pub fn card(&self, id: TaskId) -> Result<Card> {
        match self.get::<Card>(&card_path(id))? {
            Some(card) => Ok(Rc::unwrap_or_clone(card)),
            None => refuse!(Usage, "there is no task {id}", "see the tasks: git artel list --all"),
        }
    }

    /// As [`card`](Board::card), but refuses a task that is merged or dropped.
    pub(crate) fn unfinished(&self, id: TaskId) -> Result<Card> {
        let card = self.card(id)?;
        let state = card.state;
        if state.is_finished() {
            refuse!(
                Refused,
                "task {id} is {state}",
                "further work is a new task; see what is open: git artel ready"
            );
        }
        Ok(card)
    }

    pub fn cards(
        &self,
        groups: impl IntoIterator<Item = IndexGroup>,
    ) -> impl Iterator<Item = Result<Card>> {
        groups.into_iter().flat_map(|group| self.index().ids(group)).map(|id| self.card(id?))
    }

    pub fn in_state(&self, state: State) -> Result<Vec<Card>> {
        self.cards(IndexGroup::holding(state)).collect()
    }

    pub fn count_of(&self, state: State) -> Result<u32> {
        Ok(self.ledger()?.counts.get(&state).copied().unwrap_or(0))
    }

    /// Every task that has a holder.
    pub fn held(&self) -> Result<Vec<Card>> {
        self.cards(State::HELD.map(IndexGroup::In)).collect()
    }

    /// Stores a card, and keeps the indexes and the counts in step with it.
    pub(crate) fn save(&mut self, card: &Card) -> Result<()> {
        let path = card_path(card.id);
        let old = self.get::<Card>(&path)?;
        reindex(&mut self.0, old.as_deref(), card)?;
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
        self.0.put(&path, card.clone());
        Ok(())
    }

    /// Saves a card and logs the operation on it, with its title and any detail.
    pub(crate) fn record(&mut self, verb: Verb, card: Card, detail: Option<&str>) -> Result<Card> {
        self.save(&card)?;
        let text = detail
            .map_or_else(|| card.title.clone(), |detail| format!("{} ({detail})", card.title));
        self.0.log(verb, Some(card.id), text);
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
