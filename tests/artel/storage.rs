//! How the store writes objects: whole, and packed as they grow many.

use crate::{faults::assert_git_is_content, world::World};

#[test]
fn loose_objects_are_packed_as_the_board_is_written() {
    let (world, owner) = World::board();
    let (store, name) =
        (git_artel::store::Store::open(&owner.dir).unwrap(), "ann".parse().unwrap());
    let loose = || owner.git(&["count-objects"]).split(' ').next().unwrap().parse::<u32>().unwrap();
    let mut most = 0;
    // Which write packs is a matter of chance: one in 64.
    crate::world::eventually("loose objects were packed", || {
        store
            .write_session(&name, |records| {
                (0..20).for_each(|n| records.put(&format!("{n}.yaml"), fastrand::u64(..)));
                records.log("fill", None, "twenty records");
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
