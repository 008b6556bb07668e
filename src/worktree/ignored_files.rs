//! Copies or links a checkout's ignored files and installed dependencies into a lab (a scratch
//! worktree for tests). The labs of `probe` get them this way, since they have no board whose
//! settings would list them.

use crate::project::dependencies::is_installed;
use std::{
    ffi::OsStr,
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};
use walkdir::{DirEntry, WalkDir};

/// A larger ignored file is linked and not copied.
const LARGEST_COPY: u64 = 1 << 20;

/// How a lab gets the checkout's installed dependencies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dependencies {
    /// The lab gets none of them, because its `setup` installs its own.
    OwnInstall,
    Linked,
    /// As `Linked`, but npm's packages are copied.
    CopiedFromNpm,
}

impl Dependencies {
    /// Chooses for a lab that has no `setup`. In tests that have a DOM, Vite refuses to load a file
    /// whose real path is outside the project (`server.fs.allow`), so such projects get copies.
    pub fn of(home: &Path, ignored: &[String]) -> Dependencies {
        let folders = ignored.iter().map(Path::new).filter(|it| it.ends_with("node_modules"));
        let has = |package| folders.clone().any(|it| home.join(it).join(package).exists());
        match has("vitest") && ["jsdom", "happy-dom", "@vitest/browser"].into_iter().any(has) {
            true => Dependencies::CopiedFromNpm,
            false => Dependencies::Linked,
        }
    }
}

/// Brings the ignored `path` from `home` to `lab`, unless it is build output or the lab has it.
pub(super) fn bring_ignored(
    home: &Path,
    path: &Path,
    lab: &Path,
    dependencies: Dependencies,
) -> io::Result<()> {
    let path: PathBuf = path.components().collect();
    let (from, to) = (home.join(&path), lab.join(&path));
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_wanted = match from.is_dir() {
        // `uv run` would point the user's environment at the lab; it makes one of its own.
        true if name == ".venv" && from.with_file_name("uv.lock").exists() => false,
        true => dependencies != Dependencies::OwnInstall && is_installed(name.as_ref()),
        false => {
            from.is_file() && !name.ends_with(".pyc") && !path.iter().any(|it| it == "__pycache__")
        }
    };
    if !is_wanted || to.symlink_metadata().is_ok() {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(lab))?;
    if name == "node_modules" && dependencies == Dependencies::CopiedFromNpm {
        copy_packages(&from, &to)?;
    } else if name == "node_modules" {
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

fn is_cache(name: &OsStr) -> bool {
    name == ".cache" || name == ".tmp" || name.as_encoded_bytes().starts_with(b".vite")
}

/// Links package by package, so that caches are written in the lab, and so that a workspace's
/// relative links lead to the lab's own packages.
fn link_packages(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        let holds_packages = name == ".bin" || name.as_encoded_bytes().starts_with(b"@");
        match fs::read_link(&from) {
            _ if is_cache(&name) => {}
            Ok(target) => symlink(target, to)?,
            Err(_) if from.is_dir() && holds_packages => link_packages(&from, &to)?,
            Err(_) => symlink(from, to)?,
        }
    }
    Ok(())
}

/// Copies all that is in the folder `from`, and links as links.
fn copy_packages(from: &Path, to: &Path) -> io::Result<()> {
    let is_wanted = |it: &DirEntry| it.depth() != 1 || !is_cache(it.file_name());
    for entry in WalkDir::new(from).into_iter().filter_entry(is_wanted) {
        let entry = entry?;
        let to = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        let (from, kind) = (entry.path(), entry.file_type());
        if kind.is_dir() || entry.depth() == 0 {
            fs::create_dir(to)?;
        } else if kind.is_symlink() {
            symlink(fs::read_link(from)?, to)?;
        } else if kind.is_file() {
            fs::copy(from, to)?;
        }
    }
    Ok(())
}
