//! `up` and `down`, with scripted agents.

use crate::{
    assert_has,
    world::{HAS_SANDBOX, Place, World, eventually, printed},
};
use git_artel::{
    ops::{Context, identity::Caller, sandbox_settings::SandboxSettings},
    process::lock::Lock,
};
use serde_json::{Value, json};
use std::{fs, time::Duration};

pub const AGENT: &str =
    concat!("exec sh '", env!("CARGO_MANIFEST_DIR"), "/tests/artel/scripted-agent.sh'");

/// A board whose crew is stopped however the test ends.
pub struct Night {
    pub owner: Place,
    outside: Place,
    pub world: World,
}

impl Night {
    pub fn new() -> Night {
        let (world, owner) = World::board();
        Night::on(world, owner)
    }

    pub fn on(world: World, owner: Place) -> Night {
        let outside = world.place("outside");
        let owner = owner.with_env("MISHAPS", &outside.dir).with_env("TMUX_TMPDIR", &outside.dir);
        Night { owner, outside, world }
    }

    /// One executor, headless. Only it runs `script`.
    pub fn up(&self, script: &str) -> Value {
        let command = format!("[ $ARTEL_ROLE = executor ] || exit 0; {script}");
        self.owner.json(&["up", "--headless", "--executors", "1", "--command", &command])
    }

    /// Adds tasks for the scripted agents, which one executor takes in the order of their ids.
    pub fn add_parts(&self, count: u32) {
        for id in 1..=count {
            self.owner.add(&[&format!("Part {id}"), "--scope", &format!("*/part{id}.*")]);
        }
    }

    /// The scripted agent, made to claim and build a task in one run, as a model does. `first` runs
    /// before anything else.
    pub fn one_run_a_task(first: &str) -> String {
        format!(
            r#"{first}
            if [ $ARTEL_ACTION = claim ]; then
                git artel claim || exit 0
                ARTEL_ACTION=work ARTEL_TASK=$(git branch --show-current | cut -d/ -f2)
            fi
            {AGENT}"#
        )
    }

    pub fn file(&self, name: &str) -> String {
        fs::read_to_string(self.outside.dir.join(name)).unwrap_or_default()
    }

    pub fn journal(&self, name: &str) -> String {
        self.owner.ok(&["log", "--session", name, "--all"])
    }

    /// Waits until each of these keepers has ended, or has been killed.
    pub fn wait_until_down(&self, names: &[&str]) {
        for name in names {
            let lock = self.owner.dir.join(format!(".git/artel/up/keepers/{name}/lock"));
            eventually(&format!("{name} stopped"), || !Lock::is_held(&lock).unwrap());
        }
    }

    fn lives(&self, pid: &str) -> bool {
        self.owner
            .command("sh", &["-c", "kill -0 $0", pid.trim()])
            .output()
            .unwrap()
            .status
            .success()
    }

    /// Plays `tasks` tasks, each after the third before it, through three mishaps.
    fn play(&self, tasks: u32, mode: &[&str]) -> Value {
        let owner = &self.owner;
        owner.ok(&["config", "tick", "5s"]);
        owner.ok(&["config", "stale_after", "10s"]);
        for id in 1..=tasks {
            let (title, scope) = (format!("Part {id}"), format!("*/part{id}.*"));
            let earlier = id.saturating_sub(3).to_string();
            let after = if id > 3 { vec!["--after", &earlier] } else { vec![] };
            owner.add(&[&[&title, "--scope", &scope], after.as_slice()].concat());
        }
        ["kill", "hang", "limit"]
            .iter()
            .for_each(|it| _ = self.world.place(&format!("outside/{it}")));
        let up = owner.json(&[&["up", "--command", AGENT], mode].concat());
        for id in 1..=tasks {
            eventually(&format!("task {id} merged"), || {
                std::thread::sleep(Duration::from_millis(200));
                owner.state(&id.to_string()) == "merged"
            });
        }
        eventually("main followed", || owner.dir.join(format!("src/part{tasks}.txt")).exists());
        let journals: String = (1..=3).map(|n| self.journal(&format!("executor-{n}"))).collect();
        assert_has!(&journals, "was killed", "silent for 10s", "rate limit; next try in 2s");
        assert!(!journals.contains("gave up"), "{journals}");
        for name in ["observer-1", "coordinator-1"] {
            assert!(!self.journal(name).contains("next try"), "{}", self.journal(name));
        }
        assert_eq!(owner.json(&["report"])["needs_owner"]["stuck"], json!([]));
        up
    }
}

