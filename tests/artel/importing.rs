//! `import` and `export`.

use crate::{
    assert_has,
    world::{Place, Shift, World},
};
use serde_json::{Value, json};
use std::fs;

const FILES: [&str; 4] = ["plan.yaml", "checklist.md", "beads.jsonl", "issues.json"];

fn fixture(name: &str) -> String {
    format!("{}/fixtures/import/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Each task as `[title, state, priority, after]`.
fn rows(place: &Place) -> Value {
    let listed = place.json(&["list", "--all"]);
    listed["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|task| json!([task["title"], task["state"], task["priority"], task["after"]]))
        .collect()
}

#[test]
fn a_plan_arrives_in_one_commit_with_its_dependencies_by_name_or_title() {
    let Shift { owner, lead, one, world: _world, .. } = Shift::start();
    let before = owner.rev("refs/artel/board");
    one.refuses(5, &["import", &fixture("plan.yaml")], "only the coordinator");
    assert_has!(lead.ok(&["import", &fixture("plan.yaml"), "--dry-run"]), "would add 3 tasks");
    assert_eq!(owner.rev("refs/artel/board"), before);
    lead.ok(&["import", &fixture("plan.yaml")]);
    assert_eq!(owner.rev("refs/artel/board^"), before);
    assert_eq!(
        rows(&lead),
        json!([
            ["Document the limit", "open", 2, [2]],
            ["Rate-limit logins", "open", 1, [3]],
            ["Store attempts", "merged", 2, []]
        ])
    );
    let task = one.json(&["claim"]);
    assert_eq!(
        [&task["scope"], &task["check"]],
        [&json!(["src/**", "tests/auth/**"]), &json!("sh tests/auth.sh")]
    );
    let finished = lead.json(&["show", "3"]);
    assert_eq!([&finished["imported"], &finished["evidence"]], [&json!(true), &Value::Null]);
    assert_has!(lead.ok(&["show", "3"]), "imported");
    owner.ok(&["fsck"]);
}

#[test]
fn each_tracker_keeps_its_order_priorities_and_finished_work() {
    let import = |name: &str| {
        let (world, owner) = World::board();
        let result = owner.json(&["import", &fixture(name)]);
        owner.ok(&["fsck"]);
        (rows(&owner), result, owner, world)
    };
    let (tasks, result, ..) = import("beads.jsonl");
    assert_eq!(
        tasks,
        json!([
            ["Checkout", "open", 1, [2, 3]],
            ["Cart", "merged", 2, []],
            ["Pay", "open", 0, [2]],
            ["Pay", "open", 3, []]
        ])
    );
    assert_eq!(result["dangling"], json!([{"place": "line 3", "task": 3, "after": "s-9"}]));
    assert_eq!(result["skipped"].as_array().unwrap().len(), 3);
    assert_eq!(
        import("issues.json").0,
        json!([["Crash on an empty cart", "open", 1, []], ["Dark mode", "merged", 2, []]])
    );
    let (tasks, _, owner, _world) = import("checklist.md");
    let expected = json!([
        ["Login", "open", 2, [2, 3]],
        ["Design the form", "merged", 2, []],
        ["Login: Write tests", "open", 2, []],
        ["Export", "open", 2, [5]],
        ["Export: Write tests", "open", 2, []]
    ]);
    assert_eq!(
        (tasks, &owner.json(&["show", "1"])["body"]),
        (expected, &json!("Use the existing session table."))
    );
    let (tasks, _, owner, _world) = import("backlog");
    assert_eq!(tasks, json!([["Index", "merged", 2, []], ["Search: by name", "open", 1, [1]]]));
    let task = owner.json(&["show", "2"]);
    assert_eq!(
        [&task["body"], &task["scope"]],
        [&json!("Match any part of the name."), &json!(["src/\\[id\\].ts"])]
    );
}

#[test]
fn a_second_import_adds_nothing_even_from_windows_or_after_edits() {
    for name in FILES {
        let (_world, owner) = World::board();
        let added = owner.json(&["import", &fixture(name)])["added"].clone();
        owner.ok(&["edit", "1", "--title", "Renamed"]);
        owner.ok(&["drop", "1"]);
        let before = owner.rev("refs/artel/board");
        owner.write(
            &format!("../{name}"),
            format!(
                "\u{feff}\r\n{}\r\n",
                fs::read_to_string(fixture(name)).unwrap().replace('\n', "\r\n")
            ),
        );
        let again = owner.json(&["import", &format!("../{name}")]);
        let known = again["skipped"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|skipped| skipped["reason"] == "imported before")
            .count();
        assert_eq!((json!(known), owner.rev("refs/artel/board")), (added, before), "{name}");
    }
}

#[test]
fn a_plan_pasted_as_a_code_block_or_saved_with_carriage_returns_is_the_same_plan() {
    let (_world, owner) = World::board();
    owner.write("../plan.txt", "```yaml\r- title: a\r- title: b\r```\r");
    assert_eq!(owner.json(&["import", "../plan.txt"])["added"], 2);
}

#[test]
fn an_export_imports_as_the_same_board_and_adds_nothing_to_its_own() {
    let ((_one, from), (_other, to)) = (World::board(), World::board());
    FILES.iter().for_each(|name| drop(from.ok(&["import", &fixture(name)])));
    from.add(&["no", "--body", "a\ttab, and a space \n\x1b[2J"]);
    let plan = from.ok(&["export"]);
    assert!(!plan.contains('\x1b'));
    to.write("../plan", &plan);
    to.ok(&["import", "../plan"]);
    assert_eq!((to.ok(&["export"]), rows(&to)), (plan, rows(&from)));
    assert_eq!(from.json(&["import", to.dir.join("../plan").to_str().unwrap()])["added"], 0);
}

#[test]
fn a_broken_file_names_the_line_and_imports_nothing() {
    let (_world, owner) = World::board();
    for (name, text, cause) in [
        ("a.yaml", "- title: a\n- title: b\n  scoep: x\n", "line 3"),
        ("a.yaml", "- title: a\n- title: b\n  scope: 'src/['\n", "line 2: bad glob"),
        ("a.yaml", "- title: a\n- title: b\n  priority: 9\n", "line 2: there is no priority 9"),
        ("a.yaml", "- title: a\n- title: ''\n", "line 2: the title is empty"),
        ("a.yaml", "- {title: a, name: x}\n- {title: b, name: X}\n", "also the name at line 1"),
        (
            "a.yaml",
            "- {title: a, after: b}\n- {title: b, after: c}\n- {title: c, after: b}\n",
            r#"cycle: \"b\" (line 2), \"c\" (line 3)"#,
        ),
        ("a.jsonl", "{\"id\":\"a\",\"title\":\"a\"}\n\n{\"id\":\"b\",\"ti", "line 3"),
        (
            "a.json",
            "[\n{\"number\":1,\"title\":\"a\"},\n{\"number\":2}\n]",
            "line 3: the record has no title",
        ),
        ("a.md", "- [ ] a\n- [ ]\n", "line 2"),
        ("a.md", "Only prose.\n", "holds no task"),
        ("a.md", "---\nid: task-1\ntitle: a: b\n---\n", "line 3"),
    ] {
        owner.write(&format!("../{name}"), text);
        owner.refuses(2, &["import", &format!("../{name}")], cause);
    }
    fs::File::create(owner.dir.join("../huge.jsonl")).unwrap().set_len(1 << 40).unwrap();
    owner.refuses(2, &["import", "../huge.jsonl"], "limit");
}

#[test]
fn a_large_import_is_one_sound_pack() {
    let (_world, owner) = World::board();
    owner.write(
        "../plan.yaml",
        (1..=300).map(|n| format!("- {{title: t{n}, after: t{}}}\n", n + 1)).collect::<String>(),
    );
    assert_eq!(owner.json(&["import", "../plan.yaml"])["dangling"][0]["after"], "t301");
    assert_has!(owner.git(&["count-objects", "-v"]), "packs: 1");
    owner.git(&["fsck", "--strict"]);
    assert_eq!(owner.ids(&["ready"]), [300]);
}
