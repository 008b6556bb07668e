//! `report` and `watch`, as the owner meets them.

mod browser;
mod honesty;
mod long_night;
mod terminal;

use crate::{
    assert_has,
    world::{Place, Shift, World},
};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// Sets the clock to a minute of the night, however long the commands so far have really taken.
fn clock(world: &World) -> impl Fn(u64, &[&Place]) {
    let began = Instant::now();
    move |minute, awake| {
        world.set_clock(Duration::from_mins(minute).saturating_sub(began.elapsed()));
        awake.iter().for_each(|session| drop(session.ok(&["beat"])));
    }
}

/// To the minute, give or take the one that the commands themselves may have taken.
#[track_caller]
fn assert_lost(report: &Value, known: [(&str, u64); 5]) {
    for (cause, minutes) in known {
        let told = report["minutes_lost"][cause].as_u64().unwrap();
        assert!(told.abs_diff(minutes) <= 1, "{told} to {cause}: {}", report["stalls"]);
    }
}

#[test]
fn each_minute_lost_goes_to_one_cause_and_the_night_is_still_there_days_later() {
    let shift = Shift::start();
    let Shift { world, owner, lead, one, two, eye } = &shift;
    let (first, second) = (lead.add(&["first"]), lead.add(&["second"]));
    one.ok(&["claim", &first]);
    one.build("first");
    let at = clock(world);
    at(5, &[lead, two, eye]);
    one.ok(&["submit"]);
    // The observer is silent from 5 to 35, with a submission waiting.
    at(35, &[one, two]);
    eye.ok(&["verify", &first]);
    two.ok(&["claim", &second]);
    // Verified work waits for the coordinator from 35 to 75, and `two` is silent from 35 to 100.
    at(75, &[one, eye]);
    lead.ok(&["merge"]);
    at(100, &[lead, one, eye]);
    two.ok(&["escalate", "May I deploy?", "--task", &second]);
    at(150, &[]);
    assert_has!(owner.ok(&["report"]), "Needs you: 1\n  two asks on task 2: May I deploy?");
    owner.ok(&["answer", "1", "Yes"]);
    // The task is ready again, and no executor comes for it.
    at(170, &[]);
    owner.ok(&["drop", &second]);
    owner.write("../done.md", "- [x] Finished elsewhere\n");
    owner.ok(&["import", "../done.md"]);

    at(5000, &[]);
    let report = owner.json(&["report"]);
    assert_lost(
        &report,
        [("observer", 30), ("coordinator", 40), ("executor", 25), ("owner", 50), ("crew", 20)],
    );
    assert_eq!((&report["landed"][0]["task"], &report["landed"][1]), (&json!(1), &json!(null)));

    // From minute 60 on: the stall that was under way then counts from there.
    let report = owner.json(&["report", "--since", "4940m"]);
    assert_lost(
        &report,
        [("observer", 0), ("coordinator", 15), ("executor", 25), ("owner", 50), ("crew", 20)],
    );
    assert_has!(owner.ok(&["report", "--since", "8h"]), "Landed: none", "Minutes lost: none");
    owner.refuses(2, &["report", "--since", "dusk"], "22:00");
}

#[test]
fn a_default_shows_its_cost_and_an_open_ballot_shows_nowhere() {
    let Shift { world, owner, one, two, .. } = &Shift::start();
    let task = owner.add(&["Indent"]);
    let ask = |text| {
        let options = ["--option", "tabs", "--option", "spaces", "--default", "tabs"];
        one.ok(&[&["ask", text, "--task", &task, "--undo-cost", "one reformat"], &options[..]]
            .concat())
    };
    ask("How to indent?");
    world.set_clock(Duration::from_mins(6));
    one.ok(&["tick"]);
    ask("And in the docs?");
    two.ok(&["vote", "2", "spaces", "--reason", "a secret reason"]);

    let text = owner.ok(&["report", "--all", "--html", "../night.html"]);
    assert_has!(&text, "How to indent?\n    tabs, by default; to undo: one reformat");
    let shown = owner.ok(&["show", &task]);
    assert_has!(&shown, "indent?\n    no two agreed", "by one: And in the docs?\n    open, 1 of 3");
    let jsons = [owner.ok(&["report", "--json"]), owner.ok(&["show", &task, "--json"])];
    for output in [text, shown, owner.read("../night.html")].into_iter().chain(jsons) {
        assert!(output.contains("one reformat") && !output.contains("secret"), "{output}");
    }
}

#[test]
fn the_page_replaces_an_earlier_report_and_no_other_file() {
    let (_world, owner) = World::board();
    owner.write("index.html", "<!DOCTYPE html>\n<p>mine");
    std::os::unix::fs::symlink("index.html", owner.dir.join("link.html")).unwrap();
    for name in ["index.html", "link.html", "src"] {
        owner.refuses(2, &["report", "--html", name], "not an earlier report");
    }
    assert_eq!(owner.read("link.html"), "<!DOCTYPE html>\n<p>mine");

    owner.ok(&["report", "--html", "night.html"]);
    owner.ok(&["escalate", "Remember the milk"]);
    owner.ok(&["report", "--html", "night.html"]);
    assert_has!(owner.read("night.html"), "Remember the milk");
}

#[test]
fn a_rewound_target_comes_before_all_else() {
    let shift = Shift::start();
    shift.merged(&shift.one, "first");
    shift.one.ok(&["escalate", "May I push?"]);
    shift.owner.git(&["reset", "-q", "--hard", "HEAD~"]);
    assert_has!(shift.owner.ok(&["report"]), "Needs you: 2\n  main was rewound", "artel retarget");
}
