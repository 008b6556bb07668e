//! A cache on disk of cards (the tasks' records) as JSON, for commands that read many cards. One
//! cache file holds the cards of one folder of the board's tree, and reads about ten times faster
//! than their YAML blobs.
//!
//! Entries are keyed by blob id, and each file has a checksum. So a stale, damaged or missing file
//! costs only time.

use crate::{board::ids::Oid, git::objects::Folder, process::checksummed};
use std::{collections::BTreeSet, ops::Range, path::PathBuf, rc::Rc};

/// For fewer cards than this, reading the blobs is faster than loading or saving a cache file.
pub(super) const FEWEST_CACHED_CARDS: usize = 8;

/// The cached cards of one folder. New entries are saved when the cache is dropped.
pub(super) struct CardCache {
    pub folder: Rc<Folder>,
    file: PathBuf,
    /// A line `BLOB JSON` for each card.
    text: String,
    /// Where each line lies in `text`, sorted by the lines.
    lines: Vec<Range<usize>>,
    added: usize,
}

impl CardCache {
    pub fn load(folder: Rc<Folder>, file: PathBuf) -> CardCache {
        let (text, mut end) = (checksummed::read(&file).unwrap_or_default(), 0);
        let line = |(at, _)| std::mem::replace(&mut end, at + 1)..at + 1;
        let lines = text.match_indices('\n').map(line).collect();
        CardCache { folder, file, text, lines, added: 0 }
    }

    /// The JSON of the card in this blob. On a cache miss `make` is called, and must return the
    /// JSON as a single line.
    pub fn get_or_insert(
        &mut self,
        blob: &Oid,
        make: impl FnOnce() -> Option<String>,
    ) -> Option<&str> {
        let index = match self.find(blob) {
            Ok(index) => index,
            Err(index) => {
                let start = self.text.len();
                self.text += &format!("{blob} {}\n", make()?);
                self.lines.insert(index, start..self.text.len());
                self.added += 1;
                index
            }
        };
        Some(&self.text[self.lines[index].clone()][blob.as_str().len()..])
    }

    fn find(&self, blob: &Oid) -> Result<usize, usize> {
        let id = |line: &Range<usize>| self.text[line.clone()].get(..blob.as_str().len());
        self.lines.binary_search_by_key(&Some(blob.as_str()), id)
    }
}

impl Drop for CardCache {
    fn drop(&mut self) {
        if self.added >= FEWEST_CACHED_CARDS {
            let current: BTreeSet<usize> =
                self.folder.ids().filter_map(|blob| self.find(&blob).ok()).collect();
            let text: String =
                current.into_iter().map(|index| &self.text[self.lines[index].clone()]).collect();
            checksummed::write(&self.file, &text).ok();
        }
    }
}
