//! Finds the processes that descend from one process, with their memory and writes. It is used to
//! measure a run, and to kill what a run leaves behind.

use rustix::process::{Pid, Signal, kill_process};
use std::{collections::HashMap, fs, path::Path, process::Command, time::Duration};

/// Linux lists processes in `/proc`. Elsewhere `ps` does, which costs more and knows no writes.
const HAS_PROC: bool = cfg!(target_os = "linux");
/// The time between two samples of a process tree.
pub const SAMPLE_INTERVAL: Duration = Duration::from_millis(if HAS_PROC { 25 } else { 200 });

/// A process, its process group, and all that they have started.
pub struct ProcessTree {
    root: i32,
    /// For each process that was alive at the last sample, whether it belongs to the tree. A member
    /// stays one when its parent dies, and an outsider is not read again.
    known: HashMap<i32, bool>,
}

#[derive(Debug, PartialEq)]
pub struct Member {
    id: i32,
    parent: i32,
    group: i32,
    /// Resident memory, in bytes.
    pub memory: u64,
}

impl ProcessTree {
    pub fn of(root: Pid) -> ProcessTree {
        ProcessTree { root: root.as_raw_pid(), known: HashMap::new() }
    }

    pub fn members(&mut self) -> Vec<Member> {
        let (alive, mut others) = if HAS_PROC { self.read_proc() } else { read_ps() };
        let before = std::mem::replace(&mut self.known, HashMap::with_capacity(alive.len()));
        self.known.extend(alive.into_iter().map(|id| (id, before.get(&id) == Some(&true))));
        let mut members = Vec::new();
        loop {
            let is_member = |id| id == self.root || self.known.get(&id) == Some(&true);
            let found: Vec<Member> = others
                .extract_if(.., |it| {
                    is_member(it.id) || is_member(it.parent) || it.group == self.root
                })
                .collect();
            if found.is_empty() {
                return members;
            }
            self.known.extend(found.iter().map(|member| (member.id, true)));
            members.extend(found);
        }
    }

    /// Kills every member but the root process itself.
    pub fn kill_descendants(&mut self) {
        let ids = self.members().into_iter().map(|member| member.id);
        for id in ids.filter(|id| *id != self.root).filter_map(Pid::from_raw) {
            kill_process(id, Signal::KILL).ok();
        }
    }

    /// The ids of all processes, and the details of those not known to be outsiders.
    fn read_proc(&self) -> (Vec<i32>, Vec<Member>) {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let alive: Vec<i32> =
            entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
        let read = |&id: &i32| {
            let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
            let stat = String::from_utf8_lossy(&stat);
            // The fields of proc_pid_stat(5) from the third on. The name before them can hold anything.
            let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
            let pages: u64 = fields.get(21)?.parse().ok()?;
            let memory = pages * rustix::param::page_size() as u64;
            Some(Member {
                id,
                parent: fields[1].parse().ok()?,
                group: fields[2].parse().ok()?,
                memory,
            })
        };
        let read = alive.iter().filter(|id| self.known.get(id) != Some(&false)).filter_map(read);
        let read = read.collect();
        (alive, read)
    }
}

impl Member {
    /// The bytes written by this process, and by the children that it has waited for.
    pub fn written(&self) -> u64 {
        let counts = fs::read_to_string(Path::new("/proc").join(self.id.to_string()).join("io"));
        let counts = counts.unwrap_or_default();
        // `wchar` misses what is written through a memory mapping, and `write_bytes` misses what
        // goes to a tmpfs, so the larger one counts.
        let count = |line: &str| match line.split_once(": ")? {
            ("wchar" | "write_bytes", bytes) => bytes.parse().ok(),
            _ => None,
        };
        counts.lines().filter_map(count).max().unwrap_or(0)
    }
}

fn read_ps() -> (Vec<i32>, Vec<Member>) {
    let columns = ["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "rss="];
    let table = Command::new("/bin/ps").args(columns).output().map(|it| it.stdout);
    let read = |line: &str| {
        let numbers: Vec<i32> = line.split_whitespace().flat_map(str::parse).collect();
        let [id, parent, group, kibibytes] = numbers[..] else { return None };
        Some(Member { id, parent, group, memory: u64::try_from(kibibytes).ok()? << 10 })
    };
    let table = String::from_utf8_lossy(&table.unwrap_or_default()).into_owned();
    let all: Vec<Member> = table.lines().filter_map(read).collect();
    (all.iter().map(|process| process.id).collect(), all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs ps"]
    fn ps_gives_what_the_system_says_of_this_process() {
        let (id, group) = (rustix::process::getpid(), rustix::process::getpgrp());
        let own = read_ps().1.into_iter().find(|it| it.id == id.as_raw_pid()).unwrap();
        let parent = Pid::as_raw(rustix::process::getppid());
        assert_eq!((own.parent, own.group), (parent, group.as_raw_pid()));
        assert!((1 << 20..1 << 34).contains(&own.memory), "{own:?}");
    }
}
