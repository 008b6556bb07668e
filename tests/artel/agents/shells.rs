//! Artel under the conditions of the clients' shells and sandboxes, rebuilt with no client.

use super::Window;
use crate::{
    assert_has,
    unattended::{Night, with_client},
    world::{Place, Shift, World, eventually, printed},
};
use git_artel::process::client_shell::gemini_variables;
use std::process::Output;

fn in_geminis_shell(place: &Place) -> Place {
    let marked = place.with_env("GEMINI_CLI", "1");
    gemini_variables().iter().fold(marked, |place, (key, value)| place.with_env(key, value))
}

fn sh(place: &Place, script: &str) -> Output {
    place.command("sh", &["-c", script]).output().unwrap()
}

#[test]
fn in_geminis_shell_the_gate_and_the_users_hooks_run_but_no_other_repositorys() {
    for hooks_folder in [".git/hooks", "../shared hooks"] {
        let (world, owner) = World::project();
        owner.write(&format!("{hooks_folder}/.keep"), "");
        owner.script(&format!("{hooks_folder}/post-commit"), "#!/bin/sh\necho the users hook\n");
        if hooks_folder != ".git/hooks" {
            owner.git(&["config", "core.hooksPath", world.path("shared hooks").to_str().unwrap()]);
        }
        owner.ok(&["init", "--check", "sh check.sh"]);
        owner.add(&["Greet"]);
        let one = owner.join("one", "executor");
        one.ok(&["claim"]);
        one.build("greeting");
        let other = world.place("other");
        other.git(&["init", "-q"]);
        other.script(".git/hooks/post-commit", "#!/bin/sh\necho a strangers hook\n");

        let commit =
            "git -c user.name=T -c user.email=t@example.invalid commit -q --allow-empty -m More";
        let script = format!(
            "{commit}; git artel status; (cd ../other; {commit}); git update-ref refs/heads/main HEAD"
        );
        let window = Window { client: "gemini", id: "w", place: one.clone() };
        let reply =
            window.tool("BeforeTool", "run_shell_command", serde_json::json!({"command": script}));
        let (tip, script) = (
            owner.rev("main"),
            reply["hookSpecificOutput"]["tool_input"]["command"].as_str().unwrap(),
        );
        let said = printed(&sh(&in_geminis_shell(&one), script));
        assert_has!(&said, "the users hook", "gate: on", "aborted by hook");
        assert!(owner.rev("main") == tip && !said.contains("stranger"), "{said}");
    }
}

#[test]
fn in_geminis_shell_a_shared_board_is_reached_with_the_users_ssh_command() {
    let (world, owner) = World::board();
    let hub = world.place("hub.git");
    hub.git(&["init", "-q", "--bare"]);
    owner.script("../ssh", "#!/bin/sh\nfor last; do :; done\nexec sh -c \"git ${last#git-}\"\n");
    owner.git(&["config", "core.sshCommand", world.path("ssh").to_str().unwrap()]);
    owner.git(&["remote", "add", "origin", &format!("stub:{}", hub.dir.display())]);
    owner.git(&["push", "-q", "origin", "main"]);
    owner.add(&["Greet"]);
    owner.ok(&["sync"]);
    in_geminis_shell(&owner.join("one", "executor")).ok(&["claim"]);
    assert_eq!(hub.rev("refs/artel/board"), owner.rev("refs/artel/board"));
    owner.ok(&["setup", "gemini"]);
    assert_eq!(owner.finding("gemini", &["--quick"])["text"], "artel works in its shell");
}

#[test]
fn a_sandboxs_empty_placeholders_are_no_uncommitted_work() {
    let Shift { world: _world, owner, one, .. } = Shift::start();
    owner.add(&["Greet"]);
    [".bashrc", ".claude/agents", ".geminiignore"].iter().for_each(|path| one.write(path, ""));
    owner.ok(&["setup", "claude"]);
    one.ok(&["claim"]);
    one.write(".claude/notes", "mine");
    one.write(".nojekyll", "");
    assert_has!(one.exits(5, &["submit"]), "uncommitted files: .claude/, .nojekyll\n");
}

