//! Saves the HTML report, without ever overwriting a file that is not an earlier report.

use crate::{process::file::replace, refuse};
use anyhow::{Context, Result};
use std::{fs, io::Read, path::Path};

/// Writes the page, but only in place of an empty file or of one that begins with `signature`.
pub fn save(file: &Path, page: &str, signature: &str) -> Result<()> {
    if let Ok(found) = fs::symlink_metadata(file) {
        let mut start = Vec::new();
        if found.is_file() {
            fs::File::open(file)
                .and_then(|old| old.take(signature.len() as u64).read_to_end(&mut start))
                .with_context(|| format!("cannot read {}", file.display()))?;
        }
        if !found.is_file() || !(start.is_empty() || start == signature.as_bytes()) {
            refuse!(Usage, "{file:?} exists, and is not an earlier report", "name a new file");
        }
    }
    replace(file, page)
}
