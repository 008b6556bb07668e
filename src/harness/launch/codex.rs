//! Launches Codex unattended, by `codex exec`, and reads its JSON output.

use super::{
    event::{AnswerEvent, OutputEvent, UsageEvent, count, tokens},
    preset::{Access, Preset, words},
};
use serde_json::Value;

pub(super) const PRESET: Preset = Preset {
    program: "codex",
    session,
    read_event,
    read_usage,
    cost_option: None,
    answering: "codex exec --json --skip-git-repo-check --ephemeral --sandbox read-only \
                -c features.shell_tool=false -c web_search=disabled",
    read_answer: |event| {
        let message = Some(&event["item"]).filter(|item| item["type"] == "agent_message")?;
        message["text"].as_str().map(AnswerEvent::Whole)
    },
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

/// The two counts include cached input and reasoning.
fn read_usage(event: &Value) -> Option<UsageEvent> {
    let [input, output] = ["input_tokens", "output_tokens"].map(|it| count(&event["usage"], &[it]));
    (event["type"] == "turn.completed").then(|| UsageEvent::Total(tokens(input, output)))
}
