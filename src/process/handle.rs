//! A handle through which one thread finds and stops a run that another thread is waiting for.
//!
//! A [`Server`](super::server::Server) keeps one for its long-lived run. The run's thread polls it
//! each time that it measures the processes.

use rustix::process::Pid;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Handle {
    /// The id of the run's first process, or 0 until the run has started.
    root: AtomicI32,
    is_kill_requested: AtomicBool,
    /// In bytes. 0 means no limit.
    memory_limit: AtomicU64,
}

impl Handle {
    /// The run's first process, once the run has started.
    pub(super) fn root(&self) -> Option<Pid> {
        Pid::from_raw(self.root.load(Relaxed))
    }

    pub(super) fn request_kill(&self) {
        self.is_kill_requested.store(true, Relaxed);
    }

    /// Has the run killed if it ever uses more memory than this. Unlike the bounds of a request, the
    /// limit also holds between requests, for whatever one of them has left running.
    pub(super) fn limit_memory(&self, bytes: Option<u64>) {
        self.memory_limit.store(bytes.unwrap_or(0), Relaxed);
    }

    /// Polled by the run's thread, which passes the run's first process and its present memory use.
    pub(super) fn must_end(&self, root: Pid, memory: u64) -> bool {
        self.root.store(root.as_raw_pid(), Relaxed);
        self.is_kill_requested.load(Relaxed)
            || (1..memory).contains(&self.memory_limit.load(Relaxed))
    }
}
