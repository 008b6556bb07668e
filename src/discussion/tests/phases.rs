//! Which phase follows which, and who hears of it.

use super::*;
use crate::board::membership::Leave;

fn stuck_with_one_group() -> Room {
    let mut room = Room::at(Phase::Cluster);
    room.cluster("## Later (candidates 1, 2, 3)").unwrap();
    room
}

#[test]
fn each_phase_names_the_command_that_it_waits_for() {
    let revising = |subject| {
        let mut room = Room::on(subject);
        room.fail_rounds(1);
        room
    };
    for (room, command) in [
        (Room::at(Phase::Propose), "discuss brief csv --as NAME"),
        (Room::at(Phase::Decide), "discuss decide csv FILE --choose CANDIDATE"),
        (Room::at(Phase::Decided), "add TITLE --from csv"),
        (stuck_with_one_group(), "discuss respec csv FILE"),
        (revising(design("A queue.")), "discuss revise csv FILE"),
        (revising(code()), "discuss revise csv --commit REV"),
    ] {
        assert_eq!(room.discussion().next_command(), format!("git artel {command}"));
    }
}

#[test]
fn a_decision_waits_in_the_owners_queue_and_the_opener_hears_only_the_outcome() {
    assert_eq!(Room::at(Phase::Audit).news(), [""; 0]);
    let waiting = ["queue: Discussion csv waits for the owner's decision."];
    assert_eq!(Room::at(Phase::Decide).news(), waiting);
    assert_eq!(Room::at(Phase::Decided).news(), ["mail: Discussion csv is decided."]);
}

#[test]
fn an_opener_that_is_not_on_the_crew_gets_no_mail() {
    let mut room = Room::on(code());
    room.act(OPENER, Leave).unwrap();
    room.fail_rounds(1);
    assert_eq!(room.news(), [""; 0]);
}

#[test]
fn one_group_or_no_option_without_a_block_means_that_the_spec_needs_fixing() {
    let mut blocked = Room::at(Phase::Audit);
    blocked.audit("eve", "security", &fixture("en/audit-security")).unwrap();
    blocked.audit("fay", "cost", &fixture("en/audit-cost").replace(": no", ": yes, C1")).unwrap();
    for (mut room, why) in [
        (stuck_with_one_group(), "all candidates share one mechanism"),
        (blocked, "all options are hard-blocked"),
    ] {
        let (news, stuck) = (room.news(), format!("Discussion csv is stuck: {why}"));
        assert!(news.len() == 2 && news.iter().all(|it| it.contains(&stuck)), "{news:?}");
        refused(room.decide("owner", Some("2"), false), Kind::Refused, why);
        assert!(exported(&room, "discussion.md").contains(&format!("Stuck: {why}")));
    }
}

#[test]
fn a_hard_block_or_a_score_under_five_asks_for_a_revision() {
    for (score, block, phase, news) in [
        (5, "no", Phase::Decide, "queue: Discussion csv waits for the owner's decision."),
        (4, "no", Phase::Revise, "mail: Discussion csv needs a revision."),
        (9, "yes, S4", Phase::Revise, "mail: Discussion csv needs a revision."),
    ] {
        let mut room = Room::on(design("A queue."));
        assert_eq!(room.round(score, block).phase, phase, "{score}, {block}");
        assert_eq!(room.news(), [news]);
    }
}

#[test]
fn after_the_third_round_it_is_the_owners_whatever_was_found() {
    for (rounds, phase) in [(2, Phase::Revise), (3, Phase::Decide)] {
        let mut room = Room::on(design("A queue."));
        room.fail_rounds(rounds);
        assert_eq!((room.discussion().round(), room.discussion().phase), (rounds, phase));
    }
}

#[test]
fn findings_are_those_of_the_last_round_and_a_revision_voids_them() {
    let mut room = Room::on(design("A queue."));
    let blocks = room.round(2, "yes, S4 and C1").blocks(1);
    let lines = Vec::from_iter(blocks.iter().map(|it| format!("{} {}", it.angle, it.line)));
    assert_eq!(lines, ["security S4", "security C1"]);
    assert_eq!(room.revise("ann", design("A timer.")).unwrap().findings(1), []);
    let passed = room.round(6, "no");
    assert_eq!(Vec::from_iter(passed.findings(1).iter().map(|(_, it)| it.score)), [6, 7]);
}
