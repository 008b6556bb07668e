//! The verbs `up` and `down` start and stop an unattended crew. Each keeper (a session's supervisor
//! process) is `up` too, with the hidden option `--keep`.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    input::one_of,
    verb::Verb,
};
use crate::{
    board::limits,
    harness::Client,
    ops::{Context, up},
    view::{Printed, Reply},
};
use anyhow::Result;
use std::io::Write;

/// Start a crew of agents that works unattended (owner)
///
/// A coordinator, an observer and the executors each get a worktree and a keeper. That is a process
/// which runs the agent only when there is work, restarts it, and waits out rate limits. If you run
/// this again, it starts only the keepers that are missing.
#[derive(Debug, clap::Args)]
pub struct Up {
    /// What you want by the morning, as for `git artel goal`; - reads it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// The client [default: the one that was set up]
    #[arg(long, value_name = "CLIENT", ignore_case = true, value_parser = one_of::<Client>())]
    agent: Option<Client>,
    /// Any other agent, as a shell command; the prompt is on stdin and in ARTEL_PROMPT
    #[arg(long, value_name = "CMD", conflicts_with_all = ["agent", "arguments", "skip_permissions"])]
    command: Option<String>,
    /// How many executors [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    executors: Option<u8>,
    /// Stop at this time of day, such as 07:00, or after this long, such as 8h
    #[arg(long, value_name = "TIME")]
    until: Option<up::Until>,
    /// Use no tmux; each session has only its log
    #[arg(long)]
    headless: bool,
    /// Turn the client's permission checks off, and Codex's sandbox
    #[arg(long)]
    skip_permissions: bool,
    /// Further arguments for the client, such as its model
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<String>,
    /// Run as the keeper of the session that is speaking
    #[arg(long, hide = true)]
    keep: bool,
}

impl Verb for Up {
    const GROUP: Group = Group::Owner;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        (
            "Work until a goal is met",
            "git artel up --agent claude --goal 'Orders of 50 or more ship free'",
        ),
        (
            "Run three executors until the morning",
            "git artel up --agent claude --executors 3 --until 07:00",
        ),
        (
            "Run any other agent for eight hours",
            r#"git artel up --command 'my-agent --message "$ARTEL_PROMPT"' --until 8h"#,
        ),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        if self.keep {
            // Not through `call`, which would record a heartbeat for an agent that has done
            // nothing.
            let cx = Context::open(&call.dir, &call.caller)?;
            up::keep(&cx, &|line| _ = writeln!(std::io::stdout(), "{line}"))?;
            return Ok(Reply::fixed(Printed::default()));
        }
        let request = up::Request {
            agent: self.agent,
            arguments: self.arguments.clone(),
            command: self.command.clone(),
            executors: self.executors,
            until: self.until,
            is_headless: self.headless,
            is_unchecked: self.skip_permissions,
        };
        let goal = call.text(self.goal.as_ref(), None, limits::GOAL)?;
        call.with(|cx| up::up(cx, &request, goal.as_deref()))
    }
}

/// Stop what `up` started; tasks, worktrees and uncommitted files stay (owner)
#[derive(Debug, clap::Args)]
pub struct Down {}

impl Verb for Down {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[("Stop the crew; `git artel up` resumes it", "git artel down")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(up::down)
    }
}
