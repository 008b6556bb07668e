//! `demo`, for a visitor whose machine is set up against it.

use crate::{
    assert_has,
    world::{BINARY, World},
};
use std::{env, fs, path::Path};

#[test]
fn the_demo_finds_the_unguarded_line_and_lands_everything_whatever_the_users_setup() {
    let world = World::empty();
    let (home, temp) = (world.place("home"), world.place("a temp"));
    home.write(".gitconfig", "[commit]\ngpgSign = true\n[core]\nhooksPath = ~/hooks\n");
    home.write(".config/git/ignore", "*.rs\n");
    home.script("hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    let path = env::var_os("PATH").unwrap();
    let path = env::split_paths(&path).filter(|dir| Some(&**dir) != Path::new(BINARY).parent());
    let visitor = world
        .place("nowhere")
        .with_env("PATH", env::join_paths(path).unwrap())
        .with_env("TMPDIR", &temp.dir)
        .with_env("ARTEL_SESSION", "stranger")
        .with_env("CLAUDECODE", "1")
        .with_env("GIT_DIR", world.path("absent"));

    let played = visitor.json(&["demo"]);

    let cues = played["transcript"].as_array().unwrap();
    let output = |exit: i32, start: &str| {
        let is_it = |cue: &&serde_json::Value| {
            cue["exit"] == exit && cue["command"].as_str().unwrap().starts_with(start)
        };
        cues.iter().find(is_it).unwrap()["output"].as_str().unwrap()
    };
    assert_has!(output(6, "git artel verify 1"), "survived", "-        self.misses.clear();");
    assert_has!(output(0, "git artel next"), "plan: cut the goal into tasks", "> Lock a card");
    assert_has!(output(3, "git artel next"), "done: the goal is met");
    assert_has!(output(0, "git log"), "takeover: observer coordinates", "merge 1, 2, 4: ");
    assert_has!(
        output(0, "git artel report"),
        "fees asks on task 3: May I mail all customers?",
        "Landed: 3 tasks",
        "sent back: nothing tests the reset",
        "euros, by vote; to undo: one line",
        "observer took the coordinator's role from lead",
        "while verified work waited"
    );
    let page = fs::read_to_string(played["page"].as_str().unwrap()).unwrap();
    assert_has!(page, "survived, then caught", "<del>-        self.misses.clear();</del>");
    assert_has!(
        output(0, "git notes"),
        "outcome: caught",
        "-        self.misses.clear();",
        "the_right_pin_forgives_earlier_misses"
    );
    let bank = temp.at(played["repository"].as_str().unwrap());
    assert!(bank.dir.starts_with(&temp.dir));
    assert_eq!(bank.ids(&["list", "--state", "merged"]), [1, 2, 4]);
    assert_eq!(bank.state("3"), "parked");
    assert_has!(bank.read("src/card.rs"), "forgives");
    assert_eq!(fs::read_dir(&visitor.dir).unwrap().count(), 0);
}

#[test]
fn without_rustc_the_demo_says_so_and_leaves_nothing() {
    let world = World::empty();
    let temp = world.place("temp");
    let visitor = temp.with_env("PATH", &temp.dir).with_env("TMPDIR", &temp.dir);
    assert_has!(visitor.exits(1, &["demo"]), "needs rustc", "install the Rust toolchain");
    assert_eq!(fs::read_dir(&temp.dir).unwrap().count(), 0);
}
