//! Cuts a changed file into hunks with no context, leaving its inline tests out.

use super::{
    edit::Pair,
    splice::{self, Splice},
    syntax,
};
use crate::board::pattern::pattern;
use std::{ops::Range, sync::Arc};

#[derive(Debug)]
pub(super) struct Hunk {
    /// The 1-based lines that it removed from the old file: several ranges, if tests lie between.
    pub removed: Vec<Range<u32>>,
    /// Likewise, the lines that it added to the new file.
    pub added: Vec<Range<u32>>,
    /// Its first line in the new file; if it added none, the line after it.
    start: u32,
    /// Takes it out of the new file.
    pub undo: Vec<Splice>,
    /// Only white space at the ends of lines differs.
    is_cosmetic: bool,
}

impl Hunk {
    /// From its first added line to its last.
    pub fn lines(&self) -> Range<u32> {
        self.start..self.added.last().map_or(self.start, |lines| lines.end)
    }

    pub fn what(&self) -> String {
        let count =
            |ranges: &[Range<u32>]| match ranges.iter().map(|lines| lines.len()).sum::<usize>() {
                1 => "line".to_owned(),
                many => format!("{many} lines"),
            };
        match (self.removed.is_empty(), self.added.is_empty()) {
            (true, _) => format!("remove the {} added here", count(&self.added)),
            (_, true) => format!("restore the {} deleted here", count(&self.removed)),
            _ => format!("revert the {} changed here", count(&self.added)),
        }
    }
}

/// The hunks in which either side holds something that a test could notice. Looking costs a pass
/// over the file for each, so once `enough` are found the rest are taken to be such hunks too.
pub(super) fn live<'a>(pair: &Pair, hunks: &'a [Hunk], enough: usize) -> Vec<&'a Hunk> {
    let mut found = Vec::new();
    for some in hunks.chunks(50) {
        match found.len() < enough {
            true => found.extend(sift(pair, some)),
            false => found.extend(some),
        }
    }
    found
}

fn sift<'a>(pair: &Pair, hunks: &'a [Hunk]) -> Vec<&'a Hunk> {
    let is_live = |text: Option<&Arc<str>>, ranges: &[Range<u32>]| {
        let is_inert =
            |text: &str, lines: &Range<u32>| syntax::is_inert(&pair.path, text, lines.clone());
        text.is_some_and(|text| !ranges.iter().all(|lines| is_inert(text, lines)))
    };
    // One side after the other, so that each is parsed once.
    let new_side = |hunk: &Hunk| {
        let code =
            pair.new_text().and_then(|text| syntax::live_code(&pair.path, text, &hunk.added));
        (is_live(pair.new_text(), &hunk.added), code)
    };
    let new_sides: Vec<_> = hunks.iter().map(new_side).collect();
    let old_code = |hunk: &Hunk| syntax::live_code(&pair.path, pair.old_text()?, &hunk.removed);
    let matters = |(hunk, (adds, code)): &(&Hunk, (bool, Option<Vec<&str>>))| {
        let is_same = hunk.is_cosmetic
            || code.as_ref().zip(old_code(hunk)).is_some_and(|(new, old)| is_alike(new, &old));
        !is_same && (*adds || is_live(pair.old_text(), &hunk.removed))
    };
    hunks.iter().zip(new_sides).filter(matters).map(|(hunk, _)| hunk).collect()
}

/// Whether two runs of tokens differ at most in a release's number, such as 1.2.3, that is no limit,
/// or in where the arguments of a Rust format string stand.
fn is_alike(one: &[&str], other: &[&str]) -> bool {
    let version = pattern!(r"(^|[^\d.])\d{1,3}\.\d{1,3}\.\d{1,3}($|[^\d.])");
    let plain = |token: &&str| version.replace_all(token, "$1$2").into_owned();
    let is_limit = one.iter().any(|token| pattern!(r"(?i)min|max|requir|[<>]").is_match(token));
    syntax::with_arguments_apart(one) == syntax::with_arguments_apart(other)
        || !is_limit && one.iter().map(plain).eq(other.iter().map(plain))
}

