//! What the store writes: objects that are whole and get packed, notes, pins and the bell.

use crate::{
    assert_has,
    faults::assert_git_is_content,
    world::{Shift, World},
};
use git_artel::{
    board::{journal::Verb, records::MAX_RECORD_BYTES},
    store::Store,
};
use std::fs;

#[test]
fn loose_objects_are_packed_as_the_board_is_written() {
    let (world, owner) = World::board();
    let (store, name) = (Store::open(&owner.dir).unwrap(), "ann".parse().unwrap());
    let loose = || owner.git(&["count-objects"]).split(' ').next().unwrap().parse::<u32>().unwrap();
    let mut most = 0;
    // Which write packs is a matter of chance: one in 64.
    crate::world::eventually("loose objects were packed", || {
        store
            .sessions()
            .write(&name, |records| {
                (0..20).for_each(|n| records.put(&format!("{n}.yaml"), fastrand::u64(..)));
                records.log(Verb::Note, None, "twenty records");
                Ok(())
            })
            .unwrap();
        let now = loose();
        most = most.max(now);
        now < most
    });
    assert_git_is_content(&world, &owner);
}

#[test]
fn the_lock_of_a_killed_packing_is_removed() {
    let (world, owner) = World::board();
    let script = r#"#!/bin/sh
case "$*" in *maintenance*) : >.git/objects/maintenance.lock; kill -9 $PPID; exit ;; esac
PATH=${PATH#*:} exec git "$@"
"#;
    let shim = world.place("shim");
    shim.script("git", script);
    let (doomed, lock) =
        (owner.with_programs(&shim), world.path("project/.git/objects/maintenance.lock"));
    let is_killed =
        |n| !doomed.artel(&["add", &format!("task {n}")]).output().unwrap().status.success();
    assert!((0..2000).any(is_killed) && lock.exists());
    owner.join("one", "executor");
    assert!(!lock.exists());
}

#[test]
fn a_body_that_does_not_compress_is_written_whole() {
    let (world, owner) = World::board();
    let mut rng = fastrand::Rng::with_seed(1);
    let body: String = (0..200_000).map(|_| rng.char('!'..='~')).collect();
    owner.write("../body", &body);
    owner.add(&["noise", "--body-file", "../body"]);
    assert!(owner.json(&["show", "1"])["body"] == body);
    assert_git_is_content(&world, &owner);
}

#[test]
fn a_write_whose_git_dies_just_after_moving_the_ref_is_made_once() {
    let (world, owner) = World::board();
    let script = r#"#!/bin/sh
PATH=${PATH#*:} git "$@" || exit
case $* in *update-ref*) if mkdir ../died; then kill -9 $$; fi; esac
"#;
    let shim = world.place("shim");
    shim.script("git", script);
    owner.with_programs(&shim).ok(&["add", "Greet", "--again"]);
    assert!(world.path("died").exists());
    assert_eq!(owner.ids(&["list"]), [1]);
}

#[test]
fn few_writes_ask_for_packing() {
    let (world, owner) = World::board();
    let traced = owner.with_env("GIT_TRACE", world.path("trace"));
    (0..20).for_each(|_| _ = traced.add(&["Greet", "--again"]));
    let trace = owner.read("../trace");
    assert_has!(&trace, "update-ref");
    assert!(trace.matches("--task=loose-objects").count() < 10, "{trace}");
}

#[test]
fn a_record_that_could_not_be_read_back_is_not_written() {
    let (_world, owner) = World::board();
    let (store, name) = (Store::open(&owner.dir).unwrap(), "ann".parse().unwrap());
    let write = |bytes: usize| {
        store.sessions().write(&name, |records| {
            records.put("large.yaml", "x".repeat(bytes - "\n".len()));
            records.log(Verb::Note, None, "one record");
            Ok(())
        })
    };
    assert_has!(write(MAX_RECORD_BYTES + 1).unwrap_err().to_string(), "limit of 16 MiB");
    write(MAX_RECORD_BYTES).unwrap();
    assert!(store.sessions().records(&name).unwrap().text("large.yaml").unwrap().is_some());
}

#[test]
fn the_same_commit_submitted_twice_is_pinned_once_and_noted_twice() {
    let shift = Shift::start();
    let one = &shift.one;
    shift.submitted(one, "hello");
    let pins = one.rev("refs/artel/work/one");
    one.ok(&["submit"]);
    assert_eq!(one.rev("refs/artel/work/one"), pins);
    assert_eq!(one.git(&["notes", "--ref=artel/one", "show"]).matches("step: submit").count(), 2);
    assert_eq!(one.git(&["show", "refs/artel/sessions/one:card.yaml"]), "role: executor");
}

#[test]
fn a_write_rings_the_bell_and_a_beat_does_not() {
    let (_world, owner) = World::board();
    let (one, store) = (owner.join("one", "executor"), Store::open(&owner.dir).unwrap());
    let (bell, beat) = (store.changes().mark(), one.rev("refs/artel/beats/one"));
    store.beats().write(&"one".parse().unwrap()).unwrap();
    assert_ne!(one.rev("refs/artel/beats/one"), beat);
    assert_eq!(store.changes().mark(), bell);
    owner.add(&["Greet"]);
    assert_ne!(store.changes().mark(), bell);
}

#[test]
fn no_ref_moves_to_a_commit_whose_objects_could_not_all_be_named() {
    let (world, owner) = World::board();
    let folders = (0..64).map(|nth| owner.dir.join(format!(".git/objects/{nth:02x}")));
    let blocked = Vec::from_iter(folders.filter(|folder| fs::File::create_new(folder).is_ok()));
    let add = |nth| owner.artel(&["add", &format!("Task {nth}")]).output().unwrap().status;
    let added = (0..20).map(add).filter(|status| status.success()).count();
    blocked.iter().for_each(|file| fs::remove_file(file).unwrap());
    assert!(added < 20);
    assert_eq!(owner.add(&["Last"]), (added + 1).to_string());
    assert_git_is_content(&world, &owner);
}
