//! The executor's verbs.

use super::{Call, Run, input::Breaks, job::Patience};
use crate::{
    board::{ids::TaskId, limits},
    ops::{basis::Work, claim, run, submit},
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

impl Run for Claim {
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

impl Run for Release {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| claim::release(cx, self.id))
    }
}

/// Run a command with its own temp folder, ports and run id, and exit as it does
#[derive(Debug, clap::Args)]
pub struct RunCommand {
    #[command(flatten)]
    patience: Patience,
    /// The command and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Run for RunCommand {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.unfetched(|cx| {
            self.patience
                .wait_for(call, cx, (Work::Run, (self, &cx.dir)), || run::run(cx, &self.command))
        })
    }
}

/// Hand in your committed work, with proof that its tests can go red
///
/// Runs the check on the commit, then a control break that the tests must catch: the one that you
/// give, or else the revert of the change.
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
    patience: Patience,
}

impl Run for Submit {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| {
            let request = submit::Request {
                guards: call.text(self.guards.as_ref(), self.guards_file.as_ref(), limits::TEXT)?,
                breaks: self.breaks.read(call, cx.store.repo.work_dir())?,
                registries: self.registries,
            };
            self.patience.wait_for(call, cx, (Work::Submit, (self, &request)), || {
                submit::submit(cx, &request, &call.progress())
            })
        })
    }
}
