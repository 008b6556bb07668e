//! x

use jiff::Timestamp;
use serde_json::Value;
use std::time::Duration;

/// When a service that turned an agent away will have it back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Until(Timestamp),
    For(Duration),
    Unknown,
}

#[derive(Debug, PartialEq)]
pub enum Sign {
    /// A tool call has ended, which is activity.
    UsedTool,
    Said(String),
    /// Words that may explain a failed run.
    Complained(String),
    Limited(Limit),
}

impl Sign {
    pub(super) fn saying<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Option<Sign> {
        let parts: Vec<&str> = parts.into_iter().filter_map(Value::as_str).collect();
        (!parts.is_empty()).then(|| Sign::Said(parts.join(" ")))
    }

    pub(super) fn failure(message: &Value) -> Option<Sign> {
        message.as_str().map(|message| Sign::Complained(message.into()))
    }
}
