//! One finished run: what it showed, and its log.

use super::{isolation::Step, runner, workshop::Workshop};
use crate::{
    board::{
        evidence::{Outcome, Run},
        ids::{one_line, sha256},
        pattern::pattern,
        span::Span,
    },
    process::{file::replace, guarded::Finished},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{fs, path::PathBuf, time::Duration};

const TAIL_LINES: usize = 15;
const TAIL_COLUMNS: usize = 300;
/// The oldest logs go when all of them take more.
const LOG_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    pub run: Run,
    /// It exited 0, and is not known to have run no tests.
    pub green: bool,
    pub log: PathBuf,
    /// The last lines of the output, for an error message. They can hold secrets.
    pub tail: String,
    pub timed_out: bool,
    /// `None` if the output is of no runner that we know.
    pub tests_ran: Option<bool>,
    pub build_failed: bool,
    /// How often its output speaks of trouble outside the code.
    troubles: usize,
}

impl Checked {
    /// What this run says of a break, given a green run of the same command without it.
    pub(super) fn outcome(&self, unbroken: &Checked) -> Outcome {
        if self.timed_out {
            Outcome::Timeout
        } else if self.green {
            Outcome::Survived
        } else if self.build_failed || !self.tests_ran.unwrap_or(unbroken.tests_ran.is_none()) {
            Outcome::Unviable
        } else {
            Outcome::Caught
        }
    }

    /// Whether something but the break may have turned it red. The names of green tests speak of
    /// trouble too, so only what goes beyond the unbroken run counts.
    pub(super) fn is_doubtful(&self, unbroken: &Checked) -> bool {
        self.run.exit.is_none() || self.run.failing.is_empty() || self.troubles > unbroken.troubles
    }

    /// The runner started, and found nothing to run.
    pub fn found_no_tests(&self) -> bool {
        self.tests_ran == Some(false) && !self.build_failed && !self.timed_out
    }
}

impl Workshop {
    /// Reads a run's output, and keeps it as a log.
    pub(super) fn record(&self, command: &str, step: Step, finished: Finished) -> Result<Checked> {
        let Finished { exit, timed_out, output, took } = finished;
        let digest = sha256(&output);
        let log = self.state.join("logs").join(format!("{digest}.log"));
        replace(&log, &output)?;
        let text = String::from_utf8_lossy(&output);
        let reading = runner::read(&text);
        let passed = exit == Some(0);
        let (tests_ran, build_failed) = match step {
            Step::Check => (reading.tests_ran, reading.build_failed && !passed),
            Step::Preparation => (None, !passed),
        };
        let summary = match timed_out {
            true => format!("timed out after {}", Span(Duration::from_secs(took.as_secs().max(1)))),
            false => reading.summary,
        };
        Ok(Checked {
            green: passed && tests_ran != Some(false),
            troubles: troubles(&text),
            run: Run {
                command: command.into(),
                exit,
                summary,
                failing: reading.failing,
                millis: took.as_millis().try_into()?,
                sha256: digest,
            },
            log,
            tail: tail(&text),
            timed_out,
            tests_ran,
            build_failed,
        })
    }

    pub(super) fn prune_logs(&self) {
        let entries = fs::read_dir(self.state.join("logs")).into_iter().flatten().flatten();
        let about = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().max(4096), entry.path()))
        };
        let mut logs: Vec<_> = entries.filter_map(about).collect();
        logs.sort();
        let mut total = 0;
        for (_, size, path) in logs.into_iter().rev() {
            total += size;
            if total > LOG_BYTES {
                let _ = fs::remove_file(path);
            }
        }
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

fn tail(output: &str) -> String {
    let shown = |line: &str| {
        let plain = pattern!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(line, "").replace('\t', "    ");
        one_line(&plain.chars().take(TAIL_COLUMNS).collect::<String>())
    };
    let mut lines: Vec<_> = output.trim_end().lines().rev().take(TAIL_LINES).map(shown).collect();
    lines.reverse();
    lines.join("\n")
}
