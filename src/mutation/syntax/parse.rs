//! Runs tree-sitter with a time limit, and answers the questions that need only the raw syntax
//! tree.

use crate::mutation::languages::Language;
use std::{
    ops::ControlFlow,
    time::{Duration, Instant},
};
use tree_sitter::{Decode, ParseOptions, ParseState, Parser, Tree};

/// On some malformed text, a grammar's cost grows with the square of its length.
const LONGEST_PARSE: Duration = Duration::from_secs(20);

/// Whether `source` is free of syntax errors; true for a language that is not parsed.
///
/// A grammar also stumbles on some valid files (C macros, templated YAML). A `false` therefore
/// condemns a break only where the unbroken file gets `true`.
pub fn parses(path: &str, source: &str) -> bool {
    let tree = Language::of(path, source).and_then(|language| parse(language, source));
    tree.is_none_or(|tree| !tree.root_node().has_error())
}

/// Whether two texts of a file differ only in parentheses that group what was grouped so anyway.
pub fn are_grouped_alike(path: &str, one: &str, other: &str) -> bool {
    fn structure<'a>(path: &str, text: &'a str) -> Option<Vec<(usize, &'a str)>> {
        let tree = parse(Language::of(path, text)?, text)?;
        let (mut nodes, mut pending) = (Vec::new(), vec![(0, tree.root_node())]);
        while let Some((depth, node)) = pending.pop() {
            if node.kind().starts_with("parenthesized_") {
                pending.extend(node.named_children(&mut node.walk()).map(|it| (depth, it)));
            } else if !node.kind().ends_with("comment") {
                nodes.push((
                    depth,
                    if node.child_count() == 0 { text.get(node.byte_range())? } else { "" },
                ));
                pending.extend(node.children(&mut node.walk()).map(|it| (depth + 1, it)));
            }
        }
        Some(nodes)
    }
    structure(path, one).is_some_and(|one| Some(one) == structure(path, other))
}

/// `None` if the language has no grammar, or time ran out.
pub(super) fn parse(language: &Language, source: &str) -> Option<Tree> {
    parse_within(LONGEST_PARSE, language, source, None)
}

/// Like [`parse`], but reuses the tree of an earlier text, to which the edit has been applied.
pub(super) fn reparse(language: &Language, source: &str, edited: &Tree) -> Option<Tree> {
    parse_within(LONGEST_PARSE, language, source, Some(edited))
}

fn parse_within(
    limit: Duration,
    language: &Language,
    source: &str,
    edited: Option<&Tree>,
) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(language.grammar.as_ref()?).ok()?;
    let started = Instant::now();
    let mut in_time = |_: &ParseState| match started.elapsed() < limit {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let mut rest = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
    match language.table.byte_scanner {
        true => parser.parse_custom_encoding::<OneByte, _, _>(&mut rest, edited, Some(options)),
        false => parser.parse_with_options(&mut rest, edited, Some(options)),
    }
}

/// Decodes UTF-8 for a scanner that takes each character for a byte. Such a scanner passes a code
/// point to C's `isdigit`, which then reads outside its table, or casts it to `char`, which turns
/// `个` into `*`.
///
/// Each character beyond ASCII is shown to the parser as `é`, a letter that fits a byte. It keeps
/// its length in the text, so the tree's ranges stay right.
struct OneByte;

impl Decode for OneByte {
    fn decode(bytes: &[u8]) -> (i32, u32) {
        const INVALID: (i32, u32) = (-1, 1);
        let first = bytes[..bytes.len().min(4)].utf8_chunks().next();
        let Some(real) = first.and_then(|it| it.valid().chars().next()) else { return INVALID };
        let shown = match real {
            '\0'..='\x7F' => real,
            // A byte order mark must not become a part of the first word.
            '\u{FEFF}' => ' ',
            _ => 'é',
        };
        (shown as i32, real.len_utf8() as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parse_ends_when_its_time_is_up() {
        let source = "f(a)\n".repeat(1000);
        let python = Language::of("a.py", &source).unwrap();
        assert!(parse(python, &source).is_some());
        assert!(parse_within(Duration::ZERO, python, &source, None).is_none());
    }
}
