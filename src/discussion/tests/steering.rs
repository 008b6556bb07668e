//! Opening a discussion, revising its subject, and starting again from a new spec.

use super::*;
use crate::{
    discussion::steering::{OpenDiscussion, Respec, Revise},
    ring::owner,
};

fn open(room: &mut Room, slug: &str, angles: &[String]) -> Result<Discussion> {
    let angle = |text: &String| Angle { name: name(text), lines: Vec::new() };
    let angles = angles.iter().map(angle).collect();
    let opening = Opening { slug: name(slug), angles, ..opening("en") };
    room.act("owner", OpenDiscussion { opening: &opening })
}

#[test]
fn a_discussion_starts_with_proposals_or_with_the_audit_of_its_one_answer() {
    assert_eq!(Room::at(Phase::Propose).journal(), ["discuss: csv: open, to propose"]);
    assert_eq!(Room::on(code()).journal(), ["discuss: csv: open, to audit"]);
}

#[test]
fn a_slug_is_new_in_any_case_and_is_no_tasks_id() {
    let mut room = Room::at(Phase::Propose);
    refused(open(&mut room, "CSV", &[]), Kind::Refused, "a discussion csv already");
    refused(open(&mut room, "12", &[]), Kind::Usage, "would read as a task's id");
    refused(room.board.discussions().get(&name("api")), Kind::Usage, "no discussion api");
    open(&mut room, "api", &[]).unwrap();
    assert_eq!(room.board.discussions().slugs().unwrap(), [name("api"), csv()]);
}

#[test]
fn there_are_up_to_twelve_angles_with_distinct_names_of_up_to_sixty_bytes() {
    let many = |count| Vec::from_iter((0..count).map(|nth| format!("a{nth}")));
    let mut room = Room::at(Phase::Propose);
    for angles in [many(13), vec!["x".repeat(61)], vec!["cost".into(), "Cost".into()]] {
        refused(open(&mut room, "api", &angles), Kind::Usage, "takes up to 12 angles");
    }
    open(&mut room, "many", &many(12)).unwrap();
    open(&mut room, "long", &["x".repeat(60)]).unwrap();
}

#[test]
fn a_revision_opens_the_next_round_and_makes_its_writer_an_author() {
    for score in [4, 5] {
        let mut room = Room::on(design("A queue."));
        room.round(score, "no");
        let revised = room.revise("bob", design("A timer.")).unwrap();
        assert_eq!((revised.phase, revised.subject), (Phase::Audit, Some(design("A timer."))));
        assert_eq!(room.journal(), ["revise: csv: round 2 of 3"]);
        assert_eq!(owner::waiting(&room.board).unwrap(), []);
        refused(room.brief("bob", None), Kind::Refused, "an author may not audit");
    }
}

#[test]
fn a_revision_changes_something_follows_an_audit_and_is_not_an_auditors() {
    for (rounds, by, text, words) in [
        (0, "ann", "New.", "is at \"audit\", not at \"revise\""),
        (1, "ann", "A queue.", "the revision changes nothing"),
        (1, "eve", "New.", "an auditor may not revise"),
        (3, "ann", "New.", "has had its three rounds"),
    ] {
        let mut room = Room::on(design("A queue."));
        room.fail_rounds(rounds);
        refused(room.revise(by, design(text)), Kind::Refused, words);
    }
    let of_several = Room::at(Phase::Decide).revise("ann", design("New."));
    refused(of_several, Kind::Refused, "a candidate is never revised");
}

#[test]
fn a_revision_that_was_begun_before_another_landed_is_refused() {
    let mut room = Room::on(design("A queue."));
    room.fail_rounds(1);
    let stage = room.brief("bob", None).unwrap().discussion.stage;
    room.revise("ann", design("A timer.")).unwrap();
    room.round(4, "no");
    let late = room.act("cyd", Revise { slug: &csv(), stage, subject: &design("New.") });
    refused(late, Kind::Refused, "has changed since this revision was begun");
    refused(room.revise("bob", design("New.")), Kind::Refused, "has changed since");
    room.brief("bob", None).unwrap();
    room.revise("bob", design("New.")).unwrap();
    assert_eq!(room.discussion().outdated, [].into());
}

#[test]
fn once_it_is_the_owners_no_earlier_brief_stands_in_anyones_way() {
    let mut room = Room::on(design("A queue."));
    room.fail_rounds(1);
    room.brief("bob", None).unwrap();
    room.revise("ann", design("A timer.")).unwrap();
    room.round(5, "no");
    room.revise("bob", design("New.")).unwrap();
}

#[test]
fn the_opener_or_the_coordinator_changes_a_spec_that_is_untouched_or_stuck() {
    let mut briefed = Room::at(Phase::Propose);
    briefed.brief("ann", None).unwrap();
    let mut stuck = Room::at(Phase::Cluster);
    stuck.cluster("## Later (candidates 1, 2, 3)").unwrap();
    for room in [briefed, stuck] {
        room.clone().respec(OPENER).unwrap();
        room.clone().respec("lead").unwrap();
        refused(room.clone().respec("eye"), Kind::Refused, "change another's spec");
    }
}

#[test]
fn only_the_owner_throws_away_work_and_nobody_a_decision() {
    let mut sealed = Room::at(Phase::Propose);
    sealed.propose("ann", 1).unwrap();
    let mut audited = Room::on(code());
    audited.fail_rounds(1);
    for mut room in [sealed, Room::at(Phase::Cluster), audited] {
        for by in [OPENER, "lead"] {
            refused(room.respec(by), Kind::Refused, "only the owner may change the spec");
        }
        room.respec("owner").unwrap();
    }
    refused(Room::at(Phase::Decided).respec("owner"), Kind::Refused, "csv is decided");
}

#[test]
fn a_new_spec_clears_all_that_answered_the_old_but_not_the_subject_or_its_authors() {
    let mut room = Room::at(Phase::Decide);
    let fresh = room.respec("owner").unwrap();
    assert_eq!(room.journal(), ["respec: csv: a new spec, to propose"]);
    assert_eq!((fresh.candidates, fresh.clustering, fresh.rounds), (vec![], None, vec![]));
    assert_eq!((fresh.authors, room.news()), ([].into(), vec![]));

    let mut room = Room::on(design("A queue."));
    room.fail_rounds(2);
    let fresh = room.respec("owner").unwrap();
    assert_eq!(
        (fresh.round(), fresh.phase, fresh.authors),
        (1, Phase::Audit, [name("ann")].into())
    );
}

#[test]
fn a_new_spec_says_something_new_and_a_line_that_forbade_still_does() {
    let mut opening = opening("en");
    let plain = opening.spec.clone();
    opening.spec.forbid(&["S1".into()]).unwrap();
    let mut room = Room::open(opening);
    let same = room.act("owner", Respec { slug: &csv(), spec: &plain });
    refused(same, Kind::Refused, "says the same as the old");
    let lines = room.respec("owner").unwrap().spec.lines;
    assert!(lines[0].forbids && !plain.lines[0].forbids);
}
