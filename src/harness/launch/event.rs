//! What one line of an unattended agent's output means, in terms that are the same for every
//! client.

use crate::ring::spend::Usage;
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

/// What one line of output says about usage.
pub(super) enum UsageEvent {
    /// All that the run has used so far.
    Total(Usage),
    /// What the message with this id has used. One message may be reported several times.
    Message(String, Usage),
}

/// A usage with these counts. No model answers for nothing, so two zeros mean that the client's service
/// gave no counts.
pub(super) fn tokens(input: u64, output: u64) -> Usage {
    match (input, output) {
        (0, 0) => Usage::default(),
        _ => Usage { input_tokens: Some(input), output_tokens: Some(output), cost_usd: None },
    }
}

/// The sum of those of an object's `fields` that hold a count.
pub(super) fn count(object: &Value, fields: &[&str]) -> u64 {
    fields.iter().filter_map(|field| object[field].as_u64()).fold(0, u64::saturating_add)
}

/// A piece of a launched participant's answer.
pub(super) enum AnswerEvent<'a> {
    Whole(&'a str),
    Part(&'a str),
}
