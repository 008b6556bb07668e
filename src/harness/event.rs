//! A hook's payload and its answer, in terms that no client owns.

use super::Client;
use serde_json::Value;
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
