//! Finds the test cases in a file of any common language, and the marks that skip them.

use crate::board::pattern::pattern;
use regex::Regex;

/// The head of a test case. Whichever group matches is its name.
fn case_head() -> &'static Regex {
    pattern!(
        r#"(?mx) ^[\ \t]* (?:
          \#\[(?:\w+::)*(?:rs)?test\b[^\n]*?\] \s* (?:\#\[[^\n]*\]\s*)* (?:pub\s+)? (?:async\s+)? fn\s+(\w+)
        | (?:async\s+)? def\s+(test\w*)
        | func\s+ (?:\([^)]*\)\s*)? (Test\w*)
        | (?:[xf]?it|x?test) (?:\.\w+)? \s*\(\s* (?: '([^'\n]+)' | "([^"\n]+)" | `([^`\n]+)` )
        | @(?:Parameterized)?Test\b [^{;]*? \bvoid\s+(\w+)
        | TEST(?:_[FP]|_CASE)? \s*\( ([^)\n]+) \)
        | (test_\w+) \s*\(\)\s*\{ )"#
    )
}

pub(super) fn skip_mark() -> &'static Regex {
    pattern!(
        r"(?x) \#\[ignore\b | @(?:pytest\.mark|unittest)\.(?:skip|xfail|expectedFailure)
        | @(?:Disabled|Ignore)\b | \b(?:it|test|describe)\.(?:skip|only|todo)\b
        | \bx(?:it|test|describe)\( | \bt\.Skip | \b(?:pytest\.skip|skipTest)\("
    )
}

pub(super) struct Case<'a> {
    pub name: &'a str,
    /// From the end of its name to the next case.
    pub body: &'a str,
}

pub(super) fn cases(text: &str) -> Vec<Case<'_>> {
    let heads: Vec<_> = case_head().captures_iter(text).collect();
    let ends = heads.iter().skip(1).map(|head| head.get_match().start()).chain([text.len()]);
    let named = heads
        .iter()
        .zip(ends)
        .filter_map(|(head, end)| Some((head.iter().skip(1).flatten().next()?, end)));
    named
        .map(|(name, end)| Case {
            name: name.as_str(),
            body: text[name.end()..end].trim_end_matches(|c: char| c.is_whitespace() || c == '}'),
        })
        .collect()
}
