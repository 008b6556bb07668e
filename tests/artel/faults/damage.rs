//! The clone's own files, stale, emptied, cut short, overwritten or deleted.

use super::{files_below, shell};
use crate::{
    assert_has,
    remote::Net,
    world::{Shift, World, printed},
};
use std::{fs, path::PathBuf};

/// What nothing else can tell again. Each has a test of its own; every other file may be damaged.
const IRREPLACEABLE: [&str; 3] = ["remote.json", "keys", "snapshots"];

type Damage = fn(&[u8]) -> Vec<u8>;
const DAMAGES: [Damage; 5] = [
    |stale| stale.into(),
    |_| Vec::new(),
    |whole| whole[..whole.len() / 2].into(),
    |whole| {
        whole
            .iter()
            .enumerate()
            .map(|(at, byte)| byte ^ u8::from(at == whole.len() * 2 / 3))
            .collect()
    },
    |_| b"\xff\x01 [not*\nours\n".into(),
];

fn own_files(shift: &Shift) -> Vec<(PathBuf, Vec<u8>)> {
    let folder = shift.owner.dir.join(".git/artel");
    let mut files = files_below(&folder);
    files.retain(|file| !IRREPLACEABLE.iter().any(|name| file.starts_with(folder.join(name))));
    files.into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

#[test]
fn whatever_becomes_of_the_clones_own_files_the_answers_are_the_same_and_work_goes_on() {
    let Net { world, owner, .. } = Net::shared();
    let shift = Shift::on(world, owner);
    let Shift { owner, lead, one, eye, .. } = &shift;
    owner.ok(&["setup", "codex"]);
    shift.merged(one, "alpha");
    shift.verified(one, "beta");
    let answers = || {
        assert_eq!(eye.json_exits(3, &["next"])["action"], "idle");
        let reads = ["list --all", "ready --all", "show 2", "log 1", "verify 2", "fsck"];
        reads.map(|line| eye.ok(&Vec::from_iter(line.split(' '))))
    };
    answers();
    let files = own_files(&shift);
    assert!(files.iter().any(|(file, _)| file.to_string_lossy().contains("/cache/")));
    lead.add(&["gamma"]);
    let expected = answers();
    for damage in DAMAGES {
        files.iter().for_each(|(file, bytes)| fs::write(file, damage(bytes)).unwrap());
        assert_eq!(answers(), expected);
        assert_eq!(owner.join("one", "executor").dir, one.dir);
    }
    files.iter().for_each(|(file, bytes)| fs::write(file, &bytes[..bytes.len() * 9 / 10]).unwrap());
    lead.ok(&["merge", "2"]);
    shift.merged(one, "delta");
    fs::remove_dir_all(owner.dir.join(".git/artel/cache")).unwrap();
    assert_eq!(owner.ids(&["ready"]), [3]);
    assert_eq!(owner.read("src/delta.txt"), "delta\n");
}

#[test]
fn a_damaged_name_of_the_target_leaves_the_gate_shut() {
    let shift = Shift::start();
    let commit = shift.one.build("alpha");
    for name in [&b"ma"[..], b"", b"\x01 [not*\n"] {
        shift.owner.write(".git/artel/target", name);
        assert!(!shift.one.try_git(&["update-ref", "refs/heads/main", &commit]).status.success());
    }
}

#[test]
fn a_damaged_link_names_its_file_and_the_way_back_works() {
    let Net { owner, world: _world, .. } = Net::shared();
    owner.write(".git/artel/remote.json", "{\"remo");
    owner.refuses(
        1,
        &["add", "alpha"],
        "remote.json; the owner moves it aside, and runs `git artel sync`",
    );
    shell(&owner, "rm .git/artel/remote.json; mkdir .git/artel/remote.json");
    owner.refuses(1, &["add", "alpha"], "remote.json: Is a directory");
    shell(&owner, "rmdir .git/artel/remote.json; git-artel sync");
    let said = printed(&owner.artel(&["add", "alpha"]).output().unwrap());
    assert_has!(said, "join owner --take");
    owner.ok(&["join", "owner", "--take"]);
    assert_eq!(owner.add(&["alpha"]), "1");
}

#[test]
fn a_damaged_key_names_its_file() {
    let (_world, owner) = World::board();
    owner.write(".git/artel/keys/owner/key.pub", "ssh-ed");
    assert_has!(
        printed(&owner.artel(&["add", "alpha"]).output().unwrap()),
        "keys/owner/key.pub",
        "hint: "
    );
}

#[test]
fn a_snapshot_that_has_lost_its_end_is_not_half_applied() {
    let Shift { owner, lead, one, two, world: _world, .. } = Shift::start();
    one.ok(&["claim", &lead.add(&["alpha"])]);
    ["a", "b"].iter().for_each(|name| one.write(name, "unsaved\n"));
    one.ok(&["release"]);
    let file = files_below(&owner.dir.join(".git/artel/snapshots")).remove(0);
    let patch = fs::read_to_string(&file).unwrap();
    fs::write(file, &patch[..patch.rfind("diff --git").unwrap()]).unwrap();
    assert_has!(two.exits(0, &["claim", "1"]), "damaged", "old tree");
    assert_eq!(
        (two.git(&["status", "--porcelain"]), one.read("b")),
        ("".into(), "unsaved\n".into())
    );
}

#[test]
fn a_repository_that_cannot_be_read_is_not_called_missing() {
    let (_world, owner) = World::board();
    shell(&owner, "mkdir .git/objects/info/alternates");
    owner.refuses(1, &["status"], "Is a directory");
}

#[test]
fn a_session_card_that_is_cut_short_never_names_the_owners_checkout() {
    let (Shift { world: _world, owner, one, .. }, file) =
        (Shift::start(), ".git/artel/sessions/one.yaml");
    owner.write(file, owner.read(file).split_once("-artel-one").unwrap().0);
    assert_eq!(owner.join("one", "executor").dir, one.dir);
}
