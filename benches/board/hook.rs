//! The hooks that surround every tool call of an agent, beside the cheapest git command.

use crate::{
    scratch::{Scratch, binary},
    timing::{Contender, alternate, print},
};
use serde_json::json;
use std::fs::{self, File};

pub fn hook() {
    let board = Scratch::board(10_000);
    let (lead, one) = (board.join("lead", "coordinator"), board.join("one", "executor"));
    let two = board.join("two", "executor");
    one.artel(&["claim", "1"]);
    let call = |place: &Scratch, window: &str, event: &str, tool: &str| {
        let payload = json!({
            "session_id": window, "cwd": place.dir, "hook_event_name": event, "tool_name": tool,
            "tool_input": {"command": "cargo test", "file_path": "src/part1/new.rs"},
            "tool_response": {"stdout": "test result: ok\n".repeat(250)},
        });
        let file = board.beside("payload.json");
        fs::write(&file, payload.to_string()).unwrap();
        let mut command = place.command(binary(), &["hook", "claude"]);
        command.stdin(File::open(file).unwrap());
        command
    };
    let git = || -> Contender {
        ("git rev-parse HEAD".into(), Box::new(|_| one.command("git", &["rev-parse", "HEAD"])))
    };

    // A hook exits 0 even when it fails, so first see that this one does its work.
    lead.artel(&["send", "one", "A first message"]);
    let shown = call(&one, "one", "PostToolUse", "Bash").output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&shown).contains("A first message"));

    let usual: [Contender; 3] = [
        git(),
        ("after a tool".into(), Box::new(|_| call(&one, "one", "PostToolUse", "Bash"))),
        ("after a tool, not joined".into(), Box::new(|_| call(&board, "x", "PostToolUse", "Bash"))),
    ];
    print(&alternate(201, &usual));
    let after_a_write = |round| {
        two.artel(&["note", "2", &format!("Remark {round}")]);
        call(&one, "one", "PostToolUse", "Bash")
    };
    let others: [Contender; 4] = [
        git(),
        ("after a tool, board changed".into(), Box::new(after_a_write)),
        ("before a shell command".into(), Box::new(|_| call(&one, "one", "PreToolUse", "Bash"))),
        ("before an edit".into(), Box::new(|_| call(&one, "one", "PreToolUse", "Write"))),
    ];
    print(&alternate(31, &others));
}
