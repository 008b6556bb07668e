//! Decides whether a test, known by the name that its runner gives it, is one that a change has
//! added or edited.

use super::cases::{Case, case_of, cases};
use crate::{
    board::pattern::pattern,
    mutation::{
        change::Change,
        edit::{Pair, or_empty},
    },
};
use std::path::Path;

/// Whether the change adds or edits this test. If its case cannot be found in the source, as when
/// it is generated, the answer is whether the change edits the file that the name gives.
pub(in crate::mutation) fn is_changed_test(change: &Change, test: &str) -> bool {
    let is_old = |name: &str, body: &str| {
        let mut texts = change.all_files().map(|pair| or_empty(pair.old_text()));
        texts.any(|text| cases(text).iter().any(|it| it.name == name && own_body(text, it) == body))
    };
    let is_changed_in = |pair: &Pair| {
        let (text, place) = (or_empty(pair.new_text()), is_in_file(test, &pair.path));
        let all = Vec::from_iter(cases(text).into_iter().map(|case| ((), case)));
        let is_whole_name = |case: &Case| {
            test.match_indices(case.name)
                .any(|(at, _)| !test[..at].ends_with(char::is_alphanumeric))
        };
        match case_of(test, &all).map(|it| &it.1).filter(|it| is_whole_name(it)) {
            _ if place == Some(false) => false,
            Some(meant) => {
                let mut namesakes = all.iter().filter(|it| it.1.name == meant.name);
                namesakes.all(|(_, case)| !is_old(case.name, own_body(text, case)))
            }
            None => place == Some(true) && change.paths.tests.covers(&pair.path),
        }
    };
    change.all_files().filter(|pair| pair.new.is_some()).any(is_changed_in)
}

/// Whether a test's name places it in this file. `None` if the name says nothing of that.
fn is_in_file(test: &str, path: &str) -> Option<bool> {
    if let Some(found) = pattern!(r"^(\S+\.\w+)(::| > | \(as it loads\)$)").captures(test) {
        return Some(path.ends_with(&found[1]) || found[1].ends_with(path));
    }
    let stem = Path::new(path.trim_end_matches("/mod.rs")).file_stem()?.to_str()?;
    let has_stem = test.split(['.', ':', '$', ' ', '(']).any(|part| part == stem);
    let is_crate_root = pattern!(r"(^|/)(lib|main|tests/[^/]+)\.rs$").is_match(path);
    match Path::new(path).extension()?.to_str()? {
        "py" | "java" | "kt" => Some(has_stem),
        "rs" if !is_crate_root => Some(has_stem),
        "rs" => (test.matches("::").count() > 1).then_some(false),
        _ => None,
    }
}

/// A case's body without what follows it in `text`, such as the head of the next class.
fn own_body<'a>(text: &str, case: &Case<'a>) -> &'a str {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let before = &text[..case.name.as_ptr().addr() - text.as_ptr().addr()];
    let head = depth(before.rsplit('\n').next().unwrap_or_default());
    let is_inside = |(nth, line): &(usize, &str)| {
        let goes_on = line.trim().is_empty() || line.trim_start().starts_with([')', '{']);
        *nth == 0 || goes_on || depth(line) > head
    };
    let lines = case.body.split_inclusive('\n').enumerate().take_while(is_inside);
    let body = &case.body[..lines.map(|(_, line)| line.len()).sum()];
    body.trim_end_matches(|c: char| c.is_whitespace() || c == '}')
}
