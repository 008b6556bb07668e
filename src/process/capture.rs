//! Collects a run's output in bounded memory. Of a very long output, it keeps the beginning and the
//! end.

use std::{
    collections::VecDeque,
    io::{self, PipeReader, Write},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::Duration,
};

/// How many bytes are kept at each end.
const KEPT: usize = crate::board::limits::OUTPUT.bytes;

pub(super) struct Capture {
    ends: Shared,
    closed: mpsc::Receiver<()>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Ends>>);

#[derive(Default)]
struct Ends {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Capture {
    pub fn start(mut pipe: PipeReader) -> Capture {
        let ends = Shared::default();
        let mut sink = ends.clone();
        let (close, closed) = mpsc::channel();
        thread::spawn(move || {
            let _ = io::copy(&mut pipe, &mut sink);
            close.send(())
        });
        Capture { ends, closed }
    }

    /// Returns the output. Call it once the run's process group has ended. A daemon that left the
    /// group may keep the pipe open for ever, so this waits only briefly for the pipe to close.
    pub fn finish(self) -> Vec<u8> {
        let _ = self.closed.recv_timeout(Duration::from_secs(1));
        let Ends { mut head, tail, dropped } =
            std::mem::take(&mut *self.ends.0.lock().unwrap_or_else(PoisonError::into_inner));
        if dropped > 0 {
            head.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        head.extend(tail);
        head
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut ends = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT - ends.head.len()));
        ends.head.extend(head);
        ends.tail.extend(tail);
        let excess = ends.tail.len().saturating_sub(KEPT);
        ends.tail.drain(..excess);
        ends.dropped += excess;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
