//! Verbs that only read.

use super::{Call, Run, input::one_of};
use crate::{
    board::{
        card::State,
        ids::{Name, TaskId},
    },
    ops::{read, status},
    view::Reply,
};
use anyhow::Result;

#[derive(Debug, clap::Args)]
pub struct Rows {
    /// Do not stop at 20 rows
    #[arg(long)]
    pub all: bool,
}

/// Show the crew, the counts of tasks, and how the target stands
#[derive(Debug, clap::Args)]
pub struct Status {}

impl Run for Status {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(status::status)
    }
}

/// List the tasks that can be claimed now, most urgent first
#[derive(Debug, clap::Args)]
pub struct Ready {
    #[command(flatten)]
    rows: Rows,
}

impl Run for Ready {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| read::ready(cx, self.rows.all))
    }
}

/// List tasks; a list that is cut short keeps those under way
#[derive(Debug, clap::Args)]
pub struct List {
    /// Only tasks in this state
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<State>(State::WORDS))]
    state: Vec<State>,
    #[command(flatten)]
    rows: Rows,
}

impl Run for List {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| read::list(cx, &self.state, self.rows.all))
    }
}

/// Show a task with its notes, evidence and survivors
#[derive(Debug, clap::Args)]
pub struct Show {
    /// The task
    id: TaskId,
    /// Also list each break that was caught, and the tests that caught it
    #[arg(long)]
    caught: bool,
}

impl Run for Show {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| if self.caught { read::show_caught } else { read::show }(cx, self.id))
    }
}

/// Show the board's journal, newest first
#[derive(Debug, clap::Args)]
pub struct Log {
    /// Only what happened to this task
    id: Option<TaskId>,
    /// This session's own journal: its mail, and what it saw and did in the ring
    #[arg(long, value_name = "NAME")]
    session: Option<Name>,
    #[command(flatten)]
    rows: Rows,
}

impl Run for Log {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| read::log(cx, self.id, self.session.as_ref(), self.rows.all))
    }
}
