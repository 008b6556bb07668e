//! The verbs with which an executor works on a task: `claim`, `release`, `run` and `submit`.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    input::Breaks,
    job::JobOptions,
    verb::Verb,
};
use crate::{
    board::{ids::TaskId, limits},
    ops::{claim, job_inputs::JobKind, run, submit},
    view::Reply,
};
use anyhow::Result;
use std::path::PathBuf;

/// Take a task, and check out its branch in your worktree
///
/// With no id: the task that you hold, else your rework, else the most urgent ready task.
#[derive(Debug, clap::Args)]
pub struct Claim {
    /// The task
    id: Option<TaskId>,
}

impl Verb for Claim {
    const GROUP: Group = Group::Executor;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("Take your rework, or else the most urgent ready task", "git artel claim"),
        ("Take task 12", "git artel claim 12"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.unfetched(|cx| claim::claim(cx, self.id))
    }
}

/// Give a task back; the next claim resumes its commits
#[derive(Debug, clap::Args)]
pub struct Release {
    /// The task [default: the one that you work on]
    id: Option<TaskId>,
}

impl Verb for Release {
    const GROUP: Group = Group::Executor;
    const EXAMPLES: &[Example] = &[("Give back the task that you hold", "git artel release")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| claim::release(cx, self.id))
    }
}

/// Run a command with its own temp folder, ports and run id, and exit as it does
#[derive(Debug, clap::Args)]
pub struct RunCommand {
    #[command(flatten)]
    job: JobOptions,
    /// The command and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Verb for RunCommand {
    const GROUP: Group = Group::Executor;
    const EXAMPLES: &[Example] =
        &[("Run the tests without colliding with another session's", "git artel run npm test")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.unfetched(|cx| {
            self.job
                .wait_for(call, cx, (JobKind::Run, (self, &cx.dir)), || run::run(cx, &self.command))
        })
    }
}

/// Hand in your committed work, with proof that its tests can fail
///
/// It runs the tests on the commit, and then on a control break, which they must catch. That is the
/// break that you give, or else the revert of your change.
#[derive(Debug, clap::Args)]
pub struct Submit {
    /// What the tests are meant to guard; - reads it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    guards: Option<String>,
    /// Read that text from a file
    #[arg(long, value_name = "FILE", conflicts_with = "guards")]
    guards_file: Option<PathBuf>,
    #[command(flatten)]
    breaks: Breaks,
    /// Ask the coordinator to land the changes to registry files
    #[arg(long)]
    registries: bool,
    #[command(flatten)]
    job: JobOptions,
}

impl Verb for Submit {
    const GROUP: Group = Group::Executor;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        (
            "Submit the task that you hold",
            "git artel submit --guards 'free shipping from a total of 50'",
        ),
        (
            "Supply the control break yourself",
            "git artel submit --replace src/lib.rs 'total >= 50' 'total > 50'",
        ),
    ];

    fn may_be_served(&self) -> bool {
        true
    }

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| {
            let request = submit::Request {
                guards: call.text(self.guards.as_ref(), self.guards_file.as_ref(), limits::TEXT)?,
                breaks: self.breaks.read(call, cx.store.repo.work_dir())?,
                registries: self.registries,
            };
            self.job.wait_for(call, cx, (JobKind::Submit, (self, &request)), || {
                submit::submit(cx, &request, &call.progress())
            })
        })
    }
}
