//! Tells rewritten code from edited code.
//!
//! Undoing an edit takes its behaviour away, which a test should notice. Undoing a rewrite most often
//! brings back other code that does the same, which no test can notice. So mutants judge a rewrite.

use super::{
    change::Code,
    edit::Pair,
    hunks::Hunk,
    splice,
    syntax::{self, Outline, Ungrouped},
};
use crate::board::pattern::pattern;
use std::{collections::HashSet, ops::Range, sync::Arc};

/// A rewrite takes away at least this many tokens, and brings as many others; or else it
/// trades one kind of bracket for another, as from `a.push(b)` to `a[n] = b`.
const FEWEST_TOKENS: usize = 4;

/// What shows whether the tests guard a hunk.
pub(super) enum Judge {
    Revert,
    /// Its revert, if the change is small. The larger a change, the more of it is clean-up.
    RevertIfRoom,
    /// The mutants of these lines, in the hunk's file.
    MutantsOn(Range<u32>),
    AnyMutant,
}

impl Judge {
    pub fn is_mutant(&self) -> bool {
        matches!(self, Judge::MutantsOn(_) | Judge::AnyMutant)
    }
}

/// What the whole change does to functions, by their names.
pub(super) struct Functions<'a> {
    new: HashSet<&'a str>,
    gone: HashSet<&'a str>,
    /// Each function that returns another's result as it is, with that other.
    forwards: HashSet<(&'a str, &'a str)>,
}

impl<'a> Functions<'a> {
    pub fn of(files: &'a [Code]) -> Self {
        let outlines = |side: fn(&Pair) -> Option<&Arc<str>>| -> Vec<Outline<'a>> {
            files.iter().map(|code| outline(&code.pair, side(&code.pair))).collect()
        };
        let names = |outlines: &[Outline<'a>]| -> HashSet<&'a str> {
            outlines.iter().flat_map(|it| &it.functions).filter_map(|(name, _)| *name).collect()
        };
        let after = outlines(Pair::new_text);
        let (was, is) = (names(&outlines(Pair::old_text)), names(&after));
        let forwards = after.into_iter().flat_map(|outline| outline.forwards).collect();
        Functions { new: &is - &was, gone: &was - &is, forwards }
    }
}

/// For each of one file's `hunks`, what judges it.
///
/// A hunk that only takes code out of a rewritten function is part of that rewrite. Code that has
/// moved within its function would run twice if its deletion were undone.
pub(super) fn judges(pair: &Pair, hunks: &[&Hunk], functions: &Functions) -> Vec<Judge> {
    // One side after the other, so that each is parsed once.
    let before = outline(pair, pair.old_text());
    let known: HashSet<&str> = before.strings.iter().map(|&(text, _)| text).collect();
    let old: Vec<_> = hunks.iter().map(|hunk| Before::of(pair, hunk, &before)).collect();
    let new_side = |hunk: &&Hunk| Side::of(&pair.path, pair.new_text()?, &hunk.added);
    let new: Vec<_> = hunks.iter().map(new_side).collect();
    let outline = outline(pair, pair.new_text());
    let new_strings = outline.strings.iter().filter(|(text, _)| !known.contains(text));
    let new_strings: Vec<u32> = new_strings.map(|&(_, line)| line).collect();

    let moved_to = |code: &[&str]| {
        let holds = |new: &Side| new.tokens.windows(code.len().max(1)).any(|it| it == code);
        let mut added = hunks.iter().zip(&new);
        added.find(|(_, new)| new.as_ref().is_some_and(holds)).map(|(hunk, _)| hunk.lines())
    };
    let shape = |((hunk, old), new): ((&&Hunk, &Before), &Option<Side>)| match (old, new) {
        (Before::Idle, _) => Shape::Idle,
        (Before::Unknown, _) | (_, None) => Shape::Edit,
        (Before::Code(old), Some(new)) if new.tokens.is_empty() => {
            moved_to(&old.tokens).map_or(Shape::Reduction, Shape::Move)
        }
        (Before::Code(old), Some(new)) if old.ungrouped == new.ungrouped => Shape::Rewrite,
        (Before::Code(old), Some(new)) => {
            let has_new_string = new_strings.iter().any(|line| hunk.lines().contains(line));
            Shape::of(&old.tokens, &new.tokens, has_new_string, functions)
        }
    };
    let shapes: Vec<Shape> = hunks.iter().zip(&old).zip(&new).map(shape).collect();
    let shaped = || hunks.iter().map(|hunk| hunk.lines()).zip(&shapes);
    let rewrites = shaped().filter(|(_, shape)| **shape == Shape::Rewrite);
    let rewritten: HashSet<Range<u32>> =
        rewrites.filter_map(|(lines, _)| outline.function_at(lines.start)).collect();
    let judge = |(lines, shape): (Range<u32>, &Shape)| {
        let function = outline.function_at(lines.start);
        let mutants = |function: Option<_>| function.map_or(Judge::Revert, Judge::MutantsOn);
        match shape {
            Shape::Exchange if function.is_some() => Judge::RevertIfRoom,
            Shape::Edit | Shape::Exchange => Judge::Revert,
            Shape::Idle => Judge::AnyMutant,
            Shape::Rewrite => Judge::MutantsOn(lines),
            Shape::Move(to) => mutants(function.filter(|it| it.contains(&to.start))),
            Shape::Reduction => mutants(function.filter(|it| rewritten.contains(it))),
        }
    };
    shaped().map(judge).collect()
}

