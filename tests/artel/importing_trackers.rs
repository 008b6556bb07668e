//! What other trackers hold back stays held back, and `import --update`.

use crate::{
    assert_has,
    world::{Place, Shift, World},
};
use serde_json::{Value, json};

/// Writes a file outside the repository, and imports it.
fn import(place: &Place, name: &str, text: impl ToString, options: &[&str]) -> String {
    let path = format!("../{name}");
    place.write(&path, text.to_string());
    let printed = place.ok(&[&["import", &path], options].concat());
    place.ok(&["fsck"]);
    printed
}

fn titles(place: &Place, args: &[&str]) -> Vec<String> {
    let tasks = place.json(args)["tasks"].as_array().unwrap().clone();
    let mut titles =
        Vec::from_iter(tasks.iter().map(|it| it["title"].as_str().unwrap().to_owned()));
    titles.sort();
    titles
}

fn ready(place: &Place) -> Vec<String> {
    titles(place, &["ready"])
}

/// A Beads export. Each issue is its id and title, further fields, and its links as `TYPE:ID`.
fn beads(issues: &[(&str, Value, &str)]) -> String {
    let line = |(id, fields, links): &(&str, Value, &str)| {
        let link = |(kind, other)| json!({"type": kind, "depends_on_id": other});
        let links = Vec::from_iter(links.split(' ').filter_map(|it| it.split_once(':')).map(link));
        let mut issue = json!({"id": id, "title": id, "status": "open", "dependencies": links});
        issue.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        format!("{issue}\n")
    };
    issues.iter().map(line).collect()
}

#[test]
fn what_beads_would_not_offer_is_not_ready() {
    let (_world, owner) = World::board();
    let export = beads(&[
        ("first", json!({}), ""),
        ("epic", json!({}), "blocks:first"),
        ("child", json!({}), "parent-child:epic"),
        ("grandchild", json!({}), "parent-child:child"),
        ("later", json!({"defer_until": "2999-01-01T00:00:00Z"}), ""),
        ("child of later", json!({}), "parent-child:later"),
        ("due", json!({"defer_until": "2001-01-01T00:00:00+01:00"}), ""),
        ("pin", json!({"status": "pinned"}), ""),
        ("past the pin", json!({}), "blocks:pin"),
        ("marked", json!({"status": "blocked"}), ""),
        ("gate", json!({"issue_type": "gate"}), ""),
        ("gated", json!({}), "blocks:gate"),
        ("opened", json!({"issue_type": "gate", "status": "closed"}), ""),
        ("let through", json!({}), "blocks:opened"),
        ("fallback", json!({}), "conditional-blocks:first"),
        ("fan-in", json!({}), "waits-for:epic"),
        ("related", json!({}), "related:first discovered-from:first"),
        ("whole", json!({}), "blocks:part"),
        ("part", json!({}), "parent-child:whole"),
    ]);
    assert_has!(
        import(&owner, "i.jsonl", export, &[]),
        "held back 1 (it waits for gate (a gate of Beads, not work)): task 11",
        "held back 1 (it is to run only if first fails)",
        "skipped 2 (a gate of Beads, not work): line 11, line 13"
    );
    assert_eq!(ready(&owner), ["due", "first", "let through", "part", "past the pin", "related"]);
}

#[test]
fn only_the_owner_opens_what_was_held_back_and_an_export_keeps_it_so() {
    let Shift { owner, lead, one, world: _world, .. } = Shift::start();
    import(
        &lead,
        "p.yaml",
        "- {title: a, hold: not yet}\n- {title: b}\n- {title: c}\n- {title: d, after: c}",
        &[],
    );
    lead.ok(&["edit", "1", "--priority", "0"]);
    one.refuses(5, &["claim", "1"], "not yet");
    one.ok(&["claim", "2"]);
    one.ok(&["escalate", "May I?", "--task", "2"]);
    lead.ok(&["drop", "3"]);

    let (_other, copy) = World::board();
    assert_has!(
        import(&copy, "p.yaml", owner.ok(&["export"]), &[]),
        "not yet",
        "May I?",
        "which was dropped"
    );
    assert_eq!(ready(&copy), [""; 0]);
    copy.ok(&["edit", "1"]);
    assert_eq!(ready(&copy), ["a"]);
}

