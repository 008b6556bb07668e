//! The dialect of Gemini CLI: its hook events, its tools, and the files that `setup` edits for it.

use super::{
    Client,
    dialect::{Dialect, field},
    event::{Answer, HookPoint, Tool},
    replies::{common_reply, hook_specific_output},
    settings::{Entry, File, hooks},
};
use serde_json::{Value, json};

pub(super) const DIALECT: Dialect = Dialect {
    // Gemini sends no event after it compacts the context, so every prompt counts as a start.
    events: &[
        ("SessionStart", HookPoint::Start),
        ("BeforeAgent", HookPoint::Start),
        ("BeforeTool", HookPoint::BeforeTool),
        ("AfterTool", HookPoint::AfterTool),
        ("AfterAgent", HookPoint::Stop),
    ],
    tool,
    reply,
    files,
    conversation_variable: None,
    origin_variable: None,
    admits_folders: false,
    advice: "no hook can close Gemini's dialogs, so trust the folder and open each window with an \
             --approval-mode that asks nothing; one in the main checkout also needs \
             --include-directories for the session's tree",
};

const GUARDED_TOOLS: &str = "^(run_shell_command|write_file|replace|ask_user|exit_plan_mode)$";

fn tool(name: &str, input: &Value) -> Tool {
    match name {
        "run_shell_command" => Tool::Shell(field(input, "command")),
        "write_file" | "replace" => Tool::Edit(vec![field(input, "file_path").into()]),
        "ask_user" | "exit_plan_mode" => Tool::Question,
        "mcp_artel_join" => Tool::Join,
        _ => Tool::Other,
    }
}

fn reply(event: &str, answer: &Answer) -> Option<Value> {
    match answer {
        Answer::Deny(reason) => Some(json!({"decision": "deny", "reason": reason})),
        Answer::Rewrite(command) => {
            Some(hook_specific_output(event, json!({"tool_input": {"command": command}})))
        }
        _ => common_reply(event, answer),
    }
}

fn files() -> Vec<File> {
    let mut settings = hooks(
        Client::Gemini,
        DIALECT.events,
        GUARDED_TOOLS,
        |_, timeout| json!({"name": "git-artel", "timeout": timeout.as_millis()}),
    );
    settings.push(Entry::server());
    vec![File::json(".gemini/settings.json", settings), File::instructions("GEMINI.md")]
}
