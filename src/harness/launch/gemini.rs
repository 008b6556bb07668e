//! Launches Gemini CLI unattended, and reads its JSON output. It runs headless when its input is
//! not a terminal.

use super::{
    event::{AnswerEvent, OutputEvent, UsageEvent, count, tokens},
    preset::{Access, Preset, words},
};
use crate::board::crew::Role;
use serde_json::Value;

pub(super) const PRESET: Preset = Preset {
    // Gemini will not start in a folder that it does not trust, and each worktree is new to it. With
    // `--skip-trust` it starts, but has already passed over the folder's settings, and so our hooks.
    program: "env GEMINI_CLI_TRUST_WORKSPACE=true gemini",
    session,
    read_event,
    read_usage,
    cost_option: None,
    // Only a policy file takes its tools away.
    answering: r#"printf '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n' >"$TMPDIR/none.toml"
gemini --skip-trust --policy "$TMPDIR/none.toml" --output-format stream-json"#,
    read_answer: |event| {
        event["content"].as_str().filter(|_| event["role"] == "assistant").map(AnswerEvent::Part)
    },
};

fn session(access: &Access) -> Vec<String> {
    let mode = match access.role {
        _ if access.is_unchecked => "yolo",
        Role::Observer => "default",
        _ => "auto_edit",
    };
    let mut args = Vec::from_iter(words("--allowed-tools run_shell_command(git)"));
    args.extend(["--approval-mode", mode].map(Into::into));
    args.extend(words("--output-format stream-json"));
    args
}

fn read_event(event: &Value) -> Option<OutputEvent> {
    let input = &event["parameters"];
    match event["type"].as_str()? {
        "tool_result" => Some(OutputEvent::UsedTool),
        "tool_use" => {
            OutputEvent::saying([&event["tool_name"], &input["command"], &input["file_path"]])
        }
        "message" if event["role"] == "assistant" => OutputEvent::saying([&event["content"]]),
        "result" => OutputEvent::failure(&event["error"]["message"]),
        "error" => OutputEvent::failure(&event["message"]),
        _ => None,
    }
}

/// The output count leaves out reasoning, which is paid for as output, and which the total has.
fn read_usage(event: &Value) -> Option<UsageEvent> {
    let [total, input, output] =
        ["total_tokens", "input_tokens", "output_tokens"].map(|it| count(&event["stats"], &[it]));
    let output = output.max(total.saturating_sub(input));
    (event["type"] == "result").then(|| UsageEvent::Total(tokens(input, output)))
}
