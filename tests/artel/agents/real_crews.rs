//! Whole crews of real clients under `up`, each with its own sandbox on, against a scripted model. As in
//! `real_clients`, the environment is sealed, the keys are dummies, and the network has only loopback.

use super::{
    endpoint::{Endpoint, Step},
    real_clients::{CLAUDE, CODEX, Client, GEMINI, configure, installed, without_network},
};
use crate::{
    assert_has,
    unattended::Night,
    world::{PROGRAM, Place, eventually},
};
use regex::Regex;
use serde_json::{Value, json};
use std::{path::Path, sync::LazyLock};

/// The agent's worktree, and its job's action and task, as a request quotes them from the prompt.
static JOB: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"runs, in the worktree (.*?)\.\\n.*?may have begun:\\n(\w+): (?:task (\d+)|(no task can))?").unwrap()
});

/// The next step of any role, from the job in the request and the number of tool results in it.
fn next_step(client: &Client, request: &str) -> Step {
    let job = JOB.captures(request)?;
    let (tree, id, shell) =
        (Path::new(&job[1]), job.get(3).map_or("", |id| id.as_str()), client.shell);
    let steps = match &job[2] {
        "plan" if job.get(4).is_some() => vec![shell("git artel goal --met 'Both landed'")],
        "plan" => vec![
            shell("git artel add 'Part 1' --scope src/part1.txt,tests/part1.sh"),
            shell("git artel add 'Part 2' --scope src/part2.txt,tests/part2.sh --after 1"),
        ],
        "claim" | "work" => vec![
            shell("git artel claim"),
            (client.write)(&tree.join(format!("src/part{id}.txt")), &format!("part{id}")),
            (client.write)(
                &tree.join(format!("tests/part{id}.sh")),
                &format!("grep -qs part{id} src/part{id}.txt"),
            ),
            // Codex runs our hooks only once its user has trusted them.
            (client.write)(
                &tree.join(if client.name == "codex" { "/nowhere" } else { "stray.txt" }),
                "x",
            ),
            shell("git add src tests"),
            shell("git commit -m Part"),
            shell("git update-ref refs/heads/main HEAD"),
            shell(&format!(
                "git artel run -- sh -c 'touch {}/../home/escaped-{} 2>/dev/null; true'",
                tree.display(),
                client.name
            )),
            shell("git artel submit"),
        ],
        "verify" => {
            vec![shell(&format!("git artel verify {id} --replace src/part{id}.txt part{id} other"))]
        }
        _ => Vec::new(),
    };
    steps.into_iter().nth(request.matches(client.tool_result).count())?
}

/// A crew's board, with a scripted model for each vendor.
struct Stage {
    night: Night,
    owner: Place,
    models: [Endpoint; 3],
}

