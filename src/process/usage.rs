//! Measures the memory that a run uses and the bytes that it writes, and notices when either passes
//! its bound. This is what stops a break (a deliberate fault) that allocates or writes without end.

use super::{handle::Handle, process_tree::ProcessTree};
use rustix::process::Pid;
use serde::{Deserialize, Serialize};
use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::SystemTime,
};
use walkdir::WalkDir;

/// What the smallest file or folder is counted as, so that endless empty files add up too.
const SMALLEST_FILE: u64 = 4096;
/// The run's folders are measured each time that their disk has lost this much more free space.
const MEASURE_EVERY: u64 = 128 << 20;

/// Amounts in bytes: either what a run used, or the most that it may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The resident memory of all its processes, at its highest.
    pub memory: u64,
    pub written: u64,
}

/// Why a run was stopped before its end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stop {
    Time,
    Memory,
    Writes,
    /// The run killed the sandbox's supervisor, as `kill -9 -1` does.
    LostSupervisor,
}

/// Samples the usage of one run.
pub(super) struct Meter {
    bounds: Option<Usage>,
    pub used: Usage,
    memory_now: u64,
    /// The first bound that the run went past.
    pub exceeded: Option<Stop>,
    tree: Option<(Pid, ProcessTree)>,
    disks: Vec<Disk>,
    began: SystemTime,
    /// What the processes had written before we began. It is `None` until the first sample sets it.
    written_before: Option<u64>,
}

/// A folder that the run writes in. The system's own count of writes misses space that is only
/// reserved, and macOS keeps no count. The disk's free space shows both, but other programs use it
/// too, so a drop in it is only the cue to add up the folder's new files.
struct Disk {
    folder: PathBuf,
    free_at_last_measure: u64,
    new_bytes: u64,
}

impl Meter {
    pub fn start(folders: &[&Path], bounds: Option<Usage>) -> Meter {
        let disk = |folder: &&Path| Disk {
            folder: folder.into(),
            free_at_last_measure: free_space(folder),
            new_bytes: 0,
        };
        Meter {
            bounds,
            used: Usage::default(),
            memory_now: 0,
            exceeded: None,
            tree: None,
            disks: folders.iter().map(disk).collect(),
            began: SystemTime::now(),
            written_before: Some(0),
        }
    }

    /// Leaves out what was written before the first sample, for processes that were already
    /// running.
    pub fn counting_from_first_sample(self) -> Meter {
        Meter { written_before: None, ..self }
    }

    /// Takes a [`sample`](Meter::sample), and says whether the run is past a bound or `handle` asks
    /// for its end.
    pub fn must_end(&mut self, root: Pid, handle: Option<&Handle>) -> bool {
        self.sample(root) || handle.is_some_and(|it| it.must_end(root, self.memory_now))
    }

    /// Measures `root` with all that it has started, and says whether the run is past a bound.
    pub fn sample(&mut self, root: Pid) -> bool {
        self.tree.take_if(|(known, _)| *known != root);
        let members = self.tree.get_or_insert_with(|| (root, ProcessTree::of(root))).1.members();
        let in_all: u64 = members.iter().map(|member| member.written()).sum();
        let counted = in_all.saturating_sub(*self.written_before.get_or_insert(in_all));
        let on_disk = self.disks.iter_mut().map(|disk| disk.new_bytes(self.began)).sum();
        self.memory_now = members.iter().map(|member| member.memory).sum();
        let used = &mut self.used;
        used.memory = used.memory.max(self.memory_now);
        used.written = used.written.max(counted).max(on_disk);
        self.exceeded = self.exceeded.or(match self.bounds {
            Some(bounds) if used.memory > bounds.memory => Some(Stop::Memory),
            Some(bounds) if used.written > bounds.written => Some(Stop::Writes),
            _ => None,
        });
        self.exceeded.is_some()
    }
}

impl Disk {
    fn new_bytes(&mut self, since: SystemTime) -> u64 {
        let free = free_space(&self.folder);
        if self.free_at_last_measure.saturating_sub(free) > MEASURE_EVERY {
            let since = since.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |it| it.as_secs());
            let entries = WalkDir::new(&self.folder).into_iter().flatten();
            let files = entries.filter_map(|entry| entry.metadata().ok());
            let new = files.filter(|file| file.ctime() >= since as i64);
            self.new_bytes = new.map(|file| (file.blocks() * 512).max(SMALLEST_FILE)).sum();
            self.free_at_last_measure = free;
        }
        self.free_at_last_measure = self.free_at_last_measure.max(free);
        self.new_bytes
    }
}

/// A number that falls as bytes are written or files are made on the folder's disk.
fn free_space(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(0, |disk| {
        let inodes = disk.f_ffree.min(1 << 48) * SMALLEST_FILE;
        disk.f_bfree.saturating_mul(disk.f_frsize).saturating_add(inodes)
    })
}
