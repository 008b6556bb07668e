//! A real security fix, minimist 1.2.5 to 1.2.6, carried from claim to merge.

use crate::{
    assert_has,
    world::{Shift, World},
};
use assert_cmd::prelude::*;
use serde_json::Value;
use std::process::Command;

#[test]
#[ignore = "needs npm"]
fn half_of_minimists_security_fix_is_guarded_by_no_test() {
    let world = World::empty();
    let packages = world.place("packages");
    // Unsealed: npm needs this machine's registry and certificate settings.
    Command::new("npm")
        .args(["install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund"])
        .args(["before@npm:minimist@1.2.5", "after@npm:minimist@1.2.6", "tape@5.9.0"])
        .current_dir(&packages.dir)
        .assert()
        .success();
    let modules = packages.dir.join("node_modules");
    let copy = |version: &str| format!("{}/.", modules.join(version).display());
    let tape = format!("'{}'", modules.join(".bin/tape").display());

    let owner = world.place("minimist");
    owner.git(&["init", "-q"]);
    owner.command("cp", &["-R", &copy("before"), "."]).assert().success();
    owner.commit(&[]);
    let check = format!("NODE_PATH='{}' {tape} 'test/*.js'", modules.display());
    owner.ok(&["init", "--check", &check]);
    let Shift { owner, lead, one, eye, world: _world, .. } = Shift::on(world, owner);

    lead.add(&["Stop prototype pollution through constructor"]);
    one.ok(&["claim"]);
    one.git(&["rm", "-qr", "."]);
    one.command("cp", &["-R", &copy("after"), "."]).assert().success();
    let commit = one.commit(&[]);
    one.ok(&["submit"]);

    let judged = eye.json_exits(6, &["verify", "1"]);
    let rows = judged["evidence"]["breaks"].as_array().unwrap();
    let guard = |line: u32| {
        let is_it = |row: &&Value| {
            row["line"] == line && row["what"].as_str().unwrap().ends_with("never holds")
        };
        rows.iter().find(is_it).unwrap_or_else(|| panic!("no guard at {line} in {rows:#?}"))
    };
    assert_eq!(guard(73)["outcome"], "caught");
    assert_eq!(guard(82)["outcome"], "survived");
    lead.exits(5, &["merge", "1"]);

    let survivors = rows.iter().filter(|row| row["outcome"] == "survived");
    let mut waive = vec!["waive", "1", "--reason", "shipped upstream without a test"];
    waive.extend(survivors.map(|row| row["id"].as_str().unwrap()));
    assert_eq!(eye.json(&waive)["state"], "verified");
    assert_eq!(lead.json(&["merge", "1"])["state"], "merged");
    assert_eq!(owner.rev("main"), commit);

    let note = owner.git(&["notes", "--ref", "artel/eye", "show", "main"]);
    let entries = |row: &Value| {
        let id = row["id"].as_str().unwrap();
        let is_its = |entry: &&str| entry.trim_start_matches('\'').starts_with(id);
        note.split("\n- id: ").filter(is_its).collect::<Vec<_>>()
    };
    assert_has!(entries(guard(73))[0], "line: 73", "outcome: caught");
    assert_has!(entries(guard(82))[0], "line: 82", "outcome: survived", "exit: 0", "passed");
    assert_has!(entries(guard(82))[1], "reason: shipped upstream without a test");
}
