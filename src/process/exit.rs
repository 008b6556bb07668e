//! Waits for a child process in short stretches, so that the caller can watch over it in between.

use std::{
    io,
    process::{Child, ExitStatus},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

/// The end of a child process. Use it on the thread that made it.
pub(super) struct Exit(Receiver<io::Result<ExitStatus>>);

impl Exit {
    pub fn of(mut child: Child) -> Exit {
        let ((sender, receiver), waiter) = (mpsc::channel(), thread::current());
        thread::spawn(move || {
            sender.send(child.wait()).ok();
            waiter.unpark();
        });
        Exit(receiver)
    }

    /// The child's status, if it ends within `pause`. Another thread that has news for this one can
    /// cut the pause short with [`unpark`](thread::Thread::unpark).
    pub fn within(&self, pause: Duration) -> Option<io::Result<ExitStatus>> {
        self.0.try_recv().ok().or_else(|| {
            thread::park_timeout(pause);
            self.0.try_recv().ok()
        })
    }
}
