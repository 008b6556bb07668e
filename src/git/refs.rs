//! Reads refs, and moves them through `git update-ref`.
//!
//! gix is never used to move a ref. It reads `packed-refs` before it locks, so a stale
//! compare-and-swap can overwrite a newer value, and a kill leaves a `packed-refs.lock` that blocks
//! the user's own git.

use super::{
    Git, Repo, batch::Batch, command::oids, git_dirs::GitDirs, intent_log::is_abandoned,
    objects::from_gix,
};
use crate::{
    board::ids::Oid,
    process::{lock::Lock, threads::both},
};
use anyhow::Result;
use std::{
    fs::{self, File},
    thread,
    time::{Duration, Instant},
};

/// The age at which a reftable's lock file counts as abandoned. It is long because all refs share
/// that lock, and the user's own git may hold it while a slow hook runs.
const TABLE_ABANDONED_AFTER: Duration = Duration::from_mins(5);
/// How long a write keeps trying for that lock.
const TABLE_RETRY_FOR: Duration = Duration::from_secs(20);

impl Repo {
    /// The commit that the ref with this full name points at. It usually starts no process.
    pub fn tip(&self, name: &str) -> Result<Option<Oid>> {
        // A loose ref appears whole, by a rename, and outranks a packed one.
        let loose = || fs::read_to_string(self.common_dir().join(name)).ok()?.trim().parse().ok();
        if !self.is_reftable
            && let Some(tip) = loose()
        {
            return Ok(Some(tip));
        }
        // While `pack-refs` runs, gix can fail, miss a ref or return an older tip. Its next read
        // then differs, so we trust only two reads that agree, and otherwise ask git.
        let read = || {
            let found = self.gix.try_find_reference(name).ok()?;
            found.map_or(Some(None), |found| {
                found
                    .try_id()
                    .filter(|_| found.name().as_bstr() == name)
                    .map(|id| Some(from_gix(id.detach())))
            })
        };
        if !self.is_reftable
            && let Some(tip) = read()
            && read().as_ref() == Some(&tip)
        {
            return Ok(tip);
        }
        Ok(self.tips(name)?.into_iter().find(|(found, _)| found == name).map(|(_, tip)| tip))
    }

    /// Every ref at or below `prefix`.
    pub fn tips(&self, prefix: &str) -> Result<Vec<(String, Oid)>> {
        self.tips_of(&[prefix])
    }

    pub fn tips_of(&self, prefixes: &[&str]) -> Result<Vec<(String, Oid)>> {
        let list = self.git().run(["for-each-ref", "--format=%(refname) %(objectname)"]);
        let list = list.args(prefixes).text()?;
        list.lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, tip)| Ok((name.into(), tip.parse()?)))
            .collect()
    }

    /// Moves one of artel's own refs from `old` to `new`, durably. Returns false if the ref was not
    /// at `old`. `lock` is the lock that every artel writer of this ref holds, and `batch` has the
    /// objects of `new` that are not on disk yet.
    pub fn swap(
        &self,
        name: &str,
        old: Option<&Oid>,
        new: &Oid,
        lock: &Lock,
        batch: Batch,
    ) -> Result<bool> {
        let git = self.git();
        let git =
            || git.run(["-c", "core.fsync=reference", "update-ref", "--stdin"]).start_holding(lock);
        let instruction = match old {
            Some(old) => format!("update {name} {new} {old}\n"),
            None => format!("create {name} {new}\n"),
        };
        // To save time, git starts while the objects are being synced, and locks the ref while they
        // are renamed into place. This is safe because git looks only for the commit `new` itself,
        // and aborts the transaction if its input ends before `commit`.
        let (mut synced, mut first) = both(|| batch.sync(), git)?;
        synced.persist_one(new)?;
        first.write_input(&format!("start\n{instruction}prepare\n"));
        synced.persist_all()?;
        let (began, mut has_retried) = (Instant::now(), false);
        let mut outcome = first.finish("commit\n");
        while let Err(error) = outcome {
            match self.tip(name)?.as_ref() {
                // Git was killed just after it had moved the ref.
                Some(tip) if tip == new => break,
                tip if tip != old => return Ok(false),
                _ => {}
            }
            let is_busy = self.is_reftable && error.to_string().contains("cannot lock references");
            if has_retried && !(is_busy && began.elapsed() < TABLE_RETRY_FOR) {
                return Err(error);
            }
            tracing::debug!("trying once more after: {error}");
            match self.is_reftable {
                true => self.clear_abandoned_table_lock()?,
                false => self.clear_abandoned_lock(name)?,
            }
            has_retried = true;
            outcome = git()?.finish(&instruction);
        }
        // Git syncs the ref's content, but not the rename that puts it in place. If `pack-refs`
        // has already removed the folder, the ref is in `packed-refs`.
        let file =
            self.common_dir().join(if self.is_reftable { "reftable/tables.list" } else { name });
        if let Some(Ok(folder)) = file.parent().map(File::open) {
            folder.sync_all()?;
        }
        Ok(true)
    }

    fn clear_abandoned_table_lock(&self) -> Result<()> {
        // Without this lock, two artel processes could both remove the file, the second after a
        // living git has made it anew.
        let _clearing = Lock::take(&self.common_dir().join("artel/locks/reftable"))?;
        let file = self.common_dir().join("reftable/tables.list.lock");
        match fs::metadata(&file).and_then(|metadata| metadata.modified()) {
            Ok(stamp) if stamp.elapsed().unwrap_or_default() > TABLE_ABANDONED_AFTER => {
                fs::remove_file(&file)?
            }
            _ => thread::sleep(Duration::from_millis(fastrand::u64(5..50))),
        }
        Ok(())
    }

    /// We hold the writers' lock, so no living artel process owns the ref's lock file.
    fn clear_abandoned_lock(&self, name: &str) -> Result<()> {
        let file = self.common_dir().join(format!("{name}.lock"));
        if is_abandoned(&file) {
            fs::remove_file(file)?;
        }
        Ok(())
    }
}

