//! Finds the tests that Rust keeps in the same file as the code, so that they are neither broken
//! nor reverted with it.

use super::parse::parse;
use crate::{
    board::pattern::pattern,
    mutation::{
        languages::Language,
        splice::{Splice, spliced},
    },
};
use std::ops::Range;

/// A file without its inline tests, and without white space at its end.
pub fn without_inline_tests(path: &str, source: &str) -> String {
    let tests = inline_tests(path, source).into_iter();
    let removals = Vec::from_iter(tests.map(|range| Splice { range, text: String::new() }));
    spliced(source, &removals).trim_end().into()
}

/// The `#[cfg(test)]` items and test functions of a Rust file, with their attributes and doc
/// comments, as ascending byte ranges. A range is whole lines, unless other code shares a line.
pub fn inline_tests(path: &str, source: &str) -> Vec<Range<usize>> {
    let rust = Language::of(path, source).filter(|_| path.ends_with(".rs"));
    let Some(tree) = rust.and_then(|rust| parse(rust, source)) else { return Vec::new() };
    let is_comment = |node: tree_sitter::Node| node.kind().ends_with("comment");
    let mut tests = Vec::new();
    let mut pending = vec![tree.root_node()];
    while let Some(parent) = pending.pop() {
        let (mut start, mut is_test) = (None, false);
        for node in parent.children(&mut parent.walk()) {
            let text = source.get(node.byte_range()).unwrap_or_default();
            if node.kind() == "inner_attribute_item" && marks_test(text) {
                let whole = parent.parent().map_or(0..source.len(), |item| item.byte_range());
                tests.push(whole_lines(source, whole));
            } else if node.kind() == "attribute_item"
                || (is_comment(node) && text.starts_with("///"))
            {
                start.get_or_insert(node.start_byte());
                is_test |= marks_test(text);
            } else if !is_comment(node) {
                let is_test_macro = node.kind() == "macro_invocation"
                    && pattern!(r"^(\w+::)?(proptest|quickcheck)!").is_match(text);
                let start = start.take().unwrap_or(node.start_byte());
                if std::mem::take(&mut is_test) || is_test_macro {
                    let comma = usize::from(source[node.end_byte()..].starts_with(','));
                    tests.push(whole_lines(source, start..node.end_byte() + comma));
                } else if node.child_count() > 0 && node.kind() != "token_tree" {
                    pending.push(node);
                }
            }
        }
    }
    tests.sort_by_key(|test| (test.start, std::cmp::Reverse(test.end)));
    tests.dedup_by(|inner, outer| inner.end <= outer.end);
    tests
}

/// Whether an attribute marks test code. `cfg(doc)` counts too, since that code is not part of the
/// product either.
fn marks_test(attribute: &str) -> bool {
    let attribute: String = attribute.split_whitespace().collect();
    pattern!(r"^#!?\[(cfg\((test|doc|all\(([^()]*,)?(test|doc)(,.*)?\))\)\]|(\w+::)*(\w+_test|test|rstest|test_case|bench|quickcheck|proptest)[\](])").is_match(&attribute)
}

fn whole_lines(source: &str, range: Range<usize>) -> Range<usize> {
    let before = source[..range.start].trim_end_matches([' ', '\t']);
    let starts_line = before.is_empty() || before.ends_with('\n');
    let rest = pattern!(r"^[ \t]*(//.*)?(\r?\n|$)").find(&source[range.end..]);
    (if starts_line { before.len() } else { range.start })
        ..range.end + rest.map_or(0, |rest| rest.len())
}
