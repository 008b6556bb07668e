//! A shared board: which clone has each name, and what the owner has offered.

use super::{Kind::*, *};
use crate::board::{
    landing::Retarget,
    membership::Leave,
    ref_names::ref_name,
    settings::Configure,
    sharing,
    sharing::{CloneId, MoveName, Offer, Share},
};

fn clone_id(word: &str) -> CloneId {
    CloneId(word.into())
}

/// Shared from the clone `home`.
fn shared() -> Scene {
    let mut scene = Scene::new();
    scene.act("owner", Share { clone: &clone_id("home"), offered: None }).unwrap();
    scene
}

fn speaks(scene: &Scene, who: &str, clone: &str) -> Result<()> {
    sharing::require_here(&scene.board, &name(who), &clone_id(clone))
}

fn bind(scene: &mut Scene, who: &str, clone: &str) -> Vec<String> {
    scene.act(who, MoveName { clone: &clone_id(clone) }).unwrap();
    scene.journal()
}

fn offer(scene: &mut Scene, by: &str) -> Result<Vec<String>> {
    scene.act(by, Offer { commit: &oid(7) })?;
    Ok(scene.journal())
}

#[test]
fn a_board_that_is_not_shared_binds_nobody_and_offers_nothing() {
    let mut scene = Scene::new();
    assert!(bind(&mut scene, "one", "home").is_empty());
    assert!(offer(&mut scene, "owner").unwrap().is_empty());
    speaks(&scene, "one", "away").unwrap();
    assert_eq!(sharing::of(&scene.board).unwrap(), None);
}

#[test]
fn sharing_binds_the_owner_and_the_crew_to_the_first_clone() {
    let scene = shared();
    assert_eq!(scene.journal(), ["share: the remote decides from here on"]);
    for who in ["owner", "one"] {
        speaks(&scene, who, "home").unwrap();
        refused(speaks(&scene, who, "away"), Held, &format!("{who} belongs to another clone"));
    }
}

#[test]
fn taking_a_name_fences_the_clone_that_had_it() {
    let mut scene = shared();
    assert!(bind(&mut scene, "one", "home").is_empty());
    assert_eq!(bind(&mut scene, "one", "away"), ["take: one moves to another clone"]);
    speaks(&scene, "one", "away").unwrap();
    refused(speaks(&scene, "one", "home"), Held, "git artel join one --take");
}

#[test]
fn a_name_that_left_is_free_to_join_from_any_clone() {
    let mut scene = shared();
    scene.act("one", Leave).unwrap();
    speaks(&scene, "one", "away").unwrap();
    scene.act("one", Join { role: None, clone: Some(&clone_id("away")) }).unwrap();
    assert_eq!(scene.journal(), ["join: one as executor"]);
    refused(speaks(&scene, "one", "home"), Held, "belongs to another clone");
}

#[test]
fn the_owner_s_offer_stands_until_a_retarget() {
    let mut scene = shared();
    let offered = |scene: &Scene| sharing::of(&scene.board).unwrap().unwrap().offered.clone();
    refused(offer(&mut scene, "lead"), Refused, "only the owner may publish");
    assert_eq!(offer(&mut scene, "owner").unwrap(), ["publish: 0000000007"]);
    assert!(offer(&mut scene, "owner").unwrap().is_empty());
    assert_eq!(offered(&scene), Some(oid(7)));
    scene.act("owner", Retarget { branch: "dev", tip: &oid(8), after: None, offer: None }).unwrap();
    assert_eq!(offered(&scene), None);
}

#[test]
fn the_namespace_is_fixed_once_the_board_is_shared() {
    let moved = shared().act("owner", Configure { key: "namespace", words: &words(&["crew"]) });
    refused(moved, Refused, "namespace is set before the first sync");
}

#[test]
fn notes_stand_where_git_looks_for_them_unless_there_is_a_namespace() {
    assert_eq!(ref_name(None, "work/one"), "refs/artel/work/one");
    assert_eq!(ref_name(None, "notes/one"), "refs/notes/artel/one");
    assert_eq!(ref_name(Some("refs/heads/crew"), "notes/one"), "refs/heads/crew/notes/one");
}
