//! The verbs by which sessions work together without the owner: the `next` loop, heartbeats,
//! messages, votes, and the owner's queue.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    input::{Reason, Text, free_text},
    job::JobOptions,
    reading::Rows,
    verb::Verb,
};
use crate::{
    board::{ids::TaskId, limits, span::Span},
    ops::{
        job_inputs::JobKind,
        ring::{mail, next, owner, panel, question, tick, vote},
    },
    ring::{mail::LetterId, owner::Ruling, question::Asked},
    view::Reply,
};
use anyhow::Result;

/// Print the one thing to do now, and the command that does it
///
/// This is a session's whole loop: run it, do what it says, repeat. It also checks for silent
/// sessions, as tick does. With nothing to do, it exits 3.
#[derive(Debug, clap::Args)]
pub struct Next {
    /// Wait until there is something to do
    #[arg(long)]
    wait: bool,
    /// Wait, but only this long
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
}

impl Verb for Next {
    const GROUP: Group = Group::Session;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("Wait until there is something to do", "git artel next --wait"),
        ("Wait for ten minutes at most", "git artel next --timeout 10m"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let wait = self
            .timeout
            .map_or(if self.wait { next::Wait::Forever } else { next::Wait::No }, |span| {
                next::Wait::For(span.0)
            });
        call.unfetched(|cx| next::next(cx, wait))
    }
}

/// Record that this session is active, as its other commands also do
#[derive(Debug, clap::Args)]
pub struct Beat {}

impl Verb for Beat {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] =
        &[("Stay live during long work that runs no artel command", "git artel beat")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.unfetched(tick::beat)
    }
}

/// Check once for silent sessions: wake them, or take over their work
#[derive(Debug, clap::Args)]
pub struct Tick {}

impl Verb for Tick {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] =
        &[("Check for silent sessions now; `git artel next` does so too", "git artel tick")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.unfetched(tick::tick)
    }
}

/// Send a message, which stays unread until it is acknowledged
#[derive(Debug, clap::Args)]
pub struct Send {
    /// A session, a role, all, or owner
    to: String,
    #[command(flatten)]
    text: Text,
}

impl Verb for Send {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] = &[
        ("Tell every executor", "git artel send executor 'The staging database is down'"),
        ("Send a file to the session named lead", "git artel send lead --body-file findings.md"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| mail::send(cx, &self.to, &self.text.read(call, limits::MESSAGE)?))
    }
}

/// Show the messages that you have not acknowledged, oldest first
#[derive(Debug, clap::Args)]
pub struct Inbox {
    #[command(flatten)]
    rows: Rows,
}

impl Verb for Inbox {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] = &[("Read your messages", "git artel inbox")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| mail::inbox(cx, self.rows.limit()))
    }
}

/// Acknowledge messages that you have dealt with
#[derive(Debug, clap::Args)]
pub struct Ack {
    /// The messages, as inbox printed them
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<LetterId>,
    /// All of them; any that you have not been shown are printed
    #[arg(long, conflicts_with = "ids")]
    all: bool,
}

impl Verb for Ack {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] = &[
        ("Acknowledge all that you have read", "git artel ack --all"),
        ("Acknowledge two messages", "git artel ack lead:1 qa:3"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| if self.all { mail::ack_all(cx) } else { mail::ack(cx, &self.ids) })
    }
}

/// Put a question to the crew's vote, without waiting for the result
///
/// The result comes as a message. Unless two ballots agree within the setting vote_within, the
/// default applies. If the git config artel.launch is set, three fresh agents vote; otherwise the
/// live sessions do.
#[derive(Debug, clap::Args)]
pub struct Ask {
    #[command(flatten)]
    text: Text,
    /// A possible answer; give two or more
    #[arg(long = "option", value_name = "TEXT", required = true, allow_hyphen_values = true)]
    options: Vec<String>,
    /// The option that applies if there is no majority
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    default: String,
    /// What it would cost to undo the default
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    undo_cost: String,
    /// The task that it concerns; a vote against the default sends its submitted work back
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
}

