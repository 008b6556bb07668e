//! The verb `mcp` starts the server in `crate::mcp`, and gives it the parser from which it derives
//! its tools.

use super::{
    call::Call,
    help::{Example, Group},
    verb::Verb,
};
use crate::{
    board::span::Span,
    mcp::{self, Window},
    view::{Printed, Reply},
};
use anyhow::Result;

/// Serve the verbs of the caller's role as MCP tools, on stdin and stdout
///
/// An agent's client starts this. Each tool has the name and the arguments of its verb.
#[derive(Debug, clap::Args)]
pub struct Mcp {
    /// How long a call waits for a slow verb; repeating the call waits again
    #[arg(long, value_name = "DURATION", default_value = "40s")]
    timeout: Span,
}

impl Verb for Mcp {
    const GROUP: Group = Group::Tooling;
    const EXAMPLES: &[Example] =
        &[("The command to put in an agent client's MCP settings", "git artel mcp")];

    fn run(&self, call: &Call) -> Result<Reply> {
        let parser = (call.definition)().parser;
        let window = Window::new(parser, call.dir.clone(), call.caller.clone(), self.timeout);
        // Even with --json, stdout is the protocol's alone.
        let printed = mcp::serve(window).map_or_else(Printed::from, |()| Printed::default());
        Ok(Reply::fixed(printed))
    }
}
