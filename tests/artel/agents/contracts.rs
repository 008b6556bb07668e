//! Each client's payloads and replies. Codex fails a hook that sends a field too many, so replies
//! are compared whole.

use super::{Window, context, feed};
use crate::{
    assert_has,
    world::{Place, World, text},
};
use serde_json::{Value, json};

/// An executor that holds a task on `src/**`, and has a message.
fn at_work(client: &'static str) -> (World, Place, Window) {
    let (world, owner) = World::board();
    let one = owner.join("one", "executor");
    owner.add(&["Greet", "--scope", "src/**"]);
    one.ok(&["claim"]);
    owner.ok(&["send", "one", "Mind the gap"]);
    (world, owner, Window::open(client, "w", &one))
}

/// Compares with `shape`, in which a text that ends in `…` stands for any that contains the rest.
#[track_caller]
fn is_like(reply: &Value, shape: &Value) {
    match (reply, shape) {
        (Value::Object(reply), Value::Object(shape)) => {
            assert_eq!(reply.len(), shape.len(), "{reply:?} is not like {shape:?}");
            shape.iter().for_each(|(key, shape)| is_like(&reply[key], shape));
        }
        (Value::String(text), Value::String(part)) if part.ends_with('…') => {
            assert_has!(text.clone(), part.trim_end_matches('…'));
        }
        _ => assert_eq!(reply, shape),
    }
}

fn told(event: &str, facts: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": facts}})
}

fn denied(reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
    }})
}

/// What Claude Code and Codex have in common.
fn speaks_the_common_dialect(window: &Window) {
    for source in ["startup", "compact"] {
        let reply = window.send("SessionStart", json!({"source": source}));
        is_like(&reply, &told("SessionStart", "You are one, executor…"));
    }
    let shell = |event, command| window.tool(event, "Bash", json!({"command": command}));
    assert_eq!(shell("PreToolUse", "git artel next"), Value::Null);
    is_like(&shell("PreToolUse", "git artel verify --as eye"), &denied("may not act as eye…"));
    is_like(&shell("PostToolUse", "ls"), &told("PostToolUse", "Mind the gap…"));
    let decision = json!({"behavior": "deny", "message": "git artel escalate…"});
    is_like(
        &shell("PermissionRequest", "curl example.invalid"),
        &json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}),
    );
    let reply = window.send("Stop", json!({"stop_hook_active": false}));
    is_like(&reply, &json!({"decision": "block", "reason": "run: git artel inbox…"}));
}

#[test]
fn claude_code_gets_the_replies_that_it_documents() {
    let (_world, owner, window) = at_work("claude");
    speaks_the_common_dialect(&window);
    for tool in ["AskUserQuestion", "ExitPlanMode"] {
        let reply = window.tool("PreToolUse", tool, json!({}));
        is_like(&reply, &denied("git artel ask…"));
        is_like(&reply, &denied("git artel escalate…"));
    }
    for (tool, key) in
        [("Edit", "file_path"), ("Write", "file_path"), ("NotebookEdit", "notebook_path")]
    {
        let edit =
            |path| window.tool("PreToolUse", tool, json!({key: window.place.dir.join(path)}));
        assert_eq!(edit("src/a"), Value::Null);
        is_like(&edit("check.sh"), &denied("git artel scope 1 --add check.sh…"));
    }
    owner.ok(&["send", "one", "Second"]);
    let reply = window.tool("PostToolUseFailure", "Bash", json!({"command": "false"}));
    is_like(&reply, &told("PostToolUseFailure", "Second…"));
}

#[test]
fn codex_gets_the_replies_that_it_documents() {
    let (_world, _, window) = at_work("codex");
    speaks_the_common_dialect(&window);
    is_like(&window.tool("PreToolUse", "request_user_input", json!({})), &denied("artel ask…"));
    let patch = |lines: &str| {
        let command = format!("*** Begin Patch\n*** Update File: src/a\n{lines}\n*** End Patch\n");
        window.tool("PreToolUse", "apply_patch", json!({"command": command}))
    };
    assert_eq!(patch("@@\n *** Add File: context\n+*** Add File: added"), Value::Null);
    for header in ["Add File", "Update File", "Delete File", "Move to"] {
        is_like(&patch(&format!("*** {header}: a b\r")), &denied("scope 1 --add 'a b'…"));
    }
}

