//! `import` adds a whole backlog to the board in one commit, and `export` prints the board as a
//! plan that `import` can read. The file formats are in `crate::import`.

use super::{
    Context,
    import_differences::{self as differences, Differing},
};
use crate::{
    board::{
        Board,
        actor::Actor,
        card::{Card, State},
        ids::TaskId,
        importing::{Import, ImportReport},
        index::IndexGroup,
        limits,
        operation::Operation,
        reimporting::Reimport,
        yaml,
    },
    import::{Reading, plan::Plan},
    ring::owner,
};
use anyhow::Result;
use serde::Serialize;
use std::collections::HashMap;
use strum::VariantArray;

#[derive(Debug, Serialize)]
pub struct Imported {
    pub format: &'static str,
    pub dry_run: bool,
    #[serde(flatten)]
    pub intake: ImportReport,
    /// Whether `--update` was given.
    pub update: bool,
    pub differences: Vec<Differing>,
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

/// What an import does about tasks that differ from their source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    List,
    Update,
}

/// Adds the tasks that were read. `source` is the file's name, for the journal.
pub fn import(
    cx: &Context,
    reading: Reading,
    source: &str,
    mode: Mode,
    known: Known,
) -> Result<Imported> {
    let Reading { format, mut entries, mut skipped, left_out } = reading;
    let typed = cx.typed_globs();
    for scope in entries.iter_mut().filter_map(|entry| entry.draft.scope.as_mut()) {
        *scope = typed.parse(&Vec::from_iter(scope.iter().map(ToString::to_string)))?;
    }
    let import = Import { entries: &entries, source };
    let (dry_run, update) = (mode == Mode::DryRun, known == Known::Update);
    let compare = |board: &Board, intake: &ImportReport| {
        differences::of(cx, board, &entries, intake, &left_out)
    };
    // An update is a second commit. Both are tried on a copy first, so that a fault changes nothing.
    let rehearse = |board: &mut Board, actor: Actor| {
        let intake = import.clone().apply(board, actor)?;
        let found = compare(board, &intake)?;
        if update {
            Reimport { changes: &found.changes, source }.apply(board, actor)?;
        }
        Ok((intake, found))
    };
    let (mut intake, found) = match (dry_run || update).then(|| cx.inspect(rehearse)).transpose()? {
        Some(rehearsed) if dry_run => rehearsed,
        _ => {
            let intake = cx.act(import.clone())?;
            let found = compare(&cx.store.board()?, &intake)?;
            if update {
                cx.act(Reimport { changes: &found.changes, source })?;
            }
            (intake, found)
        }
    };
    skipped.append(&mut intake.skipped);
    let intake = ImportReport { skipped, ..intake };
    Ok(Imported { format, dry_run, intake, update, differences: found.rows })
}

/// Why each task that could not start here must not start after an import either.
fn holds(board: &Board, cards: &[Card]) -> Result<HashMap<TaskId, String>> {
    let (questions, mut holds) = (owner::waiting(board)?, HashMap::new());
    for card in cards {
        let asked = questions.iter().filter(|item| item.task == Some(card.id));
        let asked = Vec::from_iter(asked.map(|item| item.text.as_str())).join("; ");
        let mut why = match (card.state, &card.reason) {
            (State::Parked, _) if !asked.is_empty() => {
                Some(format!("the owner was asked: {asked}"))
            }
            (State::Parked, reason) => Some(reason.clone().unwrap_or("it was parked".into())),
            _ => None,
        };
        for &earlier in &card.waits_for {
            let earlier = board.card(earlier)?;
            if earlier.state == State::Dropped {
                why.get_or_insert(format!("it waits for {:?}, which was dropped", earlier.title));
            }
        }
        let fit = |why: String| why[..why.floor_char_boundary(limits::TEXT.bytes)].to_owned();
        holds.extend(why.map(|why| (card.id, fit(why))));
    }
    Ok(holds)
}

/// Exports every task that has not been dropped.
pub fn export(cx: &Context) -> Result<Exported> {
    let shelves = State::VARIANTS
        .iter()
        .filter(|state| **state != State::Dropped)
        .flat_map(|state| IndexGroup::holding(*state));
    let board = cx.store.board()?;
    let mut cards: Vec<Card> = board.cards(shelves).collect::<Result<_>>()?;
    cards.sort_by_key(|card| card.id);
    let plan = Plan::of(&cards, &holds(&board, &cards)?);
    Ok(Exported { yaml: yaml::encode(&plan)?, plan })
}
