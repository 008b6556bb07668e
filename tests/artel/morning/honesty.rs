//! The report, `status` and the lists, on boards that have met trouble.

use super::clock;
use crate::{
    assert_has,
    world::{Place, Shift, World, eventually},
};
use git_artel::{
    board::{
        evidence::Breakdown,
        ids::TaskId,
        landing::{Blame, SendBack},
        operation::Operation,
        wanting::WantFiles,
    },
    ring::health::{EndOutage, RecordFlakes, RecordKnownFailures, RecordOutage},
    store::{Store, assume_live},
};
use serde_json::json;
use std::collections::BTreeSet;

/// Applies an operation in place of the runs that would lead to it.
fn act(place: &Place, by: &str, operation: impl Operation) {
    let store = Store::open(&place.dir).unwrap();
    store.write(assume_live, |_| Ok((by.parse()?, operation.clone()))).unwrap();
}

fn tests(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(|name| name.to_string()).collect()
}

#[test]
fn a_night_that_ended_well_opens_with_its_goal_and_names_each_trouble_on_one_screen() {
    let shift = Shift::start();
    let Shift { owner, lead, one, two, .. } = &shift;
    owner.ok(&["goal", "Greet\n<everyone>"]);
    let gated = shift.verified(one, "greet").parse().unwrap();
    let gated = &Store::open(&owner.dir).unwrap().board().unwrap().card(gated).unwrap();
    act(owner, "lead", SendBack { gated, reason: "it conflicts in a.lock", blame: Blame::Nobody });
    owner.ok(&["drop", "1"]);
    for (session, file) in [(one, "a"), (two, "b")] {
        session.ok(&["claim", &lead.add(&[file, "--scope", file])]);
    }
    for (by, id, file) in [("one", 2, "b"), ("two", 3, "a")] {
        act(owner, by, WantFiles { id: TaskId(id), globs: &[file.parse().unwrap()], work: None });
    }
    (0..20).for_each(|n| act(owner, "eye", RecordFlakes { tests: &tests(&[&format!("t{n}")]) }));
    act(owner, "eye", RecordKnownFailures { tests: &tests(&["test_red"]) });
    let base = &owner.rev("main").parse().unwrap();
    act(owner, "one", RecordOutage { cause: Breakdown::NoBuild, base, tasks: &[TaskId(2)] });
    for output in [owner.ok(&["status"]), owner.ok(&["report"])] {
        assert_has!(&output, "(see task 4): test_red", "outage on main since", "not met");
    }

    act(owner, "one", EndOutage);
    act(owner, "eye", RecordKnownFailures { tests: &tests(&[]) });
    ["2", "3"].into_iter().for_each(|id| drop(owner.ok(&["drop", id])));
    lead.ok(&["send", "owner", "Good morning"]);
    lead.ok(&["goal", "--met", "All are greeted"]);
    let text = owner.ok(&["report", "--html", "../night.html"]);
    assert!(text.starts_with("Goal: Greet <everyone>\n") && text.lines().count() <= 22, "{text}");
    assert_has!(&text, "Needs you: 2\n  20 flaky tests: t0, t1", "mail from lead: Good morning");
    assert_has!(owner.read("../night.html"), "&lt;everyone&gt;");
    for output in [text, owner.read("../night.html")] {
        assert_has!(
            &output,
            "says lead: All are greeted",
            "task 1 sent back: it conflicts in a.lock"
        );
        assert_has!(&output, "task 3 gave way to task 2", "flaky: t0", "main was red until");
        assert_has!(&output, "outage on main until");
    }
}

#[test]
fn an_unfinished_task_says_since_when_it_waits_and_a_silent_crew_is_one_need() {
    let Shift { world, owner, lead, one, .. } = &Shift::start();
    ["first", "second", "third"].iter().for_each(|it| drop(lead.add(&[it, "--scope", "a"])));
    let at = clock(world);
    at(10, &[]);
    one.ok(&["claim", "1"]);
    at(20, &[]);
    one.ok(&["note", "1", "A note moves nothing"]);
    let claimed = owner.json(&["log", "1"])["entries"][1]["at"].clone();
    let waits =
        |options: &[&str]| owner.json(&[&["report"], options].concat())["unfinished"].clone();
    assert_eq!(waits(&[])[1]["wait"], json!({"for": "files", "tasks": [1]}));
    assert_eq!([&waits(&[])[0]["since"], &waits(&[])[1]["since"]], [&claimed; 2]);
    assert_has!(owner.ok(&["report", "--since", "5m"]), "Needs you: none", "since before");

    owner.write("../more.md", "- [ ] Imported\n");
    owner.ok(&["import", "../more.md"]);
    assert_eq!(waits(&[])[3]["since"], owner.json(&["log"])["entries"][0]["at"]);

    at(60, &[]);
    assert_has!(
        owner.ok(&["report"]),
        "Needs you: 1\n  no session is live, which holds up tasks 1, 2, 3 and 1 more",
        "task 1 waits for one, who is silent",
        "tasks 2, 3 wait for files held by task 1"
    );
}

#[test]
fn a_crew_that_was_stopped_a_moment_ago_is_not_taken_for_live() {
    let (_world, owner) = World::board();
    owner.ok(&["up", "--headless", "--executors", "1", "--command", "true"]);
    owner.ok(&["down"]);
    owner.add(&["Greet"]);
    assert_has!(owner.ok(&["report"]), "no session is live, which holds up task 1");
}

#[test]
fn a_keeper_that_gave_up_is_listed_after_its_crew_and_its_task_are_gone() {
    let (_world, owner) = World::board();
    owner.ok(&["config", "tick", "500ms"]);
    owner.add(&["Greet"]);
    owner.ok(&["up", "--headless", "--executors", "1", "--command", "exit 7"]);
    let is_listed = || owner.ok(&["report", "--all"]).contains("executor-1 stopped after 6 runs");
    eventually("it gave up", is_listed);
    owner.ok(&["down"]);
    owner.ok(&["drop", "1"]);
    assert!(is_listed());
}
