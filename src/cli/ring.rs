//! Verbs that keep the night moving: the loop, mail, questions and the owner's queue.

use super::{
    Call, Run,
    input::{Reason, Text, free_text},
    reading::Rows,
};
use crate::{
    board::{ids::TaskId, limits, span::Span},
    ops::ring::{mail, next, owner, panel, question, tick},
    ring::{mail::LetterId, question::Asked},
    view::Reply,
};
use anyhow::Result;

/// Name the one thing to do now, and the command for it
///
/// This is a session's whole loop: run it, do what it says, repeat. It also looks round the ring.
/// With nothing to do, it exits 3.
#[derive(Debug, clap::Args)]
pub struct Next {
    /// Block in silence until there is something to do
    #[arg(long)]
    wait: bool,
    /// Wait, but only this long
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
}

impl Run for Next {
    fn run(&self, call: &Call) -> Result<Reply> {
        let wait = self
            .timeout
            .map_or(if self.wait { next::Wait::Forever } else { next::Wait::No }, |span| {
                next::Wait::For(span.0)
            });
        call.unfetched(|cx| next::next(cx, wait))
    }
}

/// Say that this session is active; any other command does so too
#[derive(Debug, clap::Args)]
pub struct Beat {}

impl Run for Beat {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.unfetched(tick::beat)
    }
}

/// Look round the ring once: wake the silent, and take over what waits on them
#[derive(Debug, clap::Args)]
pub struct Tick {}

impl Run for Tick {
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

impl Run for Send {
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

impl Run for Inbox {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| mail::inbox(cx, self.rows.all))
    }
}

/// Acknowledge messages that you have dealt with
#[derive(Debug, clap::Args)]
pub struct Ack {
    /// The messages, as inbox printed them
    #[arg(value_name = "ID", required = true)]
    ids: Vec<LetterId>,
}

impl Run for Ack {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| mail::ack(cx, &self.ids))
    }
}

/// Put a question to the crew's vote, and go on at once
///
/// The result comes by mail. Unless two ballots agree within vote_within, the default stands.
/// Where artel.launch is set, three fresh processes vote; otherwise live sessions do.
#[derive(Debug, clap::Args)]
pub struct Ask {
    #[command(flatten)]
    text: Text,
    /// A possible answer; give two or more
    #[arg(long = "option", value_name = "TEXT", required = true, allow_hyphen_values = true)]
    options: Vec<String>,
    /// The option that stands without a majority
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    default: String,
    /// What it would cost to undo the default
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    undo_cost: String,
    /// The task that it concerns
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
}

impl Run for Ask {
    fn run(&self, call: &Call) -> Result<Reply> {
        let text = self.text.read(call, limits::TEXT)?;
        let asked = Asked {
            text,
            options: self.options.clone(),
            default: self.default.clone(),
            undo_cost: self.undo_cost.clone(),
            task: self.task,
        };
        call.with(|cx| question::ask(cx, &asked))
    }
}

/// Launch a question's fresh voters, and wait for their ballots
#[derive(Debug, clap::Args)]
pub struct Poll {
    id: u32,
}

impl Run for Poll {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| panel::poll(cx, self.id))
    }
}

/// Cast a ballot, which stays sealed until the question closes
#[derive(Debug, clap::Args)]
pub struct Vote {
    /// The question
    id: u32,
    /// One of its options
    #[arg(allow_hyphen_values = true, value_parser = free_text)]
    option: String,
    #[command(flatten)]
    reason: Reason,
}

impl Run for Vote {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| question::vote(cx, self.id, &self.option, &self.reason.read(call)?))
    }
}

/// List the questions and their decisions, newest first
#[derive(Debug, clap::Args)]
pub struct Questions {
    #[command(flatten)]
    rows: Rows,
}

impl Run for Questions {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| question::questions(cx, self.rows.all))
    }
}

/// Queue what only the owner may do: a push, a deploy, anything irreversible
#[derive(Debug, clap::Args)]
pub struct Escalate {
    #[command(flatten)]
    text: Text,
    /// Park this task until the owner answers; its session is free for the next
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
}

impl Run for Escalate {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| owner::escalate(cx, &self.text.read(call, limits::TEXT)?, self.task))
    }
}

/// List what waits for the owner
#[derive(Debug, clap::Args)]
pub struct Owner {
    #[command(flatten)]
    rows: Rows,
}

impl Run for Owner {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| owner::queue(cx, self.rows.all))
    }
}

/// Answer an item in the owner's queue, which opens its task again (owner)
#[derive(Debug, clap::Args)]
pub struct Answer {
    /// The item
    id: u32,
    #[command(flatten)]
    text: Text,
}

impl Run for Answer {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| owner::answer(cx, self.id, &self.text.read(call, limits::TEXT)?))
    }
}
