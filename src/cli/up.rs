//! The verbs `up` and `down` start and stop an unattended crew. Each keeper (a session's supervisor
//! process) is `up` too, with the hidden option `--keep`.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    verb::Verb,
};
use crate::{
    board::limits,
    ops::{Context, up},
    ring::{budget::Budget, spend::Dollars},
    view::{Printed, Reply},
};
use anyhow::{Context as _, Result};
use std::io::Write;

/// Start a crew of agents that works unattended (owner)
///
/// A coordinator, an observer and the executors each get a worktree and a keeper. That is a process
/// which runs the agent only when a job needs a model, restarts it, and waits out rate limits. If you
/// run this again, it starts only the keepers that are missing, and goes on counting the night's spend.
#[derive(Debug, clap::Args)]
pub struct Up {
    /// What you want by the morning, as for `git artel goal`; - reads it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// The agent of all roles or of one: claude, codex, gemini or acp:COMMAND; observer=none uses no
    /// model [default: the client that was set up]
    #[arg(long, value_name = "[ROLE=]NAME")]
    agent: Vec<String>,
    /// The model of all roles or of one [default: the agent's own]
    #[arg(long, value_name = "[ROLE=]MODEL")]
    model: Vec<String>,
    /// Any other agent, as a shell command; the prompt is on stdin and in ARTEL_PROMPT
    #[arg(long, value_name = "CMD")]
    command: Option<String>,
    /// Start no model once the night has cost this many US dollars
    #[arg(long, value_name = "N", value_parser = dollars)]
    budget_usd: Option<Dollars>,
    /// Start no model once the night has used this many tokens, such as 5000000 or 5M
    #[arg(long, value_name = "N", value_parser = tokens)]
    budget_tokens: Option<u64>,
    /// Lift the budget that an earlier up gave
    #[arg(long, conflicts_with_all = ["budget_usd", "budget_tokens"])]
    no_budget: bool,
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
    /// Further arguments for the client
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<String>,
    /// Run as the keeper of the session that is speaking
    #[arg(long, hide = true)]
    keep: bool,
    /// Give the job of that keeper to its agent, over the Agent Client Protocol
    #[arg(long, hide = true)]
    drive: bool,
}

fn dollars(text: &str) -> Result<Dollars> {
    let amount = text.parse().ok().filter(|amount| *amount > Dollars::default());
    amount.context("give an amount above zero, such as 20 or 7.50")
}

fn tokens(text: &str) -> Result<u64> {
    let text = text.trim().to_lowercase().replace('_', "");
    let number = text.replace('k', "e3").replace('m', "e6").parse::<f64>().ok();
    let count =
        number.filter(|count| (1.0..1e18).contains(count)).map(|count| count.round() as u64);
    count.context("give a count above zero, such as 500000, 500k or 2.5M")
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
            "Spend at most about 20 dollars, with a cheaper model for the executors",
            "git artel up --agent claude --model executor=sonnet --budget-usd 20",
        ),
        (
            "Have another client review the work",
            "git artel up --agent claude --agent observer=codex --budget-tokens 20M",
        ),
        (
            "Run any other agent for eight hours",
            r#"git artel up --command 'my-agent --message "$ARTEL_PROMPT"' --until 8h"#,
        ),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        if self.keep || self.drive {
            // Not through `call`, which would record a heartbeat for an agent that has done
            // nothing.
            let cx = Context::open(&call.dir, &call.caller)?;
            let show = |line: &str| _ = writeln!(std::io::stdout(), "{line}");
            if self.keep { up::keep(&cx, &show) } else { up::drive(&cx, &show) }?;
            return Ok(Reply::fixed(Printed::default()));
        }
        let request = up::Request {
            choices: up::Choices {
                agents: self.agent.clone(),
                models: self.model.clone(),
                command: self.command.clone(),
                arguments: self.arguments.clone(),
            },
            executors: self.executors,
            until: self.until,
            is_headless: self.headless,
            is_unchecked: self.skip_permissions,
        };
        let goal = call.text(self.goal.as_ref(), None, limits::GOAL)?;
        let budget = Budget { usd: self.budget_usd, tokens: self.budget_tokens };
        let budget = (budget.is_set() || self.no_budget).then_some(budget);
        call.with(|cx| up::up(cx, &request, budget, goal.as_deref()))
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
