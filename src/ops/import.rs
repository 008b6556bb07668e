//! `import` adds a whole backlog to the board in one commit, and `export` prints the board as a
//! plan that `import` can read. The file formats are in `crate::import`.

use super::Context;
use crate::{
    board::{
        card::{Card, State},
        importing::{Import, ImportReport},
        index::IndexGroup,
        yaml,
    },
    import::{Reading, plan::Plan},
};
use anyhow::Result;
use serde::Serialize;
use strum::VariantArray;

#[derive(Debug, Serialize)]
pub struct Imported {
    pub format: &'static str,
    pub dry_run: bool,
    #[serde(flatten)]
    pub intake: ImportReport,
}

#[derive(Debug, Serialize)]
pub struct Exported {
    #[serde(flatten)]
    pub plan: Plan,
    #[serde(skip)]
    pub yaml: String,
}

/// Whether an import changes the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Commit,
    /// Only report what would be added.
    DryRun,
}

/// Adds the tasks that were read. `source` is the file's name, for the journal.
pub fn import(cx: &Context, reading: Reading, source: &str, mode: Mode) -> Result<Imported> {
    let Reading { format, mut entries, mut skipped } = reading;
    let typed = cx.typed_globs();
    for scope in entries.iter_mut().filter_map(|entry| entry.draft.scope.as_mut()) {
        *scope = typed.parse(&Vec::from_iter(scope.iter().map(ToString::to_string)))?;
    }
    let import = Import { entries: &entries, source };
    let dry_run = mode == Mode::DryRun;
    let mut intake = if dry_run { cx.preview(import) } else { cx.act(import) }?;
    skipped.append(&mut intake.skipped);
    Ok(Imported { format, dry_run, intake: ImportReport { skipped, ..intake } })
}

/// Exports every task that has not been dropped.
pub fn export(cx: &Context) -> Result<Exported> {
    let shelves = State::VARIANTS
        .iter()
        .filter(|state| **state != State::Dropped)
        .flat_map(|state| IndexGroup::holding(*state));
    let mut cards: Vec<Card> = cx.store.board()?.cards(shelves).collect::<Result<_>>()?;
    cards.sort_by_key(|card| card.id);
    let plan = Plan::of(&cards);
    Ok(Exported { yaml: yaml::encode(&plan)?, plan })
}
