//! Cache files with a checksum. Each starts with a SHA-256 of its name and text, and one that fails
//! the check is treated as missing.

use crate::board::ids::sha256;
use anyhow::{Context, Result};
use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

pub fn read(path: &Path) -> Option<String> {
    let mut text = fs::read_to_string(path).ok()?;
    let found: String = text.drain(..=text.find('\n')?).collect();
    (found == checksum_line(path, &text)).then_some(text)
}

/// Overwrites the file in place, because ext4 flushes a file to disk at once if it is truncated to
/// nothing or renamed over another. A kill, or a second writer, can therefore lose the old contents
/// too.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let contents = checksum_line(path, text) + text;
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut file =
            File::options().write(true).create(true).truncate(false).mode(0o600).open(path)?;
        file.write_all(contents.as_bytes()).and_then(|()| file.set_len(contents.len() as u64))
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn checksum_line(path: &Path, text: &str) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    sha256(format!("{name}\n{text}")) + "\n"
}
