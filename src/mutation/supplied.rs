//! Makes a [`Break`] (a deliberate fault) from what a person or an agent supplies with
//! `--break PATCH` or `--replace FILE OLD NEW`, and refuses input that could prove nothing.

use super::{
    breaks::Break,
    edit::{Edit, Pair},
    patch::patched,
    splice::{Splice, line_at, spliced},
    syntax::{self, excerpt},
};
use crate::{
    board::{
        config::Config,
        evidence::BreakKind,
        ids::{Oid, listed, one_line},
    },
    git::{Git, diff::Changed},
    refuse,
};
use anyhow::Result;
use std::{
    path::{Component, Path},
    sync::Arc,
};

/// A break as the user gave it.
#[derive(Clone, Debug)]
pub enum Supplied {
    Patch(Vec<u8>),
    /// `file` is a path from the repository's root.
    Replace {
        file: String,
        old: String,
        new: String,
    },
}

impl Break {
    /// Makes a break of `commit`. It is refused if it does not apply, changes nothing, or changes a
    /// test.
    pub fn supplied(
        git: &Git,
        commit: &Oid,
        config: &Config,
        kind: BreakKind,
        supplied: &Supplied,
    ) -> Result<Break> {
        let edits = match supplied {
            Supplied::Patch(patch) => patched(git, commit, patch)?,
            Supplied::Replace { file, old, new } => {
                Vec::from_iter(replaced(git, commit, file, old, new)?)
            }
        };
        let what = describe(&edits);
        let Some(broken) = Break::new(kind, what, edits) else {
            refuse!(
                Usage,
                "the break changes nothing",
                "make it change a line that the tests should guard"
            );
        };
        // A fault in a test turns the check red whatever the code does, so no part of a break may
        // touch one.
        let tests = config.paths()?.tests;
        let is_test = |edit: &&Edit| tests.covers(edit.path()) || changes_inline_tests(edit);
        let spoiled = listed(broken.edits.iter().filter(is_test).map(Edit::path));
        if !spoiled.is_empty() {
            refuse!(
                Usage,
                "the break changes tests, in {spoiled}, and breaking a test proves nothing",
                "break only the code that the tests guard"
            );
        }
        Ok(broken)
    }
}

fn changes_inline_tests(edit: &Edit) -> bool {
    let Edit::Lines { path, source, splices } = edit else { return false };
    let tests = |text: &str| {
        syntax::inline_tests(path, text)
            .into_iter()
            .map(|range| text[range].to_owned())
            .collect::<Vec<_>>()
    };
    let result = spliced(source, splices);
    // Tests cannot be found reliably in a file that does not parse, and such a break is unviable
    // anyway.
    tests(source) != tests(&result) && syntax::parses(path, &result)
}

fn describe(edits: &[Edit]) -> String {
    match edits {
        [Edit::Lines { source, splices, .. }] if let [Splice { range, text }] = &splices[..] => {
            match (excerpt(&source[range.clone()]), excerpt(text)) {
                (old, new) if new.is_empty() => format!("delete `{old}`"),
                (old, new) if old.is_empty() => format!("insert `{new}`"),
                (old, new) => format!("replace `{old}` with `{new}`"),
            }
        }
        _ => format!("patch {}", one_line(&listed(edits.iter().map(Edit::path)))),
    }
}

/// Reads a file of `commit`. `None` if it is missing or is not text.
pub(super) fn text_at(git: &Git, commit: &Oid, path: &str) -> Result<Option<Arc<str>>> {
    let entry = git.files(commit, path)?.into_iter().find(|(file, _)| file == path);
    let file = Changed { path: path.into(), old: entry.map(|(_, entry)| entry), new: None };
    Ok(Pair::load(git, vec![file])?.first().and_then(|pair| pair.old_text().cloned()))
}

fn replaced(git: &Git, commit: &Oid, file: &str, old: &str, new: &str) -> Result<Option<Edit>> {
    let (path, at) = (file.trim_start_matches("./"), commit.short());
    if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
        refuse!(
            Usage,
            "{file:?} is outside the repository",
            "give its path from the repository's root"
        );
    }
    let found = git.files(commit, path)?.into_iter().find(|(name, _)| name == path);
    let Some((path, entry)) = found else {
        refuse!(
            Usage,
            "commit {at} has no file {file:?}",
            "give a committed file's path from the repository's root"
        );
    };
    let pairs = Pair::load(git, vec![Changed { path: path.clone(), old: Some(entry), new: None }])?;
    let Some(source) = pairs.first().and_then(Pair::old_text) else {
        refuse!(
            Usage,
            "{file:?} is not UTF-8 text of up to 1 MiB",
            "give a patch instead: --break PATCH"
        );
    };
    let as_in_file = |text: &str| match source.contains("\r\n") && !source.contains(text) {
        true => text.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => text.to_owned(),
    };
    let (old, new) = (as_in_file(old), as_in_file(new));
    if old.is_empty() {
        refuse!(Usage, "the text to replace is empty", "give it as: --replace FILE OLD NEW");
    }
    let mut places: Vec<usize> = source.match_indices(&old).map(|(start, _)| start).collect();
    // Inline tests often repeat the code's text, so matches in the code take precedence.
    let tests = syntax::inline_tests(&path, source);
    let is_code = |start: &usize| !tests.iter().any(|range| range.contains(start));
    if places.iter().any(is_code) {
        places.retain(is_code);
    }
    match places[..] {
        [] => refuse!(
            Usage,
            "{file} does not contain {old:?} in commit {at}",
            "copy the text exactly from: git show {at}:{file}"
        ),
        [start] => {
            let splice = Splice { range: start..start + old.len(), text: new };
            Ok(Edit::to(&path, source, &spliced(source, &[splice])))
        }
        _ => {
            let lines = listed(places.iter().take(10).map(|&start| line_at(source, start)));
            let count = places.len();
            refuse!(
                Usage,
                "{file} contains {old:?} {count} times, at lines {lines}",
                "add some of the text around it, so that it matches once"
            )
        }
    }
}
