//! Keeps two tasks from holding the same file. A task holds the files of its scope from the claim
//! until it merges or is given up.

use super::{
    Board,
    card::Card,
    ids::{TaskId, listed},
    scope::Glob,
};
use crate::refuse;
use anyhow::Result;

/// Some tasks, each with the globs that it holds.
pub(super) struct HeldFiles(Vec<(Vec<Glob>, Card)>);

impl HeldFiles {
    pub fn of(cards: Vec<Card>) -> HeldFiles {
        HeldFiles(cards.into_iter().map(|card| (card.holds(), card)).collect())
    }

    /// A task other than `id` that holds one of the wanted files, and the glob by which it does.
    pub fn clash(&self, id: TaskId, wanted: &[Glob]) -> Option<(&Card, &Glob)> {
        let mut others = self.0.iter().filter(|(_, card)| card.id != id);
        others.find_map(|(globs, card)| {
            Some((card, globs.iter().find(|held| wanted.iter().any(|glob| glob.overlaps(held)))?))
        })
    }
}

/// The tasks other than `id` that hold any of the wanted files.
pub fn holders_of(board: &Board, id: TaskId, wanted: &[Glob]) -> Result<Vec<Card>> {
    let held = if wanted.is_empty() { Vec::new() } else { board.held()? };
    let clashes = |card: &Card| HeldFiles::of(vec![card.clone()]).clash(id, wanted).is_some();
    Ok(held.into_iter().filter(clashes).collect())
}

/// Refuses if another task holds a file that this one would hold.
pub fn refuse_overlap(board: &Board, card: &Card) -> Result<()> {
    let holds = HeldFiles::of(board.held()?);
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
