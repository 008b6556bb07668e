//! Boards of an earlier format. Version 0.1.0 wrote the one in `fixtures/format-1`, and
//! `tasks.jsonl` beside it is what its `show --json` printed for each task.

use crate::{
    assert_has,
    server::{ARTEL_REFS, push, refused, remote},
    signatures::{by_hand, file},
    world::{Place, World},
};
use git_artel::{
    conformance,
    store::{BOARD_REF as BOARD, Store},
};
use serde_json::Value;

const BUNDLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1/board.bundle");
const TASKS: &str = include_str!("../../fixtures/format-1/tasks.jsonl");
const FIRST: &str = "version: 1\n";
const CURRENT: &str = "version: 2\n";

/// The crew is `lead`, `one` and `eye`. Task 2 is verified, and task 3 is submitted.
fn old_board() -> (World, Place) {
    board_in(BUNDLE)
}

fn board_in(bundle: &str) -> (World, Place) {
    let world = World::empty();
    let owner = world.place("project").with_env("GIT_DEFAULT_HASH", "sha1");
    owner.git(&["init", "-q"]);
    owner.git(&["pull", "-q", bundle, "main"]);
    owner.git(&["fetch", "-q", bundle, ARTEL_REFS[0], ARTEL_REFS[1]]);
    (world, owner)
}

fn format(place: &Place) -> String {
    file(place, "format.yaml")
}

/// Later versions may print more, and never less.
#[track_caller]
fn assert_holds(now: &Value, then: &Value) {
    match then {
        Value::Object(fields) => fields.iter().for_each(|(key, it)| assert_holds(&now[key], it)),
        Value::Array(items) => {
            assert_eq!(now.as_array().unwrap().len(), items.len());
            items.iter().enumerate().for_each(|(nth, it)| assert_holds(&now[nth], it));
        }
        _ => assert_eq!(now, then),
    }
}

#[test]
fn an_old_board_opens_whole_and_only_a_write_raises_its_format() {
    let (_world, owner) = old_board();
    let tip = owner.rev(BOARD);
    let tasks_are_whole = || {
        for then in TASKS.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            assert_holds(&owner.json(&["show", &then["id"].to_string()]), &then);
        }
        owner.ok(&["fsck"]);
    };
    tasks_are_whole();
    assert_has!(owner.ok(&["report"]), "May we deploy?");
    assert_has!(owner.ok(&["log", "--all"]), "Tabs?");
    owner.ok(&["config", "check", "sh check.sh"]);
    owner.refuses(5, &["add", "alpha"], "has this title");
    owner.refuses(5, &["config", "check", "true", "--as", "lead"], "only the owner");
    assert_eq!((owner.rev(BOARD), format(&owner)), (tip, FIRST.into()));

    owner.ok(&["add", "eta", "--as", "lead"]);
    assert_eq!(format(&owner), CURRENT);
    tasks_are_whole();
    owner.ok(&["verify", "3", "--as", "eye"]);
    assert_eq!(owner.json(&["merge"])["merged"].as_array().unwrap().len(), 2);
    owner.ok(&["fsck"]);
}

