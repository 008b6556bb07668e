//! The real binary under kills, a full disk, packing, damage and hostile input. See `docs/faults.md`.

mod arrivals;
mod damage;
mod fuzz;
mod interrupted_checkout;
#[cfg(target_os = "linux")]
mod kills;
mod limits;
mod packing;
mod scenes;
mod state;
mod steps;
mod tracing;

use crate::world::{Place, World, printed};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// A number from the environment, which makes a run longer or picks another.
fn knob(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// None if the folder is missing. Links are not followed.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let below = |entry: fs::DirEntry| match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        true => files_below(&entry.path()),
        false => vec![entry.path()],
    };
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(below).collect()
}

#[track_caller]
fn assert_git_finds_no_fault(place: &Place) {
    let output = place.try_git(&["fsck", "--strict", "--no-dangling"]);
    let said = printed(&output);
    let is_fault = |line: &str| !line.starts_with("notice: ");
    assert!(output.status.success() && !said.lines().any(is_fault), "git fsck:\n{said}");
}

/// The user's own `gc`, `fsck` and `fetch` work.
#[track_caller]
pub fn assert_git_is_content(world: &World, owner: &Place) {
    owner.git(&["gc", "-q"]);
    assert_git_finds_no_fault(owner);
    let mirror = world.place("mirror");
    mirror.git(&["init", "-q", "--bare"]);
    mirror.git(&["fetch", "-q", owner.dir.to_str().unwrap(), "+refs/*:refs/*"]);
}

/// Runs a script that must succeed, as a person who has a name.
#[track_caller]
pub fn shell(place: &Place, script: &str) -> String {
    let mut command = place.command("sh", &["-ec", script]);
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Test");
        command.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{script}\n{}", printed(&output));
    crate::world::text(&output.stdout)
}
