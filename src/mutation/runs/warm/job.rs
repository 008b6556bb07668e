//! The input and the result of one job of a warm runner, as the verifier sees them.
//! `runners::protocol` has the messages that are actually sent.

use super::super::checked::Checked;
use crate::{
    mutation::runners::protocol::{Event, Job, Mode, Selected},
    process::usage::Usage,
    worktree::warm::{Launch, Texts},
};
use std::time::Duration;

/// The code that a job runs.
#[derive(Clone)]
pub(in crate::mutation) enum Input {
    Unbroken,
    /// The commit, with these files replaced.
    Texts(Texts),
    /// The break with this index, which the build holds behind a switch.
    Switched(usize),
    /// A build of its own, for code that cannot be switched. It gets a runner of its own.
    Built(Launch),
}

/// What a job is to run, and its limits. The fields mean what those of [`Job`] do.
pub(in crate::mutation) struct JobSpec<'a> {
    pub input: &'a Input,
    pub tests: Option<Vec<Selected>>,
    pub mode: Mode,
    pub reload: bool,
    pub time: Duration,
    pub usage: Option<Usage>,
}

/// A finished job: its parsed run, and the events that the runner reported.
pub(in crate::mutation) struct JobResult {
    pub checked: Checked,
    pub events: Vec<Event>,
}

impl<'a> JobSpec<'a> {
    pub fn new(input: &'a Input, tests: Option<Vec<Selected>>, time: Duration) -> JobSpec<'a> {
        JobSpec { input, tests, mode: Mode::FirstFailure, reload: false, time, usage: None }
    }

    pub fn texts(&self) -> &Texts {
        static NONE: Texts = Texts::new();
        if let Input::Texts(texts) = self.input { texts } else { &NONE }
    }

    pub fn job(&self, time: Duration) -> Job {
        Job {
            changed: self.texts().keys().cloned().collect(),
            tests: self.tests.clone(),
            mode: self.mode,
            switch: if let Input::Switched(index) = self.input { Some(*index) } else { None },
            reload: self.reload,
            millis: time.as_millis().try_into().unwrap_or(u64::MAX),
        }
    }
}

impl JobResult {
    pub fn has_reloaded(&self) -> bool {
        self.events.iter().any(|it| matches!(it, Event::Reloaded { reloaded: true }))
    }
}
