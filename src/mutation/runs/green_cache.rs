//! Caches green runs on disk, so that a session does not repeat a check on the same tree. Its users
//! build the keys.

use super::checked::Checked;
use crate::{board::ids::sha256, process::checksummed, worktree::pool::Pool};
use std::{fs, path::PathBuf};

/// The green run stored under `key`. A damaged entry counts as missing.
pub(super) fn load(pool: &Pool, key: &str) -> Option<Checked> {
    let mut green: Checked = serde_json::from_str(&checksummed::read(&entry(pool, key))?).ok()?;
    green.is_cached = true;
    Some(green)
}

/// Stores a green run. A red run removes the entry instead. Errors are ignored, since this is only
/// a cache.
pub(super) fn store(pool: &Pool, key: &str, checked: &Checked) {
    let path = entry(pool, key);
    if let (true, Ok(json)) = (checked.green, serde_json::to_string(checked)) {
        let _ = checksummed::write(&path, &json);
    } else {
        let _ = fs::remove_file(path);
    }
}

fn entry(pool: &Pool, key: &str) -> PathBuf {
    pool.state.join("cache/green").join(sha256(key))
}
