//! Words the verdict of a few lines that plain `git log` shows on each landed task, and keeps those
//! notes in step with the board.

use super::Context;
use crate::{
    board::{
        card::Card,
        ids::{Oid, listed, one_line},
    },
    store::{BOARD_REF, NOTES_GLOB, VERDICTS_GLOB},
};
use anyhow::Result;
use std::collections::BTreeMap;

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
    let then = last.as_ref().map(|last| store.board_at(Some(last))?.ledger()).transpose()?;
    if board.ledger()?.landed == then.and_then(|ledger| ledger.landed.clone()) {
        return Ok(());
    }
    let cards = match &last {
        Some(last) => {
            let paths = repo.differing(&repo.commit(last)?.tree, &repo.commit(&tip)?.tree)?;
            let paths = paths.iter().filter(|path| path.starts_with("tasks/"));
            let cards = paths.filter_map(|path| board.get::<Card>(path).transpose());
            cards.map(|card| Ok(Card::clone(&*card?))).collect::<Result<_>>()?
        }
        None => cx.tasks().ever_landed(&board)?,
    };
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
