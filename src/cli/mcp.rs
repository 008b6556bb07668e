//! The verb that serves the others as tools.

use super::{Call, Cli, Run};
use crate::{
    board::span::Span,
    mcp::{self, Window},
    view::{Printed, Reply},
};
use anyhow::Result;
use clap::CommandFactory;

/// Serve the verbs of the caller's role as MCP tools, on stdin and stdout
///
/// An agent's client starts this. Each tool has the name and the arguments of its verb.
#[derive(Debug, clap::Args)]
pub struct Mcp {
    /// How long a call waits for a slow verb, which the same call then reattaches to
    #[arg(long, value_name = "DURATION", default_value = "40s")]
    timeout: Span,
}

impl Run for Mcp {
    fn run(&self, call: &Call) -> Result<Reply> {
        let window =
            Window::new(Cli::command(), call.dir.clone(), call.caller.clone(), self.timeout);
        // Even with --json, stdout is the protocol's alone.
        let printed = mcp::serve(window).map_or_else(Printed::from, |()| Printed::default());
        Ok(Reply::fixed(printed))
    }
}
