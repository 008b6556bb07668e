//! Spend and budgets, with scripted agents that say what they have used.

use crate::{
    assert_has,
    unattended::{Night, with_client},
    world::{Place, eventually},
};
use serde_json::{Value, json};

const CREW: [&str; 3] = ["executor-1", "observer-1", "coordinator-1"];
const A_DOLLAR: &str =
    r#"echo '{"input_tokens":100,"output_tokens":20,"cost_usd":1}' >"$ARTEL_USAGE""#;

/// A board with `tasks` parts to build, whose owner's notices go to the file `news`.
fn night(tasks: u32) -> Night {
    let night = Night::new();
    night.owner.git(&[
        "config",
        "artel.notify",
        r#"echo "$ARTEL_EVENT $ARTEL_TEXT" >>"$MISHAPS/news""#,
    ]);
    night.add_parts(tasks);
    night
}

fn up(owner: &Place, options: &[&str]) -> String {
    owner.exits(0, &[&["up", "--headless", "--executors", "1"], options].concat())
}

fn spend(owner: &Place) -> Value {
    owner.json(&["report"])["spend"].clone()
}

#[test]
fn spend_is_shown_by_task_and_session_and_a_cost_that_is_not_given_is_unknown() {
    let (night, tokens_only) =
        (night(2), r#"echo '{"input_tokens":5,"output_tokens":2}' >"$ARTEL_USAGE""#);
    let owner = &night.owner;
    assert_eq!((&spend(owner)["cost_usd"], &spend(owner)["tasks"]), (&Value::Null, &json!([])));
    let agent = Night::one_run_a_task(&format!(
        "case $ARTEL_ROLE in executor) {A_DOLLAR};; observer) {tokens_only};; esac"
    ));
    up(owner, &["--command", &agent]);
    eventually("both landed", || owner.state("2") == "merged");
    owner.ok(&["down"]);

    let spend = spend(owner);
    assert_eq!((&spend["cost_usd"], &spend["tokens"]), (&json!(2.0), &json!(254)));
    let rows = |key: &str, name: &str| {
        let row = |it: &Value| json!([it[name], it["cost_usd"], it["tokens"]]);
        Value::from_iter(spend[key].as_array().unwrap().iter().map(row))
    };
    assert_eq!(rows("tasks", "task"), json!([[1, 1.0, 127], [2, 1.0, 127]]));
    assert_eq!(rows("sessions", "session")[1], json!(["observer-1", null, 14]));
    assert_has!(owner.ok(&["status"]), "spend: at least $2.00, ");
    assert_has!(
        owner.ok(&["report", "--all"]),
        "Spend: at least $2.00",
        "observer-1: cost unknown, 14 tokens in 2 runs"
    );
    owner.ok(&["report", "--html", "../page.html"]);
    assert_has!(owner.read("../page.html"), "task 2: at least $1.00, 127 tokens in 2 runs");
    assert_has!(night.journal("executor-1"), "spend 1: $1.00, 120 tokens (claim by executor-1)");
}

#[test]
fn at_the_limit_no_model_starts_the_rest_finishes_and_a_restart_keeps_the_count() {
    let night = night(4);
    let (owner, agent) = (&night.owner, Night::one_run_a_task(A_DOLLAR));
    let start = ["--command", &agent, "--agent", "observer=none", "--budget-usd", "1.5"];
    let states = || ["2", "3"].map(|id| owner.state(id));
    assert_has!(up(owner, &start), "no model", "the budget is $1.50");
    night.wait_until_down(&CREW);
    assert_eq!(states(), ["merged", "open"]);
    assert_has!(
        owner.ok(&["report"]),
        "the budget of $1.50 is spent ($2.00)",
        "up --budget-usd MORE"
    );
    assert_eq!(owner.json(&["report"])["needs_owner"]["budget"]["cause"], "usd");
    assert_eq!(night.file("news").matches("budget the budget of $1.50 is spent").count(), 1);

    assert_has!(owner.exits(0, &["up"]), "is spent");
    owner.ok(&["down"]);
    assert_has!(up(owner, &start), "is spent");
    night.wait_until_down(&CREW);
    assert_eq!(spend(owner)["runs"], 2);

    owner.ok(&["up", "--budget-tokens", "360"]);
    night.wait_until_down(&CREW);
    assert_eq!((states(), owner.state("4")), (["merged"; 2].map(String::from), "open".into()));
    assert_has!(night.file("news"), "the budget of 360 tokens is spent");
}

#[test]
fn work_that_still_needs_its_review_does_not_land_at_the_limit() {
    let night = night(1);
    let owner = &night.owner;
    up(owner, &["--command", &Night::one_run_a_task(A_DOLLAR), "--budget-usd", "1"]);
    night.wait_until_down(&CREW);
    assert_has!(
        owner.ok(&["report", "--all"]),
        "task 1 waits for the review by an observer's model"
    );
    assert_has!(owner.ok(&["verify", "1", "--as", "observer-1"]), "task 1 (verified");
}

#[test]
fn the_run_of_a_killed_keeper_counts_once_for_the_others_and_for_its_successor() {
    let result =
        r#"{"type":"result","total_cost_usd":3,"usage":{"input_tokens":7,"output_tokens":1}}"#;
    for (agent, spends) in
        [("--command", A_DOLLAR.replace(":1}", ":3}")), ("--agent", format!("echo '{result}'"))]
    {
        let night = night(2);
        let script = format!(r#"echo >>"$MISHAPS/runs"; {spends}; kill -s KILL $PPID; sleep 60"#);
        let owner = with_client(&night, "claude", &script);
        up(
            &owner,
            &[agent, if agent == "--agent" { "claude" } else { &script }, "--budget-usd", "2"],
        );
        night.wait_until_down(&["executor-1"]);
        assert_eq!(spend(&owner)["cost_usd"], 3.0);
        owner.ok(&["send", "coordinator-1", "This would start a model"]);
        night.wait_until_down(&CREW);
        owner.ok(&["up"]);
        night.wait_until_down(&CREW);
        assert_eq!((&spend(&owner)["cost_usd"], night.file("runs").len()), (&json!(3.0), 1));
        assert_has!(night.journal("executor-1"), "spend: $3.00");
    }
}

#[test]
fn an_agent_that_gives_no_usage_is_trusted_for_three_runs() {
    let night = night(5);
    let (owner, agent) =
        (&night.owner, Night::one_run_a_task(r#"echo '{"cost_usd":"1"}' >"$ARTEL_USAGE""#));
    up(owner, &["--command", &agent, "--agent", "observer=none", "--budget-usd", "9"]);
    night.wait_until_down(&CREW);
    assert_eq!(["3", "4"].map(|id| owner.state(id)), ["merged", "open"]);
    assert_has!(night.file("news"), "the agent of executor-1 gave no usage (cost) in 3 runs");
    assert_has!(
        owner.read(".git/artel/up/executor-1.log"),
        "$ARTEL_USAGE cannot be read: invalid type"
    );
    owner.ok(&["up", "--no-budget"]);
    eventually("it went on", || owner.state("5") == "merged");
}

#[test]
fn each_role_gets_its_client_and_model_and_claude_what_is_left_of_the_budget() {
    let night = night(1);
    let record = r#"echo "${0##*/} $*" >>"$MISHAPS/$ARTEL_ROLE""#;
    let spends = r#"echo '{"type":"result","is_error":true,"total_cost_usd":0.75}'; exit 1"#;
    with_client(&night, "codex", &format!("{record}; sleep 60"));
    let owner = with_client(&night, "claude", &format!("{record}; {spends}"));
    owner.ok(&["config", "tick", "1s"]);
    let mixed = [
        "--agent",
        "claude",
        "--agent",
        "Observer=codex",
        "--model",
        "big",
        "--model",
        "executor=small",
    ];
    let refused = [&["up", "--headless", "--budget-usd", "1"][..], &mixed].concat();
    owner.refuses(2, &refused, "codex reports tokens but no cost");

    up(&owner, &[&mixed[..], &["--budget-tokens", "5M", "--", "--extra"]].concat());
    owner.ok(&["send", "observer-1", "Hello"]);
    eventually("both ran", || {
        night.file("observer").ends_with('\n') && night.file("executor").ends_with('\n')
    });
    owner.ok(&["down"]);
    assert!(
        night.file("observer").starts_with("codex exec ")
            && night.file("observer").ends_with(" --model big\n")
    );
    assert_has!(night.file("executor"), "claude --allowedTools", " --model small --extra\n");

    let night = self::night(1);
    let owner = with_client(&night, "claude", &format!("{record}; {spends}"));
    owner.ok(&["config", "tick", "1s"]);
    up(&owner, &["--agent", "claude", "--budget-usd", "$1"]);
    night.wait_until_down(&CREW);
    let caps = night.file("executor");
    let caps =
        Vec::from_iter(caps.lines().map(|line| line.split_once("--max-budget-usd ").unwrap().1));
    assert_eq!(caps, ["1", "0.25"]);
}

#[test]
fn options_that_could_not_work_are_refused_before_anyone_joins() {
    let night = Night::new();
    for (options, cause) in [
        ("--command true --agent reviewer=claude", "is no role"),
        ("--command true --agent executor=none", "the executor needs a model"),
        ("--command true --agent observer=acp:", "names no agent"),
        ("--command true --agent claude", "both --command and --agent"),
        ("--command true --model=--yolo", "gives no name"),
        ("--command true -- --extra", "no one client"),
        ("--agent observer=none", "no agent is named for the coordinator"),
        ("--command true --budget-usd 0", "above zero"),
        ("--command true --budget-usd NaN", "above zero"),
        ("--command true --budget-tokens 1,5", "above zero"),
    ] {
        night.owner.refuses(
            2,
            &Vec::from_iter(["up", "--headless"].into_iter().chain(options.split(' '))),
            cause,
        );
    }
}

#[test]
fn launched_voters_answer_through_their_clients_events_and_their_spend_is_the_tasks() {
    let night = night(1);
    let answer =
        r#"{"type":"result","result":"Option: n\nReason: It is simpler.","total_cost_usd":0.5}"#;
    let by_file = format!(r"{A_DOLLAR}; printf 'Option: n\nReason: It is simpler.\n'");
    let owner = with_client(&night, "claude", &format!("printf '%s\\n' '{answer}'"));
    let one = owner.join("one", "executor");
    for (id, launch, cost) in [(1, "claude", 1.5), (2, &by_file, 4.5)] {
        owner.git(&["config", "artel.launch", launch]);
        let ask =
            format!("ask Tabs{id}? --option y --option n --default y --undo-cost none --task 1");
        one.ok(&Vec::from_iter(ask.split(' ')));
        eventually("all voted", || spend(&owner)["tasks"][0]["cost_usd"] == cost);
        eventually("it was decided", || {
            owner.json(&["report"])["decisions"][id - 1]["decision"] == "n"
        });
    }
}
