//! Launches Claude Code unattended, in print mode, and reads its JSON output.

use super::{
    event::{Limit, OutputEvent},
    preset::{Access, Preset, words},
};
use crate::board::crew::Role;
use jiff::Timestamp;
use serde_json::Value;

pub(super) const PRESET: Preset = Preset {
    session,
    read_event,
    answering: "claude -p --tools '' --strict-mcp-config --no-session-persistence",
};

/// The git directories are not added, since Claude Code's sandbox already admits them.
fn session(access: &Access) -> Vec<String> {
    let mode = match access.role {
        _ if access.is_unchecked => "bypassPermissions",
        Role::Observer => "dontAsk",
        _ => "acceptEdits",
    };
    let mut args = Vec::from_iter(words("--allowedTools Bash(git:*) mcp__artel"));
    args.extend(["--disallowedTools", "AskUserQuestion", "Bash(git push:*)"].map(Into::into));
    args.extend(["--add-dir", &access.lab, "--permission-mode", mode].map(Into::into));
    args.extend(words("-p --output-format stream-json --verbose"));
    args
}

fn read_event(event: &Value) -> Option<OutputEvent> {
    let info = &event["rate_limit_info"];
    match event["type"].as_str()? {
        "user" => Some(OutputEvent::UsedTool),
        "rate_limit_event" if info["status"] == "rejected" => {
            let reset = info["resetsAt"].as_i64().and_then(|at| Timestamp::from_second(at).ok());
            Some(OutputEvent::Limited(reset.map_or(Limit::Unknown, Limit::Until)))
        }
        "result" if event["is_error"] == true => OutputEvent::failure(&event["result"]),
        "assistant" => {
            let blocks = event["message"]["content"].as_array()?.iter();
            OutputEvent::saying(blocks.flat_map(|block| {
                [
                    &block["text"],
                    &block["name"],
                    &block["input"]["command"],
                    &block["input"]["file_path"],
                ]
            }))
        }
        _ => None,
    }
}
