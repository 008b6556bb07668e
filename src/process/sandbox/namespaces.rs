//! Confines a run with Linux namespaces. The run gets a view of the file system in which everything
//! is read-only, except the policy's writable paths and some overlays whose changes live in memory.

use super::policy::{Policy, SHARED_MEMORY};
use crate::board::pattern::pattern;
use anyhow::{Context, Result};
use rustix::{
    fs::{CWD, Mode, OFlags},
    io::Errno,
    mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags},
    process::{getegid, geteuid},
    thread::{self, CapabilitySet, CapabilitySets, UnshareFlags},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{CString, OsString},
    fs::{self, File},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{
            ffi::OsStringExt,
            fs::{FileTypeExt, MetadataExt, chown, symlink},
        },
    },
    path::{Path, PathBuf},
};

/// In a folder that cannot have an overlay, a file up to this size is copied so that it can be written.
const LARGEST_COPY: u64 = 64 << 10;

/// Moves this process, which must have one thread, into the view that `policy` describes. `folder`
/// is the run's own.
pub(super) fn enter(policy: &Policy, folder: &Path, most_bytes: Option<u64>) -> Result<()> {
    let own = UnshareFlags::NEWNS | UnshareFlags::NEWIPC;
    if unshare(own).is_err() {
        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        let map = || {
            unshare(own | UnshareFlags::NEWUSER)?;
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
            fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
        };
        map().context("user namespaces are not allowed")?;
    }
    mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        .context("mounting is not allowed")?;
    let (mounts, sockets) = (mounts()?, sockets(&policy.overlaid));
    // A cloned mount stays writable when the mount that it came from is made read-only.
    let clone = |path: &PathBuf| clone(path).with_context(|| format!("cannot open {path:?}"));
    let writable: Vec<OwnedFd> = policy.writable.iter().map(clone).collect::<Result<_>>()?;
    let mut overlays = Overlays::new(&folder.join("overlays"), &mounts, most_bytes)?;
    make_read_only(&mounts)?;
    let sockets: Vec<_> =
        sockets.iter().filter_map(|path| Some((clone(path).ok()?, path))).collect();

    let is_covered = |path: &&PathBuf| {
        let is_above = |other: &PathBuf| other != *path && path.starts_with(other);
        path.parent().is_none()
            || policy.overlaid.iter().any(|it| it.parent().is_some() && is_above(it))
    };
    let outermost: BTreeSet<&PathBuf> =
        policy.overlaid.iter().filter(|it| !is_covered(it)).collect();
    // A folder whose overlay the kernel refuses stays read-only. Only if it refuses them all does
    // the mechanism count as unavailable.
    let made: Vec<Result<()>> = outermost.into_iter().map(|it| overlays.cover(it, it)).collect();
    made.into_iter().reduce(Result::or).transpose().context("overlays are not allowed")?;

    // `/dev/shm` gets an empty tmpfs folder, since an older C library accepts nothing else for
    // shared memory.
    let shared_memory = Path::new(SHARED_MEMORY);
    if !policy.overlaid.iter().any(|folder| folder.starts_with(shared_memory))
        && let Ok(empty) = overlays.folder_like(shared_memory)
    {
        mount::mount_bind(empty, shared_memory)?;
    }
    for (socket, path) in sockets {
        attach(socket, path).ok();
    }
    for (tree, path) in writable.into_iter().zip(&policy.writable) {
        attach(tree, path).with_context(|| format!("cannot make {path:?} writable"))?;
    }
    Ok(())
}

/// Makes the next child the first process of a PID namespace, with the right to mount its `/proc`.
pub(super) fn hide_other_processes() -> Result<()> {
    unshare(UnshareFlags::NEWPID).context("PID namespaces are not allowed")?;
    set_inheritable(CapabilitySet::SYS_ADMIN)?;
    Ok(thread::configure_capability_in_ambient_set(CapabilitySet::SYS_ADMIN, true)?)
}

