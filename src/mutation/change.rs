//! A submitted change, sorted into code and tests, and the breaks that undo its code.

use super::{
    breaks::Break,
    edit::{Edit, Pair},
    hunks::{self, Hunk},
    rewrites::{self, Functions, Judge},
    splice::{Splice, spliced},
    syntax,
};
use crate::{
    board::{config::Config, evidence::BreakKind, ids::Oid},
    git::Git,
    project::dependencies::is_lock_file,
};
use anyhow::Result;
use std::{collections::HashSet, path::Path};

/// Each break costs a pass over its file and a row on the card, even where the check is instant.
pub(super) const MOST_HUNKS: usize = 200;

#[derive(Debug)]
pub struct Change {
    pub base: Oid,
    pub commit: Oid,
    pub(super) code: Vec<Code>,
    pub(super) tests: Vec<Pair>,
}

/// A changed file that is no test, document, lock file or generated file.
#[derive(Debug)]
pub(super) struct Code {
    pub pair: Pair,
    /// `None` if it can only be reverted whole.
    pub hunks: Option<Vec<Hunk>>,
    /// The same contents came from, or went to, another path.
    pub is_moved: bool,
}

/// One hunk of a file, or with `None` the whole of a file that is new, deleted or not text.
pub(super) struct Piece<'a> {
    pub code: &'a Code,
    pub hunk: Option<&'a Hunk>,
    pub judge: Judge,
}

impl Change {
    pub fn between(git: &Git, base: &Oid, commit: &Oid, config: &Config) -> Result<Change> {
        let paths = config.paths()?;
        let mut changed = git.changed(base, commit)?;
        changed.retain(|file| {
            paths.tests.covers(&file.path)
                || !(paths.docs.covers(&file.path) || is_lock_file(&file.path))
        });
        let (tests, mut code): (Vec<_>, Vec<_>) =
            Pair::load(git, changed)?.into_iter().partition(|pair| paths.tests.covers(&pair.path));
        code.retain(|pair| {
            // A file cannot escape by calling itself generated in the very change under test.
            let text = pair.old_text().or(pair.new_text());
            !syntax::is_generated(&pair.path, text.map_or("", |text| text))
        });
        let modules = new_test_modules(&code, &tests);
        let gone = code.iter().filter(|pair| pair.new.is_none()).flat_map(|pair| &pair.old);
        let gone: HashSet<Oid> = gone.map(|version| version.entry.id.clone()).collect();
        let come = code.iter().filter(|pair| pair.old.is_none()).flat_map(|pair| &pair.new);
        let moved: HashSet<Oid> =
            come.map(|v| v.entry.id.clone()).filter(|id| gone.contains(id)).collect();
        let sort = |pair: Pair| Code {
            hunks: hunks::of(&pair, &modules),
            is_moved: match (&pair.old, &pair.new) {
                (Some(only), None) | (None, Some(only)) => moved.contains(&only.entry.id),
                _ => false,
            },
            pair,
        };
        Ok(Change {
            base: base.clone(),
            commit: commit.clone(),
            code: code.into_iter().map(sort).collect(),
            tests,
        })
    }

    /// Undoes all the code and keeps the tests. `None` if no behaviour could have changed.
    pub fn revert(&self) -> Option<Break> {
        let shown = self.code.iter().find(|code| code.matters())?;
        let edits = self.code.iter().filter_map(Code::revert).collect();
        let mut revert = Break::new(BreakKind::Revert, "revert the whole change", edits)?;
        if let Some(edit) = revert.edits.iter().find(|edit| edit.path() == shown.pair.path) {
            (revert.file, revert.line) = (edit.path().into(), edit.line());
        }
        Some(revert)
    }

