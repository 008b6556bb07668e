//! Agent clients: `prime`, `hook`, `setup` and `doctor`.

mod contracts;
mod doctor;
mod endpoint;
mod guards;
mod real_clients;
mod real_crews;
mod setup;
mod shells;
mod windows;

use crate::world::{Place, printed, text};
use serde_json::{Value, json};
use std::{
    io::Write,
    process::{Child, Command, Stdio},
};

/// One conversation of a client, which sends its hooks the payloads that the client would.
struct Window {
    client: &'static str,
    id: &'static str,
    place: Place,
}

fn feed(mut command: Command, input: &str) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // On bad arguments it may end before it reads.
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    child
}

/// What a hook that ran without trouble printed; null for nothing.
#[track_caller]
fn reply(hook: Child) -> Value {
    let output = hook.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", printed(&output));
    match text(&output.stdout).trim() {
        "" => Value::Null,
        json => serde_json::from_str(json).unwrap(),
    }
}

impl Window {
    fn open(client: &'static str, id: &'static str, place: &Place) -> Window {
        Window { client, id, place: place.with_env("ARTEL_STOP_WAIT", "0s") }
    }

    fn start(&self, event: &str, mut payload: Value) -> Child {
        payload["session_id"] = self.id.into();
        payload["hook_event_name"] = event.into();
        payload["cwd"] = json!(self.place.dir);
        payload["transcript_path"] = Value::Null;
        feed(self.place.artel(&["hook", self.client]), &payload.to_string())
    }

    #[track_caller]
    fn send(&self, event: &str, payload: Value) -> Value {
        reply(self.start(event, payload))
    }

    #[track_caller]
    fn tool(&self, event: &str, tool: &str, input: Value) -> Value {
        self.send(event, json!({"tool_name": tool, "tool_input": input}))
    }

    /// Why Claude Code's tool is denied; empty if it is not.
    #[track_caller]
    fn denial(&self, tool: &str, input: Value) -> String {
        let reply = self.tool("PreToolUse", tool, input);
        reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap_or("").into()
    }

    #[track_caller]
    fn edit(&self, path: impl serde::Serialize) -> String {
        self.denial("Write", json!({"file_path": path, "content": ""}))
    }

    /// What Claude Code is told after a tool call.
    #[track_caller]
    fn news(&self) -> String {
        context(&self.tool("PostToolUse", "Read", json!({})))
    }

    /// The prompt that follows a stop; empty if the agent may rest.
    #[track_caller]
    fn stop(&self) -> String {
        self.send("Stop", json!({"stop_hook_active": true}))["reason"].as_str().unwrap_or("").into()
    }
}

fn context(reply: &Value) -> String {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or("").into()
}