/// Mounts the new PID namespace's `/proc`. The namespace's first process calls it.
pub(super) fn mount_own_proc() -> Result<()> {
    let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount::mount("proc", "/proc", "proc", flags, None).context("cannot mount /proc")?;
    set_inheritable(CapabilitySet::empty())
}

/// Keeps the programs that root starts from mounting, rebooting, or setting the clock. Any other
/// user has neither these capabilities nor the right to drop them, so errors are ignored.
pub(super) fn drop_system_capabilities() {
    let powers = CapabilitySet::SYS_ADMIN
        | CapabilitySet::SYS_BOOT
        | CapabilitySet::SYS_MODULE
        | CapabilitySet::SYS_RAWIO
        | CapabilitySet::SYS_TIME;
    powers.iter().for_each(|power| _ = thread::remove_capability_from_bounding_set(power));
}

fn set_inheritable(inheritable: CapabilitySet) -> Result<()> {
    Ok(thread::set_capabilities(
        None,
        CapabilitySets { inheritable, ..thread::capabilities(None)? },
    )?)
}

#[expect(deprecated, reason = "it is unsound only with the flag FILES, which is never given")]
fn unshare(flags: UnshareFlags) -> std::io::Result<()> {
    Ok(thread::unshare(flags)?)
}

/// Each mount point, with those of its flags that a remount must repeat.
type Mounts = BTreeMap<PathBuf, MountFlags>;

fn mounts() -> Result<Mounts> {
    let flag = |option: &str| match option {
        "ro" => MountFlags::RDONLY,
        "nosuid" => MountFlags::NOSUID,
        "nodev" => MountFlags::NODEV,
        "noexec" => MountFlags::NOEXEC,
        _ => MountFlags::empty(),
    };
    let table = fs::read("/proc/self/mountinfo")?;
    let read = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ').skip(4);
        let (path, options) = (unescape(fields.next()?), str::from_utf8(fields.next()?).ok()?);
        Some((path, options.split(',').map(flag).collect()))
    };
    Ok(table.split(|&byte| byte == b'\n').filter_map(read).collect())
}

/// Decodes a path from `mountinfo`, where a space, a tab, a line break or a backslash is written as
/// a backslash and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut path = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}

fn make_read_only(mounts: &Mounts) -> Result<()> {
    for (path, &flags) in mounts {
        let must_stay = path == Path::new("/proc") || path == Path::new("/dev/pts");
        if must_stay || flags.contains(MountFlags::RDONLY) {
            continue;
        }
        match mount::mount_remount(path, flags | MountFlags::BIND | MountFlags::RDONLY, "") {
            // The mount is hidden by another, closed to us, or dead. The command cannot reach it
            // either.
            Err(Errno::INVAL | Errno::NOENT | Errno::ACCESS | Errno::NOTCONN | Errno::STALE) => {}
            done => done.with_context(|| format!("cannot make {path:?} read-only"))?,
        }
    }
    Ok(())
}

/// The Unix sockets in these folders. A socket that is seen through an overlay refuses connections,
/// so each must be mounted on top of it.
fn sockets(folders: &[PathBuf]) -> BTreeSet<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let listed = pattern!(r"[0-9] (/.*)").captures_iter(&table).map(|it| PathBuf::from(&it[1]));
    let listed = BTreeSet::from_iter(listed).into_iter().filter_map(|it| it.canonicalize().ok());
    // `/proc/net/unix` lacks the sockets that a container has bound, so list the folders too.
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let seen = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_socket()));
    let is_inside = |path: &PathBuf| folders.iter().any(|folder| path.starts_with(folder));
    listed.filter(is_inside).chain(seen.map(|entry| entry.path())).collect()
}

fn clone(path: &Path) -> rustix::io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    mount::open_tree(CWD, path, flags | OpenTreeFlags::AT_RECURSIVE)
}

fn attach(tree: OwnedFd, at: &Path) -> rustix::io::Result<()> {
    mount::move_mount(tree, "", CWD, at, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)
}

/// An open folder, which stays reachable after a mount has covered its path. Its path in `/proc`
/// also has no comma or colon, which an overlay's options could not hold.
struct OpenFolder(OwnedFd);

