//! Finds the exact span of source that a recorded break (a deliberate fault) replaces. Report
//! formats such as SARIF use it to show the break in place.

use super::{
    edit::Edit,
    patch::patched,
    splice::{line_at, lines, spliced},
    supplied::text_at,
};
use crate::{
    board::{evidence::Trial, ids::Oid, pattern::pattern},
    git::Git,
};
use anyhow::Result;
use std::{ops::Range, sync::Arc};

/// A span of a file, and the text that a break puts there.
pub struct Region {
    /// The whole unbroken file. It is empty if the commit has no such text.
    pub source: Arc<str>,
    range: Range<usize>,
    /// `None` for a break that is no edit of this text, such as a finding about the tests.
    pub replacement: Option<String>,
}

/// A line and a column, both counted from one. Columns are UTF-16 units, as in editors and
/// browsers.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Position {
    pub line: u32,
    pub column: usize,
}

impl Region {
    /// The region of a trial's break. If the break changes several files, only the file that the
    /// trial names is considered.
    pub fn of(git: &Git, commit: &Oid, trial: &Trial) -> Result<Region> {
        let edits = match trial.patch.is_empty() {
            true => Vec::new(),
            false => patched(git, commit, trial.patch.as_bytes())?,
        };
        let source = match edits.into_iter().find(|edit| edit.path() == trial.file) {
            Some(Edit::Lines { source, splices, .. }) => {
                return Ok(Region::between(source.clone(), &spliced(&source, &splices)));
            }
            Some(Edit::Whole(pair)) => pair.old_text().cloned(),
            None => text_at(git, commit, &trial.file)?,
        };
        Ok(Region::line(source.unwrap_or_default(), trial.line))
    }

    /// The span from the first word that differs to the last.
    fn between(source: Arc<str>, broken: &str) -> Region {
        let same = |pairs: &mut dyn Iterator<Item = (&str, &str)>| -> usize {
            pairs.take_while(|(old, new)| old == new).map(|(old, _)| old.len()).sum()
        };
        let (old, new) = (words(&source), words(broken));
        let start = same(&mut old.into_iter().zip(new));
        let (old, new) = (words(&source[start..]), words(&broken[start..]));
        let tail = same(&mut old.into_iter().rev().zip(new.into_iter().rev()));
        let mut range = start..source.len() - tail;
        let mut end = broken.len() - tail;
        // A viewer cannot mark an empty region, so an insertion takes in the word after it.
        if let Some(next) = words(&source[range.end..]).first().filter(|_| range.is_empty()) {
            (range.end, end) = (range.end + next.len(), end + next.len());
        }
        Region { replacement: Some(broken[start..end].into()), source, range }
    }

    fn line(source: Arc<str>, line: u32) -> Region {
        let all = lines(&source);
        let index = (line.max(1) as usize - 1).min(all.len().saturating_sub(1));
        let start: usize = all[..index].iter().map(|line| line.len()).sum();
        let length = all.get(index).map_or(0, |line| line.trim_end().len());
        Region { range: start..start + length, source, replacement: None }
    }

    pub fn start(&self) -> Position {
        self.position(self.range.start)
    }

    /// The position just after the region's last character.
    pub fn end(&self) -> Position {
        self.position(self.range.end)
    }

    fn position(&self, offset: usize) -> Position {
        let before = self.source[..offset].rsplit('\n').next().unwrap_or_default();
        Position { line: line_at(&self.source, offset), column: before.encode_utf16().count() + 1 }
    }
}

/// Splits all of `text` into names, numbers, operators and single other characters.
fn words(text: &str) -> Vec<&str> {
    pattern!(r"(?s)\w+|[-+*/%<>=!&|^~?]+|.").find_iter(text).map(|word| word.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(region: &Region) -> String {
        let (start, end, old) =
            (region.start(), region.end(), &region.source[region.range.clone()]);
        let new = region.replacement.as_deref().unwrap_or("none");
        format!("{}:{}-{}:{} {old} -> {new}", start.line, start.column, end.line, end.column)
    }

    #[test]
    fn a_region_is_the_words_that_differ() {
        for (source, broken, due) in [
            ("x\r\nif a < 10:\r\n", "x\r\nif a <= 10:\r\n", "2:6-2:7 < -> <="),
            ("'😀é' + 100", "'😀é' + 101", "1:9-1:12 100 -> 101"),
            ("if ok {", "if !ok {", "1:4-1:6 ok -> !ok"),
            ("a\na\na\n", "a\na\n", "3:1-4:1 a\n -> "),
            ("a", "a;", "1:2-1:2  -> ;"),
        ] {
            assert_eq!(shown(&Region::between(source.into(), broken)), due);
        }
    }

    #[test]
    fn a_line_that_the_file_lacks_is_its_last() {
        assert_eq!(shown(&Region::line("one\ntwo\r\n".into(), 9)), "2:1-2:4 two -> none");
        assert_eq!(shown(&Region::line("".into(), 0)), "1:1-1:1  -> none");
    }
}
