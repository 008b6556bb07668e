//! Loads the diff between a base (the code before the change) and a commit, and sorts the changed
//! files into code and tests. Documents are dropped. The resulting [`Change`] is the input of every
//! experiment.

use super::{
    breaks::Break,
    edit::{Edit, Pair},
    exemptions::{self, Rule},
    findings::has_cases,
    hunks::{self, Difference},
    languages::Language,
    splice::{Splice, spliced},
    syntax,
};
use crate::{
    board::{
        config::{Config, Paths},
        evidence::BreakKind,
        ids::Oid,
        pattern::pattern,
    },
    git::Git,
    project::{manifests::is_manifest, words},
};
use anyhow::Result;
use std::{collections::HashSet, path::Path};

/// The files that differ between `base` and `commit`.
#[derive(Debug)]
pub struct Change {
    pub base: Oid,
    pub commit: Oid,
    pub(super) code: Vec<Code>,
    pub(super) tests: Vec<Pair>,
    /// New files that are named as tests and have test cases, but lie where the base has no tests.
    /// They count as tests only if the check turns out to run them.
    pub(super) unproven_tests: Vec<String>,
    /// The names of new Rust modules that hold tests. Without its `mod` line, such a module's tests
    /// would vanish from a revert instead of failing.
    pub(super) test_modules: Vec<String>,
    pub(super) paths: Paths,
    /// The paths of the base's files, if none of them is a file of tests.
    base_without_tests: Option<Vec<String>>,
}

/// A changed file that is neither a test nor a document.
#[derive(Debug)]
pub(super) struct Code {
    pub pair: Pair,
    /// The rule that exempts the whole file, if one does.
    pub exemption: Option<Rule>,
}

impl Change {
    pub fn between(git: &Git, base: &Oid, commit: &Oid, config: &Config) -> Result<Change> {
        let paths = config.paths()?;
        let mut changed = git.changed(base, commit)?;
        changed.retain(|file| paths.tests.covers(&file.path) || !paths.docs.covers(&file.path));
        let submodules = changed.iter().filter(|file| file.is_submodule());
        let submodules =
            submodules.map(|file| Pair { path: file.path.clone(), old: None, new: None });
        let submodules: Vec<Code> =
            submodules.map(|pair| Code { pair, exemption: Some(Rule::LockFile) }).collect();
        let (mut tests, mut code): (Vec<_>, Vec<_>) =
            Pair::load(git, changed)?.into_iter().partition(|pair| paths.tests.covers(&pair.path));

        // Files are classified by what the base contains, so that a change cannot exempt a file by
        // giving it a test's name or a "generated" header.
        let in_base: Vec<String> = git.files(base, "")?.into_iter().map(|(path, _)| path).collect();
        let is_unproven = |pair: &Pair| {
            let is_program =
                |text| Language::of(&pair.path, text).is_some_and(Language::is_program);
            pair.old.is_none()
                && pair.new_text().is_some_and(|text| is_program(text))
                && !config.names_its_tests()
                && !is_among_tests(&pair.path, &in_base, &paths)
        };
        let (proven, others): (Vec<&Pair>, Vec<&Pair>) =
            (tests.iter().filter(|it| is_unproven(it)))
                .partition(|pair| pair.new_text().is_some_and(|text| has_cases(text)));
        let supports_a_test = |pair: &Pair| {
            let folder = test_folder(&pair.path, &paths);
            pair.path.ends_with("conftest.py")
                || folder.is_some()
                    && proven.iter().any(|it| test_folder(&it.path, &paths) == folder)
        };
        let false_tests: HashSet<String> =
            others.iter().filter(|it| !supports_a_test(it)).map(|it| it.path.clone()).collect();
        let unproven_tests = proven.iter().map(|pair| pair.path.clone()).collect();
        code.extend(tests.extract_if(.., |pair| false_tests.contains(&pair.path)));
        code.sort_by(|a, b| a.path.cmp(&b.path));

        let families: HashSet<String> =
            in_base.iter().filter_map(|path| exemptions::generated_family(path)).collect();
        let sort = |pair: Pair| {
            let is_generated = paths.generated.covers(&pair.path)
                || exemptions::generated_family(&pair.path)
                    .is_some_and(|it| families.contains(&it))
                || pair
                    .old_text()
                    .is_some_and(|text| exemptions::looks_generated(&pair.path, text));
            Code {
                exemption: Rule::of_path(&pair.path).or(is_generated.then_some(Rule::Generated)),
                pair,
            }
        };
        let has_tests = in_base.iter().any(|it| is_file_of_tests(it, &paths));
        Ok(Change {
            base: base.clone(),
            commit: commit.clone(),
            test_modules: new_test_modules(&code, &tests),
            code: code.into_iter().map(sort).chain(submodules).collect(),
            tests,
            unproven_tests,
            paths,
            base_without_tests: (!has_tests).then(|| in_base.clone()),
        })
    }

