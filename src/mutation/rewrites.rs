//! Tells rewritten code from edited code.
//!
//! Undoing an edit takes its behaviour away, which a test should notice. Undoing a rewrite most often
//! brings back other code that does the same, which no test can notice. So mutants judge a rewrite.

use super::{
    change::Code,
    edit::Pair,
    hunks::Hunk,
    splice,
    syntax::{self, Outline},
};
use std::{collections::HashSet, ops::Range, sync::Arc};

/// A rewrite takes away at least this many tokens, and brings as many others; or else it
/// trades one kind of bracket for another, as from `a.push(b)` to `a[n] = b`.
const FEWEST_TOKENS: usize = 4;

/// Any mutant of the change will do, in whatever file.
pub(super) const ANYWHERE: Range<u32> = 0..u32::MAX;

/// The names of the functions that the change brings into being.
pub(super) fn new_functions(files: &[Code]) -> HashSet<&str> {
    let names = |side: fn(&Pair) -> Option<&Arc<str>>| -> HashSet<&str> {
        let outlines = files.iter().map(|code| outline(&code.pair, side(&code.pair)));
        outlines.flat_map(|outline| outline.functions).filter_map(|(name, _)| name).collect()
    };
    &names(Pair::new_text) - &names(Pair::old_text)
}

/// For each of one file's `hunks`, the lines whose mutants can judge it; `None` for an edit.
///
/// No mutant changes a string or a callee, so a hunk that brings a new string, or uses one of the
/// `new_functions`, is an edit. One that only takes code out of a rewritten function is part of that
/// rewrite. Code that has moved within its function would run twice if its deletion were undone. And
/// deleted code that did not act was most often dead, or a short cut to the same result.
pub(super) fn judged_in(
    pair: &Pair,
    hunks: &[&Hunk],
    new_functions: &HashSet<&str>,
) -> Vec<Option<Range<u32>>> {
    // One side after the other, so that each is parsed once.
    let known: HashSet<&str> =
        outline(pair, pair.old_text()).strings.into_iter().map(|(text, _)| text).collect();
    let acts = |hunk: &&Hunk| {
        let acts = |lines| pair.old_text().is_none_or(|text| syntax::acts(&pair.path, text, lines));
        !hunk.added.is_empty() || hunk.removed.iter().any(acts)
    };
    let idle: HashSet<u32> =
        hunks.iter().filter(|it| !acts(it)).map(|it| it.lines().start).collect();
    let old = tokens(pair, pair.old_text(), hunks.iter().map(|hunk| &hunk.removed[..]));
    let new = tokens(pair, pair.new_text(), hunks.iter().map(|hunk| &hunk.added[..]));
    let outline = outline(pair, pair.new_text());
    let new_strings = outline.strings.iter().filter(|(text, _)| !known.contains(text));
    let new_strings: Vec<u32> = new_strings.map(|&(_, line)| line).collect();

    let moved_to = |code: &[&str]| {
        let holds = |new: &Vec<&str>| new.windows(code.len().max(1)).any(|tokens| tokens == code);
        let mut added = hunks.iter().zip(&new);
        added.find(|(_, new)| new.as_ref().is_some_and(holds)).map(|(hunk, _)| hunk.lines())
    };
    let shape = |(hunk, (old, new)): (&&Hunk, (&Tokens, &Tokens))| {
        let (Some(old), Some(new)) = (old, new) else { return Shape::Edit };
        let runs = splice::runs(old, new);
        let gone: Vec<&str> = runs.iter().flat_map(|(run, _)| &old[run.clone()]).copied().collect();
        let come: Vec<&str> = runs.iter().flat_map(|(_, run)| &new[run.clone()]).copied().collect();
        let has_bracket = |tokens: &[&str]| tokens.iter().any(|it| ["(", "[", "{"].contains(it));
        let is_reshaped =
            gone.len().min(come.len()) >= FEWEST_TOKENS || has_bracket(&gone) && has_bracket(&come);
        let is_beyond_mutants = new.iter().any(|token| new_functions.contains(token))
            || new_strings.iter().any(|line| hunk.lines().contains(line));
        match come.is_empty() {
            true if new.is_empty() => moved_to(old).map_or(Shape::Reduction, Shape::Move),
            true => Shape::Reduction,
            false if is_reshaped && !is_beyond_mutants => Shape::Rewrite,
            false => Shape::Edit,
        }
    };
    let shapes: Vec<Shape> = hunks.iter().zip(old.iter().zip(&new)).map(shape).collect();
    let shaped = || hunks.iter().map(|hunk| hunk.lines()).zip(&shapes);
    let rewrites = shaped().filter(|(_, shape)| **shape == Shape::Rewrite);
    let rewritten: HashSet<Range<u32>> =
        rewrites.filter_map(|(lines, _)| outline.function_at(lines.start)).collect();
    let judge = |(lines, shape): (Range<u32>, &Shape)| match shape {
        _ if idle.contains(&lines.start) => Some(ANYWHERE),
        Shape::Edit => None,
        Shape::Rewrite => Some(lines),
        Shape::Move(to) => outline.function_at(lines.start).filter(|it| it.contains(&to.start)),
        Shape::Reduction => outline.function_at(lines.start).filter(|it| rewritten.contains(it)),
    };
    shaped().map(judge).collect()
}

#[derive(PartialEq)]
enum Shape {
    Edit,
    Rewrite,
    /// It adds no token.
    Reduction,
    /// It deletes code that these lines bring back.
    Move(Range<u32>),
}

/// `None` where the language is unknown.
type Tokens<'a> = Option<Vec<&'a str>>;

fn tokens<'a, 'b>(
    pair: &Pair,
    text: Option<&'a Arc<str>>,
    hunks: impl Iterator<Item = &'b [Range<u32>]>,
) -> Vec<Tokens<'a>> {
    hunks.map(|lines| syntax::live_code(&pair.path, text?, lines)).collect()
}

fn outline<'a>(pair: &Pair, text: Option<&'a Arc<str>>) -> Outline<'a> {
    text.map(|text| Outline::of(&pair.path, text)).unwrap_or_default()
}
