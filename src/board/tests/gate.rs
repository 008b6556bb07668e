//! Which moves of the target pass the gate.

use super::{Kind::*, *};
use crate::board::gate::{
    Allow, Allowance, Arrival, MatchedBy, Move, Policy, Trace, admit, allowances,
};

/// A move to commit 7, which is one of the owner's own unless it is like the work of task 1.
fn forward(likeness: Option<MatchedBy>) -> Move {
    let trace =
        likeness.map(|likeness| Trace { task: TaskId(1), likeness, file: Some("a".into()) });
    Move::To { tip: oid(7), rewinds: false, arrivals: vec![Arrival { commit: oid(7), trace }] }
}

fn to(tip: u64, rewinds: bool) -> Move {
    Move::To { tip: oid(tip), rewinds, arrivals: Vec::new() }
}

fn allow(scene: &mut Scene, by: &str, commit: u64, reason: &str) -> Result<Allowance> {
    scene.act(by, Allow { commit: &oid(commit), tree: &oid(0), reason, offer: None })
}

/// Task 1 is verified, and commit 5 is allowed.
fn gated() -> Board {
    let mut scene = Scene::new();
    scene.task_in(State::Verified);
    allow(&mut scene, "owner", 5, "a hotfix").unwrap();
    scene.board
}

#[test]
fn each_move_passes_or_not_for_a_session_the_owner_and_the_owner_under_the_strict_rule() {
    let board = gated();
    for (change, expected) in [
        (Move::CatchUp, [true, true, true]),
        (forward(None), [false, true, false]),
        (forward(Some(MatchedBy::Patch)), [false, false, false]),
        (to(6, false), [false, true, true]),
        (to(6, true), [false, true, false]),
        (to(5, true), [false, true, true]),
        (Move::Delete, [false, true, false]),
    ] {
        let passes =
            [("lead", Policy::Lenient), ("owner", Policy::Lenient), ("owner", Policy::Strict)]
                .map(|(by, policy)| admit(&board, &name(by), &change, policy).is_ok());
        assert_eq!(passes, expected, "{change:?}");
    }
}

#[test]
fn a_refusal_says_what_was_seen_and_how_to_go_on() {
    let board = gated();
    for (by, change, words) in [
        ("lead", forward(None), "the session lead may not move or delete main"),
        ("guest", forward(None), "an agent that has not joined the crew may not"),
        ("owner", forward(None), "0000000007 did not come through git artel merge"),
        ("owner", forward(Some(MatchedBy::Ancestry)), "is a commit of task 1 (verified)"),
        ("owner", forward(Some(MatchedBy::Patch)), "makes the same change as task 1"),
        ("owner", forward(Some(MatchedBy::Blob)), "has a as task 1 wrote it"),
        ("owner", to(6, true), "try again: git artel allow 0000000006 --reason TEXT"),
        ("owner", Move::Delete, "main may not be deleted"),
    ] {
        refused(admit(&board, &name(by), &change, Policy::Strict), Refused, words);
    }
}

#[test]
fn the_owner_allows_a_commit_once_and_with_a_reason() {
    let mut scene = Scene::new();
    refused(allow(&mut scene, "lead", 5, "a hotfix"), Refused, "only the owner may allow");
    refused(allow(&mut scene, "owner", 5, ""), Usage, "the text is empty");
    let first = allow(&mut scene, "owner", 5, "a hotfix").unwrap();
    assert_eq!(scene.journal(), ["allow: 0000000005 (a hotfix)"]);
    assert_eq!(allow(&mut scene, "owner", 5, "again").unwrap(), first);
    let second = allow(&mut scene, "owner", 6, "another").unwrap();
    assert_eq!(*allowances(&scene.board).unwrap(), [first, second]);
}
