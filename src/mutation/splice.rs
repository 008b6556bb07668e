//! Text utilities for the whole verifier: replacing byte ranges, diffing by lines, and writing
//! unified diffs.

use similar::{Algorithm, DiffTag};
use std::{
    ops::Range,
    time::{Duration, Instant},
};

/// Replaces a range of bytes.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// Splits `text` into lines that keep their endings. As in git, only a line feed ends a line.
pub(super) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// The 1-based line of a byte.
pub(super) fn line_at(text: &str, offset: usize) -> u32 {
    text[..offset].matches('\n').count() as u32 + 1
}

/// Applies `splices`, which must be in order and must not overlap.
pub(super) fn spliced(source: &str, splices: &[Splice]) -> String {
    let mut result = String::with_capacity(source.len());
    let mut at = 0;
    for splice in splices {
        result.push_str(&source[at..splice.range.start]);
        result.push_str(&splice.text);
        at = splice.range.end;
    }
    result + &source[at..]
}

/// Each run of differing lines, as its indices in `from` and in `to`.
pub(super) fn runs(from: &[&str], to: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    // After the deadline the algorithm gives a coarser diff, which is still correct.
    let deadline = Some(Instant::now() + Duration::from_secs(5));
    let mut runs: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let (mut at_from, mut at_to) = (0, 0);
    for op in similar::capture_diff_slices_deadline(Algorithm::Myers, from, to, deadline) {
        let (end_from, end_to) = (at_from + op.old_range().len(), at_to + op.new_range().len());
        match runs.last_mut() {
            _ if op.tag() == DiffTag::Equal => {}
            Some((a, b)) if (a.end, b.end) == (at_from, at_to) => {
                (a.end, b.end) = (end_from, end_to)
            }
            _ => runs.push((at_from..end_from, at_to..end_to)),
        }
        (at_from, at_to) = (end_from, end_to);
    }
    runs
}

/// The splices of whole lines that turn `from` into `to`.
pub(super) fn between(from: &str, to: &str) -> Vec<Splice> {
    let (from, to) = (lines(from), lines(to));
    let starts = starts(&from);
    let splice = |(a, b): (Range<usize>, Range<usize>)| Splice {
        range: starts[a.start]..starts[a.end],
        text: to[b].concat(),
    };
    runs(&from, &to).into_iter().map(splice).collect()
}

/// The offset of each line, and of the end.
pub(super) fn starts(lines: &[&str]) -> Vec<usize> {
    let mut starts = vec![0];
    for line in lines {
        starts.push(starts[starts.len() - 1] + line.len());
    }
    starts
}

/// The hunks of a unified diff, with three lines of context.
pub(super) fn unified(from: &str, to: &str) -> String {
    const CONTEXT: usize = 3;
    let (from, to) = (lines(from), lines(to));
    let mut diff = String::new();
    for group in runs(&from, &to).chunk_by(|(a, _), (b, _)| b.start - a.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (before, after) = (first.0.start.min(CONTEXT), (from.len() - last.0.end).min(CONTEXT));
        let span = |start: usize, end: usize| {
            let count = end + after - (start - before);
            format!("{},{count}", start - before + usize::from(count > 0))
        };
        let (old, new) = (span(first.0.start, last.0.end), span(first.1.start, last.1.end));
        diff += &format!("@@ -{old} +{new} @@\n");
        let mut write = |sign: char, lines: &[&str]| {
            for line in lines {
                let ending =
                    if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                diff += &format!("{sign}{line}{ending}");
            }
        };
        let mut at = first.0.start - before;
        for (removed, added) in group {
            write(' ', &from[at..removed.start]);
            write('-', &from[removed.clone()]);
            write('+', &to[added.clone()]);
            at = removed.end;
        }
        write(' ', &from[at..at + after]);
    }
    diff
}
