//! `up --agent acp:COMMAND`, with a scripted agent that speaks the Agent Client Protocol.

use crate::{assert_has, unattended::Night, world::eventually};
use serde_json::{Value, json};

const AGENT: &str = concat!(
    "acp:KEY=secret sh '",
    env!("CARGO_MANIFEST_DIR"),
    "/tests/artel/scripted-acp-agent.sh'"
);

fn up(night: &Night, options: &[&str]) {
    night.owner.ok(&[&["up", "--headless", "--executors", "1"], options].concat());
}

/// The first task's spend, once it counts so many runs. A run may end after its task has landed.
fn spend_after(night: &Night, runs: u64) -> Value {
    let spend = || night.owner.json(&["report"])["spend"]["tasks"][0].clone();
    eventually("every run was counted", || spend()["runs"] == runs);
    spend()
}

#[test]
fn permission_is_given_by_the_role_and_the_scope_and_the_reasons_come_in_the_next_prompt() {
    let night = Night::new();
    let owner = &night.owner;
    night.add_parts(1);
    let edit = |path: &str| json!({"kind": "edit", "locations": [{"path": path}]});
    let shell = |command: Value| json!({"kind": "execute", "rawInput": {"command": command}});
    let diff = json!([{"type": "diff", "path": "check.sh", "newText": ""}]);
    // What the executor and the observer may do.
    let wishes = [
        (edit("src/part1.txt"), [true, false]),
        (edit("src/base.txt"), [false, false]),
        (edit(owner.dir.join("src/part1.txt").to_str().unwrap()), [false, false]),
        (edit("~/.profile"), [false, false]),
        (
            json!({"kind": "edit", "locations": [{"path": "src/part1.txt"}], "content": diff}),
            [false, false],
        ),
        (json!({"kind": "delete"}), [false, false]),
        (json!({"kind": "read", "rawInput": {"file_path": "check.sh"}}), [true, true]),
        (json!({"kind": "read", "rawInput": {"file_path": "~/.ssh/key"}}), [false, false]),
        (shell(json!("git artel show 1 2>&1 | head")), [true, true]),
        (shell(json!(["bash", "-lc", "git diff"])), [true, true]),
        (shell(json!("sh check.sh")), [true, true]),
        (shell(json!("echo x >src/part1.txt")), [true, false]),
        (shell(json!("git push")), [false, false]),
        (shell(json!("git artel merge --as coordinator-1")), [false, false]),
        (json!({"kind": "execute", "title": "rm -r src"}), [false, false]),
        (json!({"kind": "fetch"}), [false, false]),
    ];
    let line = |(wish, _): &(Value, [bool; 2])| {
        let mut wish = wish.clone();
        wish["title"] = wish["title"].as_str().unwrap_or("A tool").into();
        let text = wish.to_string();
        format!("{}\n", &text[1..text.len() - 1])
    };
    owner.write("../outside/wishes", String::from_iter(wishes.iter().map(line)));
    up(&night, &["--agent", AGENT, "--model", "executor=small"]);
    eventually("it landed", || owner.state("1") == "merged");

    for (nth, role) in ["executor", "observer"].into_iter().enumerate() {
        let answers = night.file(&format!("answers-{role}"));
        assert_eq!(answers.lines().count(), wishes.len());
        for ((wish, allowed), answer) in wishes.iter().zip(answers.lines()) {
            assert_eq!(
                answer,
                if allowed[nth] { "allow_once" } else { "reject_once" },
                "{role}: {wish}"
            );
        }
    }
    assert_has!(
        night.file("heard-executor"),
        r#""value":"small-1""#,
        "git artel scope 1 --add src/base.txt"
    );
    // The executor had three turns in two runs, and the observer two in one.
    let task = spend_after(&night, 3);
    assert_eq!([&task["cost_usd"], &task["tokens"]], [&json!(5.0), &json!(75)]);
    assert!(owner.try_git(&["grep", "secret", "refs/artel/sessions/executor-1"]).stdout.is_empty());
}

#[test]
fn the_crews_agent_audits_a_guarded_path_with_its_model_and_no_tools() {
    let night = Night::new();
    let owner = &night.owner;
    night.add_parts(1);
    owner.ok(&["config", "guarded", "src/**=security"]);
    owner.write("../outside/wishes", "\"title\":\"Read\",\"kind\":\"read\"\n");
    // The crew's sessions ask for nothing.
    for role in ["executor", "observer"] {
        owner.write(&format!("../outside/answers-{role}"), "");
    }
    up(&night, &["--agent", AGENT, "--model", "small"]);
    eventually("it landed", || owner.state("1") == "merged");

    assert_eq!(night.file("answers-auditor"), "reject_once\n");
    assert_has!(night.file("heard-auditor"), r#""value":"small-1""#, "Your checklist");
    let audits = owner.ok(&["discuss", "export", "task-1", "../audits"]);
    assert!(owner.read("../audits/audit-security.md").contains("1\n\nScore: 7\n"), "{audits}");
    // The executor had two runs, and the observer and the auditor one each.
    assert_eq!(spend_after(&night, 4)["tokens"], 60);
}

#[test]
fn an_agent_that_dies_hangs_or_talks_nonsense_is_restarted_and_loses_no_work() {
    let night = Night::new();
    let owner = &night.owner;
    owner.ok(&["config", "tick", "1s"]);
    owner.ok(&["config", "stale_after", "6s"]);
    night.add_parts(1);
    let mishaps = ["die", "babble", "misanswer", "freeze", "hang"];
    mishaps.iter().for_each(|it| _ = night.world.place(&format!("outside/{it}")));
    up(&night, &["--agent", AGENT, "--agent", "observer=none"]);
    eventually("it landed", || owner.dir.join("src/part1.txt").exists());
    assert_eq!(Vec::from_iter(owner.read("tests/part1.notes").lines()), mishaps);
    assert_has!(night.file("cancel"), "session/cancel");
    // The coordinator takes the task over from an executor that is silent.
    assert_has!(
        ["executor", "coordinator"]
            .map(|it| owner.read(&format!(".git/artel/up/{it}-1.log")))
            .concat(),
        "its output ended",
        "malformed message",
        "silent for 6s"
    );
}

#[test]
fn an_agent_that_never_works_is_given_up_with_the_cause_in_its_log() {
    for (options, cause) in [
        (&["--agent", "acp:no-such-agent"][..], "the agent failed at initialize"),
        (&["--agent", AGENT, "--model", "tiny"], "give --model one of: big, small-1"),
    ] {
        let night = Night::new();
        night.owner.ok(&["config", "tick", "500ms"]);
        night.add_parts(1);
        up(&night, options);
        night.wait_until_down(&["executor-1"]);
        assert_has!(
            night.owner.read(".git/artel/up/executor-1.log"),
            cause,
            "gave up on executor-1"
        );
    }
}
