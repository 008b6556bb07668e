//! Recognises changes that only add test cases. Such a change cannot alter what the old cases do,
//! so the tests of the base (the code before the change) need not be run, and earlier outcomes can
//! be kept.

use super::cases::{cases, has_cases, skip_mark};
use crate::{
    board::pattern::pattern,
    mutation::{
        change::Change,
        edit::{Pair, or_empty},
        splice::{self, Splice},
        syntax::inline_tests,
    },
};
use std::collections::HashSet;

/// The names of the cases that the change adds or edits.
pub(in crate::mutation) fn changed_cases(change: &Change) -> Vec<String> {
    let of_file = |pair: &Pair| {
        let old: HashSet<_> =
            cases(or_empty(pair.old_text())).into_iter().map(|it| (it.name, it.body)).collect();
        let new = cases(or_empty(pair.new_text())).into_iter();
        Vec::from_iter(new.filter(|it| !old.contains(&(it.name, it.body))).map(|it| it.name.into()))
    };
    change.all_files().flat_map(of_file).collect()
}

/// Whether a file has only gained whole cases and imports, so that its old cases do what they did.
pub(in crate::mutation) fn only_gains_cases(pair: &Pair) -> bool {
    match (pair.old_text(), pair.new_text()) {
        (Some(old), Some(new)) => has_only_more_cases(old, new),
        (_, Some(new)) => {
            pair.old.is_none() && has_cases(new) && !pair.path.ends_with("conftest.py")
        }
        (_, None) => false,
    }
}

/// Like [`only_gains_cases`], for the inline tests of a code file.
pub(super) fn only_gains_inline_cases(pair: &Pair) -> bool {
    let [old, new] = [pair.old_text(), pair.new_text()].map(or_empty).map(|source| {
        String::from_iter(inline_tests(&pair.path, source).into_iter().map(|it| &source[it]))
    });
    old.is_empty() || has_only_more_cases(&old, &new)
}

fn has_only_more_cases(old: &str, new: &str) -> bool {
    let old_names: HashSet<&str> = cases(old).iter().map(|it| it.name).collect();
    let is_import = |line: &str| pattern!(r"^\s*(import|from|use) |^\s*$").is_match(line);
    let acts_on_others =
        pattern!(r"autouse|\b(before|after)(Each|All)?\(|\b(set[uU]p|tear[dD]own)|\.mock\(");
    let depth = |line: &str| line.len() - line.trim_start().len();
    let is_harmless = |Splice { range, text }: Splice| {
        let code = Vec::from_iter(text.lines().filter(|it| !is_import(it)));
        let Some(outermost) = code.iter().map(|it| depth(it)).min() else {
            return range.is_empty();
        };
        let next = old[range.end..].lines().find(|it| !it.trim().is_empty());
        // A new line at the outermost indentation may only begin or end a case. Any other
        // definition there could affect the old cases.
        let is_frame = |line: &&str| {
            has_cases(line)
                || pattern!(r"^\s*([@#)}\]]|//|(pub |async )*fn |(public |void |fun |class |end\b|describe\())").is_match(line)
        };
        range.is_empty()
            && has_cases(&text)
            && cases(&text).iter().all(|it| !old_names.contains(it.name))
            && depth(code[0]) == outermost
            && next.is_none_or(|it| depth(it) <= outermost)
            && code.iter().copied().filter(|it| depth(it) == outermost).all(|it| is_frame(&it))
            && !acts_on_others.is_match(&text)
            && !skip_mark().is_match(&text)
    };
    splice::between(old, new).into_iter().all(is_harmless)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_new_cases_leave_the_old_ones_as_they_were() {
        let old = "import shop\nWANT = 5\ndef test_a():\n    x = 1\n    assert shop.f(x) == WANT\n";
        let new_case = "def test_b():\n    assert shop.g()\n";
        assert!(has_only_more_cases(old, &format!("import os\n{old}\n\n{new_case}")));
        assert!(has_only_more_cases(old, &format!("{old}@pytest.mark.slow\n{new_case}")));
        for new in [
            format!("{old}WANT = 9\n{new_case}"),
            format!("{old}def test_a():\n    pass\n"),
            format!("{old}{new_case}@fixture(autouse=True)\ndef test_c():\n    patch()\n"),
            old.replace("    assert", &format!("{new_case}    assert")),
            old.replace("    assert", "    return\n    assert"),
            old.replace("x = 1", "x = 2") + new_case,
        ] {
            assert!(!has_only_more_cases(old, &new), "{new}");
        }
    }
}
