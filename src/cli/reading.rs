//! The verbs that only read the board: `status`, `ready`, `list`, `show` and `log`. None of them
//! uses the network.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    input::one_of,
    verb::Verb,
};
use crate::{
    board::{
        card::State,
        ids::{Name, TaskId},
    },
    ops::{
        read::{self, RowLimit},
        status,
    },
    view::Reply,
};
use anyhow::Result;

#[derive(Debug, clap::Args)]
pub struct Rows {
    /// Do not stop at 20 rows
    #[arg(long)]
    all: bool,
}

impl Rows {
    pub fn limit(&self) -> RowLimit {
        if self.all { RowLimit::All } else { RowLimit::Standard }
    }
}

/// Show the sessions, the counts of tasks, and the target branch
#[derive(Debug, clap::Args)]
pub struct Status {}

impl Verb for Status {
    const GROUP: Group = Group::Reader;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("See who is working on what", "git artel status"),
        ("The same, for a script", "git artel status --json"),
    ];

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

impl Verb for Ready {
    const GROUP: Group = Group::Reader;
    const EXAMPLES: &[Example] = &[("See what an executor could claim", "git artel ready")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| read::ready(cx, self.rows.limit()))
    }
}

/// List tasks; a list that is cut to 20 rows prefers those in progress
#[derive(Debug, clap::Args)]
pub struct List {
    /// Only tasks in this state
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<State>())]
    state: Vec<State>,
    #[command(flatten)]
    rows: Rows,
}

impl Verb for List {
    const GROUP: Group = Group::Reader;
    const EXAMPLES: &[Example] = &[
        ("List the tasks", "git artel list"),
        (
            "List all that wait to be verified or merged",
            "git artel list --state submitted,verified --all",
        ),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| read::list(cx, &self.state, self.rows.limit()))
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

impl Verb for Show {
    const GROUP: Group = Group::Reader;
    const EXAMPLES: &[Example] = &[
        ("Show task 12", "git artel show 12"),
        ("Also show which tests caught each break", "git artel show 12 --caught"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| if self.caught { read::show_caught } else { read::show }(cx, self.id))
    }
}

/// Show the board's journal, newest first
#[derive(Debug, clap::Args)]
pub struct Log {
    /// Only what happened to this task
    id: Option<TaskId>,
    /// Show this session's journal instead: its messages, and what it did about silent sessions
    #[arg(long, value_name = "NAME")]
    session: Option<Name>,
    #[command(flatten)]
    rows: Rows,
}

impl Verb for Log {
    const GROUP: Group = Group::Reader;
    const EXAMPLES: &[Example] = &[
        ("See the latest changes to the board", "git artel log"),
        ("See the whole history of task 12", "git artel log 12 --all"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| read::log(cx, self.id, self.session.as_ref(), self.rows.limit()))
    }
}
