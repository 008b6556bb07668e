//! `git artel mcp`, spoken to line by line and through the official TypeScript SDK.

use crate::{
    assert_has,
    world::{BINARY, Place, Shift, World, printed},
};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Stdio},
    time::Duration,
};

const CHANGED: &str = "notifications/tools/list_changed";

struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// What a client that sends no `initialize` puts into each request.
    meta: Option<Value>,
    asked: u64,
    heard: Vec<String>,
}

impl Client {
    fn spawn(place: &Place, args: &[&str], meta: Option<Value>) -> Client {
        let mut command = place.artel(&[&["mcp"], args].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        Client { server, lines, meta, asked: 0, heard: Vec::new() }
    }

    fn start(place: &Place, args: &[&str]) -> Client {
        let mut client = Client::spawn(place, args, None);
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.ask("initialize", hello)["capabilities"]["tools"]["listChanged"], true);
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn write(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// Every line on stdout must be a message.
    fn read(&mut self) -> Value {
        let message: Value = serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap();
        self.heard.extend(message["method"].as_str().map(Into::into));
        message
    }

    fn send(&mut self, method: &str, mut params: Value) {
        self.asked += 1;
        self.meta.iter().for_each(|meta| params["_meta"] = meta.clone());
        self.write(json!({"jsonrpc": "2.0", "id": self.asked, "method": method, "params": params}));
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        loop {
            let message = self.read();
            if message["id"] == self.asked {
                assert_eq!(message["error"], Value::Null);
                return message["result"].clone();
            }
        }
    }

    fn hear(&mut self, method: &str) {
        while !self.heard.iter().any(|heard| heard == method) {
            self.read();
        }
    }

    fn tools(&mut self) -> Vec<Value> {
        self.ask("tools/list", json!({}))["tools"].as_array().unwrap().clone()
    }

    /// Which of these tools it is offered.
    fn has<const N: usize>(&mut self, names: [&str; N]) -> [bool; N] {
        let tools = self.tools();
        names.map(|name| tools.iter().any(|tool| tool["name"] == name))
    }

    fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = self.ask("tools/call", json!({"name": name, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().into();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    /// Makes the same call until it is no longer running.
    fn finish(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        loop {
            match self.call(name, arguments.clone()) {
                Err(text) if text.contains("still running") => {}
                result => return result,
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "the server ended with {status}");
    }
}

#[test]
fn each_role_is_offered_its_own_verbs_and_an_executors_fit_in_8_kb() {
    let shift = Shift::start();
    let verbs = ["join", "next", "claim", "verify", "merge", "discuss_open", "answer"];
    let offered = |place| Client::start(place, &[]).has(verbs).map(u8::from);
    assert_eq!(offered(&shift.owner), [1, 0, 0, 0, 0, 0, 0]);
    assert_eq!(offered(&shift.one), [0, 1, 1, 0, 0, 0, 0]);
    assert_eq!(offered(&shift.eye), [0, 1, 0, 1, 0, 0, 0]);
    assert_eq!(offered(&shift.lead), [0, 1, 1, 0, 1, 1, 0]);

    let tools = Client::start(&shift.one, &[]).tools();
    let size = json!({"tools": tools}).to_string().len();
    assert!(size < 8000, "{size} bytes");
    let schema = |name| &tools.iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"];
    assert_eq!(schema("note")["required"], json!(["id", "text"]));
    assert_eq!(schema("vote")["required"], json!(["id", "option", "reason"]));
    assert_eq!(schema("note")["properties"]["id"]["type"], "integer");
    assert_eq!(schema("submit")["properties"]["replace"]["items"]["minItems"], 3);
    assert_has!(schema("list")["properties"]["state"]["items"]["enum"].to_string(), "rework");
}

#[test]
fn a_window_joins_and_takes_a_task_to_submit_with_or_without_initialize() {
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {}});
    for sends_initialize in [true, false] {
        let (_world, owner) = World::board();
        let mut client = match sends_initialize {
            true => Client::start(&owner, &[]),
            false => Client::spawn(&owner, &[], Some(meta.clone())),
        };
        if !sends_initialize {
            client
                .send("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}));
            client.read();
        }
        client.call("add", json!({"title": "--json", "scope": ["src/**", "tests/**"]})).unwrap();
        let joined = client.call("join", json!({"session": "one", "role": "executor"})).unwrap();
        client.hear(CHANGED);
        assert_eq!(client.has(["join", "add", "claim"]), [false, false, true]);
        assert_has!(client.call("claim", json!({})).unwrap(), "--json");
        owner.at(joined.lines().next().unwrap()).build("greet");
        let proof = json!({"guards": "--as x", "replace": [["src/greet.txt", "greet", "-"]]});
        client.finish("submit", proof).unwrap();
        let task = owner.json(&["show", "1"]);
        assert_eq!((&task["state"], &task["holder"]), (&json!("submitted"), &json!("one")));
        assert_has!(client.call("next", json!({})).unwrap(), "idle");
        client.call("leave", json!({})).unwrap();
        assert_eq!(client.has(["join", "add", "claim"]), [true, false, false]);
    }
}

#[test]
fn an_observer_that_stands_in_is_told_of_the_coordinators_tools() {
    let shift = Shift::start();
    shift.verified(&shift.one, "greet");
    let mut client = Client::start(&shift.eye, &[]);
    assert_eq!(client.has(["merge"]), [false]);
    for tick in 0..4 {
        shift.world.set_clock(Duration::from_mins(5 * tick));
        [&shift.one, &shift.two, &shift.eye].iter().for_each(|place| _ = place.ok(&["tick"]));
    }
    client.hear(CHANGED);
    client.finish("merge", json!({})).unwrap();
    assert_eq!(shift.owner.state("1"), "merged");
}

#[test]
fn refusals_and_bad_arguments_are_tool_errors_with_the_next_step() {
    let shift = Shift::start();
    let mut client = Client::start(&shift.one, &[]);
    for (name, arguments, cause) in [
        ("claim", json!({"id": 7}), "7"),
        ("claim", json!({"as": "two"}), "no argument \"as\""),
        ("claim", json!({"id": [1, 2]}), "is a list"),
        ("merge", json!({}), "not a tool of one"),
        ("join", json!({"session": "two"}), "not a tool of one"),
        ("send", json!({"to": "two"}), "needs the argument \"text\""),
        ("send", json!({"to": "two", "text": "-"}), "no stdin"),
        ("submit", json!({"replace": [["a", "b"]]}), "[[FILE, OLD, NEW]]"),
        ("next", json!({"wait": "yes"}), "not a boolean"),
    ] {
        assert_has!(client.call(name, arguments).unwrap_err(), cause, "hint: ");
    }
}

#[test]
fn a_slow_command_is_reattached_and_never_touches_the_protocols_streams() {
    let shift = Shift::start();
    let script = "cat; echo ran >>runs; until [ -e go ]; do sleep 0.05; done; seq 99999; exit 9";
    let slow = json!({"command": ["sh", "-c", script]});
    let mut client = Client::start(&shift.one, &["--timeout", "100ms"]);
    assert_has!(client.call("run", slow.clone()).unwrap_err(), "still running");
    assert_has!(client.finish("next", json!({"wait": true})).unwrap(), "idle");
    drop(client);
    shift.one.write("go", "");
    let mut client = Client::start(&shift.one, &["--timeout", "100ms"]);
    assert_has!(client.finish("run", slow).unwrap_err(), "bytes left out", "99999\nexit 9");
    assert_eq!(shift.one.read("runs"), "ran\n");
}

#[test]
fn a_slow_join_is_reattached_though_the_verb_has_no_time_limit() {
    let shift = Shift::start();
    let go = shift.world.path("go");
    let setup = format!("until [ -e '{}' ]; do sleep 0.05; done", go.display());
    shift.owner.ok(&["config", "setup", &setup]);
    let mut client = Client::start(&shift.owner, &["--timeout", "1ms"]);
    assert_has!(client.call("join", json!({})).unwrap_err(), "still running");
    std::fs::write(go, "").unwrap();
    assert_has!(client.finish("join", json!({})).unwrap(), "project-artel-executor-1");
    assert_eq!(client.has(["claim"]), [true]);
}

#[test]
#[ignore = "needs node and @modelcontextprotocol/sdk"]
fn the_official_sdk_takes_a_task_from_claim_to_submit() {
    let shift = Shift::start();
    shift.lead.add(&["Greet"]);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/artel/sdk-client.cjs");
    let modules = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/node_modules");
    let work = "echo hi >src/hi.txt && echo 'grep -qs hi src/hi.txt' >tests/hi.sh && git add -A \
        && git -c user.name=Test -c user.email=test@example.invalid commit -qm hi";
    let place = shift.one.with_env("NODE_PATH", modules);
    let output = place.command("node", &[script, BINARY, work]).output().unwrap();
    assert!(output.status.success(), "{}", printed(&output));
    assert_eq!(shift.owner.state("1"), "submitted");
}
