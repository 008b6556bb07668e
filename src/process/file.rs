//! Writes and removes files safely while other processes may read them, replace them with links, or
//! be killed half-way.

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, mkdirat, openat, statat, unlinkat};
use std::{
    fs::{self, File, Permissions},
    io::{
        self,
        ErrorKind::{NotFound, ResourceBusy},
        Write,
    },
    os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

/// Writes a file that only its owner may read, atomically: a kill leaves either the old contents or
/// the new.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace_with_mode(path, contents, 0o600)
}

/// As [`replace`], for a file that others may read or run.
pub fn replace_with_mode(path: &Path, contents: impl AsRef<[u8]>, mode: u32) -> Result<()> {
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let draft = draft_of(path);
        let mut file = lock_draft(&draft)?;
        file.write_all(contents.as_ref())
            .and_then(|()| file.set_permissions(Permissions::from_mode(mode)))
            .and_then(|()| fs::rename(&draft, path))
            .inspect_err(|_| _ = fs::remove_file(&draft))
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes the file `path` below `root`, or with `None` removes it. No link is followed, since a
/// confined run may make one at any moment. A file that is there keeps its mode.
pub fn write_beneath(root: &Path, path: &Path, contents: Option<&[u8]>) -> Result<()> {
    let write = || -> io::Result<()> {
        let as_folder = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let mut folder = openat(CWD, root, as_folder, Mode::empty())?;
        for part in path.parent().into_iter().flatten() {
            mkdirat(&folder, part, Mode::from_raw_mode(0o777)).ok();
            folder = openat(&folder, part, as_folder, Mode::empty())?;
        }
        let name = path.file_name().unwrap_or_default();
        let old = statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).ok();
        old.map_or(Ok(()), |_| unlinkat(&folder, name, AtFlags::empty()))?;
        let Some(contents) = contents else { return Ok(()) };
        let mode = Mode::from_raw_mode(old.map_or(0o666, |it| it.st_mode));
        let as_new = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        File::from(openat(&folder, name, as_new, mode)?).write_all(contents)
    };
    write().with_context(|| format!("cannot write {}", root.join(path).display()))
}

/// Removes a file, a link or a folder, whatever its permissions. Nothing there is no error.
pub fn remove(path: &Path) -> Result<()> {
    fn remove(path: &Path) -> io::Result<()> {
        if !path.symlink_metadata()?.is_dir() {
            return fs::remove_file(path);
        }
        fs::remove_dir_all(path).or_else(|_| {
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        })
    }
    match remove(path) {
        // Codex's sandbox mounts empty folders, such as `.agents`, in each tree.
        Err(error) if matches!(error.kind(), NotFound | ResourceBusy) => Ok(()),
        gone => gone.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// A file's bytes, or `None` if it does not exist.
pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == NotFound => Ok(None),
        bytes => bytes.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// When `file` was last written, or `None` if it does not exist. A link is not followed.
pub fn modified(file: &Path) -> Option<SystemTime> {
    file.symlink_metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Whether an error's text tells of a full disk. Git tells it in no other way.
pub fn is_disk_full_message(text: &str) -> bool {
    let phrases = ["No space left on device", "Disk quota exceeded", "Out of diskspace"];
    phrases.iter().any(|words| text.contains(words))
}

/// The temporary file to which a file's next contents are written. Its name is always the same, so
/// the next write cleans up what a kill has left in a user's tree.
pub fn draft_of(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{name:.50}.artel-draft"))
}

/// Opens the draft, empty, and locked against other writers.
fn lock_draft(draft: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create(true).mode(0o600).custom_flags(OFlags::NOFOLLOW.bits() as i32);
    loop {
        let file = options.open(draft)?;
        file.lock()?;
        // While we waited for the lock, the previous writer may have renamed the file that we
        // opened into place. If so, open the draft again.
        let ours = file.metadata()?;
        if draft.symlink_metadata().is_ok_and(|named| named.ino() == ours.ino()) {
            return if ours.len() == 0 { Ok(file) } else { file.set_len(0).map(|()| file) };
        }
    }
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
    // Linux also gives up after 40 links.
    follow(path, &mut 40)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn a_write_beneath_a_folder_follows_no_link_and_keeps_a_files_mode() {
        let folder = tempfile::tempdir().unwrap();
        let [root, outside] = ["root", "outside"].map(|name| folder.path().join(name));
        replace(&outside.join("file"), "precious").unwrap();
        replace_with_mode(&root.join("script"), "old", 0o700).unwrap();
        symlink(&outside, root.join("folder")).unwrap();
        symlink(outside.join("file"), root.join("link")).unwrap();

        let write = |path: &str| write_beneath(&root, path.as_ref(), Some(b"new"));
        assert!(write("folder/file").is_err());
        ["link", "script", "new/file"].into_iter().try_for_each(write).unwrap();
        assert_eq!(fs::read(outside.join("file")).unwrap(), b"precious");
        assert_eq!(fs::read(root.join("link")).unwrap(), b"new");
        assert_eq!(root.join("script").metadata().unwrap().mode() & 0o777, 0o700);
    }
}
