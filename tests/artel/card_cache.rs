//! The copies of cards that a long list is read from.

use crate::world::{Place, World};
use git_artel::process::checksummed;
use serde_json::Value;

const COPIES: &str = ".git/artel/cache/tasks/00/00";
/// YAML would take these for something else than text.
const ODD_TITLES: [&str; 6] = ["123", "null", "~", "true", "1e3", "a: \"b\" \\ é"];

fn titles(owner: &Place) -> Vec<String> {
    let title = |task: &Value| task["title"].as_str().unwrap().to_owned();
    owner.json(&["ready", "--all"])["tasks"].as_array().unwrap().iter().map(title).collect()
}

/// A board whose cards have been copied, and their titles.
fn copied() -> (World, Place, Vec<String>) {
    let (world, owner) = World::board();
    let plain = (1..=24).map(|nth| format!("Task {nth}"));
    let all: Vec<String> = plain.chain(ODD_TITLES.map(Into::into)).collect();
    let plan: String = all.iter().map(|title| format!("- title: '{title}'\n")).collect();
    owner.write("../plan.yaml", plan);
    owner.ok(&["import", "../plan.yaml"]);
    assert_eq!(titles(&owner), all);
    (world, owner, all)
}

#[test]
fn a_long_list_is_read_from_the_copies_and_follows_every_edit() {
    let (_world, owner, mut expected) = copied();
    let file = owner.dir.join(COPIES);
    checksummed::write(&file, &checksummed::read(&file).unwrap().replace("Task 20", "A copy"))
        .unwrap();
    expected[19] = "A copy".into();
    assert_eq!(titles(&owner), expected);
    assert_eq!(owner.json(&["show", "20"])["title"], "Task 20");

    owner.ok(&["edit", "20", "--title", "Edited"]);
    expected[19] = "Edited".into();
    assert_eq!(titles(&owner), expected);
}

#[test]
fn the_copies_of_edited_cards_are_replaced_once_there_are_enough() {
    let (_world, owner, _) = copied();
    let count = |part: &str| owner.read(COPIES).lines().filter(|it| it.contains(part)).count();
    assert_eq!(count("title"), 22);
    for id in 11..19 {
        assert_eq!(count("Edited"), 0);
        owner.ok(&["edit", &id.to_string(), "--title", &format!("Edited {id}")]);
        titles(&owner);
    }
    assert_eq!((count("Edited"), count("title")), (8, 22));
}

#[test]
fn damaged_copies_change_nothing_and_are_made_again() {
    let (_world, owner, expected) = copied();
    let sound = owner.read(COPIES);
    for damaged in [sound.replace("Task 20", "Task 02"), sound[..900].into(), String::new()] {
        owner.write(COPIES, damaged);
        assert_eq!((titles(&owner), owner.read(COPIES)), (expected.clone(), sound.clone()));
    }
}

#[test]
fn a_list_that_several_threads_read_is_whole_and_in_order() {
    let (_world, owner) = World::board();
    let plan = (1..=2100).map(|nth| {
        format!("- title: Task {nth}\n  scope: {}\n", if nth % 200 == 0 { "b" } else { "a" })
    });
    owner.write("../plan.yaml", plan.collect::<String>());
    owner.ok(&["import", "../plan.yaml"]);
    assert_eq!(owner.ids(&["ready", "--all"]), Vec::from_iter(1..=2100));
    assert_eq!(owner.json(&["ready"])["omitted"], 2080);
    owner.join("one", "executor").ok(&["claim", "1"]);
    assert_eq!(owner.ids(&["ready"]), Vec::from_iter((200..=2000).step_by(200)));
    let waiting = |args: &[&str]| {
        let list = owner.json(args)["not_ready"].clone();
        let ids = list["tasks"].as_array().unwrap().iter().map(|it| it["id"].as_u64().unwrap());
        (Vec::from_iter(ids), list["omitted"].as_u64().unwrap())
    };
    let all = Vec::from_iter((2..=2100).filter(|id| id % 200 != 0));
    assert_eq!(waiting(&["ready"]), (all[..5].into(), 2084));
    assert_eq!(waiting(&["ready", "--all"]), (all, 0));
}
