//! Finds the files that git shows as changed although nobody has touched them, and makes git see them
//! as clean.
//!
//! Such a file was committed before an attribute (`text`, `eol`, `filter`) applied to it. Git would
//! now store it differently, and reports that as a change whenever it reads the file again.

use super::{
    command::{Git, fields},
    diff::Changed,
};
use crate::board::ids::Oid;
use anyhow::Result;
use std::{
    fs,
    time::{Duration, SystemTime},
};

/// How far the times of files may lag behind the clock.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);

/// What `git status` lists, divided by whether anyone has changed it.
#[derive(Default)]
pub(super) struct Status {
    /// Changed and untracked paths.
    pub unsaved: Vec<String>,
    pub untouched: Vec<String>,
}

impl Git {
    /// The worktree's status, whatever the user's config hides.
    pub(super) fn status(&self) -> Result<Status> {
        let options = ["--no-renames", "--untracked-files=normal", "--ignore-submodules=none"];
        let lines = self.run(["status", "--porcelain=v2", "-z"]).args(options).bytes()?;
        let (mut status, mut suspects) = (Status::default(), Vec::new());
        for line in fields(&lines).filter(|line| !line.starts_with('#')) {
            let columns = match line.as_bytes()[0] {
                b'1' => 9,
                b'u' => 11,
                _ => 2,
            };
            let words = Vec::from_iter(line.splitn(columns, ' '));
            if matches!(words[..], ["?", path] if self.is_placeholder(path)?) {
                continue;
            }
            if let ["1", ".M", "N...", _, staged_mode, mode, _, blob, path] = words[..]
                && staged_mode == mode
                && mode.starts_with("100")
            {
                suspects.push((path.to_owned(), blob.to_owned()));
            }
            status.unsaved.extend(words.last().map(|path| path.to_string()));
        }
        if !suspects.is_empty() {
            // A file that cannot be compared counts as edited.
            status.untouched = self.as_checked_out(suspects).unwrap_or_default();
            let untouched = std::collections::HashSet::<_>::from_iter(&status.untouched);
            status.unsaved.retain(|path| !untouched.contains(path));
        }
        Ok(status)
    }

    /// The paths whose files hold what a checkout of their blob writes, with today's attributes or
    /// with none.
    fn as_checked_out(&self, mut files: Vec<(String, String)>) -> Result<Vec<String>> {
        // Git reads these paths line by line, and unquotes them.
        files.retain(|(path, _)| !path.contains(['\n', '\r']) && !path.starts_with('"'));
        let lines: String = files.iter().map(|(path, _)| format!("{path}\n")).collect();
        let hash = self.run(["hash-object", "--no-filters", "--stdin-paths"]);
        let raw_ids = hash.input(lines.clone()).text()?;
        let scratch = tempfile::tempdir()?;
        let check_out = self.run(["checkout-index", "--stdin", "--prefix"]);
        check_out.arg(scratch.path().join("")).input(lines).run()?;
        let is_as_written = |path: &str| {
            let [ours, fresh] = [self.dir(), scratch.path()].map(|dir| fs::read(dir.join(path)));
            matches!((ours, fresh), (Ok(ours), Ok(fresh)) if ours == fresh)
        };
        let same = (files.into_iter().zip(raw_ids.lines()))
            .filter(|((path, blob), raw_id)| blob == raw_id || is_as_written(path));
        Ok(same.map(|((path, _), _)| path).collect())
    }

    /// The files that differ between `base` and `commit`, which is checked out here, although the
    /// worktree still has them as `base` does. `git add` has taken them in untouched.
    pub fn only_renormalised(&self, base: &Oid, commit: &Oid) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for Changed { path, old, new } in self.changed(base, commit)? {
            let (Some(old), Some(new)) = (old, new) else { continue };
            let Ok(ours) = fs::read(self.dir().join(&path)) else { continue };
            let is_as_read = |how: &str| {
                let version = self.run(["cat-file", how, &format!("{base}:{path}")]).bytes();
                version.is_ok_and(|version| version == ours)
            };
            if old.mode == new.mode && (is_as_read("--filters") || is_as_read("blob")) {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// Makes git take the untouched files for clean, so that they block no switch or rebase, and
    /// `git add` leaves them out. That lasts until a file's time changes. Returns their paths.
    pub fn settle_untouched(&self) -> Result<Vec<String>> {
        let untouched = self.status()?.untouched;
        if untouched.is_empty() {
            return Ok(untouched);
        }
        // Only a checkout records a file's size and time in the index without reading the file.
        let rewrite = ["checkout-index", "--force", "--index", "-z", "--stdin"];
        self.with_intent(&[], || {
            self.without_fsmonitor(rewrite).input(untouched.join("\0")).run()
        })?;
        // Git trusts that record only if the index is from a later second than the file.
        let into_second = SystemTime::UNIX_EPOCH.elapsed()?.subsec_nanos();
        let rest = Duration::from_secs(1) - Duration::from_nanos(into_second.into());
        std::thread::sleep(rest + FILE_CLOCK_LAG);
        fs::File::open(self.private_dir()?.join("index"))?.set_modified(SystemTime::now())?;
        Ok(untouched)
    }
}
