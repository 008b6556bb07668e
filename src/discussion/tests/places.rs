//! Who may take which place, how long it is kept, and what stays sealed.

use super::*;
use crate::discussion::taking_part::Vacate;

#[test]
fn three_propose_and_a_fourth_is_told_who_has_the_places() {
    let mut room = Room::at(Phase::Propose);
    room.propose("ann", 1).unwrap();
    for by in ["bob", "cyd", "bob"] {
        room.brief(by, None).unwrap();
        assert_eq!(room.journal(), ["brief: csv: a place to propose"]);
    }
    refused(room.brief("dee", None), Kind::Held, "it waits for cyd, bob");
    refused(room.propose("dee", 1), Kind::Held, "no place is free");
}

#[test]
fn a_place_reopens_after_stale_after_unless_it_was_renewed_or_filled() {
    let mut room = Room::at(Phase::Propose);
    room.propose("ann", 1).unwrap();
    room.brief("bob", None).unwrap();
    room.brief("cyd", None).unwrap();
    room.pass(20 * 60 - 1);
    room.brief("cyd", None).unwrap();
    refused(room.brief("dee", None), Kind::Held, "it waits for bob, cyd");
    room.pass(1);
    room.brief("dee", None).unwrap();
    assert_eq!(room.holders(), ["ann", "cyd", "dee"]);
    refused(room.propose("bob", 2), Kind::Held, "it waits for cyd, dee");
}

#[test]
fn a_participant_frees_only_its_own_place_and_only_while_it_is_empty() {
    let mut room = Room::at(Phase::Propose);
    room.propose("ann", 1).unwrap();
    room.brief("bob", None).unwrap();
    room.brief("cyd", None).unwrap();
    for by in ["ann", "dee", "cyd"] {
        room.act(by, Vacate { slug: &csv() }).unwrap();
    }
    assert_eq!(room.journal(), ["vacate: csv: a place to propose is free again"]);
    assert_eq!(room.holders(), ["ann", "bob"]);
}

#[test]
fn the_owner_reads_the_brief_of_the_first_free_angle_and_keeps_no_place() {
    let mut room = Room::at(Phase::Audit);
    let look = |room: &mut Room, angle| room.brief("owner", angle).unwrap().angle.unwrap();
    assert_eq!(look(&mut room, Some("cost")), name("cost"));
    room.brief("eve", None).unwrap();
    assert_eq!(look(&mut room, None), name("cost"));
    room.brief("fay", None).unwrap();
    assert_eq!(look(&mut room, None), name("security"));
    assert_eq!(room.holders(), ["eve", "fay"]);
}

#[test]
fn a_participant_has_a_name_of_its_own_and_hands_in_one_file() {
    let mut room = Room::at(Phase::Propose);
    for nobody in ["guest", "board"] {
        refused(room.brief(nobody, None), Kind::Refused, "needs a name of its own");
    }
    room.propose("ann", 1).unwrap();
    refused(room.propose("ann", 2), Kind::Refused, "each participant gives one");
}

#[test]
fn an_author_neither_groups_nor_audits() {
    for phase in [Phase::Cluster, Phase::Audit] {
        let words = format!("an author may not {phase}");
        refused(Room::at(phase).brief("bob", None), Kind::Refused, &words);
    }
}

#[test]
fn an_auditor_has_one_angle_and_an_angle_one_auditor() {
    let mut room = Room::at(Phase::Audit);
    for angle in [Some("COST"), Some("cost"), None] {
        assert_eq!(room.brief("fay", angle).unwrap().angle, Some(name("cost")));
    }
    refused(room.brief("fay", Some("security")), Kind::Refused, "has one angle");
    refused(room.brief("eve", Some("cost")), Kind::Held, "it waits for fay");
    refused(room.brief("eve", Some("speed")), Kind::Usage, "csv has no angle speed");
    room.brief("eve", None).unwrap();
    room.audit("fay", "cost", &fixture("en/audit-cost")).unwrap();
    refused(room.brief("gus", Some("cost")), Kind::Refused, "that audit of csv is in");
}

#[test]
fn a_file_for_another_phase_is_refused_with_the_reason() {
    let mut spent = Room::on(design("A queue."));
    spent.fail_rounds(3);
    for (room, phase, words) in [
        (Room::at(Phase::Cluster), Phase::Propose, "has its three candidates, and takes no fourth"),
        (Room::at(Phase::Propose), Phase::Cluster, "is at \"propose\", not at \"cluster\""),
        (Room::at(Phase::Decide), Phase::Audit, "is at \"decide\", not at \"audit\""),
        (Room::on(code()), Phase::Propose, "a second opinion on one answer, and has no propose"),
        (spent, Phase::Audit, "has had its three rounds"),
    ] {
        refused(room.ticket("gus", phase, None), Kind::Refused, words);
    }
    let early = Room::at(Phase::Propose).brief("gus", Some("cost"));
    refused(early, Kind::Refused, "not at \"audit\"");
    let late = Room::at(Phase::Decide).brief("gus", None);
    refused(late, Kind::Nothing, "needs no participant");
}

#[test]
fn files_are_sealed_until_all_of_their_phase_are_in() {
    let mut room = Room::at(Phase::Propose);
    let shows_a_worker = |room: &Room| format!("{:?}", room.discussion()).contains("worker");
    room.propose("cyd", 1).unwrap();
    room.propose("ann", 2).unwrap();
    assert_eq!(room.journal(), ["propose: csv: a sealed candidate"]);
    assert!(!shows_a_worker(&room));
    let candidates = room.propose("bob", 3).unwrap().candidates;
    assert!(shows_a_worker(&room));
    assert_eq!(Vec::from_iter(candidates.iter().map(|it| it.by.as_str())), ["cyd", "ann", "bob"]);

    room.cluster(&fixture("en/clustering")).unwrap();
    assert_eq!(room.journal(), ["cluster: csv: the groups"]);
    let sealed = room.audit("fay", "cost", &fixture("en/audit-cost")).unwrap();
    assert_eq!(room.journal(), ["audit: csv: a sealed audit of cost"]);
    assert_eq!((sealed.phase, sealed.rounds.len()), (Phase::Audit, 0));
}

#[test]
fn a_sealed_file_that_is_out_of_reach_holds_up_its_phase_until_it_counts_as_silence() {
    let mut room = Room::at(Phase::Propose);
    room.propose("ann", 1).unwrap();
    room.sealed = Records::default();
    room.propose("bob", 2).unwrap();
    room.pass(20 * 60 - 1);
    refused(room.propose("cyd", 3), Kind::Environment, "the sealed file of ann is not on");
    room.pass(1);
    assert_eq!(room.propose("cyd", 3).unwrap().phase, Phase::Propose);
    assert_eq!(room.holders(), ["bob", "cyd"]);
}

#[test]
fn a_file_that_answers_a_replaced_spec_is_refused() {
    let mut room = Room::at(Phase::Propose);
    room.brief("ann", None).unwrap();
    let checked = room.ticket("bob", Phase::Propose, None).unwrap();
    room.respec("owner").unwrap();
    refused(room.hand_in("bob", &checked, "", ()), Kind::Refused, "moved on while the file");
    refused(room.propose("ann", 1), Kind::Refused, "has changed since ann took its brief");
    room.brief("ann", None).unwrap();
    room.propose("ann", 1).unwrap();
}
