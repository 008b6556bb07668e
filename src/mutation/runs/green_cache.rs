//! The memory of green runs, so that one is not repeated.

use super::checked::Checked;
use crate::{board::ids::sha256, process::sealed, worktree::pool::Pool};
use std::{fs, path::PathBuf};

/// The green run that was remembered under `key`. A damaged entry is no entry.
pub(super) fn load(pool: &Pool, key: &str) -> Option<Checked> {
    serde_json::from_str(&sealed::read(&entry(pool, key))?).ok()
}

/// Remembers a green run; a red one wipes that memory. The cache is never worth an error.
pub(super) fn store(pool: &Pool, key: &str, checked: &Checked) {
    let path = entry(pool, key);
    if let (true, Ok(json)) = (checked.green, serde_json::to_string(checked)) {
        let _ = sealed::write(&path, &json);
    } else {
        let _ = fs::remove_file(path);
    }
}

fn entry(pool: &Pool, key: &str) -> PathBuf {
    pool.state.join("cache/green").join(sha256(key))
}
