//! Lends a checkout's ignored files and installed dependencies to a lab that has no board's settings.

use crate::project::dependencies::is_installed;
use std::{
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// A larger ignored file is linked and not copied.
const LARGEST_COPY: u64 = 1 << 20;

/// Brings the ignored `path` from `home` to `lab`, unless it is build output or the lab has it.
pub(super) fn borrow(
    home: &Path,
    path: &Path,
    lab: &Path,
    with_dependencies: bool,
) -> io::Result<()> {
    let path: PathBuf = path.components().collect();
    let (from, to) = (home.join(&path), lab.join(&path));
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_wanted = match from.is_dir() {
        // `uv run` would point the user's environment at the lab; it makes one of its own.
        true if name == ".venv" && from.with_file_name("uv.lock").exists() => false,
        true => with_dependencies && is_installed(name.as_ref()),
        false => {
            from.is_file() && !name.ends_with(".pyc") && !path.iter().any(|it| it == "__pycache__")
        }
    };
    if !is_wanted || to.symlink_metadata().is_ok() {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(lab))?;
    if name == "node_modules" {
        link_packages(&from, &to)?;
    } else if from.is_dir() || from.metadata()?.len() > LARGEST_COPY {
        symlink(&from, &to)?;
    } else if fs::copy(&from, &to).is_ok() {
        // If a build made it, it must look older than its sources.
        File::open(&to)?
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_hours(24 * 366 * 10))?;
    }
    Ok(())
}

/// Links package by package, so that caches are written in the lab, and so that a workspace's
/// relative links lead to the lab's own packages.
fn link_packages(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let (from, to, name) = (from.join(&name), to.join(&name), name.to_string_lossy());
        match fs::read_link(&from) {
            _ if name == ".cache" || name.starts_with(".vite") || name == ".tmp" => {}
            Ok(target) => symlink(target, to)?,
            Err(_) if from.is_dir() && (name == ".bin" || name.starts_with('@')) => {
                link_packages(&from, &to)?
            }
            Err(_) => symlink(from, to)?,
        }
    }
    Ok(())
}
