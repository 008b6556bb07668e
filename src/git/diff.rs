//! Lists and searches the files of a commit, and compares two commits.

use super::command::{Git, fields, optional_output};
use crate::{board::ids::Oid, process::program::run_for_user, refuse};
use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    File,
    Executable,
    Link,
    Submodule,
}

/// A path's entry in a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: Mode,
    pub id: Oid,
}

/// A path that differs between two commits. A rename appears as a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Changed {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Changed {
    /// Whether it is a submodule on either side.
    pub fn is_submodule(&self) -> bool {
        self.old.iter().chain(&self.new).any(|entry| entry.mode == Mode::Submodule)
    }
}

impl Git {
    pub fn changed(&self, old: &Oid, new: &Oid) -> Result<Vec<Changed>> {
        let raw = self
            .run([
                "diff-tree",
                "-r",
                "-z",
                "--no-renames",
                "--ignore-submodules=none",
                old.as_str(),
                new.as_str(),
            ])
            .bytes()?;
        let Ok(raw) = String::from_utf8(raw) else {
            refuse!(
                Usage,
                "the name of a changed file is not UTF-8",
                "find it with `git diff --stat {old} {new}` and rename it"
            );
        };
        let fields: Vec<&str> = raw.split_terminator('\0').collect();
        let read = |record: &[&str]| match record[0]
            .trim_start_matches(':')
            .split(' ')
            .collect::<Vec<_>>()[..]
        {
            [old_mode, new_mode, old, new, _] => Ok(Changed {
                path: record[1].into(),
                old: entry(old_mode, old)?,
                new: entry(new_mode, new)?,
            }),
            _ => anyhow::bail!("unexpected output from git diff-tree: {record:?}"),
        };
        fields.chunks_exact(2).map(read).collect()
    }

    /// A diff for a reviewer to read, with 20 lines of context. With no `old`, `new` must be a root
    /// commit.
    pub fn patch_for_review(&self, old: Option<&Oid>, new: &Oid) -> Result<String> {
        let config = ["-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false"];
        let diff = ["diff-tree", "-r", "-p", "-M", "-U20", "--root", "--no-commit-id"];
        self.run(config).args(diff).args(old.into_iter().chain([new]).map(Oid::as_str)).text()
    }

    /// Runs `git diff` with the user's own pager, colours and diff drivers. `options` come before the
    /// commits.
    pub fn show_diff(
        &self,
        options: &[&str],
        old: &Oid,
        new: &Oid,
        paths: &[String],
    ) -> Result<()> {
        let mut args = [&["diff"], options, &[old.as_str(), new.as_str(), "--"]].concat();
        args.extend(paths.iter().map(String::as_str));
        anyhow::ensure!(run_for_user("git", self.dir(), &args)?, "git diff failed");
        Ok(())
    }

    /// Each line of a commit's text files that has one of these words, with its file's path.
    pub fn lines_naming(&self, commit: &Oid, words: &[&str]) -> Result<Vec<(String, String)>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let config = ["-c", "grep.lineNumber=false", "-c", "grep.column=false"];
        let grep = ["grep", "-z", "-I", "-w", "-F", "--full-name", "--no-color", "-f", "-"];
        let everywhere = [commit.as_str(), "--", ":/"];
        let search = self.run(config).args(grep).args(everywhere).env("GIT_LITERAL_PATHSPECS", "0");
        let found = optional_output(search.input(words.join("\n")))?.unwrap_or_default();
        let read = |record: &str| {
            let (path, line) = record.split_once(':')?.1.split_once('\0')?;
            Some((path.to_owned(), line.to_owned()))
        };
        Ok(found.split('\n').filter_map(read).collect())
    }

    /// Every file of a commit below `folder`; `""` is the root.
    pub fn files(&self, commit: &Oid, folder: &str) -> Result<Vec<(String, Entry)>> {
        let list = self
            .run(["ls-tree", "-r", "-z", "--full-tree", commit.as_str(), "--"])
            .args((!folder.is_empty()).then_some(folder));
        let read = |record: String| {
            let (about, path) = record.split_once('\t')?;
            let [mode, _, id] = about.split(' ').collect::<Vec<_>>()[..] else { return None };
            Some((path.to_owned(), entry(mode, id).ok()??))
        };
        fields(&list.bytes()?)
            .map(|record| read(record).context("unexpected output from git ls-tree"))
            .collect()
    }
}

fn entry(mode: &str, id: &str) -> Result<Option<Entry>> {
    let mode = match mode {
        "000000" => return Ok(None),
        "100755" => Mode::Executable,
        "120000" => Mode::Link,
        "160000" => Mode::Submodule,
        _ => Mode::File,
    };
    Ok(Some(Entry { mode, id: id.parse()? }))
}
