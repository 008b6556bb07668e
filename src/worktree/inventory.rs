//! The inventory lists the untracked files that the settings `copy` and `setup` gave a lab (a
//! scratch worktree for tests). It tells those files from the output of later runs, and shows when
//! a break (a deliberate fault) has damaged them.

use crate::{process::file::replace, project::dependencies::is_installed};
use anyhow::Result;
use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};
use walkdir::WalkDir;

/// The inventory's file in the lab's git directory. It holds the digest, and then `STATE PATH` for
/// each file, with a NUL after each.
const FILE: &str = "artel-inventory";

pub(super) struct Inventory {
    tree: PathBuf,
    file: PathBuf,
    /// A digest of what `setup` depended on. It is empty until the lab is fully provisioned.
    pub digest: String,
    files: BTreeMap<PathBuf, State>,
}

#[derive(PartialEq)]
enum State {
    /// The file is as it was made, with this [`fingerprint`].
    AsMade(String),
    /// The unbroken tests write to the file, as to a database.
    Changed,
    /// The unbroken tests remove the file.
    Gone,
}

impl Inventory {
    /// Reads a lab's inventory. One that is missing or damaged reads as empty, and the lab is then
    /// provisioned again.
    pub fn load(tree: &Path, git_dir: &Path) -> Inventory {
        let file = git_dir.join(FILE);
        let bytes = fs::read(&file).unwrap_or_default();
        let mut records = bytes.split(|&byte| byte == 0);
        let digest = String::from_utf8_lossy(records.next().unwrap_or_default()).into();
        let read = |record: &[u8]| {
            let (state, path) = record.split_at(record.iter().position(|&byte| byte == b' ')?);
            let state = match str::from_utf8(state).ok()? {
                "changed" => State::Changed,
                "gone" => State::Gone,
                fingerprint => State::AsMade(fingerprint.into()),
            };
            Some((OsStr::from_bytes(&path[1..]).into(), state))
        };
        Inventory { tree: tree.into(), file, digest, files: records.filter_map(read).collect() }
    }

    pub fn save(&self) -> Result<()> {
        let mut bytes = format!("{}\0", self.digest).into_bytes();
        for (path, state) in &self.files {
            let state = match state {
                State::AsMade(fingerprint) => fingerprint,
                State::Changed => "changed",
                State::Gone => "gone",
            };
            bytes.extend([state.as_bytes(), b" ", path.as_os_str().as_bytes(), b"\0"].concat());
        }
        replace(&self.file, bytes)
    }

    /// Adds this path as it now is, with everything below it.
    pub fn add(&mut self, path: &Path) {
        let root: PathBuf = self.tree.join(path).components().collect();
        for entry in WalkDir::new(root).follow_root_links(false).into_iter().flatten() {
            let (Ok(path), Some(fingerprint)) =
                (entry.path().strip_prefix(&self.tree), fingerprint(entry.path()))
            else {
                continue;
            };
            self.files.insert(path.into(), State::AsMade(fingerprint));
        }
    }

    /// Forgets the digest, and every file for which `stays` is false.
    pub fn start_over(&mut self, stays: impl Fn(&Path) -> bool) {
        self.digest.clear();
        self.files.retain(|path, _| stays(path));
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    /// Whether this path is listed, or is a folder with something listed in it.
    pub fn has_any_of(&self, path: &Path) -> bool {
        let mut later = self.files.range(path.to_owned()..);
        later.next().is_some_and(|(listed, _)| listed.starts_with(path))
    }

    /// Whether each file is as it was made, or as the unbroken tests may have left it.
    pub fn is_undamaged(&self) -> bool {
        self.files.iter().all(|(path, state)| state.after(&self.tree.join(path)).is_none())
    }

    /// Whether the installed dependencies are exactly as they were made.
    pub fn has_dependencies_as_made(&self) -> bool {
        let mut dependencies = self.files.iter().filter(|(path, _)| is_installed(path));
        dependencies.all(|(_, state)| matches!(state, State::AsMade(_))) && self.is_undamaged()
    }

    /// Notes what a run of the unbroken tests has done, so that the same is no damage in a break's run.
    pub fn accept_changes(&mut self) -> Result<()> {
        let mut has_changed = false;
        for (path, state) in &mut self.files {
            if let Some(later) = state.after(&self.tree.join(path)) {
                (*state, has_changed) = (later, true);
            }
        }
        if has_changed { self.save() } else { Ok(()) }
    }
}

impl State {
    /// The state that the file at `path` has passed into, if any.
    fn after(&self, path: &Path) -> Option<State> {
        match (self, fingerprint(path)) {
            (State::AsMade(then), Some(now)) if *then != now => Some(State::Changed),
            (State::AsMade(_) | State::Changed, None) => Some(State::Gone),
            _ => None,
        }
    }
}

/// A file's mode, size and modification time, or `None` if it is missing. For a folder it is only
/// the mode, since the rest changes with its entries, which are listed themselves.
pub(super) fn fingerprint(path: &Path) -> Option<String> {
    let it = path.symlink_metadata().ok()?;
    Some(match it.is_dir() {
        true => format!("{:o}", it.mode()),
        false => format!("{:o}:{}:{}.{}", it.mode(), it.size(), it.mtime(), it.mtime_nsec()),
    })
}
