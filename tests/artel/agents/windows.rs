//! Whose window it is, and what it is told after a tool and at a stop.

use super::{Window, context, reply};
use crate::{
    assert_has,
    world::{Shift, World, eventually, printed},
};
use serde_json::{Value, json};
use std::time::Duration;

#[test]
fn a_window_that_has_not_joined_is_left_alone_wherever_its_shell_goes() {
    let shift = Shift::start();
    let visiting = shift.one.with_env("CLAUDE_PROJECT_DIR", &shift.owner.dir);
    for place in [&shift.owner, &visiting] {
        let window = Window::open("claude", "w", place);
        for event in ["SessionStart", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"] {
            assert_eq!(window.tool(event, "AskUserQuestion", json!({})), Value::Null);
        }
    }
    let failed = json!({"command": "git artel join --help; git worktree list"});
    let (window, said) =
        (Window::open("claude", "w", &shift.owner), shift.owner.git(&["worktree", "list"]));
    window.tool("PreToolUse", "Bash", failed.clone());
    let after = json!({"tool_name": "Bash", "tool_input": failed, "tool_response": said});
    assert_eq!(window.send("PostToolUse", after), Value::Null);
    assert_eq!(std::fs::read_dir(shift.owner.dir.join(".git/artel/windows")).unwrap().count(), 0);
}

#[test]
fn a_window_in_the_main_checkout_is_its_session_from_join_to_leave() {
    for (client, variable) in [("claude", "CLAUDE_CODE_SESSION_ID"), ("codex", "CODEX_THREAD_ID")] {
        let (_world, owner) = World::board();
        let (lead, config) = (owner.join("lead", "coordinator"), owner.read(".git/config"));
        let (window, shell) = (Window::open(client, "w", &owner), owner.with_env(variable, "w"));
        let join = json!({"command": "git artel join >/dev/null 2>&1"});
        window.tool("PreToolUse", "Bash", join.clone());
        shell.ok(&["join"]);
        assert_has!(context(&window.tool("PostToolUse", "Bash", join)), "You are executor-1");
        for place in [&shell, &shell.at(&lead.dir)] {
            assert_eq!(place.json(&["status"])["me"], "executor-1");
        }
        assert_has!(
            window.edit("src/a")
                + &window.denial("Bash", json!({"command": "git artel --as lead"})),
            "executor-1"
        );
        assert_eq!(owner.read(".git/config"), config);
        shell.ok(&["leave"]);
        assert_eq!(window.send("SessionStart", json!({})), Value::Null);
    }
}

#[test]
fn without_hooks_one_agents_shell_can_join_many_sessions() {
    let (_world, owner) = World::board();
    let shell = owner.with_env("CLAUDE_CODE_SESSION_ID", "w");
    let (one, _) = (shell.join("one", "executor"), shell.join("two", "executor"));
    assert_eq!(one.json(&["status"])["me"], "one");
}

#[test]
fn gemini_is_known_by_what_join_printed_and_its_commands_get_its_name() {
    let (_world, owner) = World::board();
    owner.join("one-more", "executor");
    let window = Window::open("gemini", "w", &owner);
    let said = printed(&owner.artel(&["join", "one", "--role", "executor"]).output().unwrap());
    let after = json!({
        "tool_name": "run_shell_command", "tool_input": {"command": "git artel join one"},
        "tool_response": {"llmContent": format!("Output: {}", said.lines().next().unwrap())},
    });
    assert_has!(context(&window.send("AfterTool", after)), "You are one,");
    let command = json!({"command": "git artel claim && git-artel note 1 'git artel é'"});
    assert_eq!(
        window.tool("BeforeTool", "run_shell_command", command)["hookSpecificOutput"]["tool_input"],
        json!({"command": "git artel --as one claim && git-artel --as one note 1 'git artel é'"})
    );
    owner.ok(&["join", "one", "--take"]);
    assert_eq!(window.send("BeforeAgent", json!({})), Value::Null);
}

#[test]
fn each_message_is_shown_once_and_never_to_a_subagent() {
    let shift = Shift::start();
    let window = Window::open("claude", "w", &shift.one);
    assert_eq!(window.news(), "");
    for n in 1..=6 {
        shift.lead.ok(&["send", "one", &format!("Letter {n} {}", "é".repeat(2000))]);
    }
    let subagent = json!({"tool_name": "Read", "agent_id": "a"});
    assert_eq!(window.send("PostToolUse", subagent), Value::Null);
    let first = window.news();
    assert!(first.contains("Letter 5") && !first.contains("Letter 6") && first.len() < 8000);
    let second = window.news();
    assert!(second.contains("ack lead:6") && !second.contains("Letter 5"));
    shift.lead.add(&["Rings the bell"]);
    assert_eq!(window.news(), "");
    assert_eq!(shift.one.json(&["inbox"])["messages"].as_array().unwrap().len(), 6);
}

