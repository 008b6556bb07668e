//! What second opinions mean for a task. A second opinion is a discussion that audits the task's
//! change. While it holds the task, the task does not land. A change to a guarded path needs one.
//!
//! The discussion moves these records along, in `discussion::holding`.

use super::{
    Board,
    card::{Card, Opinion, State},
    ids::{Name, TaskId, listed},
    scope::Matcher,
};
use crate::refuse;
use anyhow::Result;
use std::collections::BTreeSet;

impl Opinion {
    /// Whether the last audits spoke against the change.
    pub fn objects(self) -> bool {
        self != Opinion::Awaited
    }
}

/// The angles that the setting `guarded` asks for, for a change to these files.
pub fn guarding_angles<'a>(
    board: &Board,
    files: impl Iterator<Item = &'a String> + Clone,
) -> Result<BTreeSet<Name>> {
    let mut angles = BTreeSet::new();
    for guard in &board.config()?.guarded {
        let matcher = Matcher::new(std::slice::from_ref(&guard.glob))?;
        if files.clone().any(|file| matcher.covers(file)) {
            angles.extend(guard.angles.iter().cloned());
        }
    }
    Ok(angles)
}

/// The angles from which a task's submission has yet to pass an audit, since it changes guarded paths.
pub fn unmet_angles(board: &Board, card: &Card) -> Result<BTreeSet<Name>> {
    match &card.submission {
        Some(submission) if card.cleared.as_ref() != Some(&submission.commit) => {
            guarding_angles(board, submission.files.iter().chain(&submission.registries))
        }
        _ => Ok(BTreeSet::new()),
    }
}

/// Whether a second opinion holds the task, or has yet to be opened for it.
pub fn awaits_opinion(board: &Board, card: &Card) -> Result<bool> {
    Ok(!card.opinions.is_empty() || !unmet_angles(board, card)?.is_empty())
}

/// Refuses a task that [`awaits_opinion`].
pub(super) fn require_released(board: &Board, card: &Card) -> Result<()> {
    let id = card.id;
    if let Some(slug) = card.opinions.keys().next() {
        refuse!(
            Refused,
            "task {id} is held by the discussion {slug}, a second opinion that it has not passed",
            "see what that waits for: git artel discuss show {slug}"
        );
    }
    let angles = listed(unmet_angles(board, card)?);
    if !angles.is_empty() {
        refuse!(
            Refused,
            "task {id} changes guarded paths, and needs a second opinion on {angles}",
            "see its discussion: git artel discuss list"
        );
    }
    Ok(())
}

/// The unfinished tasks against which a second opinion has spoken, each with that discussion.
pub fn objections(board: &Board) -> Result<Vec<(Card, Name)>> {
    let cards = board.held()?.into_iter().chain(board.in_state(State::Parked)?);
    let objection = |card: Card| {
        let slug = card.opinions.iter().find(|(_, opinion)| opinion.objects())?.0.clone();
        Some((card, slug))
    };
    Ok(cards.filter_map(objection).collect())
}

/// The name of the `nth` discussion that guarded paths open on a task.
pub fn guard_slug(id: TaskId, nth: u32) -> Result<Name> {
    if nth == 1 { format!("task-{id}") } else { format!("task-{id}-{nth}") }.parse()
}
