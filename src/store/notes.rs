//! Reads and writes evidence (the record of test runs) as git notes. Each session has its own notes
//! ref, because concurrent `git notes add` on one ref can lose a note while reporting success.

use super::{Store, tree_source::TreeSource};
use crate::board::{
    ids::Oid,
    journal::{Event, Verb},
    note::Note,
    records::{MAX_RECORD_BYTES, Source},
    yaml,
};
use anyhow::{Context, Result};

/// Matches every session's notes ref.
pub const NOTES_GLOB: &str = "refs/notes/artel/*";

/// The evidence notes.
#[derive(Clone, Copy)]
pub struct Notes<'a> {
    store: &'a Store,
}

impl Store {
    pub fn notes(&self) -> Notes<'_> {
        Notes { store: self }
    }
}

impl Notes<'_> {
    /// Appends a document to its author's note on its commit, and returns the note's blob.
    pub fn add(self, note: &Note) -> Result<Oid> {
        // An older version of artel may fail to parse this note. Raising the board's format first
        // makes it ask for an upgrade instead.
        self.store.upgrade(&note.by)?;
        let document = format!("---\n{}", yaml::encode(note)?);
        let event = Event {
            verb: Verb::Note,
            task: note.tasks.first().copied(),
            text: format!("{} {}", note.step, note.commit.short()),
        };
        self.store.advance(&NOTES_GLOB.replace('*', note.by.as_str()), &note.by, |write| {
            let mut text = write
                .tip
                .as_ref()
                .map(|tip| self.note_at(tip, &note.commit))
                .transpose()?
                .flatten()
                .unwrap_or_default();
            text.extend(document.as_bytes());
            anyhow::ensure!(
                text.len() <= MAX_RECORD_BYTES,
                "the note on {} would be too large to read back",
                note.commit
            );
            let blob = write.batch.blob(text)?;
            write.commit(&[(note_path(&note.commit), Some(blob.clone()))], None, &event, &[])?;
            Ok(blob)
        })
    }

    /// The documents in a note's blob.
    pub fn get(self, blob: &Oid) -> Result<Vec<Note>> {
        yaml::decode_all(&self.store.repo.blob(blob, MAX_RECORD_BYTES as u64)?)
            .with_context(|| format!("cannot read the note {blob}"))
    }

    /// Every session's documents on a commit, oldest first. Anyone can write a note, so only those
    /// whose blobs a card lists count as evidence.
    pub fn on(self, commit: &Oid) -> Result<Vec<Note>> {
        let mut notes: Vec<Note> = Vec::new();
        for (name, tip) in self.store.repo.tips(NOTES_GLOB)? {
            let text = self.note_at(&tip, commit)?;
            notes.extend(
                text.map_or(Ok(Vec::new()), |text| yaml::decode_all(&text))
                    .with_context(|| format!("cannot read the note in {name}"))?,
            );
        }
        notes.sort_by_key(|note| note.at);
        Ok(notes)
    }

    fn note_at(self, tip: &Oid, commit: &Oid) -> Result<Option<Vec<u8>>> {
        TreeSource::of(&self.store.repo, tip)?.read(&note_path(commit))
    }
}

/// Git reads notes at any fan-out; ours is always one level.
pub(super) fn note_path(commit: &Oid) -> String {
    let (folder, name) = commit.as_str().split_at(2);
    format!("{folder}/{name}")
}
