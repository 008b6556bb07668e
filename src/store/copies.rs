//! Copies of cards as JSON, for commands that read many. One file holds a folder's cards, and reads
//! about ten times faster than their blobs and their YAML.
//!
//! Each copy names the blob that it was made from, and a file starts with its own SHA-256. So a
//! stale, damaged or missing file costs only time.

use crate::{
    board::ids::{Oid, sha256},
    git::objects::Folder,
    process::file::replace,
};
use std::{collections::BTreeSet, fs, ops::Range, path::PathBuf, rc::Rc};

/// Fewer cards than this are read faster from their blobs than their copies are loaded or saved.
pub(super) const WORTH_IT: usize = 8;

/// The copies of one folder's cards. New ones are saved when it is dropped.
pub(super) struct Copies {
    pub folder: Rc<Folder>,
    file: PathBuf,
    /// A line `BLOB JSON` for each card.
    text: String,
    /// Where each line lies in `text`, sorted by the lines.
    lines: Vec<Range<usize>>,
    added: usize,
}

impl Copies {
    pub fn load(folder: Rc<Folder>, file: PathBuf) -> Copies {
        let text = fs::read_to_string(&file).unwrap_or_default();
        let is_sound = text.split_once('\n').is_some_and(|(seal, rest)| seal == sha256(rest));
        let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        let lines = ends.windows(2).filter(|_| is_sound).map(|ends| ends[0]..ends[1]).collect();
        Copies { folder, file, text, lines, added: 0 }
    }

    /// The copy of a blob, made if there is none. `make` gives one line.
    pub fn of(&mut self, blob: &Oid, make: impl FnOnce() -> Option<String>) -> Option<&str> {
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

impl Drop for Copies {
    fn drop(&mut self) {
        if self.added >= WORTH_IT {
            let current: BTreeSet<usize> =
                self.folder.ids().filter_map(|blob| self.find(&blob).ok()).collect();
            let text: String =
                current.into_iter().map(|index| &self.text[self.lines[index].clone()]).collect();
            replace(&self.file, format!("{}\n{text}", sha256(&text))).ok();
        }
    }
}