/// In this board task 1 is merged, 2 is verified by a waiver, 3 is submitted with one of two survivors
/// waived, 4 is in rework with a waiver, 5 is submitted, 6 claimed, 7 open, 8 parked and 9 dropped.
#[test]
fn an_old_board_with_tasks_in_every_state_finishes_and_its_waivers_hold() {
    let (_world, owner) = board_in(&BUNDLE.replace("board.bundle", "waivers.bundle"));
    assert_eq!(owner.ok(&["config", "max_breaks"]), "");
    owner.ok(&["merge", "2"]);
    let open = owner.json(&["show", "3"])["survivors"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(
        owner.json(&["waive", "3", &open, "--reason", "r", "--as", "eye"])["state"],
        "verified"
    );
    owner.ok(&["verify", "5", "--as", "eye"]);

    let (one, two) = (owner.join("one", "executor"), owner.join("two", "executor"));
    one.ok(&["claim", "4"]);
    one.ok(&["submit"]);
    assert_has!(owner.ok(&["verify", "4", "--as", "eye"]), "1 waived");
    owner.ok(&["edit", "8", "--body", "Now it can be done."]);
    for id in ["6", "7", "8"] {
        two.ok(&["claim", id]);
        two.build(&format!("task{id}"));
        two.ok(&["submit"]);
        owner.ok(&["verify", id, "--as", "eye"]);
    }
    owner.ok(&["merge"]);
    assert_eq!(owner.ids(&["list", "--state", "merged"]).len(), 8);
    owner.ok(&["fsck"]);
}

/// The discussion `csv` has the angles `security` and `cost`, and two of its three candidates.
#[test]
fn a_discussion_that_began_on_an_old_board_finishes() {
    let (_world, owner) = board_in(&BUNDLE.replace("board.bundle", "discussion.bundle"));
    let hand_in = |step: &str, file: &str, rest: &[&str]| {
        let file = format!("{}/fixtures/discussion/en/{file}.md", env!("CARGO_MANIFEST_DIR"));
        owner.ok(&[&["discuss", step, "csv", &file], rest].concat())
    };
    hand_in("propose", "candidate-3", &["--as", "cyd"]);
    hand_in("cluster", "clustering", &["--as", "dee"]);
    hand_in("audit", "audit-security", &["--angle", "security", "--as", "eve"]);
    hand_in("audit", "audit-cost", &["--angle", "cost", "--as", "fay"]);
    assert_has!(hand_in("decide", "decision", &["--choose", "2"]), "decided");
    assert_eq!(format(&owner), CURRENT);
    owner.ok(&["fsck"]);
}

/// These boards are not signed, so no command makes this check of them.
#[test]
fn every_commit_that_the_first_version_wrote_is_one_that_the_rules_make() {
    for bundle in ["board.bundle", "waivers.bundle"] {
        let (_world, owner) = board_in(&BUNDLE.replace("board.bundle", bundle));
        let store = Store::open(&owner.dir).unwrap();
        let history = Vec::from_iter(store.history(BOARD).unwrap().map(Result::unwrap));
        assert!(history.len() > 20);
        for [entry, parent] in history.array_windows() {
            let [old, new] = [parent, entry].map(|it| store.board_at(Some(&it.commit)).unwrap());
            let paths = owner.git(&[
                "diff",
                "--name-only",
                "--no-renames",
                parent.commit.as_str(),
                entry.commit.as_str(),
            ]);
            let paths = Vec::from_iter(paths.lines().map(String::from));
            let checked = conformance::check(&old, &new, &entry.by.parse().unwrap(), &paths);
            checked.unwrap_or_else(|error| panic!("{bundle}, {}: {error}", entry.subject));
        }
    }
}

#[test]
fn the_format_is_raised_before_a_note_is_stored() {
    let (_world, owner) = old_board();
    owner.ok(&["reject", "3", "--reason", "no", "--as", "eye"]);
    assert_has!(owner.git(&["log", "-1", "--format=%s", &format!("{BOARD}^")]), "upgrade");
    assert_eq!(owner.git(&["show", &format!("{BOARD}^:format.yaml")]), CURRENT.trim());
}

/// A hub with the server's hook, for a board whose objects are SHA-1 whatever git's default is.
fn hub(world: &World, owner: &Place) -> Place {
    world.place("the remote.git").git(&["init", "-q", "--bare", "--object-format=sha1"]);
    remote(world, owner)
}

#[test]
fn sharing_raises_the_format_and_nobody_takes_a_lower_one() {
    let (world, owner) = old_board();
    let server = hub(&world, &owner);
    owner.ok(&["sync"]);
    assert_eq!(format(&server), CURRENT);

    let lowered = by_hand(&owner, BOARD, ("owner", ""), &[("format.yaml", FIRST.into())]);
    let (refspec, why) = (format!("{lowered}:{BOARD}"), "lower the board's format");
    refused(&owner, &[&refspec], why);
    server.ok(&["hooks", "uninstall", "--server"]);
    push(&owner, &[&refspec]);
    owner.refuses(5, &["sync"], why);
    owner.ok(&["sync", "--recover"]);
    assert_eq!(format(&server), CURRENT);

    let lowered = by_hand(&owner, BOARD, ("owner", ""), &[("format.yaml", FIRST.into())]);
    owner.git(&["update-ref", BOARD, &lowered]);
    assert_has!(owner.exits(6, &["fsck"]), why);
}

#[test]
fn a_recovery_that_keeps_an_old_line_does_not_lower_the_format() {
    let (world, owner) = old_board();
    let (server, old) = (hub(&world, &owner), owner.rev(BOARD));
    owner.ok(&["sync"]);
    let shared =
        by_hand(&owner, &old, ("owner", ""), &[("sharing.yaml", file(&owner, "sharing.yaml"))]);
    owner.git(&["update-ref", BOARD, &shared]);
    owner.ok(&["sync", "--recover"]);
    assert_eq!((server.rev(&format!("{BOARD}^")), format(&server)), (shared, CURRENT.into()));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_signed_history_is_judged_by_the_rules_of_its_format_and_a_session_raises_it() {
    let (world, owner) = old_board();
    let (server, old) = (hub(&world, &owner), owner.rev(BOARD));
    owner.ok(&["enrol", &owner.ok(&["key", "lead"]), &owner.ok(&["key", "one"])]);
    let config = file(&owner, "config.yaml");
    let signed = by_hand(&owner, &old, ("owner", "owner"), &[("config.yaml", config.clone())]);
    let teardown = |command| {
        [("config.yaml", config.replace("teardown: null", &format!("teardown: {command}")))]
    };
    let changed = by_hand(&owner, &signed, ("lead", "lead"), &teardown("sh ./stop.sh"));
    let vouched = [("vouched.yaml", file(&owner, "vouched.yaml"))];
    let changed = by_hand(&owner, &changed, ("owner", "owner"), &vouched);
    owner.git(&["update-ref", BOARD, &changed]);
    owner.ok(&["fsck"]);
    push(&owner, &ARTEL_REFS);

    owner.ok(&["note", "4", "Soon.", "--as", "one"]);
    push(&owner, &ARTEL_REFS);
    assert_eq!(format(&server), CURRENT);
    owner.ok(&["fsck"]);
    let late = by_hand(&owner, BOARD, ("lead", "lead"), &teardown("sh -c true"));
    refused(&owner, &[&format!("{late}:{BOARD}")], "only the owner");
    owner.ok(&["sync"]);
    let clone = world.place("clone");
    clone.git(&["clone", "-q", server.dir.to_str().unwrap(), "."]);
    clone.ok(&["sync"]);
    assert_eq!(clone.ok(&["config", "teardown"]), "sh ./stop.sh\n");
}
