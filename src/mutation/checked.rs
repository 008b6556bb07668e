//! One finished run: what it showed, and its log.

use super::{runner, secrets::Secrets};
use crate::{
    board::{
        evidence::{Outcome, Run},
        pattern::pattern,
        span::Span,
    },
    process::{
        guarded::Finished,
        sandbox::Denial,
        series::Ended,
        usage::{Stop, Usage},
    },
    worktree::{isolation::Task, lab::Ran, logs, pool::Pool},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{path::PathBuf, time::Duration};

/// A break's run may take this many times what the unbroken run took, of each thing, and a margin.
const ALLOWANCE: u32 = 3;
const TIME_MARGIN: Duration = Duration::from_secs(10);
const BYTES_MARGIN: u64 = 256 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    /// All that may leave this clone.
    pub run: Run,
    /// It exited 0, and is not known to have run no tests.
    pub green: bool,
    pub log: PathBuf,
    /// The last lines of the output, for a message to the caller. They never go on the board.
    pub tail: String,
    pub stop: Option<Stop>,
    /// `None` if the output is of no runner that we know.
    pub tests_ran: Option<bool>,
    pub build_failed: bool,
    pub(super) denials: Vec<Denial>,
    used: Usage,
    /// How often its output speaks of trouble outside the code.
    troubles: usize,
}

impl Checked {
    /// Reads a run's output, and keeps it as a log.
    pub(super) fn of(ran: Ran, pool: &Pool, secrets: &Secrets) -> Result<Checked> {
        let Ran { task, command, ended: Ended { finished, used, stop, denials, .. } } = ran;
        let Finished { exit, output, took, .. } = finished;
        let (exit, log) = (exit.filter(|_| stop.is_none()), pool.keep_log(&output)?);
        let text = String::from_utf8_lossy(&output);
        let reading = runner::read(&text, &|text| secrets.mask(text));
        let passed = exit == Some(0);
        let (tests_ran, build_failed) = match task {
            Task::Check => (reading.tests_ran, reading.build_failed && !passed),
            Task::Setup | Task::Build => (None, !passed),
        };
        let summary = match (stop, task, exit) {
            (Some(Stop::Time), ..) => {
                format!("timed out after {}", Span(Duration::from_secs(took.as_secs().max(1))))
            }
            (Some(Stop::Memory), ..) => format!("stopped at {} MiB of memory", used.memory >> 20),
            (Some(Stop::Writes), ..) => format!("stopped after writing {} MiB", used.written >> 20),
            (Some(Stop::LostSupervisor), ..) => "stopped, since it killed what ran it".into(),
            (None, Task::Setup, _) => "setup failed".into(),
            _ if !reading.summary.is_empty() => reading.summary,
            _ if build_failed => "it did not build".into(),
            (.., Some(code)) => format!("exit code {code}"),
            (.., None) => "killed by a signal".into(),
        };
        Ok(Checked {
            green: passed && tests_ran != Some(false),
            troubles: troubles(&text),
            run: Run {
                command,
                exit,
                summary,
                failing: reading.failing,
                millis: took.as_millis().try_into()?,
                sha256: log.sha256,
                confinement: None,
            },
            log: log.path,
            tail: logs::tail(&text, &|line| secrets.mask(line)),
            stop,
            tests_ran,
            build_failed,
            denials,
            used,
        })
    }

    /// The most time, memory and writes that a break may take, if this is the unbroken run.
    pub(super) fn allowance(&self) -> (Duration, Usage) {
        let bytes = |used: u64| used.saturating_mul(ALLOWANCE.into()).saturating_add(BYTES_MARGIN);
        let usage = Usage { memory: bytes(self.used.memory), written: bytes(self.used.written) };
        (Duration::from_millis(self.run.millis) * ALLOWANCE + TIME_MARGIN, usage)
    }

    /// What this run says of a break, given a green run of the same command without it.
    pub(super) fn outcome(&self, unbroken: &Checked) -> Outcome {
        if self.stop.is_some() {
            Outcome::Timeout
        } else if self.green {
            Outcome::Survived
        } else if self.build_failed
            || self.was_refused(unbroken)
            || !self.tests_ran.unwrap_or(unbroken.tests_ran.is_none())
        {
            Outcome::Unviable
        } else {
            Outcome::Caught
        }
    }

    /// Whether the sandbox may be what turned it red. Without the sandbox, the tests might have
    /// let the break pass.
    pub(super) fn was_refused(&self, unbroken: &Checked) -> bool {
        !self.green && self.denials.len() > unbroken.denials.len()
    }

    /// Whether something but the break may have turned it red. The names of green tests speak of
    /// trouble too, so only what goes beyond the unbroken run counts.
    pub(super) fn is_doubtful(&self, unbroken: &Checked) -> bool {
        self.run.exit.is_none() || self.run.failing.is_empty() || self.troubles > unbroken.troubles
    }

    /// The runner started, and found nothing to run.
    pub fn found_no_tests(&self) -> bool {
        self.tests_ran == Some(false) && !self.build_failed && self.stop.is_none()
    }
}

/// How often the output says what failing services and exhausted machines say.
fn troubles(output: &str) -> usize {
    let words = pattern!(
        r"(?ix-u) connect | econn | socket | address\ already | eaddr | no\ space | out\ of\ memory
        | too\ many\ open | timed\ out | timeout | killed | unavailable | broken\ pipe | database
        | docker | deadlock"
    );
    words.find_iter(output).count()
}
