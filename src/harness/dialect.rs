//! A dialect is the table of all that differs between agent clients in their hooks and settings.
//! `claude.rs`, `codex.rs` and `gemini.rs` each fill one in.

use super::{
    event::{Answer, HookPoint, Tool},
    settings::File,
};
use serde_json::Value;

/// How to talk to one client.
pub struct Dialect {
    /// The hooks that `setup` asks for, by the client's name for each event.
    pub(super) events: &'static [(&'static str, HookPoint)],
    /// Reads a tool's name and input.
    pub(super) tool: fn(&str, &Value) -> Tool,
    /// Encodes an answer to the named event. Returns `None` if the client has no way to express it.
    pub(super) reply: fn(&str, &Answer) -> Option<Value>,
    /// The files that `setup` adds to. The first holds the hooks.
    pub files: fn() -> Vec<File>,
    /// The variable that holds the hooks' `session_id` in the shells that the client runs.
    pub conversation_variable: Option<&'static str>,
    /// The variable that holds the folder in which the window was opened. It is needed for a client
    /// whose payload's `cwd` follows `cd`.
    pub(super) origin_variable: Option<&'static str>,
    /// Whether an answer to a dialog can add a folder to those that the window works in.
    pub admits_folders: bool,
    /// What the owner still has to do in the client after `setup`.
    pub advice: &'static str,
}

/// A text field of a tool's input; empty if it has none.
pub(super) fn field(input: &Value, key: &str) -> String {
    input[key].as_str().unwrap_or_default().into()
}
