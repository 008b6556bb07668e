//! A run that stays alive and answers each request line with a reply line, through two named pipes.
//! Warm runners are driven this way.

use super::{
    handle::Handle,
    process_tree::SAMPLE_INTERVAL,
    program::command_in,
    series::Ended,
    usage::{Meter, Stop, Usage},
};
use anyhow::{Context, Result, ensure};
use rustix::fs::OFlags;
use std::{
    fs::File,
    io::{BufRead, BufReader, ErrorKind, Write},
    os::unix::fs::OpenOptionsExt,
    panic::resume_unwind,
    path::Path,
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

const PIPES: [&str; 2] = ["jobs", "replies"];
/// We write this line to the reply pipe once the run has ended, to stop the thread that reads it.
const LAST_LINE: &str = "\0";

pub struct Server {
    handle: Arc<Handle>,
    run: JoinHandle<Result<Ended>>,
    requests: File,
    replies: Receiver<String>,
}

pub enum Response {
    Reply(String),
    /// The server passed a bound before it replied.
    Stopped(Stop),
    /// The run ended without a reply.
    Ended,
}

/// What came of a request, and the most that the server used meanwhile.
pub struct Answer {
    pub response: Response,
    pub used: Usage,
}

impl Server {
    /// Makes the pipes in `folder`, and starts `run` on a thread of its own.
    pub fn start(
        folder: &Path,
        run: impl FnOnce(&Handle) -> Result<Ended> + Send + 'static,
    ) -> Result<Server> {
        let made = command_in(folder, "mkfifo").args(PIPES).status();
        ensure!(made.context("cannot start mkfifo")?.success(), "cannot make pipes in {folder:?}");
        // Opening a named pipe for both reading and writing does not wait for the other side.
        let open = |name: &str, flags: OFlags| {
            let mut options = File::options();
            options.read(true).write(true).custom_flags(flags.bits() as i32).open(folder.join(name))
        };
        let requests = open(PIPES[0], OFlags::NONBLOCK)?;
        let mut pipe = open(PIPES[1], OFlags::empty())?;
        let (lines, (sender, replies)) = (BufReader::new(pipe.try_clone()?), mpsc::channel());
        thread::spawn(move || {
            let lines = lines.split(b'\n').map_while(Result::ok);
            let lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
            lines.take_while(|line| !line.ends_with(LAST_LINE)).for_each(|it| _ = sender.send(it));
        });
        let handle = Arc::new(Handle::default());
        let shared = Arc::clone(&handle);
        let run = thread::spawn(move || {
            let ended = run(&shared);
            writeln!(pipe, "{LAST_LINE}")?;
            ended
        });
        Ok(Server { handle, run, requests, replies })
    }

    /// Sends `request`, and waits up to `limit` for a line. Time in which the run is still waiting
    /// to start, as for a slot, is not counted. `bounds` apply to the server's memory, and to what
    /// it writes from now on, in `dir` or elsewhere.
    pub fn ask(
        &mut self,
        request: &str,
        dir: &Path,
        limit: Duration,
        bounds: Option<Usage>,
    ) -> Result<Answer> {
        let (mut unsent, mut began) = (request.as_bytes(), Instant::now());
        let mut meter = Meter::start(&[dir], bounds).counting_from_first_sample();
        // Twice the bound, so that a request which passes it is stopped here first.
        self.handle.limit_memory(bounds.map(|it| it.memory.saturating_mul(2)));
        let response = loop {
            match self.requests.write(unsent) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                sent => unsent = &unsent[sent?..],
            }
            match self.replies.recv_timeout(if unsent.is_empty() {
                SAMPLE_INTERVAL
            } else {
                SAMPLE_INTERVAL / 25
            }) {
                Ok(line) => break Response::Reply(line),
                Err(RecvTimeoutError::Disconnected) => break Response::Ended,
                Err(RecvTimeoutError::Timeout) => {}
            }
            match self.handle.root() {
                None => began = Instant::now(),
                Some(_) if began.elapsed() > limit => break Response::Stopped(Stop::Time),
                Some(root) => _ = meter.sample(root),
            }
            if let Some(stop) = meter.exceeded {
                break Response::Stopped(stop);
            }
        };
        Ok(Answer { response, used: meter.used })
    }

    /// Kills the run, unless it has ended by itself.
    pub fn end(self) -> Result<Ended> {
        self.handle.request_kill();
        self.run.thread().unpark();
        self.run.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
