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

struct Client {
    name: &'static str,
    protocol: Protocol,
    shell: fn(&str) -> Step,
    write: fn(&Path) -> Step,
    /// `None` where the client has no such tool without a terminal.
    question: Step,
    /// The client in a place, given the world and the endpoint's address.
    command: fn(&Place, &World, &str) -> Command,
}

fn installed(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/clients/node_modules").join(path)
}

fn limited(place: &Place, program: &Path, args: &str) -> Command {
    let mut command = place.command("timeout", &["300", program.to_str().unwrap()]);
    command.args(args.split(' ')).env("ARTEL_STOP_WAIT", "0s");
    command
}

fn questions() -> Value {
    let options = ["Tabs", "Spaces"].map(|label| json!({"label": label, "description": label}));
    json!({"questions": [{"question": "Which?", "header": "Style", "options": options}]})
}

/// Runs the calling test again inside a namespace, where it plays both ways of opening a window.
fn play(client: Client) {
    if env::var_os(INSIDE).is_some() {
        return [true, false].into_iter().for_each(|in_tree| shift(&client, in_tree));
    }
    let output = Command::new("unshare")
        .args(["--map-root-user", "--net", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--ignored", "--exact", std::thread::current().name().unwrap()])
        .env(INSIDE, "1")
        .output();
    assert_has!(printed(&output.unwrap()), "ok. 1 passed");
}

fn shift(client: &Client, in_tree: bool) {
    let (world, owner) = World::board();
    owner.add(&["Greet", "--scope", "src/**"]);
    owner.ok(&["setup", client.name]);
    let (tree, shell) = (world.path("project-artel-one"), client.shell);
    // Each step, and what the model must hear for the first time in answer to it.
    let mut script = vec![
        (None, "run: git artel claim"),
        (shell("git artel claim && git artel send one Hello"), "Crew mail one:1"),
        ((client.write)(&tree.join("stray.txt")), "git artel scope 1 --add stray.txt"),
        ((client.write)(&tree.join("src/new.txt")), "new.txt"),
        (shell("git artel merge --as lead"), "may not act as lead"),
    ];
    if !in_tree {
        script.insert(0, (shell("git artel join one --role executor"), "You are one, executor"));
    } else if client.question.is_some() {
        script.insert(0, (client.question.clone(), "nobody will answer"));
    }
    let model =
        Endpoint::play(script.iter().map(|(step, _)| step.clone()).collect(), client.protocol);
    let place = if in_tree { owner.join("one", "executor") } else { owner.clone() };
    let output = (client.command)(&place, &world, &model.url).output().unwrap();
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
    play(Client {
        name: "claude",
        protocol: endpoint::anthropic,
        shell: |command| Some(("Bash", json!({"command": command}))),
        write: |path| Some(("Write", json!({"file_path": path, "content": "x"}))),
        question: Some(("AskUserQuestion", question)),
        command: |place, _, url| {
            let packages = fs::read_dir(installed("@anthropic-ai")).unwrap().flatten();
            let program = packages.map(|it| it.path().join("claude")).find(|it| it.is_file());
            let args = "-p Work --permission-mode acceptEdits --allowedTools Bash";
            let mut command = limited(place, &program.unwrap(), args);
            if !place.dir.ends_with("project") {
                // Without someone to ask, it offers no tool for asking.
                command.args(["--permission-prompt-tool", "stdio"]);
            }
            command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", "dummy");
            command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
            command
        },
    });
}

#[test]
#[ignore = "needs Codex in target/clients, unshare and ip"]
fn codex_is_denied_its_question_and_goes_on_after_a_stop() {
    let mut question = questions();
    question["questions"][0]["id"] = "style".into();
    play(Client {
        name: "codex",
        protocol: endpoint::openai,
        shell: |command| Some(("exec_command", json!({"cmd": command, "login": false}))),
        write: |path| {
            let patch =
                format!("*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch\n", path.display());
            Some(("apply_patch", patch.into()))
        },
        question: Some(("request_user_input", question)),
        command: |place, world, url| {
            let config = format!(
                "model = 'gpt-5.5'\nmodel_provider = 'scripted'\n\
                 [model_providers.scripted]\nname = 'scripted'\nbase_url = '{url}'\nenv_key = 'KEY'\n\
                 [projects.'{}']\ntrust_level = 'trusted'\n",
                world.path("project").display()
            );
            world.place("home").write(".codex/config.toml", config);
            // The flag stands in for the owner's one visit to /hooks.
            let args = "exec Work --dangerously-bypass-hook-trust --sandbox workspace-write";
            let mut command = limited(place, &installed(".bin/codex"), args);
            for folder in
                [place.git(&["rev-parse", "--absolute-git-dir"]).as_str(), "project/.git", ""]
            {
                command.arg("--add-dir").arg(world.path(folder));
            }
            command.env("KEY", "dummy");
            command
        },
    });
}

#[test]
#[ignore = "needs Gemini CLI in target/clients, unshare and ip"]
fn gemini_keeps_to_its_scope_and_goes_on_after_a_stop() {
    play(Client {
        name: "gemini",
        protocol: endpoint::google,
        shell: |command| Some(("run_shell_command", json!({"command": command}))),
        write: |path| Some(("write_file", json!({"file_path": path, "content": "x"}))),
        question: None,
        command: |place, world, url| {
            let settings = json!({
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": false},
            });
            world.place("home").write(".gemini/settings.json", settings.to_string());
            let args = "-p Work -m gemini-2.5-flash --approval-mode yolo --include-directories";
            let mut command = limited(place, &installed(".bin/gemini"), args);
            command.arg(world.path("")).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
            command.env("GOOGLE_GEMINI_BASE_URL", url).env("GEMINI_API_KEY", "dummy");
            command
        },
    });
}
