//! Files that another process may read at any moment.

use anyhow::{Context, Result};
use std::{
    fs,
    io::Write,
    path::{Component, Path, PathBuf},
};

/// Writes a file so that a kill leaves either the old contents or the new.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents.as_ref())?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Where a write to an absolute path would land. Unlike `canonicalize`, it also follows a link whose
/// target does not exist yet, and takes what does not exist as written.
pub fn resolve(path: &Path) -> PathBuf {
    fn follow(path: &Path, links_left: &mut u8) -> PathBuf {
        let mut real = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if let Ok(found) = real.canonicalize() {
                real = found;
            } else if let (Ok(target), 1..) = (real.read_link(), *links_left) {
                *links_left -= 1;
                real.pop();
                real = follow(&real.join(target), links_left);
            }
        }
        real
    }
    // The kernel gives up after as many.
    follow(path, &mut 40)
}
