//! `config`: who changes a setting, how its words are read, and what follows from a change.

use super::{Kind::*, State::*, *};
use crate::board::settings::Configure;

fn configure(scene: &mut Scene, by: &str, key: &str, value: &[&str]) -> Result<()> {
    scene.act(by, Configure { key, words: &words(value) })
}

#[test]
fn the_coordinator_changes_a_setting_only_where_that_lowers_no_bar() {
    // What the owner has set, then a value that the coordinator may give, and one that it may not.
    let cases = [
        ("target", "main", None, Some("dev")),
        ("check", "", Some("make"), Some("true")),
        ("check", "make", None, Some("")),
        ("quick_check", "t {files}", Some(""), Some("false {files}")),
        ("build", "", None, Some("false")),
        ("build", "make", None, Some("")),
        ("gate", "", Some("make lint"), Some("true")),
        ("setup", "", None, Some("true")),
        ("teardown", "", None, Some("true")),
        ("copy", ".env", None, Some("")),
        ("check_slots", "1", Some("0"), None),
        ("check_timeout", "", Some("1h"), Some("45m")),
        ("tests", "", None, Some("**")),
        ("docs", "", None, Some("**")),
        ("generated", "", None, Some("**")),
        ("registries", "routes.txt", Some(""), Some("**")),
        ("guarded", "auth/**=security", None, Some("")),
        ("counters", "", Some("db=m/*"), None),
        ("worktrees", "", None, Some("..")),
        ("tick", "", Some("1m"), None),
        ("stale_after", "", Some("1h"), Some("1s")),
        ("vote_within", "", Some("1m"), None),
        ("max_breaks", "20", Some("50"), Some("5")),
        ("verify_budget", "", Some("1h"), Some("1s")),
        ("strict", "", Some("true"), Some("false")),
        ("landing", "", None, Some("squash")),
        ("push_target", "", None, Some("true")),
        ("namespace", "", Some("crew"), None),
        ("signers", "", None, Some("owner ssh-ed25519 AAAAb3du")),
    ];
    assert!(Config::KEYS.iter().all(|(key, _)| cases.iter().any(|case| case.0 == *key)));
    for (key, set, allowed, lowering) in cases {
        let mut scene = Scene::new();
        scene.set(key, &[set]);
        if let Some(value) = allowed {
            refused(configure(&mut scene, "one", key, &[value]), Refused, "only the coordinator");
            configure(&mut scene, "lead", key, &[value]).unwrap();
            assert_eq!(scene.events.len(), 1, "{key}");
        }
        if let Some(value) = lowering {
            for session in ["lead", "one", "eye"] {
                refused(configure(&mut scene, session, key, &[value]), Refused, "artel escalate");
            }
            scene.set(key, &[value]);
        }
    }
}

#[test]
fn a_value_is_stored_and_logged_in_one_form_and_a_blank_restores_the_default() {
    for (key, value, stored, default) in [
        ("max_breaks", &[" 7 "][..], "7", ""),
        ("strict", &["TRUE"], "true", "false"),
        ("tick", &["1h", "90s"], "1h1m30s", "5m"),
        ("build", &["cc *.c && ld"], "cc *.c && ld", ""),
        ("copy", &[".env", "./certs/"], ".env certs/**", ""),
        ("counters", &["db=m/*", "adr = d/*"], "adr=d/* db=m/*", ""),
        ("namespace", &["refs/heads/"], "refs/heads/artel-board", ""),
    ] {
        let mut scene = Scene::new();
        let read = |scene: &Scene| scene.board.config().unwrap().get(key).unwrap().join(" ");
        configure(&mut scene, "owner", key, value).unwrap();
        assert_eq!(scene.journal(), [format!("config: {key} = {stored}")]);
        scene.reopen();
        assert_eq!(read(&scene), stored);
        configure(&mut scene, "owner", key, value).unwrap();
        assert!(scene.events.is_empty(), "{key}");
        configure(&mut scene, "owner", key, &[" "]).unwrap();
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
