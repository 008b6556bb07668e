//! x

use super::event::Sign;
use crate::board::crew::Role;
use serde_json::Value;

/// All that differs between clients when they are launched.
pub(super) struct Preset {
    /// The arguments for a session. The prompt comes on standard input.
    pub session: fn(&Access) -> Vec<String>,
    /// Reads one line of a session's JSON output.
    pub read_event: fn(&Value) -> Option<Sign>,
    /// A shell command with no tools, that reads text and answers with text.
    pub answering: &'static str,
}

/// What a session needs to reach, besides its worktree.
pub struct Access {
    pub role: Role,
    /// The git directories of its worktree and its lab, and the one that all share.
    pub git_dirs: Vec<String>,
    /// Where its checks run.
    pub lab: String,
    /// The owner has turned the client's permission checks and sandbox off.
    pub is_unchecked: bool,
}

pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().map(Into::into)
}
