//! A parsed file, and ways to move about in it.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::language::Language;

/// A larger file is treated as one in an unknown language.
pub(super) const MOST_BYTES: usize = 2 << 20;
/// So is one that takes this long: on some malformed text, a grammar's cost grows with the square.
const LONGEST_PARSE: Duration = Duration::from_secs(20);

pub(super) struct File<'a> {
    pub language: &'static Language,
    pub source: &'a str,
    pub tree: Tree,
}

thread_local! {
    /// Callers ask about one file hunk after hunk; this spares them a parse for each.
    static LAST: RefCell<Option<(String, String, Option<Tree>)>> = const { RefCell::new(None) };
}

impl<'a> File<'a> {
    pub fn parse(path: &str, source: &'a str) -> Option<Self> {
        let language = Language::of(path, source).filter(|_| source.len() <= MOST_BYTES)?;
        let tree = LAST.with_borrow_mut(|last| {
            if !last.as_ref().is_some_and(|last| last.0 == path && last.1 == source) {
                *last = Some((path.to_owned(), source.to_owned(), parse(language, source)));
            }
            last.as_ref()?.2.clone()
        })?;
        Some(Self { language, source, tree })
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }
}

pub(super) fn parse(language: &Language, source: &str) -> Option<Tree> {
    parse_within(LONGEST_PARSE, language, source)
}

fn parse_within(limit: Duration, language: &Language, source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&(language.grammar)()).ok()?;
    let started = Instant::now();
    let mut in_time = |_: &ParseState| match started.elapsed() < limit {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let mut rest = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
    parser.parse_with_options(&mut rest, None, Some(options))
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

/// The named children, without comments.
pub(super) fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !is_comment(*child)).collect()
}

pub(super) fn is_comment(node: Node) -> bool {
    node.kind().ends_with("comment")
}

/// The bytes of these 1-based lines, cut to the text.
pub(super) fn bytes_of(source: &str, lines: &Range<u32>) -> Range<usize> {
    let start = |line: u32| {
        source.split_inclusive('\n').take(line.saturating_sub(1) as usize).map(str::len).sum()
    };
    start(lines.start)..start(lines.end.max(lines.start))
}

/// The expression inside any parentheses.
pub(super) fn bare(mut node: Node) -> Node {
    while matches!(node.kind(), "parenthesized_expression" | "condition_clause")
        && let Some(inner) = parts(node).pop()
    {
        node = inner;
    }
    node
}

pub(super) fn is_block(node: Node) -> bool {
    matches!(
        node.kind(),
        "block" | "statement_block" | "compound_statement" | "statement_list" | "constructor_body"
    )
}

/// The statements of a body, be it a block or one statement.
pub(super) fn statements(body: Node) -> Vec<Node> {
    let mut statements = vec![body];
    while let [only] = statements[..]
        && is_block(only)
    {
        statements = parts(only);
    }
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parse_ends_when_its_time_is_up() {
        let source = "f(a)\n".repeat(1000);
        let python = Language::of("a.py", &source).unwrap();
        assert!(parse(python, &source).is_some());
        assert!(parse_within(Duration::ZERO, python, &source).is_none());
    }
}
