//! The dialect of Claude Code: its hook events, its tools, and the files that `setup` edits for it.

use super::{
    Client,
    dialect::{Dialect, field},
    event::{Answer, HookPoint, Tool},
    replies::{common_reply, hook_specific_output},
    settings::{Entry, File, common_fields, hooks},
};
use serde_json::{Value, json};

pub(super) const DIALECT: Dialect = Dialect {
    events: &[
        ("SessionStart", HookPoint::Start),
        ("PreToolUse", HookPoint::BeforeTool),
        ("PermissionRequest", HookPoint::Permission),
        ("PostToolUse", HookPoint::AfterTool),
        ("PostToolUseFailure", HookPoint::AfterTool),
        ("Stop", HookPoint::Stop),
    ],
    tool,
    reply,
    files,
    conversation_variable: Some("CLAUDE_CODE_SESSION_ID"),
    origin_variable: Some("CLAUDE_PROJECT_DIR"),
    admits_folders: true,
    advice: "a session's permission dialogs are refused, so open each window with what its work \
             needs, such as: claude --permission-mode acceptEdits --allowedTools Bash",
};

const GUARDED_TOOLS: &str = "Bash|Edit|MultiEdit|Write|NotebookEdit|AskUserQuestion|ExitPlanMode";
/// The verbs that `setup` allows without a dialog, so that a session which is denied everything
/// else can still say so. None runs a command of the agent's choosing.
const MESSAGING_VERBS: &[&str] = &["prime", "next", "inbox", "ack", "send", "ask", "escalate"];

fn tool(name: &str, input: &Value) -> Tool {
    match name {
        "Bash" => Tool::Shell(field(input, "command")),
        "Edit" | "MultiEdit" | "Write" => Tool::Edit(vec![field(input, "file_path").into()]),
        "NotebookEdit" => Tool::Edit(vec![field(input, "notebook_path").into()]),
        "Read" => Tool::Read(field(input, "file_path").into()),
        "Glob" | "Grep" => Tool::Read(field(input, "path").into()),
        "AskUserQuestion" | "ExitPlanMode" => Tool::Question,
        "mcp__artel__join" => Tool::Join,
        _ => Tool::Other,
    }
}

fn reply(event: &str, answer: &Answer) -> Option<Value> {
    let Answer::Admit(folder) = answer else { return common_reply(event, answer) };
    let update = json!({"type": "addDirectories", "directories": [folder.to_str()?], "destination": "session"});
    let decision = json!({"behavior": "allow", "updatedPermissions": [update]});
    Some(hook_specific_output(event, json!({"decision": decision})))
}

fn files() -> Vec<File> {
    let mut local = hooks(Client::Claude, DIALECT.events, GUARDED_TOOLS, common_fields);
    local.push(Entry::item(&["enabledMcpjsonServers"], "artel".into()));
    local.extend(MESSAGING_VERBS.iter().map(|verb| {
        Entry::item(&["permissions", "allow"], format!("Bash(git artel {verb}:*)").into())
    }));
    vec![
        File::json(".claude/settings.local.json", local),
        File::json(".mcp.json", vec![Entry::server()]),
        File::instructions("CLAUDE.md"),
    ]
}
