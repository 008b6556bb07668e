//! The connection cut before, during and after a push.

use super::Net;
use crate::assert_has;
use std::time::Duration;

#[test]
fn a_write_cut_before_or_during_its_push_is_made_by_the_rerun_alone() {
    let net = Net::shared();
    for (nth, fault) in ["down", "cut"].into_iter().enumerate() {
        net.wire.write(fault, "");
        net.owner.refuses(7, &["add", fault], "cannot reach origin");
        assert!(!net.journal().contains(fault));
        net.restore();
        assert_eq!(net.owner.add(&[fault]), (nth + 1).to_string());
    }
    assert_eq!(net.journal().matches("add ").count(), 2);
}

#[test]
fn a_lost_reply_is_settled_at_once_if_the_remote_answers() {
    let net = Net::shared();
    net.wire.write("lose", "");
    assert_eq!(net.calls(|| assert_eq!(net.owner.add(&["Greet", "--again"]), "1")), (1, 1));
    assert_eq!(net.journal().matches("add ").count(), 1);
}

#[test]
fn a_lost_reply_is_otherwise_settled_by_the_rerun_and_never_applied_twice() {
    let net = Net::shared();
    let one = net.session("one", "executor");
    let lose = |args: &[&str]| {
        net.owner.ok(&["sync"]);
        net.wire.write("lose", "touch ../wire/down");
        assert_has!(net.owner.exits(7, args), "not made twice");
        net.restore();
    };
    lose(&["add", "Greet"]);
    one.ok(&["claim", "1"]);
    assert_eq!(net.owner.add(&["Wave"]), "2");
    assert_eq!(net.owner.add(&["Greet"]), "1");
    net.owner.refuses(5, &["add", "Greet"], "--again");

    lose(&["note", "1", "mind the gap"]);
    net.owner.ok(&["note", "1", "mind the gap"]);
    assert_eq!(net.owner.json(&["show", "1"])["remarks"].as_array().unwrap().len(), 1);
    assert_eq!(net.journal().matches("add ").count(), 2);

    lose(&["drop", "2"]);
    net.owner.ok(&["drop", "2"]);
    lose(&["add", "Bow", "--again"]);
    net.world.set_clock(Duration::from_hours(25));
    assert_eq!(net.owner.add(&["Bow", "--again"]), "4");
}

#[test]
fn a_claim_whose_reply_was_lost_is_not_reported_once_the_task_has_moved_on() {
    let net = Net::shared();
    let two = net.session("two", "executor");
    net.owner.add(&["Greet"]);
    let one = net.session("one", "executor");
    net.wire.write("lose", "touch ../wire/down");
    one.exits(7, &["claim", "1"]);
    net.restore();
    net.owner.ok(&["release", "1"]);
    two.ok(&["claim", "1"]);
    assert_has!(one.exits(4, &["claim", "1"]), "held by two");
}

#[test]
fn submitting_again_after_a_lost_reply_does_not_void_the_verdict() {
    let net = Net::shared();
    let one = net.session("one", "executor");
    one.ok(&["claim", &net.owner.add(&["Greet"])]);
    one.build("hello");
    net.wire.write("lose", "touch ../wire/down");
    one.exits(7, &["submit"]);
    net.restore();
    net.owner.ok(&["verify", "1"]);
    assert_eq!(one.json(&["submit"])["state"], "verified");
    // No other write passes for a submission.
    net.wire.write("lose", "touch ../wire/down");
    one.exits(7, &["note", "1", "done"]);
    net.restore();
    assert_eq!(one.json(&["submit"])["state"], "submitted");
}

#[test]
fn a_first_sync_whose_reply_is_lost_is_finished_by_the_next() {
    let net = Net::unshared();
    net.wire.write("lose", "touch ../wire/down");
    net.owner.exits(7, &["sync"]);
    net.owner.exits(7, &["add", "Greet"]);
    net.restore();
    net.owner.ok(&["sync"]);
    net.owner.add(&["Greet"]);
    assert_eq!(net.journal().matches("share").count(), 1);
}

#[test]
fn mail_queues_and_an_old_copy_never_says_that_nothing_is_to_do() {
    let net = Net::shared();
    let one = net.session("one", "executor");
    net.owner.add(&["Greet"]);
    net.wire.write("down", "");
    one.exits(7, &["claim"]);
    one.exits(7, &["release"]);
    assert_has!(one.exits(0, &["send", "owner", "anyone there?"]), "queued");
    assert_has!(one.exits(0, &["status"]), "cannot reach origin");
    net.restore();
    assert_eq!(one.json(&["next"])["action"], "claim");
    assert_eq!(net.owner.json(&["inbox"])["messages"][0]["body"], "anyone there?");
}

#[test]
fn a_remote_that_never_answers_is_given_up() {
    let net = Net::shared();
    net.owner.git(&["config", "artel.timeout", "1s"]);
    net.wire.write("hang", "");
    net.owner.refuses(7, &["add", "Greet"], "no answer in 1s");
    net.owner.git(&["config", "artel.timeout", "100ms"]);
    net.owner.refuses(7, &["sync"], "no answer in 1s");
}

#[test]
fn an_outage_is_nobodys_silence_and_real_silence_still_frees_the_task() {
    let net = Net::shared();
    net.owner.ok(&["config", "stale_after", "5m"]);
    let (one, two) = (net.session("one", "executor"), net.session("two", "executor"));
    one.ok(&["claim", &net.owner.add(&["Greet"])]);
    let mut minutes = 0;
    let mut tick = || {
        minutes += 5;
        net.world.set_clock(Duration::from_mins(minutes));
        two.ok(&["tick"]);
        two.state("1")
    };
    assert_eq!(tick(), "claimed");
    net.wire.write("down", "");
    (0..4).for_each(|_| _ = tick());
    net.restore();
    assert_eq!([tick(), tick(), tick()], ["claimed", "claimed", "open"]);
}

#[test]
fn a_read_says_how_old_its_copy_of_the_board_is() {
    let net = Net::shared();
    net.world.set_clock(std::time::Duration::from_hours(1));
    let remote = &net.owner.json(&["list"])["remote"];
    assert_eq!(remote["name"], "origin");
    assert!((3600..7200).contains(&remote["age"].as_u64().unwrap()), "{remote}");
}

#[test]
fn a_push_that_a_hook_declines_is_not_tried_again() {
    let net = Net::shared();
    net.hub.script("hooks/pre-receive", "#!/bin/sh\necho not today\nexit 1\n");
    assert_eq!(net.calls(|| net.owner.refuses(5, &["add", "Greet"], "not today")), (1, 1));
}

#[test]
fn a_board_that_is_seen_before_its_pins_is_fetched_again() {
    let net = Net::shared();
    let one = net.session("one", "executor");
    one.ok(&["claim", &net.owner.add(&["Greet"])]);
    let commit = one.build("hello");
    one.ok(&["submit"]);
    net.wire.write("early", "");
    assert_eq!(net.calls(|| _ = net.owner.ok(&["sync"])), (2, 0));
    assert_eq!(net.owner.rev("refs/artel/work/one^2"), commit);
}
