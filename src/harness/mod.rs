//! Agent clients: what each sends to its hooks, what it accepts back, and where it keeps its settings.

mod claude;
mod codex;
pub mod event;
mod gemini;
pub mod git_config;
pub mod launch;
mod lexer;
mod rules;
pub mod settings;
pub mod shell;

pub use rules::rules;

use crate::word_enum;
use event::{Answer, Moment, Tool};
use serde_json::Value;
use settings::File;
use std::time::Duration;

/// The longest that the stop hook waits for a job: a whole night.
pub const STOP_WAIT: Duration = Duration::from_secs(12 * 3600);
/// Shortens that wait, for a client whose supervisor starts it again when there is work.
pub const STOP_WAIT_VARIABLE: &str = "ARTEL_STOP_WAIT";

word_enum! {
    Client {
        Claude = "claude",
        Codex = "codex",
        Gemini = "gemini",
    }
}

/// All that differs between clients.
pub struct Dialect {
    /// The hooks that `setup` asks for, by the client's name for each event.
    events: &'static [(&'static str, Moment)],
    /// Reads a tool's name and input.
    tool: fn(&str, &Value) -> Tool,
    /// Words an answer to the named event; `None` where the client has no way to say it.
    reply: fn(&str, &Answer) -> Option<Value>,
    /// The files that `setup` adds to. The first holds the hooks.
    pub files: fn() -> Vec<File>,
    /// Holds the hooks' `session_id` in the shells that the client runs.
    pub conversation_variable: Option<&'static str>,
    /// Holds the folder in which the window was opened, where a payload's `cwd` follows `cd`.
    origin_variable: Option<&'static str>,
    /// Whether an answer to a dialog can add a folder to those that the window works in.
    pub admits_folders: bool,
    /// What the owner still has to do in the client after `setup`.
    pub advice: &'static str,
}

impl Client {
    pub fn dialect(self) -> &'static Dialect {
        match self {
            Client::Claude => &claude::DIALECT,
            Client::Codex => &codex::DIALECT,
            Client::Gemini => &gemini::DIALECT,
        }
    }
}
