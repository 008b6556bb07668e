//! Launches Claude Code unattended, in print mode, and reads its JSON output.

use super::{
    event::{AnswerEvent, Limit, OutputEvent, UsageEvent, count, tokens},
    preset::{Access, Preset, words},
};
use crate::{board::crew::Role, ring::spend::Usage};
use jiff::Timestamp;
use serde_json::Value;

pub(super) const PRESET: Preset = Preset {
    program: "claude",
    session,
    read_event,
    read_usage,
    cost_option: Some("--max-budget-usd"),
    answering: "claude -p --tools '' --strict-mcp-config --no-session-persistence \
                --output-format stream-json --verbose",
    read_answer: |event| event["result"].as_str().map(AnswerEvent::Whole),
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

/// The result's `usage` covers only the main conversation, and its `modelUsage` subagents and
/// housekeeping too. In both, the input count leaves out what was cached.
fn read_usage(event: &Value) -> Option<UsageEvent> {
    let of_api = |usage: &Value| {
        let input = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        tokens(count(usage, &input), count(usage, &["output_tokens"]))
    };
    let of_model = |usage: &Value| {
        let input = ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
        tokens(count(usage, &input), count(usage, &["outputTokens"]))
    };
    let message = &event["message"];
    match event["type"].as_str()? {
        "assistant" => {
            Some(UsageEvent::Message(message["id"].to_string(), of_api(&message["usage"])))
        }
        "result" => {
            let models = event["modelUsage"].as_object().into_iter().flat_map(|it| it.values());
            let all = models.map(of_model).fold(Usage::default(), Usage::plus);
            let cost_usd = event["total_cost_usd"].as_f64().and_then(|cost| cost.try_into().ok());
            Some(UsageEvent::Total(Usage { cost_usd, ..all.or(of_api(&event["usage"])) }))
        }
        _ => None,
    }
}