    /// Whether it is for this change to bring a project's first tests or its manifest, so that `check`
    /// may not even start on the base. A base with a Cargo manifest, or with a script that `check`
    /// names, can start.
    pub(super) fn brings_first_tests(&self, check: &str) -> bool {
        let can_start = |path: &String| path == "Cargo.toml" || words(check).any(|it| it == path);
        let runner = pattern!(r"\b(pytest|unittest|(npm|pnpm|yarn|bun|cargo|go)( run)? test)\b");
        let is_manifest = |code: &Code| code.pair.old.is_none() && is_manifest(&code.pair.path);
        self.base_without_tests.as_ref().is_some_and(|files| !files.iter().any(can_start))
            && (!self.tests.is_empty()
                || self.code.iter().any(is_manifest)
                || runner.is_match(check))
    }

    /// The hunks of a file, without its inline tests. `None` unless each side that exists is text
    /// that can be edited line by line.
    pub(super) fn difference(&self, pair: &Pair) -> Option<Difference> {
        let old = pair.old.as_ref().map_or(Some(""), |it| it.source().map(|text| &**text))?;
        let new = pair.new.as_ref().map_or(Some(""), |it| it.source().map(|text| &**text))?;
        Some(hunks::between(&pair.path, old, new, &self.test_modules))
    }

    /// The break that undoes all the code and keeps the tests. Lock files and generated files are
    /// kept too, since `setup` installs from them.
    pub(super) fn revert(&self) -> Option<Break> {
        let is_undone =
            |code: &&Code| !matches!(code.exemption, Some(Rule::LockFile | Rule::Generated));
        let edits = self.code.iter().filter(is_undone).filter_map(|code| self.undo(&code.pair));
        Break::new(BreakKind::Revert, "revert the whole change", edits.collect())
    }

    /// The edit that reverts one file, except for its inline tests.
    pub(super) fn undo(&self, pair: &Pair) -> Option<Edit> {
        let hunks = self.difference(pair).map(|it| it.hunks);
        let (Some(hunks), Some(source)) = (hunks, pair.new_text()) else {
            return Edit::of(pair.reversed());
        };
        let splices: Vec<Splice> = hunks.into_iter().flat_map(|hunk| hunk.undo).collect();
        let result = spliced(source, &splices);
        match &pair.old {
            // A new file is deleted. A Python file is emptied instead, since Python could import a
            // deleted module from an editable install of another tree.
            None if result.is_empty() && !pair.path.ends_with(".py") => {
                Some(Edit::Whole(pair.reversed()))
            }
            Some(old) if old.text.as_ref() == Some(source) => Edit::of(pair.reversed()),
            _ => Edit::to(&pair.path, source, &result),
        }
    }

    pub(super) fn all_files(&self) -> impl Iterator<Item = &Pair> {
        self.tests.iter().chain(self.code.iter().map(|code| &code.pair))
    }

    pub(super) fn deletes_files(&self) -> bool {
        self.all_files().any(|pair| pair.new.is_none())
    }

    /// The changed code files that exist in the commit, without lock files. If there are none, the
    /// changed test files.
    pub(super) fn files(&self) -> Vec<String> {
        let present = |pair: &Pair| pair.new.as_ref().map(|_| pair.path.clone());
        let code = self.code.iter().filter(|code| code.exemption != Some(Rule::LockFile));
        let code: Vec<String> = code.filter_map(|code| present(&code.pair)).collect();
        if code.is_empty() { self.tests.iter().filter_map(present).collect() } else { code }
    }
}

/// Whether a file may hold tests, unlike one that only keeps a place for them.
pub fn is_file_of_tests(path: &str, paths: &Paths) -> bool {
    let is_filler = pattern!(r"(^|/)(\.\w+|__init__\.py|conftest\.py|README[^/]*)$");
    paths.tests.covers(path) && !is_filler.is_match(path)
}

/// The outermost folder above a path in which any file would count as a test.
fn test_folder<'a>(path: &'a str, paths: &Paths) -> Option<&'a str> {
    let folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
    folders.into_iter().find(|folder| paths.tests.covers(&format!("{folder}a")))
}

/// Whether a new file lies in a folder of tests that the base has, or in one that toolchains
/// set apart for tests.
fn is_among_tests(path: &str, in_base: &[String], paths: &Paths) -> bool {
    pattern!(r"^(tests?|spec|__tests__)/|(^|/)src/test/|_test\.go$|tests?(\.rs|/.*\.rs)$")
        .is_match(path)
        || test_folder(path, paths).is_some_and(|it| in_base.iter().any(|old| old.starts_with(it)))
}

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
