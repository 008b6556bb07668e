//! `config`: who changes a setting, how its words are read, and what follows from a change.

use super::{Kind::*, State::*, *};

fn configure(scene: &mut Scene, by: &str, key: &str, value: &[&str]) -> Result<()> {
    scene.act(by, |board, actor| board.configure(actor, key, &words(value)))
}

#[test]
fn the_coordinator_changes_settings_but_three_are_the_owner_s() {
    let mut scene = Scene::new();
    refused(configure(&mut scene, "one", "check", &["true"]), Refused, "only the coordinator");
    for (key, value) in
        [("target", "dev"), ("push_target", "true"), ("signers", "owner ssh-ed25519 AAAAb3du")]
    {
        refused(configure(&mut scene, "lead", key, &[value]), Refused, "only the owner");
        configure(&mut scene, "owner", key, &[value]).unwrap();
    }
}

#[test]
fn a_value_is_stored_and_logged_in_one_form_and_a_blank_restores_the_default() {
    for (key, value, stored, default) in [
        ("max_breaks", &[" 7 "][..], "7", "20"),
        ("strict", &["TRUE"], "true", "false"),
        ("tick", &["1h", "90s"], "1h1m30s", "5m"),
        ("build", &["cc *.c && ld"], "cc *.c && ld", ""),
        ("copy", &[".env", "./certs/"], ".env certs/**", ""),
        ("counters", &["db=m/*", "adr = d/*"], "adr=d/* db=m/*", ""),
        ("namespace", &["refs/heads/"], "refs/heads/artel-board", ""),
    ] {
        let mut scene = Scene::new();
        let read = |scene: &Scene| scene.board.config().unwrap().get(key).unwrap().join(" ");
        configure(&mut scene, "lead", key, value).unwrap();
        assert_eq!(scene.journal(), [format!("config: {key} = {stored}")]);
        scene.reopen();
        assert_eq!(read(&scene), stored);
        configure(&mut scene, "lead", key, value).unwrap();
        assert!(scene.events.is_empty(), "{key}");
        configure(&mut scene, "lead", key, &[" "]).unwrap();
        assert_eq!(read(&scene), default);
    }
}

#[test]
fn a_bad_value_is_refused_with_what_a_good_one_looks_like() {
    for (key, value, words) in [
        ("max_breaks", &["1", "2"][..], "give one value: a whole number"),
        ("strict", &["yes"], "\"yes\" is not true or false"),
        ("tick", &["0s"], "cannot be zero"),
        ("counters", &["db"], "\"db\" is not NAME=GLOB"),
        ("quick_check", &["jest"], "quick_check has no {files}"),
        ("colour", &["red"], "there is no setting \"colour\""),
        ("check", &[&"x".repeat(65_537)], "limit of 64 KiB"),
    ] {
        refused(configure(&mut Scene::new(), "lead", key, value), Usage, words);
    }
}

#[test]
fn a_new_check_voids_only_the_verdicts_that_rest_on_the_old_one() {
    let mut scene = Scene::new();
    let own = scene.add_with(Draft { check: Some("make e2e".into()), ..Draft::default() });
    scene.bring(own, Verified);
    let (plain, merged) = (scene.task_in(Verified), scene.task_in(Merged));
    scene.set("gate", &["make all"]);
    assert_eq!(scene.state(plain), Verified);
    scene.set("check", &["make check"]);
    assert_eq!([own, plain, merged].map(|id| scene.state(id)), [Verified, Submitted, Merged]);
}
