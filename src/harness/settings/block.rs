//! Adds and removes a block of our lines, between two marker lines, in a text file that is
//! otherwise the user's.

use super::line_endings::with_line_endings_of;
use anyhow::{Result, bail};
use std::ops::Range;

pub struct Block {
    pub begin: String,
    pub end: String,
    /// The text between the markers. It ends with a line break.
    pub body: String,
}

impl Block {
    pub(super) fn merge(&self, text: &str) -> Result<String> {
        let ours =
            with_line_endings_of(text, &format!("{}\n{}{}\n", self.begin, self.body, self.end));
        Ok(match self.find(text)? {
            Some(old) if text[old.clone()].trim_end().lines().eq(ours.lines()) => text.into(),
            Some(old) => [&text[..old.start], &ours, &text[old.end..]].concat(),
            None if text.is_empty() => ours,
            None => {
                let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
                [text, &with_line_endings_of(text, gap), &ours].concat()
            }
        })
    }

    pub(super) fn strip(&self, text: &str) -> Result<String> {
        let Some(ours) = self.find(text)? else { return Ok(text.into()) };
        let (above, below) = (&text[..ours.start], &text[ours.end..]);
        let gap = above.split_inclusive('\n').next_back().filter(|line| line.trim().is_empty());
        Ok([&above[..above.len() - gap.map_or(0, str::len)], below].concat())
    }

    /// The byte range of the block, from the start of the first marker's line to the end of the
    /// second's.
    fn find(&self, text: &str) -> Result<Option<Range<usize>>> {
        let (mut start, mut at) = (None, 0);
        for line in text.split_inclusive('\n') {
            match start {
                None if line.trim() == self.begin => start = Some(at),
                Some(start) if line.trim() == self.end => return Ok(Some(start..at + line.len())),
                _ => {}
            }
            at += line.len();
        }
        if start.is_some() {
            bail!("the line {:?} has no {:?} below it", self.begin, self.end);
        }
        Ok(None)
    }
}
