//! Splits the diff of one file into hunks without context lines, each of which can be reverted
//! alone. Rust's inline tests are left out, so that reverting a hunk never removes a test.

use super::{
    splice::{self, Splice},
    syntax,
};
use std::ops::Range;

/// One run of changed lines.
#[derive(Debug)]
pub(super) struct Hunk {
    /// The 1-based lines removed from the old file. There are several ranges if inline tests lie
    /// between them.
    pub removed: Vec<Range<u32>>,
    /// The lines added to the new file, in the same form.
    pub added: Vec<Range<u32>>,
    /// The hunk's first line in the new file. For a pure deletion, the line that follows.
    pub start: u32,
    /// The splices that revert the hunk in the new file.
    pub undo: Vec<Splice>,
    /// Only white space at the ends of lines differs.
    pub is_cosmetic: bool,
}

impl Hunk {
    pub fn added_lines(&self) -> impl Iterator<Item = u32> {
        self.added.iter().cloned().flatten()
    }

    pub fn removed_lines(&self) -> impl Iterator<Item = u32> {
        self.removed.iter().cloned().flatten()
    }

    /// Describes the hunk's revert, for the user.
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

/// How two versions of a text differ.
#[derive(Debug)]
pub(super) struct Difference {
    pub hunks: Vec<Hunk>,
    /// The old and the new number of each line that stays.
    pub kept: Vec<(u32, u32)>,
}

/// Compares two versions of a file. Lines that declare one of `test_modules` with `mod` count as
/// inline tests.
pub(super) fn between(path: &str, old: &str, new: &str, test_modules: &[String]) -> Difference {
    let old = CodeLines::of(path, old, test_modules);
    let new = CodeLines::of(path, new, test_modules);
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
    // If inline tests cut both sides of a hunk into the same number of parts, each pair of parts
    // becomes a hunk. A revert then cannot move code past the tests.
    let parted = |(removed, added): (Range<usize>, Range<usize>)| {
        let (before, after) = (old.parts(removed.clone()), new.parts(added.clone()));
        match before.len() == after.len() {
            true => before.into_iter().zip(after).collect(),
            false => vec![(removed, added)],
        }
    };
    let mut runs = splice::runs(&old.texts, &new.texts);
    slide(&mut runs, &old.texts, &new.texts);
    let (mut kept, mut from) = (Vec::new(), (0, 0));
    let end = (old.texts.len()..old.texts.len(), new.texts.len()..new.texts.len());
    for (removed, added) in runs.iter().chain([&end]) {
        let same = old.numbers[from.0..removed.start].iter().zip(&new.numbers[from.1..]);
        kept.extend(same.map(|(old, new)| (*old, *new)));
        from = (removed.end, added.end);
    }
    Difference { hunks: runs.into_iter().flat_map(parted).map(hunk).collect(), kept }
}

/// Moves each pure insertion or deletion to its most natural position. Among repeated lines a diff
/// can place it higher or lower. Like git's indent heuristic, this prefers the start with the least
/// indentation, and then one beside a blank line.
fn slide(runs: &mut [(Range<usize>, Range<usize>)], old: &[&str], new: &[&str]) {
    for index in 0..runs.len() {
        let side = |run: &(Range<usize>, Range<usize>)| match &runs[index] {
            (removed, _) if removed.is_empty() => run.1.clone(),
            _ => run.0.clone(),
        };
        let (removed, added) = runs[index].clone();
        if !removed.is_empty() && !added.is_empty() {
            continue;
        }
        let (lines, run) = (if removed.is_empty() { new } else { old }, side(&runs[index]));
        let floor = index.checked_sub(1).map_or(0, |above| side(&runs[above]).end + 1);
        let ceiling = runs.get(index + 1).map_or(lines.len(), |below| side(below).start - 1);
        let repeats = |at: &usize| lines[*at] == lines[at + run.len()];
        let highest = (floor..run.start).rev().take_while(repeats).last().unwrap_or(run.start);
        let lowest = (run.start..ceiling.saturating_sub(run.len())).take_while(repeats).last();
        let cost = |start: &usize| {
            let first = lines[*start..start + run.len()].iter().find(|it| !it.trim().is_empty());
            let first = first.unwrap_or(&"");
            let is_closer =
                first.trim_start().starts_with(['}', ')', ']']) || first.trim() == "end";
            let end = start + run.len();
            let edges = [start.wrapping_sub(1), *start, end - 1, end];
            let is_apart =
                edges.iter().any(|&at| lines.get(at).is_some_and(|it| it.trim().is_empty()));
            (is_closer, first.len() - first.trim_start().len(), !is_apart)
        };
        let starts = (highest..=lowest.map_or(run.start, |at| at + 1)).rev();
        let best = starts.min_by_key(cost).unwrap_or(run.start);
        let moved = |it: Range<usize>| it.start + best - run.start..it.end + best - run.start;
        runs[index] = (moved(removed), moved(added));
    }
}

/// The lines of a file that are not tests.
struct CodeLines<'a> {
    texts: Vec<&'a str>,
    /// The 1-based line number of each of `texts`.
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

    /// The result of `parts`, as line numbers.
    fn ranges(&self, indices: Range<usize>) -> Vec<Range<u32>> {
        let lines = |part: Range<usize>| self.numbers[part.start]..self.numbers[part.end - 1] + 1;
        self.parts(indices).into_iter().map(lines).collect()
    }
}