#[test]
fn github_issues_that_are_blocked_wait_and_those_not_planned_are_left_out() {
    let (_world, owner) = World::board();
    let by = |number: u32, state| json!({"nodes": [{"number": number, "state": state}], "totalCount": 1});
    let issues = json!([
        {"number": 1, "title": "free", "state": "OPEN", "stateReason": "", "labels": [{"name": "not blocked"}]},
        {"number": 2, "title": "second", "state": "OPEN", "blockedBy": by(1, "OPEN")},
        {"number": 3, "title": "far", "state": "OPEN", "blockedBy": by(90, "OPEN")},
        {"number": 4, "title": "freed", "state": "OPEN", "blockedBy": by(91, "CLOSED")},
        {"number": 5, "title": "label", "state": "OPEN", "labels": [{"name": "Status: Blocked"}]},
        {"number": 6, "title": "no", "state": "CLOSED", "stateReason": "NOT_PLANNED"},
    ]);
    assert_has!(import(&owner, "i.json", issues, &[]), "added 5", "blocked by 90", "not planned");
    assert_eq!(ready(&owner), ["free", "freed"]);
    assert_eq!(owner.json(&["show", "2"])["after"], json!([1]));
}

#[test]
fn spec_kit_tasks_keep_their_phases_their_parallel_marks_and_their_paths() {
    let (_world, owner) = World::board();
    let text = "# Tasks\n## Phase 1: Setup\n- [ ] T001 Lay out web/\n- [x] T002 Pick a linter\n\
        - [ ] T003 [P] Lint and/or format\n## Phase 2\n\
        - [ ] T004 [P] [US1] Cart in `src/cart.py` (see specs/1/plan.md)\n\
        - [ ] T005 [P] POST /api/pay.json in src/[id]/pay.ts.\n\
        - [ ] T006 [P] Total (depends on T004)\n- [ ] T007 Check\n";
    assert_has!(import(&owner, "tasks.md", text, &[]), "spec-kit");
    let of = |key: &str| {
        Value::from_iter(
            ["1", "3", "4", "5", "6", "7"].map(|id| owner.json(&["show", id])[key].clone()),
        )
    };
    assert_eq!(of("after"), json!([[], [1], [3], [3], [3, 4], [4, 5, 6]]));
    assert_eq!(
        of("scope"),
        json!([["web/**"], [], ["src/cart.py"], ["src/\\[id\\]/pay.ts"], [], []])
    );
}