impl OpenFolder {
    fn open(folder: &Path) -> Result<OpenFolder> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(OpenFolder(rustix::fs::open(folder, flags, Mode::empty())?))
    }

    fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }
}

struct Overlays<'a> {
    /// A tmpfs, which takes what is written to any overlay.
    store: OpenFolder,
    folders_made: usize,
    mounts: &'a Mounts,
    /// Whether we are root outside any user namespace. Anyone else must mount overlays with
    /// `userxattr`.
    is_machine_root: bool,
}

impl<'a> Overlays<'a> {
    fn new(at: &Path, mounts: &'a Mounts, most_bytes: Option<u64>) -> Result<Overlays<'a>> {
        fs::create_dir(at)?;
        let size =
            CString::new(most_bytes.map(|bytes| format!("size={bytes}")).unwrap_or_default())?;
        mount::mount("tmpfs", at, "tmpfs", MountFlags::empty(), &*size)
            .context("cannot mount a tmpfs")?;
        let all_users = u32::MAX.to_string();
        let is_machine_root = fs::read_to_string("/proc/self/uid_map")?.contains(&all_users);
        Ok(Overlays { store: OpenFolder::open(at)?, folders_made: 0, mounts, is_machine_root })
    }

    /// Shows the contents of `source` at `at`, and keeps changes from reaching them.
    fn cover(&mut self, source: &Path, at: &Path) -> Result<()> {
        let lower = OpenFolder::open(source)?;
        let upper = self.folder_like(&lower.path())?;
        if !self.mounts.keys().any(|mount| mount != at && mount.starts_with(at)) {
            let work = self.folder_like(&self.store.path())?;
            let [lower, upper, work] =
                [lower.path(), upper, work].map(|it| it.display().to_string());
            let attributes = if self.is_machine_root { "" } else { ",userxattr" };
            let options = format!("lowerdir={lower},upperdir={upper},workdir={work}{attributes}");
            let options = CString::new(options)?;
            return Ok(mount::mount("overlay", at, "overlay", MountFlags::empty(), &*options)?);
        }
        // An overlay would hide the mounts beneath it, so the folder is rebuilt entry by entry.
        let entries: Vec<_> = fs::read_dir(lower.path())?.collect::<Result<_, _>>()?;
        mount::mount_bind(&upper, at)?;
        for entry in entries {
            // What cannot be shown, such as a dead mount, could not be read outside either.
            self.show(&entry.path(), &at.join(entry.file_name())).ok();
        }
        Ok(())
    }

    /// Makes one entry of a rebuilt folder appear at `at`: as a copy if it is a link or a small
    /// file, as an overlay if it is a folder, and otherwise as a read-only mount.
    fn show(&mut self, source: &Path, at: &Path) -> Result<()> {
        let about = source.symlink_metadata()?;
        if about.is_symlink() {
            return Ok(symlink(fs::read_link(source)?, at)?);
        } else if about.is_file() && about.len() <= LARGEST_COPY {
            return Ok(fs::copy(source, at).map(drop)?);
        } else if about.is_dir() {
            fs::create_dir(at)?;
            if self.cover(source, at).is_ok() {
                return Ok(());
            }
        } else {
            File::create(at)?;
        }
        Ok(attach(clone(source)?, at)?)
    }

    /// Makes a new folder in the tmpfs with the owner and mode of `model`. An overlay's root takes
    /// both from its upper folder.
    fn folder_like(&mut self, model: &Path) -> Result<PathBuf> {
        self.folders_made += 1;
        let (folder, model) =
            (self.store.path().join(self.folders_made.to_string()), model.metadata()?);
        fs::create_dir(&folder)?;
        fs::set_permissions(&folder, model.permissions())?;
        // In a user namespace there is no other user to give it to.
        chown(&folder, Some(model.uid()), Some(model.gid())).ok();
        Ok(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_may_have_spaces_and_backslashes() {
        assert_eq!(unescape(br"/my\040disk/a\134b"), Path::new(r"/my disk/a\b"));
    }
}
