//! Finds test cases and skip marks in source text. It uses regular expressions that cover the
//! common test frameworks, so it needs no parser.

use crate::board::pattern::pattern;
use regex::Regex;

/// The head of a test case. Whichever group matches is its name.
fn case_head() -> &'static Regex {
    pattern!(
        r#"(?mx) ^[\ \t]* (?:
          \#\[(?:\w+::)*(?:rs)?test\b[^\n]*?\] \s* (?:\#\[[^\n]*\]\s*)* (?:pub\s+)? (?:async\s+)? fn\s+(\w+)
        | (?:async\s+)? def\s+(test\w*)
        | func\s+ (?:\([^)]*\)\s*)? (Test\w*)
        | (?:[xf]?it|x?test) (?:\.\w+)? (?:\s*\(\s*|\ +) (?: '([^'\n]+)' | "([^"\n]+)" | `([^`\n]+)` )
        | @(?:Parameterized)?Test\b [^{;]*? \b(?:void|fun)\s+(?: (\w+) | `([^`\n]+)` )
        | \[(?:Fact|Theory|Test|TestCase|TestMethod)\b [^{;]*? \b(?:void|Task)\s+(\w+)
        | (?:public\s+)? function\s+(test\w*)
        | @test\s+"([^"\n]+)"
        | TEST(?:_[FP]|_CASE)? \s*\( ([^)\n]+) \)
        | (test_\w+) \s*\(\)\s*\{ )"#
    )
}

/// Matches what skips a test, expects it to fail, or runs it alone.
pub(super) fn skip_mark() -> &'static Regex {
    pattern!(
        r"(?x) \#\[ignore\b | @(?:pytest\.mark|unittest)\.(?:skip|xfail|expectedFailure)
        | @(?:Disabled|Ignore)\b | \b(?:it|test|describe)\.(?:skip|only|todo)\b
        | \bx(?:it|test|describe)\( | \bt\.Skip | \b(?:pytest\.skip|skipTest)\("
    )
}

pub(super) struct Case<'a> {
    pub name: &'a str,
    /// The text from the end of the case's name to the next case.
    pub body: &'a str,
}

pub(in crate::mutation) fn has_cases(text: &str) -> bool {
    case_head().is_match(text)
}

/// Finds the case that a runner's name for a test refers to. Runners put files, classes and suites
/// before a case's own name, and parameters after it.
pub(super) fn case_of<'a, 'text, T>(
    test: &str,
    cases: &'a [(T, Case<'text>)],
) -> Option<&'a (T, Case<'text>)> {
    let without_parameters = test.split(['[', '(']).next().unwrap_or(test);
    let spellings = [test, without_parameters, test.split('/').next().unwrap_or(test)];
    let is_meant = |(_, case): &&(T, Case)| spellings.iter().any(|name| name.ends_with(case.name));
    cases.iter().filter(is_meant).max_by_key(|(_, case)| case.name.len())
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
