//! The decision is the owner's, comes after the audits, and respects a hard block.

use super::*;
use crate::discussion::decision::Decision;

fn decision(discussion: Result<Discussion>) -> Decision {
    discussion.unwrap().decision.unwrap().says
}

#[test]
fn only_the_owner_decides_after_the_audits_and_once() {
    for (phase, by, words) in [
        (Phase::Decide, "lead", "only the owner may decide"),
        (Phase::Audit, "owner", "the audits come first"),
        (Phase::Decided, "owner", "csv is decided"),
    ] {
        refused(Room::at(phase).decide(by, Some("2"), false), Kind::Refused, words);
    }
}

#[test]
fn the_record_has_the_choice_its_grounds_and_its_limits() {
    let room = Room::at(Phase::Decided);
    let what = "Import in the request, with limits on rows and bytes.";
    assert_eq!(room.journal(), [format!("decide: csv: candidate-2: {what}")]);
    assert_eq!(
        decision(Ok(room.discussion())),
        Decision {
            chosen: 2,
            decision: what.into(),
            why: vec!["It adds nothing for two people to run.".into()],
            must_not_break: vec![
                "No token is stored.".into(),
                "The user sees which rows failed.".into()
            ],
            revisit_when: "P95 of an import passes 25 seconds.".into(),
            accepted_risks: Vec::new(),
        }
    );
}

#[test]
fn the_choice_is_exactly_one_candidate_by_name_number_or_group() {
    let room = Room::at(Phase::Decide);
    for (choice, chosen) in [("candidate-3", 3), (" 3", 3), ("In the request", 2)] {
        assert_eq!(decision(room.clone().decide("owner", Some(choice), false)).chosen, chosen);
    }
    for choice in [None, Some("0"), Some("4"), Some("After the request"), Some("cache")] {
        let words = "must name exactly one candidate";
        refused(room.clone().decide("owner", choice, false), Kind::Usage, words);
    }
}

#[test]
fn a_hard_blocked_candidate_cannot_be_chosen_even_at_a_risk() {
    let words = "cannot be chosen (security, S4: The user's access token must not be stored.)";
    refused(Room::at(Phase::Decide).decide("owner", Some("1"), true), Kind::Refused, words);
}

#[test]
fn the_owner_may_take_a_blocked_second_opinion_with_the_risk_on_the_record() {
    let mut room = Room::on(code());
    room.fail_rounds(1);
    refused(room.decide("owner", None, false), Kind::Refused, "candidate-1 is hard-blocked");
    let risk = "security, S4: The user's access token must not be stored.";
    assert_eq!(decision(room.decide("owner", None, true)).accepted_risks, [risk]);
    assert!(exported(&room, "decision.md").ends_with(&format!("Accepted risks\n\n- {risk}\n")));
}

#[test]
fn the_text_may_have_a_title_and_may_not_speak_only_of_another_candidate() {
    let read = |old, new| Decision::read(&edited("decision", old, new), 2, Vec::new());
    let plain = read("", "").unwrap();
    assert_eq!(read("## Decision", "# Decision: CSV import\n## Decision").unwrap(), plain);
    assert_eq!(read("## Decision", "## Why\nCheap.\n## Decision").unwrap().why.len(), 2);
    read("Import", "Unlike candidate-1, candidate-2 will import").unwrap();
    faulted(read("Import", "Let candidate-3 import"), &["line 2: this speaks of candidate-3"]);
}
