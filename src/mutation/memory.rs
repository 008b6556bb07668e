//! The memory of green runs, so that one is not repeated.

use super::{checked::Checked, workshop::Workshop};
use crate::{board::ids::sha256, process::sealed};
use std::{fs, path::PathBuf};

impl Workshop {
    /// The green run that was remembered under `key`. A damaged entry is no entry.
    pub(super) fn recall(&self, key: &str) -> Option<Checked> {
        serde_json::from_str(&sealed::read(&self.green_path(key))?).ok()
    }

    /// Remembers a green run; a red one wipes that memory. The cache is never worth an error.
    pub(super) fn remember(&self, key: &str, checked: &Checked) {
        let path = self.green_path(key);
        if let (true, Ok(json)) = (checked.green, serde_json::to_string(checked)) {
            let _ = sealed::write(&path, &json);
        } else {
            let _ = fs::remove_file(path);
        }
    }

    fn green_path(&self, key: &str) -> PathBuf {
        self.state.join("cache/green").join(sha256(key))
    }
}