impl Verb for Ask {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] = &[(
        "Ask, with a default in case the vote does not decide",
        "git artel ask 'Commit the generated client?' --option yes --option no \\\n  --default no --undo-cost 'one commit'",
    )];

    fn may_be_served(&self) -> bool {
        true
    }

    fn run(&self, call: &Call) -> Result<Reply> {
        let text = self.text.read(call, limits::TEXT)?;
        let asked = Asked {
            text,
            options: self.options.clone(),
            default: self.default.clone(),
            undo_cost: self.undo_cost.clone(),
            task: self.task,
        };
        // Voters that are launched inside a client's sandbox could reach no model.
        call.with(|cx| {
            JobOptions::default()
                .wait_for(call, cx, (JobKind::Ask, &asked), || question::ask(cx, &asked))
        })
    }
}

/// Launch a question's fresh voters, and wait for their ballots
#[derive(Debug, clap::Args)]
pub struct Poll {
    id: u32,
}

impl Verb for Poll {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] = &[];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| panel::poll(cx, self.id))
    }
}

/// Vote on a question; ballots stay hidden until it closes
#[derive(Debug, clap::Args)]
pub struct Vote {
    /// The question
    #[arg(value_parser = number)]
    id: u32,
    /// One of its options
    #[arg(allow_hyphen_values = true, value_parser = free_text)]
    option: String,
    #[command(flatten)]
    reason: Reason,
}

impl Verb for Vote {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] =
        &[("Vote on question 1", "git artel vote 1 yes --reason 'CI has no generator'")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| vote::vote(cx, self.id, &self.option, &self.reason.read(call)?))
    }
}

/// List the questions and their decisions, newest first
#[derive(Debug, clap::Args)]
pub struct Questions {
    #[command(flatten)]
    rows: Rows,
}

impl Verb for Questions {
    const GROUP: Group = Group::Reader;
    const EXAMPLES: &[Example] =
        &[("See what is open, and what was decided", "git artel questions")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| question::questions(cx, self.rows.limit()))
    }
}

/// Ask the owner for what only they may do: a push, a deploy, anything irreversible
#[derive(Debug, clap::Args)]
pub struct Escalate {
    #[command(flatten)]
    text: Text,
    /// Park this task until the owner answers; its session is free for the next
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
}

impl Verb for Escalate {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] = &[(
        "Ask the owner, and park task 12 until the answer comes",
        "git artel escalate 'May I deploy to staging?' --task 12",
    )];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| owner::escalate(cx, &self.text.read(call, limits::TEXT)?, self.task))
    }
}

/// List the items that wait for the owner's answer
#[derive(Debug, clap::Args)]
pub struct Owner {
    #[command(flatten)]
    rows: Rows,
}

impl Verb for Owner {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[("See what the crew has escalated", "git artel owner")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| owner::queue(cx, self.rows.limit()))
    }
}

/// Answer an escalated item, and let the task that it parked go on (owner)
///
/// Work that was submitted or verified returns to that state and can land, whatever the answer says.
/// To stop it, give --rework. Any other task opens again.
#[derive(Debug, clap::Args)]
pub struct Answer {
    /// The item
    #[arg(value_parser = number)]
    id: u32,
    #[command(flatten)]
    text: Text,
    /// Send the task's submitted or verified work back to its holder, with your answer as the reason
    #[arg(long)]
    rework: bool,
}

impl Verb for Answer {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[
        ("Answer item 1", "git artel answer 1 'Yes, deploy to staging'"),
        (
            "Say no, and keep the work from landing",
            "git artel answer 1 'No, keep the old table' --rework",
        ),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let ruling = if self.rework { Ruling::Rework } else { Ruling::GoOn };
        call.with(|cx| owner::answer(cx, self.id, &self.text.read(call, limits::TEXT)?, ruling))
    }
}

/// Parses the number of a question or an item, which like a task's may be typed as `#12`.
fn number(word: &str) -> Result<u32> {
    Ok(word.trim_start_matches('#').parse()?)
}
