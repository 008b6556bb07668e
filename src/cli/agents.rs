//! Verbs that make an agent client, and the night, ready.

use super::{Call, Run, input::one_of, job::Patience};
use crate::{
    harness::Client,
    ops::{basis::Work, doctor, prime, setup},
    view::Reply,
};
use anyhow::Result;

/// Print this session's standing rules and its present job
#[derive(Debug, clap::Args)]
pub struct Prime {}

impl Run for Prime {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.unfetched(prime::prime)
    }
}

/// Give an agent client the crew's hooks, MCP server and instructions
///
/// They are merged into the client's files in the main checkout and in each session's tree, also
/// those made later. Running it again changes nothing.
#[derive(Debug, clap::Args)]
pub struct Setup {
    /// The agent client
    #[arg(ignore_case = true, value_parser = one_of::<Client>(Client::WORDS))]
    client: Client,
    /// Take them out again, and leave your own settings as they were
    #[arg(long)]
    remove: bool,
}

impl Run for Setup {
    fn run(&self, call: &Call) -> Result<Reply> {
        let operation = if self.remove { setup::remove } else { setup::setup };
        call.read(|cx| operation(cx, self.client))
    }
}

/// Say what would stall the night, and how to mend it
///
/// Exits 6 if it finds a problem. It runs the tests on the base, in a lab: as the gate does, and in
/// the sandbox.
#[derive(Debug, clap::Args)]
pub struct Doctor {
    /// Do not run the check
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    patience: Patience,
}

impl Run for Doctor {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| {
            self.patience
                .wait_for(call, cx, (Work::Doctor, self), || doctor::doctor(cx, !self.quick))
        })
    }
}
