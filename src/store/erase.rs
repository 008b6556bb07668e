//! Deletes the board from a clone. A remote's copy is never touched.

use super::Store;
use crate::{board::ids::Oid, process::file::remove};
use anyhow::Result;
use std::{fs, path::PathBuf};

const REF_PREFIXES: &[&str] = &[
    "refs/artel",
    "refs/notes/artel",
    "refs/notes/artel-log",
    super::remote::MIRROR,
    super::remote::KEPT,
];

/// The local folders that outlive the board, because they may hold the only copy of someone's
/// files: saved patches, and other tools' hooks in the relay.
const PRESERVED: [&str; 2] = [SNAPSHOTS, "hooks"];
const SNAPSHOTS: &str = "snapshots";

impl Store {
    /// The folder of patches with sessions' uncommitted files. It outlives the board.
    pub fn snapshots(&self) -> PathBuf {
        self.local().join(SNAPSHOTS)
    }

    /// Deletes artel's refs and local files, and returns the refs as they were. Their commits stay
    /// until git next prunes.
    pub fn erase(&self) -> Result<Vec<(String, Oid)>> {
        let refs = self.repo.tips_of(REF_PREFIXES)?;
        self.repo
            .git()
            .set_refs(&refs.iter().map(|(name, _)| (name.clone(), None)).collect::<Vec<_>>())?;
        for entry in fs::read_dir(self.local()).into_iter().flatten() {
            let entry = entry?;
            if !PRESERVED.iter().any(|kept| entry.file_name() == *kept) {
                remove(&entry.path())?;
            }
        }
        fs::remove_dir(self.local()).ok();
        Ok(refs)
    }
}
