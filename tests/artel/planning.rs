//! Adding, editing and listing tasks, and the numbers that they take.

use crate::{
    assert_has,
    world::{Shift, World, race},
};
use serde_json::json;

#[test]
fn a_title_is_taken_whatever_its_case_spacing_or_unicode_form() {
    let (_world, owner) = World::board();
    owner.add(&["Sửa lỗi  Straße"]);
    owner.refuses(5, &["add", " su\u{31b}\u{309}a LỖI strasse"], "task 1 (open) has this title");
    assert_eq!(owner.add(&["Sửa lỗi Straße", "--again"]), "2");
    owner.ok(&["drop", "1"]);
    owner.ok(&["edit", "2", "--title", "Other"]);
    assert_eq!(owner.add(&["Sửa lỗi Straße"]), "3");
    owner.refuses(5, &["edit", "3", "--title", "other"], "task 2");
}

#[test]
fn a_merged_title_stays_taken_and_new_tasks_on_its_files_are_told() {
    let shift = Shift::start();
    shift.merged(&shift.one, "alpha");
    shift.lead.refuses(5, &["add", "Alpha"], "task 1 (merged)");
    assert_has!(
        shift.lead.exits(0, &["add", "More", "--scope", "src"]),
        "task 1 merged recently on the same files: alpha"
    );
    assert_eq!(shift.lead.json(&["show", "2"])["scope"], json!(["src/**"]));
    assert_eq!(shift.lead.json(&["add", "Elsewhere", "--scope", "lib/**"])["related"], json!([]));
}

#[test]
fn dependencies_hold_a_task_back_and_never_form_a_cycle() {
    let shift = Shift::start();
    let (lead, one) = (&shift.lead, &shift.one);
    lead.add(&["first"]);
    lead.add(&["second", "--after", "1", "--priority", "0"]);
    lead.add(&["third", "--after", "2"]);
    lead.refuses(5, &["edit", "1", "--after", "3"], "cycle");
    lead.refuses(5, &["edit", "1", "--after", "1"], "cycle");
    lead.refuses(2, &["add", "fourth", "--after", "4"], "no task 4");
    one.refuses(5, &["claim", "2"], "waits for task 1");
    assert_eq!(lead.ids(&["ready"]), [1]);

    one.ok(&["claim"]);
    one.build("first");
    one.ok(&["submit"]);
    shift.eye.ok(&["verify"]);
    assert!(lead.ids(&["ready"]).is_empty());
    lead.ok(&["merge"]);
    assert_eq!(shift.two.json(&["claim"])["id"], 2);
    assert_eq!(shift.two.read("src/first.txt"), "first\n");
    assert_has!(lead.exits(0, &["drop", "2"]), "task 3 waits for it");
    let wait = &lead.json(&["ready"])["not_ready"]["tasks"][0]["wait"];
    assert_eq!(*wait, json!({"for": "dropped", "task": 2}));
    lead.ok(&["edit", "3", "--no-after"]);
    assert_eq!(lead.ids(&["ready"]), [3]);
}

#[test]
fn lists_are_brief_and_say_what_they_leave_out() {
    let (_world, owner) = World::board();
    owner.write("../body", "a long body\n".repeat(2000));
    let add = |n| {
        owner.add(&[
            &format!("Rate-limit the transfer codes of shop number {n}"),
            "--body-file",
            "../body",
        ])
    };
    (1..=10).for_each(|n| drop(add(n)));
    assert!(owner.ok(&["ready"]).len() < 1024);
    (11..=23).for_each(|n| drop(add(n)));
    owner.ok(&["edit", "23", "--priority", "0"]);
    assert_eq!(owner.ids(&["ready"])[..2], [23, 1]);
    for verb in ["ready", "list"] {
        assert_eq!(owner.json(&[verb])["omitted"], 3);
        assert_has!(owner.ok(&[verb]), "3 more (--all)");
        assert_eq!(owner.ids(&[verb, "--all"]).len(), 23);
    }
    assert_eq!(owner.json(&["list", "--state", "merged"]), json!({"tasks": [], "omitted": 0}));
    assert_eq!(owner.json(&["log"])["more"], true);
    assert_eq!(owner.json(&["log", "23"])["entries"].as_array().unwrap().len(), 2);
}

