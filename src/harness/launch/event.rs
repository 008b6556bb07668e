//! What one line of an unattended agent's output means, in terms that are the same for every
//! client.

use jiff::Timestamp;
use serde_json::Value;
use std::time::Duration;

/// How long an agent's service will go on refusing it for a rate limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Until(Timestamp),
    For(Duration),
    Unknown,
}

/// The meaning of one line of output.
#[derive(Debug, PartialEq)]
pub enum OutputEvent {
    /// A tool call has ended, which shows that the agent is active.
    UsedTool,
    Said(String),
    /// An error message, or a line that is not a client's JSON. It may explain a failed run.
    Complained(String),
    Limited(Limit),
}

impl OutputEvent {
    pub(super) fn saying<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Option<OutputEvent> {
        let parts: Vec<&str> = parts.into_iter().filter_map(Value::as_str).collect();
        (!parts.is_empty()).then(|| OutputEvent::Said(parts.join(" ")))
    }

    pub(super) fn failure(message: &Value) -> Option<OutputEvent> {
        message.as_str().map(|message| OutputEvent::Complained(message.into()))
    }
}