/// What one side of a hunk holds, in a language that is known.
struct Side<'a> {
    tokens: Vec<&'a str>,
    ungrouped: Ungrouped,
}

impl<'a> Side<'a> {
    fn of(path: &str, text: &'a str, lines: &[Range<u32>]) -> Option<Self> {
        let tokens = syntax::live_code(path, text, lines)?;
        Some(Side { ungrouped: Ungrouped::of(path, text, lines, &tokens)?, tokens })
    }
}

/// The old side of a hunk.
enum Before<'a> {
    /// It is only deleted, and did not act or was a function that stood alone.
    Idle,
    Code(Side<'a>),
    /// The language is unknown.
    Unknown,
}

impl<'a> Before<'a> {
    fn of(pair: &'a Pair, hunk: &Hunk, outline: &Outline) -> Self {
        let Some(text) = pair.old_text() else { return Before::Unknown };
        let side = Side::of(&pair.path, text, &hunk.removed);
        let acts = |lines| syntax::acts(&pair.path, text, lines);
        let is_all = |function: &Range<u32>| {
            hunk.removed.iter().any(|lines| lines.contains(&function.start))
                && syntax::live_code(&pair.path, text, std::slice::from_ref(function)).as_ref()
                    == side.as_ref().map(|side| &side.tokens)
        };
        if hunk.added.is_empty()
            && (!hunk.removed.iter().any(acts) || outline.free.iter().any(is_all))
        {
            return Before::Idle;
        }
        side.map_or(Before::Unknown, Before::Code)
    }
}

#[derive(PartialEq)]
enum Shape {
    Edit,
    /// An edit in which some tokens go, and others come.
    Exchange,
    Rewrite,
    /// It adds no token.
    Reduction,
    /// It takes away what was most often dead, or a short cut to the same result.
    Idle,
    /// It deletes code that these lines bring back.
    Move(Range<u32>),
}

impl Shape {
    /// No mutant changes a string or a callee. So a hunk that brings a new string is an edit, and so
    /// is one that uses a new function, unless the function that it called before forwards to that one.
    fn of(old: &[&str], new: &[&str], has_new_string: bool, functions: &Functions) -> Shape {
        if is_assertion(old) && is_assertion(new) {
            return Shape::Idle;
        }
        let runs = splice::runs(old, new);
        let gone: Vec<&str> = runs.iter().flat_map(|(run, _)| &old[run.clone()]).copied().collect();
        let come: Vec<&str> = runs.iter().flat_map(|(_, run)| &new[run.clone()]).copied().collect();
        if come.is_empty() {
            let is_void = pattern!(r"^((or|\|\||\?\?)(\(\)|\[\]|\{\})|[*/]1|[+-]0)$")
                .is_match(&gone.concat());
            return if is_void { Shape::Idle } else { Shape::Reduction };
        }
        let edit = if gone.is_empty() { Shape::Edit } else { Shape::Exchange };
        let new_callees: HashSet<&str> =
            new.iter().copied().filter(|token| functions.new.contains(token)).collect();
        let is_reached_anyway =
            |callee: &&str| gone.iter().any(|name| functions.forwards.contains(&(*name, *callee)));
        if has_new_string || !new_callees.iter().all(is_reached_anyway) {
            return edit;
        }
        let has_bracket = |tokens: &[&str]| tokens.iter().any(|it| ["(", "[", "{"].contains(it));
        let only_groups = gone.iter().chain(&come).all(|it| ["(", ")"].contains(it));
        let is_reshaped = !only_groups
            && (gone.len().min(come.len()) >= FEWEST_TOKENS
                || has_bracket(&gone) && has_bracket(&come));
        let is_inlined = gone.iter().any(|token| functions.gone.contains(token));
        match is_reshaped || is_inlined || !new_callees.is_empty() {
            true => Shape::Rewrite,
            false => edit,
        }
    }
}

/// One statement, of a kind that gets no mutants either.
fn is_assertion(tokens: &[&str]) -> bool {
    let mut statements = tokens.split(|token| *token == syntax::END).filter(|it| !it.is_empty());
    let name = pattern!(r"^((debug_)?assert(_eq|_ne)?|unreachable)$");
    statements.next().is_some_and(|first| name.is_match(first[0])) && statements.next().is_none()
}

fn outline<'a>(pair: &Pair, text: Option<&'a Arc<str>>) -> Outline<'a> {
    text.map(|text| Outline::of(&pair.path, text)).unwrap_or_default()
}
