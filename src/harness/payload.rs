//! Translates between the JSON of a client's hook call and the client-neutral types of
//! [`super::event`], by way of the client's dialect.

use super::{
    Client,
    event::{Answer, Event, Tool},
};
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

/// The fields that all clients share.
#[derive(Deserialize)]
struct Payload {
    hook_event_name: String,
    session_id: String,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_response: Value,
    permission_mode: Option<String>,
    agent_id: Option<String>,
}

impl Event {
    /// Parses a hook's payload. Returns `None` for an event that artel does not handle.
    pub fn read(client: Client, payload: &[u8]) -> Result<Option<Event>> {
        let payload: Payload = serde_json::from_slice(payload).context("in the hook's payload")?;
        let (dialect, name) = (client.dialect(), payload.hook_event_name);
        let Some(&(_, moment)) = dialect.events.iter().find(|(known, _)| *known == name) else {
            return Ok(None);
        };
        let cwd = std::path::absolute(payload.cwd.unwrap_or_else(|| ".".into()))?;
        let origin = dialect.origin_variable.and_then(std::env::var_os).map(PathBuf::from);
        let tool = payload.tool_name.map(|tool| (dialect.tool)(&tool, &payload.tool_input));
        Ok(Some(Event {
            client,
            moment,
            conversation: payload.session_id,
            origin: origin.filter(|origin| origin.is_absolute()).unwrap_or_else(|| cwd.clone()),
            cwd,
            tool: tool.unwrap_or(Tool::Other),
            response: payload.tool_response,
            accepts_edits: payload.permission_mode.as_deref() == Some("acceptEdits"),
            is_subagent: payload.agent_id.is_some(),
            name,
        }))
    }

    /// The JSON that the hook prints to give this answer, or `None` if the client cannot express
    /// it.
    pub fn reply(&self, answer: &Answer) -> Option<Value> {
        (self.client.dialect().reply)(&self.name, answer)
    }
}