#[test]
fn a_window_hears_once_of_each_rework_and_its_mail_counts_as_shown() {
    let shift = Shift::start();
    let Shift { lead, one, eye, .. } = &shift;
    let window = Window::open("claude", "w", one);
    shift.submitted(one, "alpha");
    for reason in ["Wrong word", "Still wrong"] {
        eye.ok(&["reject", "1", "--reason", reason]);
        assert_has!(window.news(), "task 1 waits in rework for you", reason);
        lead.ok(&["send", "one", "Hello"]);
        assert!(!window.news().contains("rework"));
        assert_eq!(one.json(&["ack", "--all"])["unread"], 0);
        one.ok(&["submit"]);
    }
}

#[test]
fn tool_calls_beat_and_tick_when_due_and_otherwise_never_open_the_board() {
    let (world, owner) = World::board();
    let (one, two) = (owner.join("one", "executor"), owner.join("two", "executor"));
    let window = Window::open("claude", "w", &one);
    window.news();
    let (beat, config) = (owner.rev("refs/artel/beats/one"), owner.read(".git/config"));
    owner.write(".git/config", "[broken");
    assert_eq!(window.news(), "");
    owner.write(".git/config", config);
    for minutes in [5, 10, 15, 20, 25] {
        world.set_clock(Duration::from_mins(minutes));
        window.news();
    }
    assert_ne!(owner.rev("refs/artel/beats/one"), beat);
    assert_has!(two.ok(&["inbox"]), "two has been silent");
}

#[test]
fn a_stop_hands_over_the_job_until_nothing_comes_of_it() {
    let shift = Shift::start();
    let window = Window::open("claude", "w", &shift.one);
    assert_eq!(window.stop(), "");
    shift.lead.add(&["Greet"]);
    assert_has!(window.stop(), "task 1: Greet", "run: git artel claim");
    shift.one.ok(&["claim"]);
    let handovers = || (0..5).filter(|_| !window.stop().is_empty()).count();
    assert_eq!(handovers(), 3);
    assert_has!(shift.owner.ok(&["log", "--session", "one"]), "no progress on task 1");
    shift.one.write("src/base.txt", "edited");
    assert_eq!(handovers(), 3);
    shift.one.commit(&[]);
    assert_eq!(handovers(), 3);
}

#[test]
fn mail_that_an_agent_never_acknowledges_does_not_keep_it_from_its_work() {
    let shift = Shift::start();
    let window = Window::open("claude", "w", &shift.one);
    shift.lead.add(&["Greet"]);
    shift.lead.ok(&["send", "one", "Hello"]);
    (0..3).for_each(|_| assert_has!(window.stop(), "1 unread"));
    assert_has!(window.stop(), "task 1: Greet");
}

#[test]
fn a_stop_sees_through_a_circle_of_jobs_and_leaves_a_keepers_agent_to_its_keeper() {
    let shift = Shift::start();
    shift.lead.add(&["Greet"]);
    let window = Window::open("claude", "w", &shift.one);
    let circle = ["claim", "release"].into_iter().cycle().take(12);
    let handovers = circle.filter(|verb| {
        shift.one.ok(&[verb]);
        !window.stop().is_empty()
    });
    assert_eq!(handovers.count(), 2 * 3);

    let kept = Window::open("claude", "k", &shift.one.with_env("ARTEL_WINDOW", "artel-up"));
    let handovers = (0..5).filter(|_| {
        shift.one.commit(&[]);
        !kept.stop().is_empty()
    });
    assert_eq!(handovers.count(), 3);
}

#[test]
fn a_stop_waits_for_work_but_not_beyond_its_clients_life() {
    let shift = Shift::start();
    let waiting = |id, place: &crate::world::Place| {
        Window { client: "claude", id, place: place.clone() }.start("Stop", json!({}))
    };
    let (mut one, mut eye) = (waiting("one", &shift.one), waiting("eye", &shift.eye));
    drop(eye.stdout.take());
    eventually("the orphan ended", || eye.try_wait().unwrap().is_some());
    assert!(one.try_wait().unwrap().is_none());
    shift.lead.add(&["Greet"]);
    assert_has!(reply(one)["reason"].to_string(), "task 1: Greet");
}