/// `None` if the pair does not differ in lines of text. The `mod` lines of `test_modules` count as tests.
pub(super) fn of(pair: &Pair, test_modules: &[String]) -> Option<Vec<Hunk>> {
    let old = pair.old.as_ref().map_or(Some(""), |version| version.source().map(|text| &**text))?;
    let new = pair.new.as_ref().map_or(Some(""), |version| version.source().map(|text| &**text))?;
    if old == new && pair.old.is_some() && pair.new.is_some() {
        return None;
    }
    let old = CodeLines::of(&pair.path, old, test_modules);
    let new = CodeLines::of(&pair.path, new, test_modules);
    let hunk = |(removed, added): (Range<usize>, Range<usize>)| {
        let (before, after) = (&old.texts[removed.clone()], &new.texts[added.clone()]);
        let lines = new.ranges(added.clone());
        let bytes = |lines: &Range<u32>| {
            new.starts[lines.start as usize - 1]..new.starts[lines.end as usize - 1]
        };
        let mut undo: Vec<Splice> =
            lines.iter().map(|lines| Splice { range: bytes(lines), text: String::new() }).collect();
        if undo.is_empty() {
            let at = added
                .start
                .checked_sub(1)
                .map_or(0, |above| new.starts[new.numbers[above] as usize]);
            undo.push(Splice { range: at..at, text: String::new() });
        }
        undo[0].text = before.concat();
        let is_last = Some(&undo[0].range.end) == new.starts.last();
        if !is_last && !undo[0].text.is_empty() && !undo[0].text.ends_with('\n') {
            undo[0].text.push('\n');
        }
        let is_cosmetic =
            before.iter().map(|line| line.trim_end()).eq(after.iter().map(|line| line.trim_end()));
        let start = new.starts.partition_point(|&start| start <= undo[0].range.start) as u32;
        Hunk { removed: old.ranges(removed), added: lines, start, undo, is_cosmetic }
    };
    // Where tests part both sides alike, so does the hunk, and the code stays on its side of them.
    let parted = |(removed, added): (Range<usize>, Range<usize>)| {
        let (before, after) = (old.parts(removed.clone()), new.parts(added.clone()));
        match before.len() == after.len() {
            true => before.into_iter().zip(after).collect(),
            false => vec![(removed, added)],
        }
    };
    Some(splice::runs(&old.texts, &new.texts).into_iter().flat_map(parted).map(hunk).collect())
}

/// The lines of a file that are not tests.
struct CodeLines<'a> {
    texts: Vec<&'a str>,
    /// The 1-based number of each.
    numbers: Vec<u32>,
    /// The offset of every line of the file, tests too, and of its end.
    starts: Vec<usize>,
}

impl<'a> CodeLines<'a> {
    fn of(path: &str, source: &'a str, test_modules: &[String]) -> Self {
        let lines = splice::lines(source);
        let starts = splice::starts(&lines);
        let tests = syntax::inline_tests(path, source);
        let declares_tests = |line: &str| {
            let name = line.trim_end().strip_suffix(';').and_then(|line| line.rsplit_once("mod "));
            path.ends_with(".rs")
                && name.is_some_and(|(_, name)| test_modules.iter().any(|module| module == name))
        };
        let is_code = |&(index, line): &(usize, &str)| {
            !tests.iter().any(|range| range.contains(&starts[index])) && !declares_tests(line)
        };
        let code = lines.into_iter().enumerate().filter(is_code);
        let (numbers, texts) = code.map(|(index, line)| (index as u32 + 1, line)).unzip();
        CodeLines { texts, numbers, starts }
    }

    /// `indices`, cut wherever tests lie between two lines.
    fn parts(&self, indices: Range<usize>) -> Vec<Range<usize>> {
        let mut end = indices.start;
        let part = |run: &[u32]| {
            end += run.len();
            end - run.len()..end
        };
        self.numbers[indices].chunk_by(|a, b| a + 1 == *b).map(part).collect()
    }

    /// The same parts, as line numbers.
    fn ranges(&self, indices: Range<usize>) -> Vec<Range<u32>> {
        let lines = |part: Range<usize>| self.numbers[part.start]..self.numbers[part.end - 1] + 1;
        self.parts(indices).into_iter().map(lines).collect()
    }
}