#[test]
fn taskmaster_gives_its_current_tag_with_subtasks() {
    let (_world, owner) = World::board();
    let task = |id: Value, title: &str, status: &str, after: Value, subtasks: Value| json!({"id": id, "title": title, "status": status, "dependencies": after, "subtasks": subtasks});
    let leaf = |id: u32, title: &str, status: &str, after| {
        task(json!(id), title, status, after, json!([]))
    };
    let parts = |name: &str| {
        json!([
            leaf(1, &format!("{name} 1"), "pending", json!([])),
            leaf(2, &format!("{name} 2"), "pending", json!([1]))
        ])
    };
    let file = json!({
        "master": {"tasks": [leaf(1, "on master", "pending", json!([]))]},
        "shop": {"tasks": [
            leaf(1, "done", "done", json!([])),
            task(json!("2"), "cart", "in-progress", json!(["1"]), parts("cart")),
            task(json!(3), "pay", "pending", json!([2]), parts("pay")),
            task(json!(4), "later", "deferred", json!([]), parts("later")),
            leaf(5, "gone", "cancelled", json!([])),
            leaf(6, "after gone", "pending", json!([5])),
            leaf(7, "in review", "review", json!([])),
            task(json!(8), "after nothing", "pending", json!([99]), parts("after nothing")),
        ]},
    });
    owner.write("../tm/state.json", r#"{"currentTag": "shop"}"#);
    assert_has!(import(&owner, "tm/tasks/tasks.json", &file, &[]), "import it with --tag): master");
    assert_eq!(ready(&owner), ["after gone", "cart 1", "in review"]);
    owner.refuses(2, &["import", "../tm/tasks/tasks.json", "--tag", "x"], "no tag");
    import(&owner, "old.json", format!("{:#}", file["master"]), &[]);
    assert_eq!(ready(&owner), ["after gone", "cart 1", "in review", "on master"]);
}

#[test]
fn a_backlog_folder_may_be_hidden_and_have_a_readme() {
    let (_world, owner) = World::board();
    let task = |id: u32, rest: &str| {
        let text = format!("---\nid: TASK-{id}\ntitle: t{id}\n{rest}\n---\n");
        owner.write(&format!("../app/.backlog/tasks/task-{id}.md"), text);
    };
    task(1, "status: To Do");
    task(2, "status: Cancelled");
    task(3, "dependencies: [task-2]");
    task(4, "status: Blocked");
    task(5, "dependencies: [task-99]");
    owner.write("../app/.backlog/tasks/readme.md", "# Tasks\n```\n---\nid: task-1\n---\n```\n");
    owner.ok(&["import", "../app"]);
    assert_eq!(ready(&owner), ["t1"]);
}

#[test]
fn a_backlog_projects_settings_name_its_folder_and_its_last_status() {
    let statuses = "default_assignee: @me\r\nstatuses: [\"To Do\", \"Shipped\"]\r\n";
    for (folder, file, settings) in [
        ("backlog", "backlog/config.yml", statuses.to_owned()),
        ("plans", "backlog.config.yml", format!("\u{feff}backlog_directory: plans\n{statuses}")),
    ] {
        let (_world, owner) = World::board();
        owner.write(&format!("../app/{file}"), settings);
        for (id, rest) in [(1, "status: shipped"), (2, "dependencies: [task-1]")] {
            let text = format!("---\nid: TASK-{id}\ntitle: t{id}\n{rest}\n---\n");
            owner.write(&format!("../app/{folder}/tasks/task-{id}.md"), text);
        }
        owner.ok(&["import", "../app"]);
        assert_eq!(ready(&owner), ["t2"]);
    }
}

#[test]
fn a_valid_file_of_another_kind_is_called_that() {
    let (_world, owner) = World::board();
    for (name, text) in [
        ("a.json", "{\n  \"name\": \"app\",\n  \"scripts\": {}\n}"),
        ("a.json", "[1, 2]"),
        ("a.jsonl", "{\"a\": 1}\n{\"a\": 2}"),
        ("a.yaml", "services:\n  web: {}\n"),
    ] {
        owner.write(&format!("../{name}"), text);
        owner.refuses(2, &["import", &format!("../{name}")], "of a kind that import does not know");
    }
}

#[test]
fn an_update_brings_changes_to_unstarted_tasks_and_keeps_what_was_edited_here() {
    let Shift { owner, lead, one, world: _world, .. } = Shift::start();
    let plain = |id| (id, json!({}), "");
    let before = [
        plain("edited"),
        plain("started"),
        plain("closed"),
        ("freed", json!({}), "blocks:closed"),
        ("thawed", json!({"status": "deferred"}), ""),
        plain("deleted"),
        ("swapped", json!({}), "blocks:other"),
        plain("other"),
    ];
    import(&lead, "i.jsonl", beads(&before), &[]);
    lead.ok(&["edit", "1", "--priority", "0"]);
    one.ok(&["claim", "2"]);
    let mut after = before.to_vec();
    after[0].1 = json!({"priority": 4, "description": "New words."});
    after[1].1 = json!({"title": "renamed"});
    after[2].1 = json!({"status": "closed"});
    after[4].1 = json!({});
    after[5].1 = json!({"status": "tombstone"});
    (after[6].2, after[7].2) = ("", "blocks:swapped");
    let (after, tip) = (beads(&after), owner.rev("refs/artel/board"));

    assert_has!(import(&lead, "i.jsonl", &after, &[]), "task 1: changed at the source: body");
    assert_has!(import(&lead, "i.jsonl", &after, &["--update", "--dry-run"]), "would update body");
    assert_eq!(owner.rev("refs/artel/board"), tip);
    assert_has!(
        import(&lead, "i.jsonl", &after, &["--update"]),
        "task 1: updated body; kept its own priority (edited on the board)",
        "task 2: kept its own title (started on the board)"
    );
    assert_eq!(ready(&owner), ["edited", "freed", "swapped", "thawed"]);
    let task = owner.json(&["show", "1"]);
    assert_eq!([&task["priority"], &task["body"]], [&json!(0), &json!("New words.")]);
    assert!(!import(&lead, "i.jsonl", &after, &["--update"]).contains("updated"));
}
