//! The transaction by which artel's refs move: take the ref's lock, read its tip, build commits,
//! sync them to disk, and compare-and-swap the ref.

use super::Store;
use crate::{
    board::{
        ids::{Name, Oid, sha256},
        journal::{self, Event},
        records::{MAX_RECORD_BYTES, Records},
        sharing,
    },
    git::batch::{Batch, NewCommit},
    process::lock::Lock,
    refuse,
};
use anyhow::{Context, Result};

/// While we hold the lock, only a program that ignores it, such as the user's `git fetch`, can move
/// the ref. So lost races are rare.
const ATTEMPTS: usize = 20;

/// The commit that a write is building.
pub(super) struct Write<'a> {
    store: &'a Store,
    pub by: Name,
    pub tip: Option<Oid>,
    pub batch: Batch<'a>,
}

impl Write<'_> {
    /// Adds a commit with these files put or removed. `extra` is a further parent.
    pub fn commit(
        &mut self,
        files: &[(String, Option<Oid>)],
        extra: Option<&Oid>,
        first: &Event,
        rest: &[Event],
    ) -> Result<()> {
        let base = self
            .tip
            .as_ref()
            .map(|tip| self.store.repo.commit(tip))
            .transpose()?
            .map(|commit| commit.tree);
        let tree = self.batch.tree(base.as_ref(), files)?;
        let message = journal::message(
            first,
            rest,
            &format!("{:016x}", fastrand::u64(..) ^ u64::from(std::process::id())),
        );
        let parents = self.tip.iter().chain(extra).cloned().collect();
        self.tip = Some(self.batch.commit(NewCommit {
            tree,
            parents,
            by: &self.by,
            at: self.store.clock.now(),
            message,
            key: self.store.keys().signing_key(&self.by)?,
        })?);
        Ok(())
    }

    /// Commits what a rule changed, if it logged anything.
    pub fn commit_records(&mut self, records: &Records) -> Result<()> {
        let Some((first, rest)) = records.events().split_first() else { return Ok(()) };
        let mut files = Vec::new();
        for (path, text) in records.changes()? {
            if text.as_ref().is_some_and(|text| text.len() > MAX_RECORD_BYTES) {
                let mib = MAX_RECORD_BYTES >> 20;
                refuse!(
                    Usage,
                    "the record {path} would pass the limit of {mib} MiB",
                    "split the work, or shorten the text"
                );
            }
            files.push((path, text.map(|text| self.batch.blob(text.into_bytes())).transpose()?));
        }
        self.commit(&files, None, first, rest)
    }

    /// Writes the objects, and gives the last commit.
    pub fn finish(self) -> Result<Oid> {
        self.batch.write()?;
        self.tip.context("a write has a commit")
    }
}

impl Store {
    /// Runs `build` on the ref's tip, again on the new tip after a lost race, and moves the ref to
    /// the commit that it made, if any. When this returns, the write is on disk.
    pub(super) fn advance<T>(
        &self,
        name: &str,
        by: &Name,
        build: impl FnMut(&mut Write) -> Result<T>,
    ) -> Result<T> {
        if let Some(link) = self.remote().link()? {
            sharing::require_here(&self.board()?, by, &link.clone)?;
        }
        self.advance_under(self.lock_ref(name)?, name, by, build)
    }

    /// As [`advance`](Store::advance), for a caller that holds the lock. It does not check that the
    /// name `by` belongs to this clone.
    pub(super) fn advance_under<T>(
        &self,
        lock: Lock,
        name: &str,
        by: &Name,
        mut build: impl FnMut(&mut Write) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..ATTEMPTS {
            let old = self.repo.tip(name)?;
            let mut write = self.draft(by, old.clone());
            let result = build(&mut write)?;
            if write.tip == old {
                return Ok(result);
            }
            let new = write.tip.clone().context("a write has a commit")?;
            if self.swap(name, old.as_ref(), &new, &lock, write.batch)? {
                drop(lock);
                self.maybe_run_maintenance(&new);
                return Ok(result);
            }
        }
        anyhow::bail!("{name} keeps moving under us")
    }

    /// The lock that every writer of the ref holds. The board's is taken before any other.
    pub(super) fn lock_ref(&self, name: &str) -> Result<Lock> {
        Lock::take(&self.local().join("locks").join(format!("ref-{}", &sha256(name)[..16])))
    }

    /// Starts a write on top of `tip`. No ref moves.
    pub(super) fn draft(&self, by: &Name, tip: Option<Oid>) -> Write<'_> {
        Write { store: self, by: by.clone(), tip, batch: Batch::new(&self.repo) }
    }

    /// Moves a ref to a commit that the remote has decided on.
    pub(super) fn move_ref(
        &self,
        name: &str,
        old: Option<&Oid>,
        new: &Oid,
        lock: &Lock,
    ) -> Result<()> {
        let has_moved = self.swap(name, old, new, lock, Batch::new(&self.repo))?;
        anyhow::ensure!(has_moved, "{name} has moved under us");
        Ok(())
    }

    fn swap(
        &self,
        name: &str,
        old: Option<&Oid>,
        new: &Oid,
        lock: &Lock,
        batch: Batch,
    ) -> Result<bool> {
        let has_moved = self.repo.swap(name, old, new, lock, batch)?;
        if has_moved {
            tracing::debug!("{name} is at {new}");
            if !name.starts_with("refs/artel/beats/") {
                self.changes().announce();
            }
        }
        Ok(has_moved)
    }

    /// Our writes never trigger git's automatic packing, so about one commit in 64, chosen by its
    /// id, asks for it.
    pub(super) fn maybe_run_maintenance(&self, commit: &Oid) {
        if commit.as_str() < "04"
            && let Err(error) = self.repo.run_maintenance()
        {
            tracing::warn!("{error:#}");
        }
    }
}
