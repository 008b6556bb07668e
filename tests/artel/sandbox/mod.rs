//! The sandbox, under each mechanism that this machine has or can be made to fall back on.

mod bounds;
mod harm;
pub mod machines;
mod ordinary;
mod remedies;

use crate::world::{Place, World};
use serde_json::Value;

/// A project whose `src/mode` says `safe`, and whose test wants that. Its last commit brought both.
/// `script` runs before the test, and sees the mode in `$mode` and the world's folder in `$ROOT`.
/// Breaks may leave marks in the folder `$ROOT/marks`.
fn project_running(script: &str) -> (World, Place) {
    let (world, owner) = World::board();
    let owner = owner.with_env("ROOT", world.path(""));
    owner.git(&["config", "--add", "artel.writable", world.place("marks").dir.to_str().unwrap()]);
    owner
        .commit(&[("src/run.sh", &format!(": \"${{ROOT:?}}\"; mode=$(cat src/mode)\n{script}\n"))]);
    owner.commit(&[("src/mode", "safe\n"), ("tests/mode.sh", TEST)]);
    (world, owner)
}

const TEST: &str = "[ -e src/mode ] || exit; . ./src/run.sh\n[ \"$mode\" = safe ]\n";

/// The arguments for a break to each of these modes.
fn breaks<'a>(modes: &[&'a str]) -> Vec<&'a str> {
    modes.iter().flat_map(|mode| ["--replace", "src/mode", "safe", mode]).collect()
}

/// Probes the last commit with a break to each of these modes.
#[track_caller]
fn probe(owner: &Place, modes: &[&str], options: &[&str]) -> Value {
    let probe = ["--json", "probe", "--refactor", "--check", "sh check.sh"];
    let output = owner.artel(&[&probe, options, &breaks(modes)].concat()).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The outcomes of the supplied breaks.
#[track_caller]
fn outcomes(evidence: &Value) -> Vec<&str> {
    let rows = evidence["breaks"].as_array().unwrap_or_else(|| panic!("no breaks in {evidence}"));
    let supplied = rows.iter().filter(|row| row["kind"] == "observer");
    supplied.map(|row| row["outcome"].as_str().unwrap()).collect()
}
