//! A discussion as files, and as the lines that a task carries over.

use super::*;

fn names(room: &Room) -> String {
    Vec::from_iter(report::files(&room.discussion()).into_iter().map(|(name, _)| name)).join(" ")
}

#[test]
fn the_files_are_those_that_exist_and_are_unsealed() {
    let mut room = Room::at(Phase::Audit);
    room.audit("eve", "security", &fixture("en/audit-security")).unwrap();
    let open =
        "discussion.md spec.md candidate-1.md candidate-2.md candidate-3.md clustered-options.md";
    assert_eq!(names(&room), open);
    assert_says(&exported(&room, "discussion.md"), &["the next step is `audit`"], &["| Option"]);
    let all = format!("{open} audit-security.md audit-cost.md decision.md");
    assert_eq!(names(&Room::at(Phase::Decided)), all);
}

#[test]
fn each_file_is_as_it_was_handed_in() {
    let room = Room::at(Phase::Decided);
    for file in ["spec", "candidate-2", "audit-cost"] {
        assert_eq!(exported(&room, &format!("{file}.md")), fixture(&format!("en/{file}")));
    }
    let decision = format!("Chosen: candidate-2\n\n{}", fixture("en/decision"));
    assert_eq!(exported(&room, "decision.md"), decision);
}

#[test]
fn the_overview_has_the_decision_the_scores_by_angle_and_every_line_that_can_be_cited() {
    let parts = [
        "# Discussion: csv\n\nDecided for candidate-2: Import in the request",
        "Revisit when: P95",
        "| Option | security | cost |\n|---|---|---|\n| candidate-1 | 2 BLOCKED (S4) | 8 |\n",
        "| candidate-2 | 7 | 6 |\n| candidate-3 | 5 | 8 |\n",
        "## Files\n\n- [spec.md](spec.md)\n",
        "## The lines of the spec\n\n- S1: Importing",
        "## The lines of the cost checklist\n\n- C1: It must not need",
    ];
    assert_says(&exported(&Room::at(Phase::Decided), "discussion.md"), &parts, &["rules"]);
    let ruled = Room::open(Opening { rules: Some("No Java.".into()), ..opening("en") });
    assert!(exported(&ruled, "discussion.md").ends_with("The project's rules\n\nNo Java."));
}

#[test]
fn a_second_opinion_exports_its_last_version_and_every_round() {
    let mut room = Room::on(design("A queue."));
    room.fail_rounds(2);
    assert_eq!(exported(&room, "candidate-1.md"), "Version 2.\n");
    assert_says(&exported(&room, "audit-cost.md"), &["Round 1\n\nScore: 7", "---\n\nRound 2"], &[]);
    assert!(exported(&Room::on(code()), "candidate-1.md").contains("=== src/a.rs"));
}

#[test]
fn a_task_carries_over_what_a_decision_must_not_break() {
    let carried = |phase| report::carried_over(&Room::at(phase).discussion());
    let parts = ["From discussion csv: Import in", "Must not break:\n- No token is stored.\n"];
    assert_says(&carried(Phase::Decided).unwrap(), &parts, &[]);
    refused(carried(Phase::Decide), Kind::Refused, "csv is not decided");
}