    /// For each file, the pieces that can be undone alone and could change behaviour.
    pub(super) fn pieces(&self) -> Vec<Vec<Piece<'_>>> {
        let files = self.code.iter().filter(|code| !self.is_displaced(&code.pair));
        let functions = Functions::of(&self.code);
        files.map(|code| code.pieces(&functions)).collect()
    }

    /// Whether a deleted file cannot come back alone: it became a folder, or its folder a file.
    fn is_displaced(&self, pair: &Pair) -> bool {
        let mut present = self.code.iter().filter(|code| code.pair.new.is_some());
        let clash = |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.starts_with('/'));
        pair.new.is_none()
            && present.any(|Code { pair: other, .. }| {
                clash(&other.path, &pair.path) || clash(&pair.path, &other.path)
            })
    }

    /// The files that the commit has, among the changed code; or else among the changed tests.
    pub(super) fn files(&self) -> Vec<String> {
        let present = |pair: &Pair| pair.new.as_ref().map(|_| pair.path.clone());
        let code: Vec<String> = self.code.iter().filter_map(|code| present(&code.pair)).collect();
        if code.is_empty() { self.tests.iter().filter_map(present).collect() } else { code }
    }
}

impl Code {
    fn matters(&self) -> bool {
        self.hunks.as_ref().is_none_or(|hunks| !hunks::live(&self.pair, hunks, 1).is_empty())
    }

    fn revert(&self) -> Option<Edit> {
        let Pair { path, old, .. } = &self.pair;
        match (&self.hunks, self.pair.new_text()) {
            (Some(hunks), Some(source)) => {
                let splices: Vec<Splice> =
                    hunks.iter().flat_map(|hunk| hunk.undo.clone()).collect();
                let result = spliced(source, &splices);
                // Python would import a deleted module from an editable install of another tree.
                match old.is_none() && result.is_empty() && !path.ends_with(".py") {
                    true => Some(Edit::Whole(self.pair.reversed())),
                    false => Edit::to(path, source, &result),
                }
            }
            _ => Edit::of(self.pair.reversed()),
        }
    }

    fn pieces(&self, functions: &Functions) -> Vec<Piece<'_>> {
        let piece = |hunk, judge| Piece { code: self, hunk, judge };
        match &self.hunks {
            Some(hunks) if self.pair.old.is_some() && self.pair.new.is_some() => {
                let live = hunks::live(&self.pair, hunks, MOST_HUNKS);
                let tried = &live[..live.len().min(MOST_HUNKS)];
                let mut judges = rewrites::judges(&self.pair, tried, functions).into_iter();
                live.iter()
                    .map(|&hunk| piece(Some(hunk), judges.next().unwrap_or(Judge::Revert)))
                    .collect()
            }
            _ if self.is_moved || !self.matters() => Vec::new(),
            // A file that comes back is most often one that nothing reads any more.
            _ if self.pair.new.is_none() => vec![piece(None, Judge::AnyMutant)],
            _ => vec![piece(None, Judge::Revert)],
        }
    }
}

impl Piece<'_> {
    pub fn revert(&self) -> Option<Break> {
        let Piece { code, hunk, .. } = self;
        let Pair { path, old, new } = &code.pair;
        if let Some(hunk) = hunk {
            return Break::splicing(
                BreakKind::Hunk,
                hunk.what(),
                path,
                code.pair.new_text()?,
                &hunk.undo,
            );
        }
        let what = match (old, new) {
            (None, _) => "remove the new file's code",
            (_, None) => "restore the deleted file",
            _ => "revert the file",
        };
        Break::new(BreakKind::Hunk, what, vec![code.revert()?])
    }
}

/// The names of new Rust modules that hold tests. Without its `mod` line, such a module's tests
/// would vanish from a revert instead of failing.
fn new_test_modules(code: &[Pair], tests: &[Pair]) -> Vec<String> {
    let has_tests = |pair: &&Pair| {
        pair.new_text().is_some_and(|text| !syntax::inline_tests(&pair.path, text).is_empty())
    };
    let added = code.iter().filter(has_tests).chain(tests).filter(|pair| pair.old.is_none());
    let modules = added.filter_map(|pair| pair.path.strip_suffix(".rs"));
    modules
        .flat_map(|path| Path::new(path).iter().filter_map(|part| part.to_str()))
        .map(str::to_owned)
        .collect()
}