fn numbered() -> Shift {
    let (world, owner) = World::board();
    owner.commit(&[("db/0007_users.sql", ""), ("db/9999.md", "")]);
    owner.ok(&["config", "counters", "migration=db/*.sql"]);
    Shift::on(world, owner)
}

#[test]
fn numbers_are_unique_above_the_target_and_the_same_for_one_task() {
    let shift = numbered();
    assert_eq!(
        shift.lead.json(&["add", "a", "--number", "migration"])["numbers"],
        json!({"migration": 8})
    );
    shift.one.ok(&["claim"]);
    assert_eq!(shift.one.ok(&["number", "migration"]), "0008\n");
    let outputs = race((0..8).map(|_| shift.two.artel(&["number", "migration"])));
    let mut numbers: Vec<u32> = outputs
        .iter()
        .map(|output| crate::world::text(&output.stdout).trim().parse().unwrap())
        .collect();
    numbers.sort();
    assert_eq!(numbers, (9..17).collect::<Vec<_>>());
    shift.one.refuses(2, &["number", "seed"], "no counter seed");
}

#[test]
fn numbered_tasks_land_in_order_unless_the_earlier_is_dropped() {
    let shift = numbered();
    shift.lead.add(&["earlier", "--number", "migration"]);
    let later = shift.verified(&shift.one, "later");
    shift.lead.ok(&["number", "migration", "--task", &later]);
    shift.lead.refuses(5, &["merge", &later], "task 1 has a lower number");
    shift.lead.refuses(3, &["merge"], "task 1 has a lower number");
    shift.lead.refuses(5, &["edit", "1", "--after", &later], "cycle");
    shift.lead.ok(&["drop", "1"]);
    assert_eq!(shift.lead.json(&["merge", &later])["state"], "merged");
}

#[test]
fn a_later_number_cannot_take_the_files_that_an_earlier_one_needs() {
    let shift = numbered();
    shift.lead.add(&["earlier", "--number", "migration", "--scope", "db/**"]);
    shift.lead.add(&["later", "--number", "migration", "--scope", "db/*.sql", "--priority", "0"]);
    shift.one.refuses(5, &["claim", "2"], "lower number");
    assert_eq!(shift.one.json(&["claim"])["id"], 1);
}

#[test]
fn settings_are_read_back_and_restored() {
    let (_world, owner) = World::board();
    assert_eq!(owner.ok(&["config", "tick", "90s"]), "1m30s\n");
    assert_eq!(owner.json(&["config"])["tick"], "1m30s");
    assert_eq!(owner.ok(&["config", "tick", "--unset"]), "5m\n");
    owner.ok(&["config", "copy", ".env", "secrets/*"]);
    assert_eq!(owner.json(&["config", "copy"])["value"], json!([".env", "secrets/*"]));
}

#[test]
fn init_proposes_from_the_manifest_and_can_be_run_again() {
    let (_world, owner) = World::project();
    owner.commit(&[("Cargo.toml", "[package]\nname = \"x\"\n"), ("docker-compose.yml", "")]);
    let config = &owner.json(&["init"])["config"];
    assert_has!(config["check"].to_string(), "cargo test");
    assert_eq!((&config["target"], &config["check_slots"]), (&json!("main"), &json!(1)));
    owner.add(&["kept"]);
    assert_eq!(owner.json(&["init", "--check", "true"])["created"], false);
    assert_eq!(owner.json(&["show", "1"])["check"], "true");
    assert_eq!(owner.git(&["config", "--get-all", "notes.displayRef"]), "refs/notes/artel-log/*");
}