impl Git {
    /// Moves a branch that is checked out nowhere. The user's hooks run, the gate among them.
    pub fn move_branch(&self, branch: &str, old: &Oid, new: &Oid) -> Result<()> {
        self.with_hooks()
            .args([
                "update-ref",
                "-m",
                "artel: follow",
                &branch_ref(branch),
                new.as_str(),
                old.as_str(),
            ])
            .run()
    }

    /// As [`move_branch`](Git::move_branch), for a move that takes commits off the branch. It runs
    /// no hooks, since the gate would refuse such a move to a session.
    pub fn reset_branch(&self, branch: &str, old: &Oid, new: &Oid) -> Result<()> {
        let update = self.run(["update-ref", "-m", "artel: follow", &branch_ref(branch)]);
        update.args([new.as_str(), old.as_str()]).run()
    }

    pub fn rename_branch(&self, branch: &str, name: &str) -> Result<()> {
        self.run(["branch", "--move", branch, name]).run()
    }

    /// Deletes a branch if it is still at `tip`.
    pub fn delete_branch(&self, branch: &str, tip: &Oid) -> Result<()> {
        self.run(["update-ref", "-d", &branch_ref(branch), tip.as_str()]).run()
    }

    /// Sets refs that no other writer shares, or with `None` deletes them.
    pub fn set_refs(&self, refs: &[(String, Option<Oid>)]) -> Result<()> {
        let line = |(name, tip): &(String, Option<Oid>)| match tip {
            Some(tip) => format!("update {name} {tip}\n"),
            None => format!("delete {name}\n"),
        };
        let update = self.run(["-c", "core.fsync=reference", "update-ref", "--stdin"]);
        let names = Vec::from_iter(refs.iter().map(|(name, _)| name.as_str()));
        self.with_intent(&names, || update.input(refs.iter().map(line).collect::<String>()).run())
    }

    /// The recent values of an existing ref, from its reflog.
    pub fn former_tips(&self, name: &str) -> Result<Vec<Oid>> {
        oids(&self.run(["rev-list", "--walk-reflogs", "--max-count=1000", name, "--"]).text()?)
    }

    /// Whether this worktree is in the middle of rebasing or bisecting `branch`. `HEAD` is then
    /// detached, and does not name the branch.
    pub fn is_rewriting(&self, branch: &str) -> Result<bool> {
        // Git is not asked, since this may be a lab that a running break has wrecked.
        let Some(GitDirs { git_dir, .. }) = GitDirs::at(self.dir()) else { return Ok(false) };
        let names = |file: &&str| {
            fs::read_to_string(git_dir.join(file))
                .is_ok_and(|name| name.trim().trim_start_matches("refs/heads/") == branch)
        };
        Ok(["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"].iter().any(names))
    }
}

pub fn branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}