impl Drop for Night {
    fn drop(&mut self) {
        self.owner.artel(&["down"]).output().ok();
    }
}

#[test]
fn a_small_night_outlasts_a_kill_a_hang_and_a_rate_limit() {
    Night::new().play(4, &["--headless"]);
}

#[test]
#[ignore = "needs tmux"]
fn thirty_tasks_merge_in_tmux_on_its_own_socket_with_no_user_config() {
    let night = Night::new();
    night.owner.write("../home/.tmux.conf", "set -g base-index 7\n");
    let up = night.play(30, &[]);
    let tmux = |args: &[&str]| {
        let args = [&["-L", up["socket"].as_str().unwrap()], args].concat();
        night.owner.command("tmux", &args).output().unwrap()
    };
    assert_has!(printed(&tmux(&["list-windows"])), "0: coordinator-1", "4: executor-3");
    assert_has!(printed(&tmux(&["capture-pane", "-p", "-t", ":observer-1"])), "] verify: task");
    night.owner.ok(&["down"]);
    eventually("the server ended", || !tmux(&["list-windows"]).status.success());
}

#[test]
fn an_agent_starts_only_for_a_job_and_down_ends_it_and_keeps_its_work() {
    let night = Night::new();
    let script = r#"cat >"$MISHAPS/stdin"; printf %s "$ARTEL_PROMPT" >"$MISHAPS/env"
        git artel claim; echo draft >draft; echo $$ >>"$MISHAPS/pids"; sleep 3600"#;
    let up = night.up(script);
    let again = night.up("false");
    assert_eq!(up["sessions"][2]["started"], true);
    assert!(again["sessions"].as_array().unwrap().iter().all(|it| it["started"] == false));
    assert_has!(again["warnings"].to_string(), "keeps its options");

    night.owner.add(&["Greet"]);
    eventually("the agent ran", || night.file("pids").ends_with('\n'));
    assert_has!(
        night.file("stdin"),
        "You are executor-1",
        "one task at a time",
        "claim: task 1: Greet"
    );
    assert_eq!(night.file("stdin"), night.file("env"));
    let tree = night.owner.at(up["sessions"][2]["worktree"].as_str().unwrap());
    tree.refuses(5, &["down"], "only the owner");
    let stopped = night.owner.json(&["down"]);
    assert_eq!(stopped["stopped"], json!(["coordinator-1", "executor-1", "observer-1"]));
    assert_eq!(night.file("pids").lines().count(), 1);
    assert!(!night.lives(&night.file("pids")));
    assert_eq!((tree.read("draft"), night.owner.state("1")), ("draft\n".into(), "claimed".into()));
    assert_has!(night.owner.ok(&["down"]), "no crew is up");

    night.up(script);
    eventually("it resumed", || night.file("stdin").contains("work: task 1"));
    assert_eq!(night.owner.json(&["status"])["sessions"].as_array().unwrap().len(), 3);
}