#[test]
fn a_slow_command_is_advised_with_a_timeout_that_fits_the_client() {
    let shift = Shift::start();
    shift.submitted(&shift.one, "greeting");
    let advice = |place: &Place| place.json(&["next"])["command"].as_str().unwrap().to_owned();
    assert_eq!(advice(&shift.eye), "git artel verify 1");
    for (marker, wait) in [("CLAUDECODE", "1m40s"), ("CODEX_SANDBOX", "25s"), ("GEMINI_CLI", "4m")]
    {
        assert_eq!(
            advice(&shift.eye.with_env(marker, "1")),
            format!("git artel verify 1 --timeout {wait}")
        );
    }
}

#[test]
fn a_keeper_runs_its_clients_slow_commands_outside_but_no_command_of_the_agents_choice() {
    let night = Night::new();
    night.owner.ok(&["config", "check", r#"[ -z "$INSIDE" ] && sh check.sh"#]);
    night.owner.git(&["config", "artel.launch", r#"echo "voter $INSIDE." >>"$MISHAPS/voters""#]);
    night.add_parts(1);
    let script = r#"[ $ARTEL_ROLE = executor ] || exec sleep 60
        export INSIDE=1; git artel claim; echo part1 >src/part1.txt; echo 'grep -qs part1 src/part1.txt' >tests/part1.sh
        git add -A; git -c user.name=T -c user.email=t@example.invalid commit -qm Part
        { git artel probe; git artel run --timeout 1m -- sh -c 'echo run $INSIDE'
          git artel probe --check 'echo probe $INSIDE; false'; git artel --served run -- true; } >"$MISHAPS/said" 2>&1
        git artel ask Tabs? --option y --option n --default y --undo-cost none
        echo guarded | git artel submit --guards -"#;
    with_client(&night, "codex", script).ok(&[
        "up",
        "--headless",
        "--executors",
        "1",
        "--agent",
        "codex",
    ]);
    eventually("it was submitted", || night.owner.state("1") == "submitted");
    assert_eq!(night.owner.json(&["show", "1"])["guards"].as_str().unwrap().trim(), "guarded");
    eventually("a voter ran outside", || night.file("voters").contains("voter ."));
    assert_has!(
        night.file("said"),
        "2 caught",
        "run 1",
        "probe 1",
        "a keeper does not run this command"
    );
}

/// Runs `git artel` as Codex does on Linux: in a PID namespace that ends with it, and with `HOME` read-only.
fn in_a_box(world: &World, place: &Place, args: &[&str]) -> Output {
    let home = world.path("home").display().to_string();
    let bwrap = [
        "--die-with-parent",
        "--dev-bind",
        "/",
        "/",
        "--ro-bind",
        &home,
        &home,
        "--unshare-pid",
        "git",
        "artel",
    ];
    place.command("bwrap", &[&bwrap, args].concat()).output().unwrap()
}

#[test]
#[ignore = "needs bubblewrap"]
fn where_no_job_can_outlive_its_command_the_command_does_the_work() {
    let Shift { world, one, .. } = Shift::start();
    let output = in_a_box(
        &world,
        &one,
        &["run", "--timeout", "1ms", "--", "sh", "-c", "sleep 1; echo through"],
    );
    assert!(
        output.status.success() && printed(&output).contains("through"),
        "{}",
        printed(&output)
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_tool_whose_cache_is_read_only_gets_one_of_its_own() {
    let Shift { world, owner, one, .. } = Shift::start();
    world.place("home/.cache/uv");
    owner.commit(&[("uv.lock", "")]);
    let write = r#"cache=${UV_CACHE_DIR:-~/.cache/uv}; mkdir -p "$cache" && touch "$cache/lock""#;
    owner.ok(&["config", "check", &format!("{write} && sh check.sh")]);
    owner.add(&["Greet"]);
    one.ok(&["claim"]);
    one.build("greeting");
    for args in [&["run", "sh", "-c", write][..], &["submit"]] {
        let output = in_a_box(&world, &one, args);
        assert!(output.status.success(), "{}", printed(&output));
    }
}
