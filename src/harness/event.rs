//! A hook's payload and its answer, in terms that no client owns.

use super::Client;
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The agent may know nothing of its role: a start, a resume or a compaction.
    Start,
    BeforeTool,
    /// The client is about to show a permission dialog.
    Permission,
    AfterTool,
    /// The agent has ended its turn.
    Stop,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Tool {
    Shell(String),
    /// The paths that it would write, as the agent gave them.
    Edit(Vec<PathBuf>),
    /// The file or folder that it would read.
    Read(PathBuf),
    /// It would wait for a human's answer.
    Question,
    /// The `join` of our own MCP server.
    Join,
    Other,
}

#[derive(Debug)]
pub struct Event {
    pub client: Client,
    pub moment: Moment,
    /// The client's id for this window's conversation.
    pub conversation: String,
    /// What relative paths start from.
    pub cwd: PathBuf,
    /// Where the window was opened.
    pub origin: PathBuf,
    pub tool: Tool,
    /// What the tool gave back, in whatever shape.
    pub response: Value,
    /// The owner lets this window edit its own folder unasked.
    pub accepts_edits: bool,
    /// It comes from a subagent, whose context the session itself never sees.
    pub is_subagent: bool,
    name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// Facts for the agent's context.
    Tell(String),
    /// Refuses a tool, or closes a dialog, with the reason.
    Deny(String),
    /// Answers a dialog by making this folder one of the window's own.
    Admit(PathBuf),
    /// Runs this shell command in place of the agent's.
    Rewrite(String),
    /// Gives an agent that has stopped its next prompt.
    Continue(String),
}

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
    /// `None` for an event that is no business of ours.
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

    /// What the hook prints.
    pub fn reply(&self, answer: &Answer) -> Option<Value> {
        (self.client.dialect().reply)(&self.name, answer)
    }
}

/// The replies that Claude Code defined, and other clients took up.
pub(super) fn common_reply(event: &str, answer: &Answer) -> Option<Value> {
    Some(match answer {
        Answer::Tell(facts) => specific(event, json!({"additionalContext": facts})),
        Answer::Deny(reason) if event == "PermissionRequest" => {
            specific(event, json!({"decision": {"behavior": "deny", "message": reason}}))
        }
        Answer::Deny(reason) => specific(
            event,
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        ),
        Answer::Continue(prompt) => json!({"decision": "block", "reason": prompt}),
        Answer::Admit(_) | Answer::Rewrite(_) => return None,
    })
}

pub(super) fn specific(event: &str, mut fields: Value) -> Value {
    fields["hookEventName"] = event.into();
    json!({"hookSpecificOutput": fields})
}

/// A text field of a tool's input; empty if it has none.
pub(super) fn field(input: &Value, key: &str) -> String {
    input[key].as_str().unwrap_or_default().into()
}