#[test]
fn gemini_gets_the_replies_that_it_documents() {
    let (_world, _, window) = at_work("gemini");
    for event in ["SessionStart", "BeforeAgent"] {
        is_like(&window.send(event, json!({})), &told(event, "You are one, executor…"));
    }
    let denied = |reason| json!({"decision": "deny", "reason": reason});
    is_like(&window.tool("BeforeTool", "ask_user", json!({})), &denied("git artel ask…"));
    for tool in ["write_file", "replace"] {
        let edit = |path| window.tool("BeforeTool", tool, json!({"file_path": path}));
        assert_eq!(edit("src/a"), Value::Null);
        is_like(&edit("check.sh"), &denied("outside the scope…"));
    }
    let shell =
        |event, command| window.tool(event, "run_shell_command", json!({"command": command}));
    assert_eq!(shell("BeforeTool", "git artel next"), Value::Null);
    is_like(&shell("BeforeTool", "ARTEL_SESSION=eye git artel verify"), &denied("act as eye…"));
    is_like(&shell("AfterTool", "ls"), &told("AfterTool", "Mind the gap…"));
    let reply = window.send("AfterAgent", json!({"stop_hook_active": false}));
    is_like(&reply, &json!({"decision": "block", "reason": "run: git artel inbox…"}));
}

#[test]
fn a_hook_that_fails_exits_0_and_prints_no_reply() {
    let (world, owner, window) = at_work("claude");
    let question = |place: &Place| {
        json!({"session_id": "w", "cwd": place.dir, "hook_event_name": "PreToolUse", "tool_name": "AskUserQuestion"})
            .to_string()
    };
    let is_silent = |place: &Place, args: &[&str], input: &str| {
        let output = feed(place.artel(args), input).wait_with_output().unwrap();
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(0), "".into()), "{args:?}");
        text(&output.stderr)
    };
    let (one, hook) = (&window.place, &["hook", "claude"]);
    for args in [
        &["hook"][..],
        &["hook", "vim"],
        &["-C", "/no/such", "hook", "claude"],
        &["hook", "claude", "-x"],
    ] {
        assert_has!(is_silent(one, args, &question(one)), "error");
    }
    for input in ["", "{", "[]", "{\"session_id\": 1}", &"[".repeat(100_000)] {
        assert_has!(is_silent(one, hook, input), "payload");
    }
    is_silent(one, hook, &question(one).replace("PreToolUse", "SomethingNew"));
    is_silent(&one.with_env("ARTEL_SESSION", "not a name"), hook, &question(one));
    let (elsewhere, (_other, boardless)) = (world.place("elsewhere"), World::project());
    is_silent(&elsewhere, hook, &question(&elsewhere));
    is_silent(&boardless, hook, &question(&boardless));
    assert!(!boardless.dir.join(".git/artel").exists());
    owner.git(&["update-ref", "refs/artel/board", "HEAD"]);
    is_silent(one, hook, &question(one));
}

#[test]
fn prime_gives_each_role_its_rules_and_its_job_in_under_600_tokens() {
    let shift = crate::world::Shift::start();
    let scope: Vec<_> =
        (0..40).map(|n| format!("--scope=some/long/folder/number/{n}/**")).collect();
    let title = "A very long title ".repeat(10);
    shift.lead.add(&[&title].into_iter().chain(&scope).map(String::as_str).collect::<Vec<_>>());
    shift.one.ok(&["claim"]);
    for (place, rule, now) in [
        (&shift.lead, "You plan and merge", "plan: no task is open"),
        (&shift.one, "Stay in its scope", "run: git artel submit"),
        (&shift.eye, "Edit nothing", "Now: idle"),
    ] {
        let primed = place.ok(&["prime"]);
        assert_has!(primed.clone(), rule, now, place.dir.to_str().unwrap(), "No hook wakes");
        // English with commands in it runs to about 3.7 bytes a token.
        assert!(primed.len() < 2100, "{} bytes:\n{primed}", primed.len());
    }
    let hooked = context(&Window::open("claude", "w", &shift.eye).send("SessionStart", json!({})));
    assert!(hooked.contains("Edit nothing") && !hooked.contains("No hook wakes"));
    shift.owner.refuses(5, &["prime"], "git artel join");
}
