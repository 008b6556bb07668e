//! Finds where tasks that were imported before differ from their source, and which of those differences
//! an update may bring. The board's history tells which fields were edited here.

use super::Context;
use crate::{
    board::{
        Board,
        card::State,
        ids::TaskId,
        importing::{Entry, ImportReport},
        journal::Verb,
        reimporting::{Change, Field},
    },
    store::BOARD_REF,
};
use anyhow::Result;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// A task that differs from its source.
#[derive(Debug, Serialize)]
pub struct Differing {
    pub task: TaskId,
    /// The fields that an update brings.
    pub changed: BTreeSet<Field>,
    /// Those that it leaves as they are.
    pub kept: BTreeSet<Field>,
    pub why_kept: Option<&'static str>,
}

pub(super) struct Differences {
    pub rows: Vec<Differing>,
    pub changes: Vec<Change>,
}

/// `board` already has the tasks that `intake` added. `left_out` is as in `Reading`.
pub(super) fn of(
    cx: &Context,
    board: &Board,
    entries: &[Entry],
    intake: &ImportReport,
    left_out: &[(String, String)],
) -> Result<Differences> {
    let mut all = BTreeMap::new();
    for (entry, &id) in entries.iter().zip(&intake.ids) {
        if intake.first.is_none_or(|first| id < first) {
            let card = board.card(id)?;
            // A task that only shares its title with the entry is not the source's to change.
            if card.origin.as_ref() == Some(&entry.origin) && card.state != State::Dropped {
                all.insert(id, Change::towards(board, &card, entry, &intake.ids)?);
            }
        }
    }
    for (origin, why) in left_out {
        if let Some(id) = board.index().imported_as(origin)? {
            all.insert(id, Change::withdrawing(&board.card(id)?, why));
        }
    }
    all.retain(|_, change| !change.fields().is_empty());
    let mut edited = edited_here(cx, &all)?;
    let (mut rows, mut changes) = (Vec::new(), Vec::new());
    for (task, mut change) in all {
        let card = board.card(task)?;
        let (kept, why) = match card.state {
            _ if card.is_unstarted() => (
                &change.fields() & &edited.remove(&task).unwrap_or_default(),
                "edited on the board",
            ),
            State::Merged => (change.fields(), "finished on the board"),
            _ => (change.fields(), "started on the board"),
        };
        kept.iter().for_each(|field| change.leave_out(*field));
        let (changed, why_kept) = (change.fields(), (!kept.is_empty()).then_some(why));
        changes.extend((!changed.is_empty()).then_some(change));
        rows.push(Differing { task, changed, kept, why_kept });
    }
    Ok(Differences { rows, changes })
}

/// The fields of these tasks that anything but an import has changed.
fn edited_here(
    cx: &Context,
    tasks: &BTreeMap<TaskId, Change>,
) -> Result<BTreeMap<TaskId, BTreeSet<Field>>> {
    let mut edited = BTreeMap::<TaskId, BTreeSet<Field>>::new();
    if tasks.is_empty() {
        return Ok(edited);
    }
    for entry in cx.store.history(BOARD_REF)? {
        let entry = entry?;
        let mut ids = entry.tasks.iter().filter(|id| tasks.contains_key(id)).peekable();
        if entry.verb() == Some(Verb::Import) || ids.peek().is_none() {
            continue;
        }
        let parent = cx.store.repo.commit(&entry.commit)?.parents.into_iter().next();
        let (old, new) =
            (cx.store.board_at(parent.as_ref())?, cx.store.board_at(Some(&entry.commit))?);
        for &id in ids {
            let change = Change::between(&old.card(id)?, &new.card(id)?, &cx.me);
            edited.entry(id).or_default().extend(change.fields());
        }
    }
    Ok(edited)
}
