//! Makes control edits, which change a program's text but not its behaviour. They expose tests that
//! read the source instead of running it, whose failures would otherwise count as catches.

use crate::mutation::{
    breaks::Break,
    edit::Edit,
    languages::Language,
    splice::{Splice, spliced},
    syntax::Source,
};
use std::{collections::BTreeMap, sync::Arc};

/// The unbroken code, with the new text of these breaks appended as comments. A test that fails
/// under it compares the source with a copy, or searches for forbidden text.
pub(in crate::mutation) fn comments_only<'a>(
    breaks: impl Iterator<Item = &'a Break>,
) -> Option<Break> {
    let mut files: BTreeMap<&str, (&Arc<str>, String)> = BTreeMap::new();
    let mut kind = None;
    for broken in breaks {
        kind = Some(broken.kind);
        for edit in &broken.edits {
            let (source, brought) = match edit {
                Edit::Lines { source, splices, .. } => {
                    (source, splices.iter().map(|it| &*it.text).collect())
                }
                Edit::Whole(pair) if let Some(source) = pair.old_text() => (source, String::new()),
                Edit::Whole(_) => continue,
            };
            files.entry(edit.path()).or_insert((source, "a control\n".into())).1 += &brought;
        }
    }
    let edits = files.into_iter().filter_map(|(path, (source, text))| {
        Edit::to(path, source, &with_comments(path, source, &text)?)
    });
    Break::new(kind?, "a control that only adds comments", edits.collect())
}

/// The break, with the text that it removes appended as comments. A test that fails under the plain
/// break and passes under this one only searches for that text.
pub(in crate::mutation) fn with_old_text(broken: &Break) -> Break {
    let keep = |edit: &Edit| {
        let Edit::Lines { path, source, splices } = edit else { return None };
        let old: String =
            splices.iter().map(|Splice { range, .. }| &source[range.clone()]).collect();
        Edit::to(path, source, &with_comments(path, &spliced(source, splices), &old)?)
    };
    let edits = broken.edits.iter().map(|edit| keep(edit).unwrap_or_else(|| edit.clone()));
    let mut kept =
        Break::new(broken.kind, &broken.what, edits.collect()).unwrap_or_else(|| broken.clone());
    (kept.file, kept.line) = (broken.file.clone(), broken.line);
    kept
}

/// The runs that tell a search of the text from chance, once a test has failed under `broken` and
/// passed under it [`with_old_text`]. Each comes with whether a test that only searches fails in it.
pub(in crate::mutation) fn search_trials<'a>(
    broken: &'a Break,
    with_old_text: &'a Break,
) -> Option<[(&'a Break, bool); 3]> {
    let trials = [(broken, true), (with_old_text, false), (broken, true)];
    (broken.patch() != with_old_text.patch()).then_some(trials)
}

/// Appends `text` to `source` as comments. `None` if the file is not a program, or if the comments
/// would parse as code.
fn with_comments(path: &str, source: &str, text: &str) -> Option<String> {
    let language = Language::of(path, source).filter(|it| it.is_program())?;
    let mark = language.table.comment.as_ref()?;
    // Remove what could end a comment early (PHP's `?>`, Java's `\u` escapes) or continue it on the
    // next line (a final backslash).
    let lines = text
        .lines()
        .map(|line| line.trim().trim_end_matches('\\').replace("?>", "").replace("\\u", "u"));
    let comments: String =
        lines.filter(|it| !it.is_empty()).map(|it| format!("{mark} | {it}\n")).collect();
    let result = format!("{source}{}{comments}", if source.ends_with('\n') { "" } else { "\n" });
    let parsed = Source::parse(language, path, &result.as_str().into())?;
    parsed.tokens_in(&(source.len()..result.len())).is_empty().then_some(result)
}
