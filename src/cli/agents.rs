//! The verbs `setup`, `doctor` and `prime`. They prepare an agent client, the repository and an
//! agent for unattended work.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    input::one_of,
    job::JobOptions,
    verb::Verb,
};
use crate::{
    harness::Client,
    ops::{
        doctor::{self, Depth},
        job_inputs::JobKind,
        prime, setup,
    },
    view::Reply,
};
use anyhow::Result;

/// Print this session's rules and its current job
#[derive(Debug, clap::Args)]
pub struct Prime {}

impl Verb for Prime {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] =
        &[("Remind an agent of its rules, after it has lost its context", "git artel prime")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.unfetched(prime::prime)
    }
}

/// Configure an agent client with artel's hooks, MCP server and rules
///
/// They are merged into the client's own files, in the main checkout and in each session's
/// worktree, including worktrees made later. Running it again changes nothing.
#[derive(Debug, clap::Args)]
pub struct Setup {
    /// The agent client
    #[arg(ignore_case = true, value_parser = one_of::<Client>())]
    client: Client,
    /// Remove what setup added, and leave your own settings as they were
    #[arg(long)]
    remove: bool,
}

impl Verb for Setup {
    const GROUP: Group = Group::Owner;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("Set up Claude Code", "git artel setup claude"),
        ("Undo that", "git artel setup claude --remove"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let operation = if self.remove { setup::remove } else { setup::setup };
        call.read(|cx| operation(cx, self.client))
    }
}

/// Find problems that would stop an unattended crew, and say how to fix them
///
/// It also runs the tests on the base commit in a temporary worktree, both as merge does and in the
/// sandbox. It exits 6 if it finds a problem.
#[derive(Debug, clap::Args)]
pub struct Doctor {
    /// Do not run the tests
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    job: JobOptions,
}

impl Verb for Doctor {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[
        ("Check everything before you leave the crew alone", "git artel doctor"),
        ("The same, without running the tests", "git artel doctor --quick"),
    ];

    fn may_be_served(&self) -> bool {
        true
    }

    fn run(&self, call: &Call) -> Result<Reply> {
        let depth = if self.quick { Depth::Quick } else { Depth::Full };
        call.with(|cx| {
            self.job.wait_for(call, cx, (JobKind::Doctor, self), || {
                let _shown = call.busy_with("the checks");
                doctor::doctor(cx, depth)
            })
        })
    }
}
