//! Keeps two tasks from holding the same file. A task holds the files of its scope from the claim
//! until it merges or is given up. No task holds a lock file.

use super::{
    Board,
    card::Card,
    format::Format,
    ids::{TaskId, listed},
    lock_files::is_free_for_all,
    scope::Glob,
};
use crate::refuse;
use anyhow::Result;

/// Some tasks, each with the globs that it holds.
pub(crate) struct HeldFiles {
    tasks: Vec<(Vec<Glob>, Card)>,
    format: Format,
}

impl HeldFiles {
    /// Under today's rule, which any write will follow, since it first raises the board's format.
    pub fn of(cards: Vec<Card>) -> HeldFiles {
        let tasks = cards.into_iter().map(|card| (card.holds(), card)).collect();
        HeldFiles { tasks, format: Format::CURRENT }
    }

    /// A task other than `id` that holds one of the wanted files, and the glob by which it does.
    pub fn clash(&self, id: TaskId, wanted: &[Glob]) -> Option<(&Card, &Glob)> {
        self.clashes(id, wanted).next()
    }

    /// As [`clash`](HeldFiles::clash), for every such task.
    pub fn clashes(&self, id: TaskId, wanted: &[Glob]) -> impl Iterator<Item = (&Card, &Glob)> {
        let is_wanted = |held: &&Glob| wanted.iter().any(|glob| compete(glob, held, self.format));
        let others = self.tasks.iter().filter(move |(_, card)| card.id != id);
        others.filter_map(move |(globs, card)| Some((card, globs.iter().find(is_wanted)?)))
    }
}

/// Whether both globs cover a file that only one task may hold.
pub(super) fn compete(a: &Glob, b: &Glob, format: Format) -> bool {
    // Lock files go by the end of their names, so a pattern that ends like one covers nothing else.
    a.overlaps_apart_from(b, |pattern| is_free_for_all(pattern, format))
}

/// The tasks other than `id` that hold any of the wanted files.
pub fn holders_of(board: &Board, id: TaskId, wanted: &[Glob]) -> Result<Vec<Card>> {
    let held = HeldFiles::of(if wanted.is_empty() { Vec::new() } else { board.held()? });
    Ok(held.clashes(id, wanted).map(|(card, _)| card.clone()).collect())
}

/// Refuses if another task holds a file that this one would hold.
pub fn refuse_overlap(board: &Board, card: &Card) -> Result<()> {
    let holds = HeldFiles { format: board.format()?, ..HeldFiles::of(board.held()?) };
    if let Some((other, glob)) = holds.clash(card.id, &card.holds()) {
        let (id, other, holder) = (card.id, other.id, listed(&other.holder));
        refuse!(
            Held,
            "task {id} needs files that task {other} holds ({glob}, with {holder})",
            "they are free once task {other} merges; until then: git artel ready"
        );
    }
    Ok(())
}
