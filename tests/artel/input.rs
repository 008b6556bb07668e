//! Bad input changes nothing, and users' text stays text.

use crate::{
    assert_has,
    world::{Shift, World},
};

#[test]
fn without_a_repository_a_commit_or_a_board_the_error_says_what_is_missing() {
    let world = World::empty();
    let place = world.place("nowhere");
    place.refuses(2, &["status"], "cannot open a git repository");
    place.refuses(2, &["status", "-C", "missing"], "no folder");
    place.git(&["init", "-q"]);
    place.refuses(2, &["init"], "commit on it first");
    place.commit(&[]);
    place.refuses(2, &["add", "x"], "git artel init");
    place.refuses(2, &["init", "--target", "nope"], "no branch");
    assert_eq!(place.git(&["for-each-ref", "refs/artel"]), "");
}

#[test]
fn bad_arguments_are_named() {
    let (_world, owner) = World::board();
    owner.write("../latin1", b"caf\xe9");
    owner.write("../huge", vec![b'x'; (1 << 20) + 1]);
    for (args, cause) in [
        (&["show", "9"][..], "no task 9"),
        (&["show", "nine"], "not a task id"),
        (&["add", "x", "--scope", "src/["], "bad glob"),
        (&["add", "x", "--scope", "../up"], "bad glob"),
        (&["add", "x", "--priority", "5"], "no priority 5"),
        (&["add", " "], "title is empty"),
        (&["add", "--jsno"], "no such option"),
        (&["add", "x", "--body-file", "missing"], "cannot read missing"),
        (&["add", "x", "--body-file", "../latin1"], "not UTF-8"),
        (&["add", "x", "--body-file", "../huge"], "limit of 1 MiB"),
        (&["config", "tick", "soon"], "not a duration"),
        (&["config", "colour", "red"], "no setting"),
        (&["join", "a/b"], "cannot be a name"),
        (&["join", "Owner"], "reserved"),
        (&["frobnicate"], "frobnicate"),
    ] {
        owner.refuses(2, args, cause);
    }
}

#[test]
fn a_newer_board_is_refused_whole() {
    let (world, owner) = World::board();
    owner.git(&["worktree", "add", "-q", "--detach", "../board", "refs/artel/board"]);
    let newer = world.place("board").commit(&[("format.yaml", "version: 3\nnew: true\n")]);
    owner.git(&["update-ref", "refs/artel/board", &newer]);
    for args in [&["status"][..], &["list"], &["add", "x"], &["join"], &["init"]] {
        owner.refuses(1, args, "upgrade git-artel");
    }
}

#[test]
fn an_unknown_repository_extension_is_refused() {
    let (_world, owner) = World::board();
    owner.git(&["config", "core.repositoryformatversion", "1"]);
    owner.git(&["config", "extensions.timeTravel", "true"]);
    owner.refuses(1, &["add", "x"], "extensions.timetravel");
}

#[test]
fn any_text_is_stored_exactly_shown_harmlessly_and_never_run() {
    let (world, owner) = World::board();
    let titles = [
        "Исправить",
        "Sửa lỗi",
        "修正 🦀",
        "no",
        "1e3",
        "- x",
        "a: b",
        "null",
        " lead",
        "`touch ../pwned` $(touch ../pwned)",
        "x\n\nArtel-Task: 999",
        "\x1b[2J\x1b]0;x\x07\u{9b}\u{202e}",
        "a\r\nb\u{85}",
    ];
    for title in titles {
        let id = owner.add(&[title, "--body", title]);
        owner.ok(&["note", &id, title]);
        let task = owner.json(&["show", &id]);
        assert_eq!([&task["title"], &task["body"], &task["remarks"][0]["text"]], [title; 3]);
        let shown = [&["show", &id][..], &["log", &id], &["list"], &["--json", "show", &id]]
            .map(|args| owner.exits(0, args))
            .concat();
        assert!(!shown.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}']), "{shown:?}");
    }
    let log = owner.git(&["log", "--format=%B", "refs/artel/board"]);
    assert!(!log.contains("\nArtel-Task: 999") && !log.contains('\x1b'));
    assert!(!world.path("pwned").exists());
}

#[test]
fn names_and_paths_in_any_script_carry_a_task_to_the_target() {
    let shift = Shift::start();
    let worker = shift.owner.join("Việt-исполнитель-🦀", "executor");
    let file = "src/修正 $(touch pwned) [x].txt";
    let id = shift.lead.add(&["`touch pwned`", "--scope", "src/修正*", "--scope", "tests"]);
    worker.ok(&["claim"]);
    worker.commit(&[(file, "đúng\n"), ("tests/t.sh", &format!("grep -qs đúng '{file}'\n"))]);
    worker.ok(&["submit"]);
    assert_eq!(shift.eye.json(&["verify"])["evidence"]["breaks"][0]["file"], file);
    shift.lead.ok(&["merge", &id]);
    assert_eq!(shift.owner.read(file), "đúng\n");
    assert_has!(
        shift.owner.git(&["log", "--format=%an", "refs/artel/board"]),
        "Việt-исполнитель-🦀"
    );
}

#[test]
fn a_body_saved_on_windows_or_piped_in_is_the_same_body() {
    let (_world, owner) = World::board();
    owner.write("../windows", "\u{feff}one\r\ntwo\r\n");
    owner.add(&["a", "--body-file", "../windows"]);
    assert_cmd::Command::from_std(owner.artel(&["add", "b", "--body-file", "-"]))
        .write_stdin("one\ntwo\n")
        .assert()
        .success();
    assert_eq!(
        [&owner.json(&["show", "1"])["body"], &owner.json(&["show", "2"])["body"]],
        ["one\ntwo\n"; 2]
    );
}
