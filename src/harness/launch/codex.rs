//! Launches Codex unattended, by `codex exec`, and reads its JSON output.

use super::{
    event::OutputEvent,
    preset::{Access, Preset, words},
};
use serde_json::Value;

pub(super) const PRESET: Preset = Preset {
    session,
    read_event,
    answering: "codex exec --skip-git-repo-check --ephemeral --sandbox read-only \
                -c features.shell_tool=false -c web_search=disabled",
};

/// Codex's sandbox keeps a git directory read-only unless that very directory is added.
fn session(access: &Access) -> Vec<String> {
    let mut args = Vec::from_iter(words("exec --json"));
    if access.is_unchecked {
        args.push("--dangerously-bypass-approvals-and-sandbox".into());
        return args;
    }
    args.extend(words("--sandbox workspace-write"));
    for folder in access.git_dirs.iter().chain([&access.lab]) {
        args.extend(["--add-dir".into(), folder.clone()]);
    }
    args
}

fn read_event(event: &Value) -> Option<OutputEvent> {
    let item = &event["item"];
    match (event["type"].as_str()?, item["type"].as_str()) {
        ("item.completed", Some("command_execution" | "file_change" | "mcp_tool_call")) => {
            Some(OutputEvent::UsedTool)
        }
        ("item.started" | "item.completed", _) => {
            OutputEvent::saying([&item["text"], &item["command"], &item["tool"]])
        }
        ("turn.failed", _) => OutputEvent::failure(&event["error"]["message"]),
        ("error", _) => OutputEvent::failure(&event["message"]),
        _ => None,
    }
}
