//! Labs that need no board and leave no trace in the repository.
//!
//! Each is a linked worktree whose git directory lies in a temporary folder. It reads the
//! repository's objects and config, and the repository does not know of it.

use super::{
    slate::Slate,
    workshop::{SESSION_FILE, Workshop, mark_lab},
};
use crate::{
    board::{
        config::Config,
        ids::{Name, Oid},
    },
    git::Git,
    process::swept::SweptFolder,
};
use anyhow::{Context, Result};
use std::{
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// Ignored folders that hold installed dependencies. Any other is taken for build output.
const DEPENDENCIES: &[&str] = &[".venv", "venv", "vendor", "third_party", ".bundle", ".yarn"];
/// A larger ignored file is linked and not copied.
const LARGEST_COPY: u64 = 1 << 20;

pub struct Scratch {
    pub workshop: Workshop,
    pub labs: Vec<PathBuf>,
    _folder: SweptFolder,
}

impl Scratch {
    /// Lays out `count` labs for the checkout that `git` is in. Unless `setup` will install them,
    /// each borrows that checkout's ignored files and dependencies.
    pub fn new(git: &Git, commit: &Oid, config: Config, count: usize) -> Result<Scratch> {
        let (folder, shared) = (SweptFolder::new()?, git.shared_dir()?);
        let checkout = git.tree_root().ok();
        let home = checkout.as_ref().map_or(&*shared, Git::dir).to_owned();
        let ignored = checkout.as_ref().map(Git::ignored).transpose()?.unwrap_or_default();
        let mut labs = Vec::new();
        for number in 0..count {
            let street = folder.path().join(number.to_string());
            let lab = street.join(home.file_name().unwrap_or("lab".as_ref()));
            let private = folder.path().join(format!("{number}.git"));
            link_worktree(&lab, &private, &shared, commit).context("cannot make a lab")?;
            link_siblings(&home, &street);
            let mut borrowed = Vec::new();
            for path in ignored.iter().map(Path::new) {
                let lent = borrow(&home, path, &lab, config.setup.is_none());
                if lent.with_context(|| format!("cannot bring {} to the lab", path.display()))? {
                    borrowed.push(path.to_owned());
                }
            }
            Slate { tree: Git::at(&lab), private }.keep(borrowed)?;
            labs.push(lab);
        }
        let state = folder.path().join("state");
        let workshop =
            Workshop { git: Git::at(&home), home, state, session: Name::owner(), config };
        Ok(Scratch { workshop, labs, _folder: folder })
    }
}

/// Writes the files by which gitrepository-layout(5) defines a linked worktree.
fn link_worktree(lab: &Path, private: &Path, shared: &Path, commit: &Oid) -> Result<()> {
    fs::create_dir_all(lab)?;
    mark_lab(private)?;
    fs::write(lab.join(".git"), format!("gitdir: {}\n", private.display()))?;
    fs::write(private.join("gitdir"), format!("{}\n", lab.join(".git").display()))?;
    fs::write(private.join("commondir"), format!("{}\n", shared.display()))?;
    fs::write(private.join(SESSION_FILE), format!("{}\n", Name::owner()))?;
    if shared.join("reftable").is_dir() {
        fs::create_dir(private.join("reftable"))?;
        fs::write(private.join("HEAD"), "ref: refs/heads/.invalid\n")?;
        return Git::at(lab).detach_head(commit);
    }
    Ok(fs::write(private.join("HEAD"), format!("{commit}\n"))?)
}

/// Makes `../sibling` mean in the lab what it means at home.
fn link_siblings(home: &Path, street: &Path) {
    let siblings = home.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    for sibling in siblings.filter(|sibling| sibling.file_name() != ".git") {
        // It fails for the lab's own name, which is taken.
        let _ = symlink(sibling.path(), street.join(sibling.file_name()));
    }
}

/// Whether the ignored `path` was brought to the lab.
fn borrow(home: &Path, path: &Path, lab: &Path, with_dependencies: bool) -> io::Result<bool> {
    let path: PathBuf = path.components().collect();
    let (from, to) = (home.join(&path), lab.join(&path));
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    if from.is_dir() {
        // `uv run` would point the user's environment at the lab; it makes one of its own.
        let is_uvs = name == ".venv" && from.with_file_name("uv.lock").exists();
        let is_dependency = name == "node_modules" || DEPENDENCIES.contains(&name);
        if !with_dependencies || !is_dependency || is_uvs {
            return Ok(false);
        }
    } else if !from.is_file()
        || name.ends_with(".pyc")
        || path.iter().any(|part| part == "__pycache__")
    {
        return Ok(false);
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
    Ok(true)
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
