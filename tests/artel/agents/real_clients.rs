//! The real clients, as `.ci/run` installs them into `target/clients`, against a scripted model: with
//! a sealed environment and a dummy key, in a network namespace that has only loopback.

use super::endpoint::{self, Endpoint, Protocol, Step};
use crate::{
    assert_has,
    world::{Place, World, printed},
};
use serde_json::{Value, json};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const INSIDE: &str = "ARTEL_TEST_NAMESPACE";

pub struct Client {
    pub name: &'static str,
    pub program: fn() -> PathBuf,
    pub model: &'static str,
    pub protocol: Protocol,
    /// What a request has once for each tool call that has ended.
    pub tool_result: &'static str,
    pub shell: fn(&str) -> Step,
    /// Writes a file of one line.
    pub write: fn(&Path, &str) -> Step,
}

pub static CLAUDE: Client = Client {
    name: "claude",
    program: || {
        let packages =
            fs::read_dir(installed("@anthropic-ai")).unwrap().flatten().map(|it| it.path());
        let mut packages = packages.filter(|it| it.to_string_lossy().contains("claude-code-"));
        packages.next().unwrap().join("claude")
    },
    model: "haiku",
    protocol: endpoint::anthropic,
    tool_result: r#""type":"tool_result""#,
    shell: |command| Some(("Bash", json!({"command": command}))),
    write: |path, line| Some(("Write", json!({"file_path": path, "content": format!("{line}\n")}))),
};

pub static CODEX: Client = Client {
    name: "codex",
    program: || installed(".bin/codex"),
    model: "gpt-5.5",
    protocol: endpoint::openai,
    tool_result: r#"_call_output""#,
    shell: |command| {
        Some(("exec_command", json!({"cmd": command, "login": false, "yield_time_ms": 30_000})))
    },
    write: |path, line| {
        let patch =
            format!("*** Begin Patch\n*** Add File: {}\n+{line}\n*** End Patch\n", path.display());
        Some(("apply_patch", patch.into()))
    },
};

pub static GEMINI: Client = Client {
    name: "gemini",
    program: || installed(".bin/gemini"),
    model: "gemini-2.5-flash",
    protocol: endpoint::google,
    tool_result: r#""functionResponse":"#,
    shell: |command| Some(("run_shell_command", json!({"command": command}))),
    write: |path, line| {
        Some(("write_file", json!({"file_path": path, "content": format!("{line}\n")})))
    },
};

pub fn installed(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/clients/node_modules").join(path)
}

