//! A preset is the table of all that differs between agent clients when they are launched
//! unattended. `claude.rs`, `codex.rs` and `gemini.rs` in this folder each fill one in.

use super::event::{AnswerEvent, OutputEvent, UsageEvent};
use crate::board::crew::Role;
use serde_json::Value;

/// How to launch one client.
pub(super) struct Preset {
    /// The start of a session's shell command.
    pub program: &'static str,
    /// The arguments for a session. The prompt comes on standard input.
    pub session: fn(&Access) -> Vec<String>,
    /// Reads one line of a session's JSON output.
    pub read_event: fn(&Value) -> Option<OutputEvent>,
    pub read_usage: fn(&Value) -> Option<UsageEvent>,
    /// The option that limits a run's cost in dollars. A client that gives no cost has none.
    pub cost_option: Option<&'static str>,
    /// A shell command that runs the client with no tools, to read a brief and answer it.
    pub answering: &'static str,
    /// Reads one line of that command's JSON output.
    pub read_answer: fn(&Value) -> Option<AnswerEvent<'_>>,
}

/// What a session needs to reach, besides its worktree.
pub struct Access {
    pub role: Role,
    /// The git directories of its worktree and its lab, and the one that all share.
    pub git_dirs: Vec<String>,
    /// The folder of the lab in which its checks run.
    pub lab: String,
    /// The owner has turned the client's permission checks and sandbox off.
    pub is_unchecked: bool,
}

pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().map(Into::into)
}
