//! The quick ways to try a break must find what a run of the check for each would find.

mod go;
mod javascript;
mod known_failures;
mod python;
mod rework;
mod rust;
mod traps;
mod workers;

use crate::world::{Place, World};
use serde_json::Value;
use std::collections::BTreeMap;

/// A repository whose last commit brings `change`. Its runs may write to the folder `$MARKS`.
fn project(base: &[(&str, &str)], change: &[(&str, &str)]) -> (World, Place) {
    let (world, owner) = World::project();
    let marks = world.place("marks").dir;
    owner.git(&["config", "artel.writable", marks.to_str().unwrap()]);
    owner.commit(&[base, &[(".gitignore", "__pycache__\n.*_cache\ntarget\nbuilt\n")]].concat());
    owner.commit(change);
    (world, owner.with_env("MARKS", marks))
}

/// The evidence of a probe, whether or not it has findings.
#[track_caller]
fn probe(owner: &Place, check: &str, options: &[&str]) -> Value {
    let output = owner.artel(&[&["probe", "--json", "--check", check], options].concat()).output();
    let evidence: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    assert!(evidence["lines"].is_array() && evidence["inconclusive"].is_null(), "{evidence:#}");
    evidence
}

/// Each break's outcome and each line's status. Whether tests fail or hang first depends on their order.
fn verdicts(evidence: &Value) -> BTreeMap<String, String> {
    let rows = |key: &str| evidence[key].as_array().unwrap().iter();
    let breaks = rows("breaks").map(|row| {
        let name = format!("{}:{} {} {}", row["file"], row["line"], row["what"], row["id"]);
        (name, row["outcome"].to_string().replace("timeout", "caught"))
    });
    let lines = rows("lines")
        .map(|it| (format!("{}:{}", it["file"], it["line"]), it["status"].to_string()));
    breaks.chain(lines).collect()
}

/// Asserts that a probe goes by `method`, and finds just what a cold one does. Gives its evidence.
#[track_caller]
fn agrees_with_cold(owner: &Place, check: &str, method: &str) -> Value {
    let quick = probe(owner, check, &[]);
    assert!(quick["method"].as_str().unwrap().starts_with(method), "{quick:#}");
    assert_same(&quick, &probe(owner, check, &["--cold"]));
    quick
}

/// The same for a shortcut that only a slow suite gets. Only the quick probe has `$PAUSE`, for which
/// one test sleeps.
#[track_caller]
fn agrees_when_slow(owner: &Place, check: &str) -> Value {
    let quick = probe(&owner.with_env("PAUSE", "2"), check, &[]);
    assert!(!quick["method"].as_str().unwrap().starts_with("cold"), "{quick:#}");
    assert_same(&quick, &probe(owner, check, &["--cold"]));
    quick
}

#[track_caller]
fn assert_same(quick: &Value, cold: &Value) {
    assert_eq!(cold["method"], "cold: a run of the check for each break");
    let (ours, theirs) = (verdicts(quick), verdicts(cold));
    let differences = Vec::from_iter(
        (ours.keys().chain(theirs.keys()))
            .map(|key| (key, ours.get(key), theirs.get(key)))
            .filter(|it| it.1 != it.2),
    );
    assert!(differences.is_empty(), "quick against cold: {differences:#?}");
}

/// The lines of `file` that have this status.
fn with_status(evidence: &Value, file: &str, status: &str) -> Vec<u64> {
    let rows = evidence["lines"].as_array().unwrap().iter();
    let rows = rows.filter(|row| row["file"] == file && row["status"] == status);
    rows.map(|row| row["line"].as_u64().unwrap()).collect()
}

/// How many marks the runs have left in a file of `$MARKS`. They are then wiped.
fn take_marks(world: &World, name: &str) -> usize {
    let file = world.path("marks").join(name);
    let count = std::fs::read(&file).map_or(0, |marks| marks.len());
    std::fs::remove_file(file).ok();
    count
}