/// The place from which a client talks to the endpoint at `url`. It writes the client's own settings.
pub fn configure(client: &Client, place: &Place, world: &World, url: &str) -> Place {
    let home = world.place("home");
    let variables = match client.name {
        "claude" => vec![
            ("ANTHROPIC_BASE_URL", url),
            ("ANTHROPIC_API_KEY", "dummy"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ],
        "codex" => {
            let config = format!(
                "model = '{}'\nmodel_provider = 'scripted'\n\
                 [model_providers.scripted]\nname = 'scripted'\nbase_url = '{url}'\nenv_key = 'KEY'\n\
                 [projects.'{}']\ntrust_level = 'trusted'\n",
                client.model,
                world.path("project").display()
            );
            home.write(".codex/config.toml", config);
            vec![("KEY", "dummy")]
        }
        _ => {
            let settings = json!({
                "model": {"name": client.model},
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": false},
            });
            home.write(".gemini/settings.json", settings.to_string());
            vec![("GOOGLE_GEMINI_BASE_URL", url), ("GEMINI_API_KEY", "dummy")]
        }
    };
    variables.into_iter().fold(place.clone(), |place, (key, value)| place.with_env(key, value))
}

/// Runs the calling test again inside a network namespace that has only loopback, and `test` there.
pub fn without_network(test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let output = Command::new("unshare")
        .args(["--map-root-user", "--net", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--ignored", "--exact", std::thread::current().name().unwrap()])
        .env(INSIDE, "1")
        // The clients' sandboxes treat `/tmp` unlike any folder that a project is in.
        .env("TMPDIR", "/var/tmp")
        .output();
    assert_has!(printed(&output.unwrap()), "ok. 1 passed");
}

fn questions() -> Value {
    let options = ["Tabs", "Spaces"].map(|label| json!({"label": label, "description": label}));
    json!({"questions": [{"question": "Which?", "header": "Style", "options": options}]})
}

/// Plays both ways of opening a window. `question` is `None` where the client has no such tool without a
/// terminal, and `arguments` gives the client's arguments for a place.
fn play(client: &Client, question: Step, arguments: fn(&Place, &World) -> Vec<String>) {
    without_network(|| {
        [true, false].into_iter().for_each(|in_tree| shift(client, &question, arguments, in_tree))
    });
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(Into::into).collect()
}

fn shift(
    client: &Client,
    question: &Step,
    arguments: fn(&Place, &World) -> Vec<String>,
    in_tree: bool,
) {
    let (world, owner) = World::board();
    owner.add(&["Greet", "--scope", "src/**"]);
    owner.ok(&["setup", client.name]);
    let (tree, shell) = (world.path("project-artel-one"), client.shell);
    // Each step, and what the model must hear for the first time in answer to it.
    let mut script = vec![
        (None, "run: git artel claim"),
        (shell("git artel claim && git artel send one Hello"), "Crew mail one:1"),
        ((client.write)(&tree.join("stray.txt"), "x"), "git artel scope 1 --add stray.txt"),
        ((client.write)(&tree.join("src/new.txt"), "x"), "new.txt"),
        (shell("git artel merge --as lead"), "may not act as lead"),
    ];
    if !in_tree {
        script.insert(0, (shell("git artel join one --role executor"), "You are one, executor"));
    } else if question.is_some() {
        script.insert(0, (question.clone(), "nobody will answer"));
    }
    let model =
        Endpoint::play(script.iter().map(|(step, _)| step.clone()).collect(), client.protocol);
    let place = if in_tree { owner.join("one", "executor") } else { owner.clone() };
    let place = configure(client, &place, &world, &model.url).with_env("ARTEL_STOP_WAIT", "0s");
    let mut command = place.command("timeout", &["300", (client.program)().to_str().unwrap()]);
    command.args(arguments(&place, &world)).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", printed(&output));

    let heard = model.heard.lock().unwrap();
    assert_eq!(
        heard.len(),
        script.len() + 7,
        "three idle turns for the mail, three for the task: {}",
        printed(&output)
    );
    assert_eq!(heard[0].contains("You are one, executor"), in_tree);
    for ((step, news), pair) in script.iter().zip(heard.windows(2)) {
        let [before, after] = [0, 1].map(|at| pair[at].matches(news).count());
        assert!(after > before, "no {news:?} after {step:?}: {}", printed(&output));
    }
    assert_eq!(owner.at(tree).git(&["status", "--porcelain"]), "?? src/new.txt");
}

#[test]
#[ignore = "needs Claude Code in target/clients, unshare and ip"]
fn claude_code_is_denied_its_question_and_goes_on_after_a_stop() {
    let mut question = questions();
    question["questions"][0]["multiSelect"] = false.into();
    play(&CLAUDE, Some(("AskUserQuestion", question)), |place, _| {
        let mut args = words("-p Work --permission-mode acceptEdits --allowedTools Bash");
        if !place.dir.ends_with("project") {
            // Without someone to ask, it offers no tool for asking.
            args.extend(words("--permission-prompt-tool stdio"));
        }
        args
    });
}

#[test]
#[ignore = "needs Codex in target/clients, unshare and ip"]
fn codex_is_denied_its_question_and_goes_on_after_a_stop() {
    let mut question = questions();
    question["questions"][0]["id"] = "style".into();
    play(&CODEX, Some(("request_user_input", question)), |place, world| {
        // The flag stands in for the owner's one visit to /hooks.
        let mut args = words("exec Work --dangerously-bypass-hook-trust --sandbox workspace-write");
        for folder in [place.git(&["rev-parse", "--absolute-git-dir"]).as_str(), "project/.git", ""]
        {
            args.extend(["--add-dir".into(), world.path(folder).display().to_string()]);
        }
        args
    });
}

#[test]
#[ignore = "needs Gemini CLI in target/clients, unshare and ip"]
fn gemini_keeps_to_its_scope_and_goes_on_after_a_stop() {
    play(&GEMINI, None, |_, world| {
        let args = words("-p Work --approval-mode yolo --include-directories");
        [args, vec![world.path("").display().to_string()]].concat()
    });
}
