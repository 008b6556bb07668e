//! Keeps the short notes that plain `git log` shows on landed commits. They follow from the board, so
//! each clone writes its own. They are never shared, and prove nothing.

use super::{Store, notes::note_path};
use crate::{
    board::ids::{Name, Oid},
    git::batch::{Batch, NewCommit},
};
use anyhow::Result;

/// For `notes.displayRef`. Git warns of a plain name whose ref is not there yet, but not of a glob.
pub const VERDICTS_GLOB: &str = "refs/notes/artel-log/*";
const VERDICTS_REF: &str = "refs/notes/artel-log/verdicts";

/// The short notes of this clone.
#[derive(Clone, Copy)]
pub struct VerdictNotes<'a> {
    store: &'a Store,
}

impl Store {
    pub fn verdict_notes(&self) -> VerdictNotes<'_> {
        VerdictNotes { store: self }
    }
}

impl VerdictNotes<'_> {
    /// The board commit from which they were last written.
    pub fn written_at(self) -> Option<Oid> {
        let repo = &self.store.repo;
        let message = repo.commit(&repo.tip(VERDICTS_REF).ok()??).ok()?.message;
        message.split_whitespace().last()?.parse().ok().filter(|board| repo.has(board))
    }

    /// Adds or replaces the notes on these commits, as of the commit `board`.
    pub fn write(self, notes: Vec<(Oid, String)>, board: &Oid) -> Result<()> {
        let (repo, lock) = (&self.store.repo, self.store.lock_ref(VERDICTS_REF)?);
        let (old, mut batch, mut files) = (repo.tip(VERDICTS_REF)?, Batch::new(repo), Vec::new());
        for (commit, text) in notes {
            files.push((note_path(&commit), Some(batch.blob(text.into_bytes())?)));
        }
        let base = old.as_ref().map(|old| repo.commit(old)).transpose()?.map(|it| it.tree);
        let tree = batch.tree(base.as_ref(), &files)?;
        // They need no history, so the commit has no parent.
        let new = batch.commit(NewCommit {
            tree,
            parents: Vec::new(),
            by: &Name::board(),
            at: self.store.clock.now(),
            message: format!("Verdicts of the board at {board}\n"),
            key: None,
        })?;
        repo.swap(VERDICTS_REF, old.as_ref(), &new, &lock, batch).map(drop)
    }
}
