//! All that a user could see of a world, as lines that two equal runs share.

use super::files_below;
use crate::world::{Place, World, text};
use git_artel::board::ids::sha256;
use regex::Regex;
use std::{collections::BTreeSet, fs, os::unix::fs::PermissionsExt, sync::LazyLock};

/// Times, salts, keys, the suffixes of launched participants, and the ids of commits.
static CHANCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("[0-9-]{10}T[0-9:.]+Z|AAAA[A-Za-z0-9+/]+|'?c?[0-9a-f]{7,}'?|[.][0-9a-f]{6}").unwrap()
});

/// The clones and the hub.
pub fn repositories(world: &World) -> impl Iterator<Item = Place> {
    let names = ["project", "other", "hub.git"].into_iter();
    names.filter(|name| world.path(name).exists()).map(|name| world.place(name))
}

/// The records on the board and on the sessions' own refs, as one repository has them.
pub fn records(place: &Place) -> BTreeSet<String> {
    let sessions = place.dir.join(".git").exists().then_some("refs/artel/sessions");
    let list = ["for-each-ref", "--format=%(refname)", "refs/artel/board"];
    let refs = place.git(&[&list[..], sessions.as_slice()].concat());
    if refs.is_empty() {
        return BTreeSet::new();
    }
    let grep = [vec!["grep", ""], refs.lines().collect()].concat();
    let lines = CHANCE.replace_all(&text(&place.try_git(&grep).stdout), "_").into_owned();
    // A submission that is made again starts a new round, and changes nothing else.
    // A model that is started again has cost twice, and its spend rightly says so.
    let may_differ = |line: &str| line.contains(":round: ") || line.contains(":runs/");
    lines.lines().filter(|line| !may_differ(line)).map(String::from).collect()
}

pub fn of(world: &World) -> BTreeSet<String> {
    let mut state = BTreeSet::new();
    for entry in fs::read_dir(world.path(".")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let is_ours_alone = name.contains("-lab") || name.ends_with(".artel-removed");
        if world.path(&name).join(".git").exists() && !is_ours_alone {
            state.extend(tree(&world.place(&name)).map(|line| format!("{name}: {line}")));
        }
    }
    for place in repositories(world) {
        let name = place.dir.file_name().unwrap().display().to_string();
        state.extend(records(&place).into_iter().map(|line| format!("{name}: {line}")));
    }
    state
}

/// A worktree's branch, index and files, and those of git's files that are the user's business.
fn tree(place: &Place) -> impl Iterator<Item = String> {
    let status = place.git(&["--no-optional-locks", "status", "--porcelain", "--branch"]);
    let mut lines = Vec::from_iter(status.lines().map(String::from));
    for file in files_below(&place.dir) {
        let path = file.strip_prefix(&place.dir).unwrap().to_str().unwrap();
        let is_within = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
        // The lock file of a ref of ours stops nobody else, and goes with that ref's next write.
        let is_in_the_way = path.ends_with(".lock")
            && !is_within(&[".git/refs/artel/", ".git/refs/notes/artel", ".git/objects/"]);
        let users = [".git/config", ".git/hooks", ".git/info/exclude", ".git/artel/hooks"];
        if is_in_the_way || is_within(&users) || !is_within(&[".git/"]) && !path.ends_with(".git") {
            let mode = file.symlink_metadata().unwrap().permissions().mode();
            let held = text(&fs::read(&file).unwrap_or_default());
            let held =
                if path.starts_with("out/") { CHANCE.replace_all(&held, "_") } else { held.into() };
            lines.push(format!("{path} {mode:o} {:.8}", sha256(&*held)));
        }
    }
    lines.into_iter()
}
