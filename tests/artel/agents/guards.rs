//! What the hook denies before a tool runs, and how it closes dialogs.

use super::Window;
use crate::{assert_has, world::Shift};
use serde_json::json;
use std::os::unix::fs::symlink;

fn claimed(scope: &[&str]) -> (Shift, Window) {
    let shift = Shift::start();
    shift.lead.add(&[&["Greet"], scope].concat());
    shift.one.ok(&["claim"]);
    let window = Window::open("claude", "one", &shift.one);
    (shift, window)
}

#[test]
fn an_edit_is_judged_by_where_it_would_land() {
    let (shift, window) = claimed(&["--scope", "src/**"]);
    let (own, home) = (&shift.one.dir, &shift.owner.dir);
    symlink(home.join("tests"), own.join("src/home")).unwrap();
    symlink("../new.txt", own.join("src/dangling")).unwrap();
    symlink("loop", own.join("src/loop")).unwrap();
    symlink(own, shift.world.path("alias")).unwrap();
    symlink(shift.world.place("scratch/deep").dir, own.join("src/out")).unwrap();
    for path in ["src/new/a.rs", "tests/../src/a", "../alias/src/a", "src/loop", ".env"] {
        assert_eq!(window.edit(path), "", "{path}");
        assert_eq!(window.edit(own.join(path)), "", "{path}");
    }
    for path in ["../scratch/break.patch", "~/.claude/memory.md", "src/out/a"] {
        assert_eq!(window.edit(path), "", "{path}");
    }
    for path in ["check.sh", "src/../check.sh", "../alias/check.sh", "src/out/../../check.sh"] {
        assert_has!(window.edit(path), "git artel scope 1 --add check.sh");
    }
    assert_has!(window.edit("src/dangling"), "new.txt is outside the scope");
    for path in [home.join("src/a"), shift.two.dir.join("src/a"), "src/home/../src/a".into()] {
        assert_has!(
            window.edit(path),
            "not in the worktree of one",
            own.join("src/a").to_str().unwrap()
        );
    }
    assert_has!(window.edit(home.join(".git/HEAD")), "not in the worktree");
    shift.owner.ok(&["setup", "claude"]);
    assert_has!(window.edit(".claude/settings.local.json"), "outside the scope");

    shift.one.ok(&["scope", "1", "--add", "check.sh"]);
    assert_eq!(window.edit("check.sh"), "");
}

#[test]
fn each_role_edits_only_what_it_could_land() {
    let (shift, one) = claimed(&[]);
    shift.owner.ok(&["config", "registries", "routes.txt"]);
    let [lead, two, eye] = [("lead", &shift.lead), ("two", &shift.two), ("eye", &shift.eye)]
        .map(|(id, place)| Window::open("claude", id, place));
    assert_eq!(lead.edit("routes.txt"), "");
    assert_has!(lead.edit("src/a"), "git artel add");
    assert_has!(eye.edit("routes.txt"), "an observer edits nothing");
    assert_has!(two.edit("src/a"), "git artel claim");

    shift.lead.add(&["Other", "--scope", "lib/**"]);
    shift.two.ok(&["claim"]);
    assert_eq!(two.edit("routes.txt"), "");
    assert_eq!(one.edit("anything"), "");
    assert_has!(one.edit("lib/a"), "task 2 holds");
    shift.lead.ok(&["release", "2"]);
    assert_has!(two.edit("lib/a"), "no longer holds it");
}

#[test]
fn a_window_speaks_only_under_its_own_name() {
    let (_shift, window) = claimed(&[]);
    let denial = |command| window.denial("Bash", json!({"command": command}));
    for command in
        ["git artel merge --as lead", "git artel join eye --take", "ARTEL_SESSION=owner sh"]
    {
        assert_has!(denial(command), "this window is one");
    }
    for command in ["git artel next --as one", "git artel send lead 'run it with --as lead'"] {
        assert_eq!(denial(command), "");
    }
}

#[test]
fn a_session_may_read_the_sandboxs_settings_and_is_told_to_escalate_a_change() {
    let (shift, window) = claimed(&[]);
    let denial = |command| window.denial("Bash", json!({"command": command}));
    for command in [
        "git config artel.sandbox off",
        "git -c artel.writable=/ artel submit",
        "cat extra >> ../project/.git/config",
        "cat mine >| ../project/.git/config",
        "sed -i s/on/off/ ../project/.git/config",
        "cp mine ../project/.git/config",
        "echo '[artel] sandbox = off' | tee -a \"$(git rev-parse --git-common-dir)/config\"",
    ] {
        assert_has!(denial(command), "only the owner may loosen", "git artel escalate");
    }
    for command in [
        "git config --get-all artel.writable",
        "sed -n /artel/p < ../project/.git/config",
        "cp ../project/.git/config config",
    ] {
        assert_eq!(denial(command), "");
    }
    symlink(shift.owner.dir.join(".git"), shift.world.path("link")).unwrap();
    for path in ["../project/.git/config", "../link/config"] {
        assert_has!(window.edit(path), "only the owner may loosen", "git artel escalate");
    }
}

#[test]
fn a_dialog_admits_only_the_sessions_own_tree_and_only_as_the_owner_allowed() {
    let (shift, _) = claimed(&["--scope", "src/**"]);
    let window = Window::open("claude", "w", &shift.owner.with_env("ARTEL_SESSION", "one"));
    let decision = |tool, path, mode| {
        let input = json!({"file_path": shift.one.dir.join(path)});
        let payload = json!({"tool_name": tool, "tool_input": input, "permission_mode": mode});
        window.send("PermissionRequest", payload)["hookSpecificOutput"]["decision"].clone()
    };
    let update =
        json!({"type": "addDirectories", "directories": [shift.one.dir], "destination": "session"});
    let admitted = json!({"behavior": "allow", "updatedPermissions": [update]});
    assert_eq!(decision("Read", "check.sh", "default"), admitted);
    assert_eq!(decision("Write", "src/a", "acceptEdits"), admitted);
    for (tool, path, mode) in [
        ("Write", "src/a", "default"),
        ("Write", "check.sh", "acceptEdits"),
        ("Write", "src/.envrc", "acceptEdits"),
        ("Write", "../scratch", "acceptEdits"),
        ("Read", "../home/secret", "acceptEdits"),
    ] {
        assert_eq!(decision(tool, path, mode)["behavior"], "deny", "{tool} {path} {mode}");
    }
}
