//! What a participant or a fresh voter may read, and how a voter's answer is read.

use super::*;
use crate::{
    board::card::Card,
    discussion::{ballot, brief},
    ring::question::{Asked, Ballot},
};

const A_CANDIDATE: &str = "## candidate-3\n\nDirection: Write a pending row";

fn brief_of(room: &mut Room, angle: Option<&str>) -> String {
    brief::of(&room.brief("gus", angle).unwrap()).unwrap()
}

#[test]
fn a_proposer_reads_the_rules_the_spec_and_a_template_but_no_other_candidate() {
    let mut room = Room::open(Opening { rules: Some("No Java.".into()), ..opening("en") });
    room.propose("ann", 1).unwrap();
    let parts = [
        "# Your job: propose",
        "# The rules",
        "This project adds:\n\n```\nNo Java.\n```",
        "## Constraints\n\n- S2 (forbids): The team is two people, and has no queue.\n- S3",
        "- S4 (forbids): The user's access token must not be stored.\n\n## Definition of done",
        "## Stops fitting when\n<",
    ];
    assert_says(&brief_of(&mut room, None), &parts, &["worker"]);
}

#[test]
fn the_one_who_groups_reads_the_candidates_and_no_names() {
    let parts = ["# Your job: group", A_CANDIDATE, "## <the mechanism>"];
    assert_says(&brief_of(&mut Room::at(Phase::Cluster), None), &parts, &["cyd", "# The groups"]);
}

#[test]
fn an_auditor_reads_its_own_checklist_and_the_groups_but_no_other_audit() {
    let mut room = Room::at(Phase::Audit);
    room.audit("eve", "security", &fixture("en/audit-security")).unwrap();
    let parts = [
        "# Your job: audit from one angle, cost",
        "Review every candidate",
        "- C2: It must not add a monthly bill.",
        A_CANDIDATE,
        "# The groups\n\n## After the request (candidate-1, candidate-3)\n\n- Shared: ",
        "# Angle: cost\n\n## Reviewing: candidate-1\n",
        "## Reviewing: candidate-3\n",
    ];
    let hidden = ["password", "beside the file", "cyd", "FILE:LINE"];
    assert_says(&brief_of(&mut room, Some("cost")), &parts, &hidden);
}

#[test]
fn an_auditor_of_code_reads_the_numbered_change_and_is_asked_for_lines() {
    let parts = ["This is code", "# Under review: candidate-1\n\nThe change.", "2 +b", "FILE:LINE"];
    assert_says(&brief_of(&mut Room::on(code()), None), &parts, &["Review every", "candidate-2"]);
}

#[test]
fn a_reviser_reads_the_findings_and_the_next_auditors_only_the_new_version() {
    let mut room = Room::on(design("A queue."));
    room.fail_rounds(1);
    let parts = [
        "Rounds of audit left: 2",
        "```\nA queue.\n```",
        "## security: 2 of 10\n\nHard block:\n- S4: The user's access token",
        "## cost: 7 of 10\n\nReasons:\n- C2 matters at a.rs:1.\n",
        "Checklist lines cited:\n- C2: It must not add a monthly bill.\n\n#",
        "<the whole design",
    ];
    assert_says(&brief_of(&mut room, None), &parts, &["Missing facts:"]);
    room.revise("ann", design("A timer.")).unwrap();
    assert_says(&brief_of(&mut room, None), &["A timer."], &["A queue.", "C2 matters", "is code"]);
}

#[test]
fn a_retry_is_the_brief_with_the_first_answer_and_its_faults() {
    let refusal = Refusal::of(&candidate("Hello.").unwrap_err());
    let parts = ["The brief.\n", "```\nHello.\n```", "has 6 faults", "no third try"];
    assert_says(&brief::retry("The brief.", "Hello.", &refusal), &parts, &[]);
}

fn asked() -> Asked {
    Asked {
        text: "Which language?".into(),
        options: ["C", "C++", "Go on"].map(Into::into).into(),
        default: "C".into(),
        undo_cost: "a rewrite".into(),
        task: None,
    }
}

#[test]
fn a_voter_reads_the_question_its_options_and_its_task_but_not_the_default() {
    let card = Card { body: "It is slow.".into(), ..Card::new(TaskId(1), "Port it".into()) };
    let parts = ["Which language?", "- C\n- C++\n- Go on\n", "Port it\n\nIt is slow.", "Option: <"];
    assert_says(&ballot::brief(&asked(), Some(&card)), &parts, &["default", "a rewrite"]);
}

#[test]
fn a_ballot_names_an_option_exactly_or_loosely_where_only_one_fits() {
    let read = |option| ballot::read(&format!("Vote: {option}\nReason: Fast."), &asked());
    for (said, option) in [("c++", "C++"), ("C", "C"), ("`go on`.", "Go on")] {
        assert_eq!(read(said).unwrap(), Ballot { option: option.into(), reason: "Fast.".into() });
    }
    for said in ["C.", "Rust"] {
        faulted(read(said), &[&format!("line 1: “{said}” is not an option")]);
    }
    faulted(ballot::read("Option: C", &asked()), &["\"Reasons\" is missing"]);
}
