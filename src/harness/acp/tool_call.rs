//! Works out what an agent wants permission for. The protocol fixes only a tool call's kind and title,
//! so its files and its command are looked for wherever agents put them.

use agent_client_protocol::v1::schema::{ToolCall, ToolCallContent, ToolKind};
use serde_json::Value;
use std::path::PathBuf;

/// The fields of a tool's raw input that name a file.
const PATH_FIELDS: [&str; 6] =
    ["file_path", "filePath", "path", "notebook_path", "source", "destination"];

/// What an agent wants to do.
#[derive(Debug, PartialEq)]
pub enum Wish {
    Read(Vec<PathBuf>),
    /// To write, move or delete these files. There are none if the agent did not say which.
    Edit(Vec<PathBuf>),
    Shell(String),
    Other,
}

impl Wish {
    pub(super) fn of(call: &ToolCall) -> Wish {
        let input = call.raw_input.as_ref().unwrap_or(&Value::Null);
        let diffs = call.content.iter().filter_map(|content| match content {
            ToolCallContent::Diff(diff) => Some(diff.path.clone()),
            _ => None,
        });
        let mut paths =
            Vec::from_iter(call.locations.iter().map(|place| place.path.clone()).chain(diffs));
        paths.extend(PATH_FIELDS.iter().filter_map(|field| input[field].as_str()).map(Into::into));
        match call.kind {
            ToolKind::Read | ToolKind::Search | ToolKind::Think => Wish::Read(paths),
            ToolKind::Edit | ToolKind::Delete | ToolKind::Move => Wish::Edit(paths),
            // Gemini CLI gives the command only as the title.
            ToolKind::Execute => {
                Wish::Shell(command(&input["command"]).unwrap_or(call.title.clone()))
            }
            _ => Wish::Other,
        }
    }
}

/// A command that is given as a script, or as a list of words.
fn command(given: &Value) -> Option<String> {
    match given {
        Value::Array(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).ok(),
        script => script.as_str().map(Into::into),
    }
}
