//! Deletes the board from a clone. A remote's copy is never touched.

use super::Store;
use crate::board::ids::Oid;
use anyhow::Result;
use std::fs;

const FAMILIES: &[&str] =
    &["refs/artel", "refs/notes/artel", super::remote::SEEN, super::remote::KEPT];

impl Store {
    /// Gives the refs as they were. Their commits stay until git next prunes.
    pub fn erase(&self) -> Result<Vec<(String, Oid)>> {
        let refs = self.repo.tips_of(FAMILIES)?;
        self.repo
            .git()
            .set_refs(&refs.iter().map(|(name, _)| (name.clone(), None)).collect::<Vec<_>>())?;
        if self.local().exists() {
            fs::remove_dir_all(self.local())?;
        }
        Ok(refs)
    }
}
