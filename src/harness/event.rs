//! The events that an agent client reports to its hooks, and the answers that artel can give. These
//! types are the same for every client.

use super::Client;
use serde_json::Value;
use std::path::PathBuf;

/// The point in an agent's work at which a hook is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookPoint {
    /// The agent may know nothing of its role: a start, a resume or a compaction.
    Start,
    BeforeTool,
    /// The client is about to show a permission dialog.
    Permission,
    AfterTool,
    /// The agent has ended its turn.
    Stop,
}

/// The tool call that an event is about, reduced to what the guards need.
#[derive(Clone, Debug, PartialEq)]
pub enum Tool {
    Shell(String),
    /// The tool would write these paths, given as the agent wrote them.
    Edit(Vec<PathBuf>),
    /// The tool would read this file or folder.
    Read(PathBuf),
    /// The tool would wait for a human's answer.
    Question,
    /// The `join` of our own MCP server.
    Join,
    Other,
}

/// One call of a hook.
#[derive(Debug)]
pub struct Event {
    pub client: Client,
    pub moment: HookPoint,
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
    /// The event comes from a subagent, whose context the session itself never sees.
    pub is_subagent: bool,
    /// The client's own name for this event, which a reply has to repeat.
    pub(super) name: String,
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