#[test]
fn a_killed_keeper_takes_its_agent_along_and_up_replaces_only_it() {
    let night = Night::new();
    night.owner.add(&["Greet"]);
    night.up(r#"[ -e "$MISHAPS/ran" ] && exec sleep 3600
        trap 'echo ended >"$MISHAPS/ran"; exit' TERM; kill -s KILL $PPID; sleep 3600 & wait"#);
    eventually("the agent was ended", || night.file("ran") == "ended\n");
    eventually("the keeper was replaced", || {
        let up = night.owner.json(&["up"]);
        assert_eq!(up["sessions"][0]["started"], false);
        up["sessions"][2]["started"] == true
    });
}

#[test]
fn a_crew_keeps_the_sandbox_settings_that_it_started_with() {
    let night = Night::new();
    let owner = &night.owner;
    let settings = |name: &str| {
        let caller = Caller { claims: Some(name.parse().unwrap()), ..Caller::default() };
        let SandboxSettings { sandbox, writable } =
            git_artel::ops::sandbox_settings::sandbox_settings(
                &Context::open(&owner.dir, &caller).unwrap(),
            )
            .unwrap();
        format!("{} {}", sandbox.unwrap_or("unset".into()), writable.join(","))
    };
    night.world.place("home/a b");
    owner.git(&["config", "artel.writable", "~/a b"]);
    owner.write("included", "[artel]\nsandbox = off\n");
    owner.git(&["config", "include.path", "../included"]);
    let hostile = owner.with_env("GIT_CONFIG_PARAMETERS", "'artel.sandbox=off'");
    owner.add(&["Greet"]);
    let agent = r#"[ $ARTEL_ROLE = executor ] && mkdir "$MISHAPS/ran" && kill -s KILL $PPID"#;
    hostile.ok(&["up", "--headless", "--executors", "1", "--command", agent]);
    owner.git(&["config", "artel.sandbox", "off"]);
    owner.git(&["config", "--add", "artel.writable", "/"]);
    eventually("the keeper was replaced", || {
        let up = owner.json(&["up"]);
        assert_has!(up["warnings"].to_string(), "keeps the values");
        up["sessions"][2]["started"] == true
    });
    let at_the_start = if *HAS_SANDBOX { "unset ~/a b" } else { "off ~/a b" };
    assert_eq!([settings("executor-1"), settings("owner")], [at_the_start, "off ~/a b,/"]);
    owner.ok(&["down"]);
    assert_eq!(settings("executor-1"), "off ~/a b,/");
}

#[test]
fn a_crash_loop_is_given_up_with_notify_and_a_journal_line() {
    for (ending, cause) in [("exit 7", "exited 7"), ("git artel next", "left its job undone")] {
        let night = Night::new();
        night.owner.ok(&["config", "tick", "500ms"]);
        let notify = r#"echo "$ARTEL_EVENT $ARTEL_TEXT" >>"$MISHAPS/news""#;
        night.owner.git(&["config", "artel.notify", notify]);
        night.owner.add(&["Greet"]);
        night.up(&format!(r#"echo >>"$MISHAPS/runs"; {ending}"#));
        eventually("it gave up", || night.file("news").contains("crash gave up on executor-1"));
        assert_has!(night.journal("executor-1"), "gave up", cause);
        assert_eq!(night.file("runs").len(), 6);
    }
}

#[test]
fn an_agent_that_comes_too_late_for_its_job_has_not_failed() {
    for claim in ["git artel claim", "git artel claim || true"] {
        let night = Night::new();
        night.up(&format!(
            r#"echo $ARTEL_TASK >"$MISHAPS/job"
            until [ -e "$MISHAPS/go$ARTEL_TASK" ]; do sleep 0.05; done
            trap 'echo $ARTEL_TASK >"$MISHAPS/ended"' EXIT; {claim}"#
        ));
        for id in ["1", "2", "3"] {
            let rival = night.owner.join(&format!("rival{id}"), "executor");
            night.owner.add(&[&format!("Part {id}"), "--scope", &format!("part{id}")]);
            eventually("the agent began", || night.file("job").trim() == id);
            rival.ok(&["claim", id]);
            night.outside.write(&format!("go{id}"), "");
            eventually("the agent ended", || night.file("ended").trim() == id);
        }
        let journal = night.journal("executor-1");
        assert!(!journal.contains("next try"), "{journal}");
    }
}

#[test]
fn the_ring_takes_the_task_of_an_agent_that_hangs_or_waits_out_a_limit() {
    for stuck in ["while :; do echo thinking; sleep 0.1; done", "echo Retry-After: 9999; exit 75"] {
        let night = Night::new();
        night.owner.ok(&["config", "tick", "500ms"]);
        night.owner.ok(&["config", "stale_after", "2s"]);
        night.owner.add(&["Greet"]);
        let claim = r#"[ -e "$MISHAPS/ran" ] || { git artel claim && echo >"$MISHAPS/ran"; }"#;
        night.up(&format!("{claim}; {stuck}"));
        eventually("it was released", || {
            night.file("ran") == "\n" && night.owner.state("1") == "open"
        });
    }
}

#[test]
fn the_night_ends_at_until_and_leaves_a_live_coordinator_alone() {
    let night = Night::new();
    night.owner.join("lead", "coordinator");
    let up = ["up", "--headless", "--executors", "1", "--until", "8h", "--command", "true"];
    assert_has!(night.owner.exits(0, &up), "lead coordinates from elsewhere", "until: ");
    night.world.set_clock(Duration::from_hours(9));
    let log = || night.owner.read(".git/artel/up/executor-1.log");
    eventually("the keeper ended", || log().ends_with("] down\n"));
}

#[test]
fn up_refuses_what_cannot_start_before_anyone_joins() {
    let night = Night::new();
    night.owner.refuses(2, &["up", "--headless"], "no agent is named");
    night.owner.refuses(2, &["up", "--command", "true", "--until", "dawn"], "07:00");
    let bare = night.owner.with_env("PATH", &night.outside.dir);
    assert_has!(bare.exits(1, &["up", "--agent", "gemini"]), "gemini is not on PATH");
    assert_has!(bare.exits(1, &["up", "--command", "true"]), "--headless");
}

/// The owner's place, with a script on `PATH` in the place of a client.
pub fn with_client(night: &Night, name: &str, script: &str) -> Place {
    night.outside.script(name, &format!("#!/bin/sh\n{script}\n"));
    night.owner.with_programs(&night.outside)
}

#[test]
fn a_client_gets_its_hooks_its_lab_and_beats_for_its_tool_calls() {
    let night = Night::new();
    night.owner.add(&["Greet"]);
    let script = r#"printf '%s\n' "$@" >"$MISHAPS/new"; mv "$MISHAPS/new" "$MISHAPS/args"
        while sleep 0.1; do echo '{"type":"item.completed","item":{"type":"file_change"}}'; done"#;
    let up = ["up", "--headless", "--executors", "1", "--agent", "codex", "--", "-m", "small"];
    with_client(&night, "codex", script).ok(&up);
    eventually("it ran", || night.file("args").ends_with("-m\nsmall\n"));
    assert_has!(
        night.file("args"),
        "workspace-write\n",
        "project/.git\n",
        "worktrees/project-lab-executor-1\n",
        "project-lab-executor-1\n"
    );
    assert!(night.world.path("project-lab-executor-1/check.sh").exists());
    assert_has!(night.owner.read(".codex/hooks.json"), "hook codex");
    let beat = night.owner.rev("refs/artel/beats/executor-1");
    night.world.set_clock(Duration::from_mins(2));
    eventually("it beat", || night.owner.rev("refs/artel/beats/executor-1") != beat);
}

#[test]
fn a_clients_name_in_artel_launch_runs_it_with_no_tools() {
    let night = Night::new();
    let owner = with_client(&night, "claude", r#"printf '<%s>' "$@" >"$MISHAPS/args""#);
    owner.git(&["config", "artel.launch", "claude"]);
    let one = owner.join("one", "executor");
    one.ok(&[
        "ask",
        "Tabs?",
        "--option",
        "y",
        "--option",
        "n",
        "--default",
        "n",
        "--undo-cost",
        "none",
    ]);
    eventually("it was launched", || night.file("args").starts_with("<-p><--tools><>"));
}
