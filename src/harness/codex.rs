//! The dialect of Codex: its hook events, its tools, and the files that `setup` edits for it.

use super::{
    Client,
    dialect::{Dialect, field},
    event::{HookPoint, Tool},
    replies::common_reply,
    settings::{Addition, File, Reach, common_fields, hooks},
};
use serde_json::Value;

pub(super) const DIALECT: Dialect = Dialect {
    events: &[
        ("SessionStart", HookPoint::Start),
        ("PreToolUse", HookPoint::BeforeTool),
        ("PermissionRequest", HookPoint::Permission),
        ("PostToolUse", HookPoint::AfterTool),
        ("Stop", HookPoint::Stop),
    ],
    tool,
    reply: common_reply,
    files,
    conversation_variable: Some("CODEX_THREAD_ID"),
    origin_variable: None,
    admits_folders: false,
    advice: "Codex skips these hooks until you trust them once, in /hooks; in its sandbox, a window \
             needs --add-dir for the git directory and for the session's tree",
};

const GUARDED_TOOLS: &str = "Bash|apply_patch|request_user_input";
const PATCH_HEADERS: &[&str] =
    &["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
/// The settings of our MCP server. Codex passes a server only the variables that are listed.
const SERVER: &str = r#"command = "git-artel"
args = ["mcp"]
env_vars = ["ARTEL_SESSION"]
"#;

fn tool(name: &str, input: &Value) -> Tool {
    match name {
        "Bash" => Tool::Shell(field(input, "command")),
        "apply_patch" => {
            let path = |line: &str| {
                let rest = PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header));
                rest.map(|path| path.trim().into())
            };
            Tool::Edit(field(input, "command").lines().filter_map(path).collect())
        }
        "request_user_input" => Tool::Question,
        "mcp__artel__join" => Tool::Join,
        _ => Tool::Other,
    }
}

/// A linked worktree gets the main checkout's hooks, provided that it has a `.codex` folder itself.
fn files() -> Vec<File> {
    let hooks = hooks(Client::Codex, DIALECT.events, GUARDED_TOOLS, common_fields);
    let server = Addition::Toml { parent: "mcp_servers", name: "artel", body: SERVER };
    vec![
        File { reach: Reach::Home, ..File::json(".codex/hooks.json", hooks) },
        File { path: ".codex/config.toml", reach: Reach::EachTree, addition: server },
        File::instructions("AGENTS.md"),
    ]
}
