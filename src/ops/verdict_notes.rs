//! Words the verdict of a few lines that plain `git log` shows on each landed task, and keeps those
//! notes in step with the board.

use super::Context;
use crate::{
    board::{
        Board,
        card::Card,
        ids::{Oid, listed, one_line},
    },
    store::{BOARD_REF, NOTES_GLOB, VERDICTS_GLOB},
};
use anyhow::Result;
use std::{collections::BTreeMap, rc::Rc};

/// A commit that a forge has squashed may hold many tasks. It names them, and has no verdicts.
const MOST_VERDICTS: usize = 2;

/// Has `git log` show the short notes. Version 0.1 showed the whole evidence instead.
pub(super) fn show_in_log(cx: &Context) -> Result<()> {
    cx.git().add_setting("notes.displayRef", VERDICTS_GLOB)?;
    cx.git().remove_settings(r"^notes\.displayref$", |it| it == NOTES_GLOB).map(drop)
}

/// Writes the notes of the tasks that have changed, if the landed tip has moved. The work has landed
/// with or without them, so a failure is only logged, and the next call makes up for it.
pub(super) fn refresh(cx: &Context) {
    write_changed(cx).unwrap_or_else(|error| tracing::debug!("no verdict notes: {error:#}"));
}

fn write_changed(cx: &Context) -> Result<()> {
    let (store, repo) = (&cx.store, &cx.store.repo);
    let Some(tip) = repo.tip(BOARD_REF)? else { return Ok(()) };
    let (board, last) = (store.board_at(Some(&tip))?, store.verdict_notes().written_at());
    let then = last.as_ref().map(|last| store.board_at(Some(last))).transpose()?;
    let landed_then =
        then.as_ref().map(Board::ledger).transpose()?.and_then(|it| it.landed.clone());
    if board.ledger()?.landed == landed_then {
        return Ok(());
    }
    let mut cards = Vec::new();
    if let Some((last, then)) = last.as_ref().zip(then) {
        let paths = repo.differing(&repo.commit(last)?.tree, &repo.commit(&tip)?.tree)?;
        for path in paths.iter().filter(|path| path.starts_with("tasks/")) {
            let old = then.get::<Card>(path)?;
            let has_moved = |new: &Card| {
                old.is_none_or(|old| (old.state, &old.on_target) != (new.state, &new.on_target))
            };
            cards.extend(board.get::<Card>(path)?.map(Rc::unwrap_or_clone).filter(has_moved));
        }
        cards.sort_by_key(|card| card.id);
    } else {
        cards = cx.tasks().ever_landed(&board)?;
    }
    let mut by_commit: BTreeMap<&Oid, Vec<&Card>> = BTreeMap::new();
    for card in cards.iter().filter(|card| card.has_landed()) {
        let own = card.submission.as_ref().map(|submission| &submission.commit);
        let commit = card.on_target.last().or(own).into_iter();
        commit.for_each(|commit| by_commit.entry(commit).or_default().push(card));
    }
    let notes = by_commit.into_iter().map(|(commit, cards)| (commit.clone(), note(&cards)));
    store.verdict_notes().write(notes.collect(), &tip)?;
    if last.is_none() && repo.own_settings("notes.displayRef")?.iter().any(|it| it == NOTES_GLOB) {
        show_in_log(cx)?;
    }
    Ok(())
}

fn note(cards: &[&Card]) -> String {
    if cards.len() > MOST_VERDICTS {
        let tasks = listed(cards.iter().map(|card| card.id));
        return format!("Tasks {tasks}, each verified\nEvidence: git artel show ID\n");
    }
    let mut text = String::new();
    for card in cards {
        let (Some(verdict), Some(submission)) = (&card.verdict, &card.submission) else { continue };
        text += &format!("Task {}, verified by {}: {}\n", card.id, verdict.by, verdict.tally());
        text.extend(verdict.lines.iter().map(|it| format!("Lines: {}\n", one_line(&it.tally()))));
        text += &format!("Evidence: git show -s --notes='artel/*' {}\n", submission.commit.short());
    }
    text
}
