//! A name speaks in one clone.

use super::Net;
use crate::assert_has;

#[test]
fn taking_a_name_fences_the_old_clone_and_keeps_what_it_had_queued() {
    let net = Net::shared();
    let (old, other) = (net.session("one", "executor"), net.adopter("other"));
    let id = net.owner.add(&["Greet"]);
    old.ok(&["claim", &id]);
    other.ok(&["sync"]);
    other.refuses(4, &["join", "one"], "join one --take");
    other.refuses(4, &["--as", "one", "release"], "another clone");
    net.wire.write("down", "");
    old.ok(&["send", "owner", "queued"]);
    net.restore();

    let new = other.at(other.json(&["join", "one", "--take"])["worktree"].as_str().unwrap());
    assert!(new.dir.ends_with("other-artel-one"));
    // The old clone does not know yet, and its queue must not get through.
    old.ok(&["beat"]);
    new.ok(&["claim", &id]);
    new.ok(&["send", "owner", "moved"]);
    for command in [&["release"][..], &["send", "owner", "late"], &["next"]] {
        assert_has!(old.exits(4, command), "another clone");
    }
    let inbox = net.owner.ok(&["inbox"]);
    assert!(inbox.contains("moved") && !inbox.contains("queued"), "{inbox}");
    assert_has!(old.git(&["log", "--format=%s", "--glob=refs/artel-kept/*"]), "queued");
}

#[test]
fn the_old_clone_of_a_name_does_not_hand_on_what_it_left_behind() {
    let net = Net::shared();
    let old = net.owner.join("one", "executor");
    old.ok(&["claim", &net.owner.add(&["Greet"])]);
    let stale = old.build("hello");
    net.adopter("other").ok(&["join", "one", "--take"]);
    net.owner.ok(&["release", "1"]);
    assert!(!net.hub_has(&stale));
}

#[test]
fn a_ref_with_one_writer_stays_one_line_in_every_clone() {
    let net = Net::shared();
    let one = net.session("one", "executor");
    one.ok(&["send", "owner", "first"]);
    net.owner.ok(&["sync"]);
    net.wire.write("down", "");
    one.ok(&["send", "owner", "queued"]);
    net.restore();
    one.ok(&["sync"]);
    let inbox = net.owner.json(&["inbox"]);
    net.owner.ok(&["ack", inbox["messages"][0]["id"].as_str().unwrap()]);
    assert!(!one.exits(0, &["sync"]).contains("not taken in"));
    for clone in [&one, &net.owner] {
        assert_eq!(clone.git(&["rev-list", "--merges", "--glob=refs/artel/sessions/*"]), "");
        assert_eq!(clone.git(&["for-each-ref", "refs/artel-kept"]), "");
    }
}

#[test]
fn a_ref_written_in_two_places_keeps_the_letters_of_both() {
    let net = Net::shared();
    let (one, two) = (net.session("one", "executor"), net.session("two", "executor"));
    net.owner.ok(&["send", "one", "first"]);
    net.owner.command("cp", &["-R", ".", "../copy"]).status().unwrap();
    net.wire.write("down", "");
    net.owner.ok(&["send", "two", "queued"]);
    net.restore();
    net.world.place("copy").ok(&["send", "one", "second"]);
    net.owner.ok(&["sync"]);
    assert_has!(one.ok(&["inbox"]), "first", "second");
    assert_has!(two.ok(&["inbox"]), "queued");
}

#[test]
fn a_board_copied_with_plain_git_takes_no_write_before_a_sync() {
    let net = Net::shared();
    let other = net.plain_clone("other");
    other.git(&["fetch", "-q", "origin", "refs/artel/*:refs/artel/*"]);
    other.refuses(5, &["join"], "git artel sync");
    other.refuses(5, &["add", "Greet"], "this clone does not know which");
    other.ok(&["sync"]);
    other.ok(&["join"]);
}

#[test]
fn the_owner_is_in_one_clone_too() {
    let net = Net::shared();
    let other = net.adopter("other");
    other.refuses(4, &["add", "Greet"], "join owner --take");
    other.join("one", "executor").refuses(5, &["join", "owner", "--take"], "only the owner");
    other.ok(&["join", "owner", "--take"]);
    other.add(&["Greet"]);
    net.owner.exits(4, &["add", "Wave"]);
}

#[test]
fn sync_names_what_is_missing() {
    let net = Net::unshared();
    net.plain_clone("other").refuses(2, &["sync"], "git artel init");
    net.owner.refuses(2, &["sync", "elsewhere"], "git remote add");
    net.owner.join("one", "executor").refuses(5, &["sync"], "only the owner");
    net.owner.ok(&["sync"]);
    net.owner.git(&["remote", "add", "second", "../second.git"]);
    net.owner.refuses(5, &["sync", "second"], "set-url");
}
