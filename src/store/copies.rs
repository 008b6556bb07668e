//! Copies of cards as JSON, for commands that read many. One file holds a folder's cards, and reads
//! about ten times faster than their blobs and their YAML.
//!
//! Each copy names the blob that it was made from, and a file starts with its own SHA-256. So a
//! stale, damaged or missing file costs only time.

use crate::{
    board::ids::{Oid, sha256},
    process::file::replace,
};
use std::{
    collections::HashMap,
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

/// Fewer cards than this are read faster from their blobs than their copies are loaded or saved.
pub(super) const WORTH_IT: usize = 8;

/// The copies of one folder's cards. New ones are saved when it is dropped.
pub(super) struct Copies {
    file: PathBuf,
    /// A line `BLOB JSON` for each card.
    text: String,
    /// Where the JSON of each blob lies in `text`.
    places: HashMap<Oid, Range<usize>>,
    added: usize,
}

impl Copies {
    /// The copies that are still of use: those of blobs that `is_current`.
    pub fn load(file: &Path, is_current: impl Fn(&Oid) -> bool) -> Copies {
        let stored = fs::read_to_string(file).unwrap_or_default();
        let sound = stored.split_once('\n').filter(|(seal, text)| *seal == sha256(text));
        let text = String::with_capacity(stored.len());
        let mut copies = Copies { file: file.into(), text, places: HashMap::new(), added: 0 };
        for (blob, json) in
            sound.iter().flat_map(|it| it.1.lines()).flat_map(|it| it.split_once(' '))
        {
            if let Some(blob) = blob.parse().ok().filter(&is_current) {
                copies.add(blob, json);
            }
        }
        copies.added = 0;
        copies
    }

    pub fn get(&self, blob: &Oid) -> Option<&str> {
        Some(&self.text[self.places.get(blob)?.clone()])
    }

    /// `json` is one line.
    pub fn add(&mut self, blob: Oid, json: &str) {
        self.text.extend([blob.as_str(), " ", json, "\n"]);
        let end = self.text.len() - 1;
        self.places.insert(blob, end - json.len()..end);
        self.added += 1;
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        if self.added >= WORTH_IT {
            replace(&self.file, format!("{}\n{}", sha256(&self.text), self.text)).ok();
        }
    }
}