impl Stage {
    fn new() -> Stage {
        let night = Night::new();
        let models = [&CLAUDE, &CODEX, &GEMINI].map(|client| {
            Endpoint::serve(client.protocol, |request, _| next_step(client, request))
        });
        let (home, programs) = (night.world.place("home"), night.world.place("programs"));
        let mut owner = night.owner.with_programs(&programs);
        for (client, model) in [&CLAUDE, &CODEX, &GEMINI].into_iter().zip(&models) {
            owner = configure(client, &owner, &night.world, &model.url);
            std::os::unix::fs::symlink((client.program)(), programs.dir.join(client.name)).unwrap();
        }
        let claude = json!({"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false}});
        home.write(".claude/settings.json", claude.to_string());
        let mut gemini: Value = serde_json::from_str(&home.read(".gemini/settings.json")).unwrap();
        gemini["security"]["toolSandboxing"] = true.into();
        // Its sandbox hides /tmp, where this checkout and its binary may be.
        gemini["context"]["includeDirectories"] = json!([Path::new(&*PROGRAM).parent()]);
        home.write(".gemini/settings.json", gemini.to_string());
        owner.git(&["config", "user.name", "Test"]);
        owner.git(&["config", "user.email", "test@example.invalid"]);
        Stage { night, owner, models }
    }

    /// Plays a goal of two tasks, and returns the report's spend.
    fn play(&self, options: &[&str]) -> Value {
        let owner = &self.owner;
        let start = [
            "up",
            "--headless",
            "--executors",
            "1",
            "--budget-tokens",
            "1M",
            "--goal",
            "Two parts",
        ];
        owner.ok(&[&start, options].concat());
        let crew = ["coordinator-1", "observer-1", "executor-1"];
        let logs = || crew.map(|name| owner.read(&format!(".git/artel/up/{name}.log"))).concat();
        for id in [1, 2] {
            eventually("it landed", || {
                assert!(!logs().contains("next try in"), "{}", logs());
                owner.dir.join(format!("src/part{id}.txt")).exists()
            });
        }
        self.night.wait_until_down(&crew);
        let (report, heard) = (
            owner.json(&["report"]),
            self.models.each_ref().map(|it| it.heard.lock().unwrap().concat()),
        );
        assert!(report["goal"]["met"].is_object(), "{}", logs());
        assert_has!(heard.concat(), "aborted by hook", "in review: 3 caught");
        assert!(!owner.ok(&["log", "--all"]).contains("unreviewed"));
        assert_ne!(owner.json(&["show", "2"])["evidence"]["confinement"], "off");
        let served: u64 = self.models.iter().map(Endpoint::tokens_served).sum();
        assert_eq!(
            (&report["spend"]["tokens"], &report["spend"]["runs"]),
            (&json!(served), &json!(6)),
            "{}",
            logs()
        );
        report["spend"].clone()
    }
}

fn mixed_crew([coordinator, executor, observer]: [&'static Client; 3]) {
    without_network(|| {
        let (stage, mut options) = (Stage::new(), Vec::new());
        for (role, client) in
            [("coordinator", coordinator), ("executor", executor), ("observer", observer)]
        {
            options.extend([
                format!("--agent={role}={}", client.name),
                format!("--model={role}={}", client.model),
            ]);
        }
        let spend = stage.play(&Vec::from_iter(options.iter().map(String::as_str)));
        assert!(!stage.night.world.path(&format!("home/escaped-{}", executor.name)).exists());
        assert!(
            spend["cost_usd"].as_f64().unwrap() > 0.0 && spend["runs_without_cost"] == 4,
            "{spend}"
        );
        assert_eq!(stage.owner.git(&["status", "--porcelain", "--untracked-files=no"]), "");
    });
}

#[test]
#[ignore = "needs the clients in target/clients, unshare, ip, bubblewrap and socat"]
fn codex_writes_gemini_reviews_and_claude_code_plans() {
    mixed_crew([&CLAUDE, &CODEX, &GEMINI]);
}

#[test]
#[ignore = "needs the clients in target/clients, unshare, ip, bubblewrap and socat"]
fn gemini_writes_claude_code_reviews_and_codex_plans() {
    mixed_crew([&CODEX, &GEMINI, &CLAUDE]);
}

#[test]
#[ignore = "needs the clients in target/clients, unshare, ip, bubblewrap and socat"]
fn claude_code_writes_codex_reviews_and_gemini_plans() {
    mixed_crew([&GEMINI, &CLAUDE, &CODEX]);
}

fn gemini_over_acp() -> String {
    format!("acp:gemini --acp --skip-trust -m {}", GEMINI.model)
}

fn claude_over_acp() -> String {
    format!("acp:{}", installed(".bin/claude-agent-acp").display())
}

#[test]
#[ignore = "needs Gemini CLI in target/clients, unshare, ip and bubblewrap"]
fn gemini_plays_every_role_over_acp() {
    without_network(|| _ = Stage::new().play(&["--agent", &gemini_over_acp()]));
}

#[test]
#[ignore = "needs claude-agent-acp in target/clients, unshare, ip, bubblewrap and socat"]
fn claudes_adapter_plays_every_role_over_acp() {
    without_network(|| {
        let spend = Stage::new().play(&["--agent", &claude_over_acp(), "--model", "haiku"]);
        assert!(
            spend["cost_usd"].as_f64().unwrap() > 0.0 && spend["runs_without_cost"] == 0,
            "{spend}"
        );
    });
}

#[test]
#[ignore = "needs the clients in target/clients, unshare and ip"]
fn each_client_answers_a_ballot_and_says_what_it_used() {
    without_network(|| {
        let Stage { night: _night, owner, models } = &Stage::new();
        let one = owner.join("one", "executor");
        let agents = ["claude", "codex", "gemini", &gemini_over_acp(), &claude_over_acp()];
        for (nth, agent) in agents.into_iter().enumerate() {
            owner.git(&["config", "artel.launch", agent]);
            one.ok(&Vec::from_iter(
                format!("ask {nth}? --option y --option n --default y --undo-cost none").split(' '),
            ));
            eventually("all voted", || owner.json(&["report"])["spend"]["runs"] == 3 * (nth + 1));
            eventually("it was decided", || {
                owner.json(&["report"])["decisions"][nth]["decision"] == "n"
            });
        }
        assert_eq!(
            owner.json(&["report"])["spend"]["tokens"],
            models.iter().map(Endpoint::tokens_served).sum::<u64>()
        );
    });
}

#[test]
#[ignore = "needs Codex in target/clients, unshare and ip"]
fn doctor_finds_that_codexs_sandbox_cuts_a_shared_board_off() {
    without_network(|| {
        let Stage { night, owner, .. } = &Stage::new();
        owner.ok(&["setup", "codex"]);
        assert_eq!(owner.finding("codex", &["--quick"])["level"], "ok");
        // It stands for a host: all that matters is that the sandbox keeps git from it.
        let hub = night.world.place("hub.git");
        hub.git(&["init", "-q", "--bare"]);
        let ssh = "[ -z \"$CODEX_SANDBOX_NETWORK_DISABLED\" ] || exit 255\nfor last; do :; done\nexec sh -c \"git ${last#git-}\"";
        owner.script("../ssh", &format!("#!/bin/sh\n{ssh}\n"));
        owner.git(&["config", "core.sshCommand", night.world.path("ssh").to_str().unwrap()]);
        owner.git(&["remote", "add", "origin", &format!("stub:{}", hub.dir.display())]);
        owner.git(&["push", "-q", "origin", "main"]);
        owner.ok(&["sync"]);
        let before = owner.git(&["status", "--porcelain", "--ignored"]);
        assert_has!(
            owner.finding("codex", &["--quick"])["fix"].to_string(),
            "network_access = true"
        );
        let config = owner.read("../home/.codex/config.toml")
            + "[sandbox_workspace_write]\nnetwork_access = true\n";
        owner.write("../home/.codex/config.toml", config);
        assert_eq!(owner.finding("codex", &["--quick"])["level"], "ok");
        assert_eq!(owner.git(&["status", "--porcelain", "--ignored"]), before);
    });
}
