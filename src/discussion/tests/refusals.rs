//! Each rule on a file refuses what it should, with the line.

use super::*;
use crate::discussion::{candidate, faults::without_quotations};

#[test]
fn two_directions_in_one_are_refused_however_they_are_put() {
    let direction = "Hand each upload to a background worker.";
    for (old, new, line) in [
        (direction, "A worker.\n## Direction 2\nA timer.", 3),
        (direction, "- A worker.\n- A timer.", 3),
        (direction, "Use a worker. Use a timer.", 2),
        (direction, "Either a worker or a timer.", 2),
        ("## Assumes", "## Alternative\nA timer.\n## Assumes", 8),
        ("- A worker on", "- Alternatively, a timer on", 6),
    ] {
        refused(
            candidate(&edited("candidate-1", old, new)),
            &[&format!("line {line}: "), "exactly one"],
        );
    }
}

#[test]
fn code_in_a_candidate_is_refused_fenced_or_not() {
    for code in ["```python\nwork()\n```", "    def work(file):", "queue.push(file);"] {
        let text = edited("candidate-1", "## Assumes\n", &format!("## Assumes\n{code}\n"));
        refused(candidate(&text), &["a fault", "this is code"]);
        refused(candidate(&format!("```\n{text}```")), &["a fault", "this is code"]);
    }
}

#[test]
fn all_faults_are_told_at_once_and_the_bare_template_is_no_answer() {
    let text = "## Direction\nA worker.\n## How it runs\n## Assumes\nScore: 9/10\n## Stops fitting when\nIt gets slow (S3).\n\n— Ann\n";
    refused(
        candidate(text),
        &[
            "6 faults",
            "line 3: \"How it runs\" is empty",
            "line 5: this scores",
            "line 7: \"Stops",
            "line 9: this signs",
            "\"Fails when\" is missing",
        ],
    );
    refused(candidate(candidate::TEMPLATE), &["6 faults"]);
    refused(
        Spec::read("## Problem\nSlow.\n## Constraints\n"),
        &["line 3: \"Constraints\" is empty", "\"Definition of done\" is missing"],
    );
    refused(Angle::read(name("cost"), "# Cost\n"), &["no lines"]);
}

#[test]
fn a_clustering_has_no_winner_no_new_idea_and_each_candidate_once() {
    for (more, fault) in [
        ("## Winner: candidate-2", "line 7: “Winner: candidate-2” names a winner"),
        ("- I recommend this group.", "names a winner"),
        ("- candidate-2 is clearly the best.", "names a winner"),
        ("- Nên chọn nhóm này.", "names a winner"),
        ("- The two could be combined.", "a new idea"),
        ("## Stream from the browser\nNo upload.", "names no candidate"),
        ("## Streaming (candidate-4)", "no candidate-4"),
        ("## Timers (candidate-3)", "line 7: candidate-3 is in the group at line 1 too"),
    ] {
        refused(groups(&(fixture("en/clustering") + more)), &[fault]);
    }
    refused(groups("## A (candidate-1)\n## B (candidate-2)"), &["candidate-3 is in no group"]);
}

#[test]
fn each_rule_of_an_audit_is_enforced() {
    let reason = "- C4: rows are limited, but bytes are not.";
    for (old, new, fault) in [
        (
            reason,
            "- This is not how it is usually done.",
            "line 17: the reason “This is not how it is usually done.” cites nothing",
        ),
        (reason, "- C40: bytes are free.", "cites C40, which does not exist"),
        (reason, "- C4", "only names a line"),
        (reason, "- C1 a\n- C2 b\n- C3 c\n- C4 d", "line 20: there are 4 reasons"),
        ("- Limit the upload's size too.", &"- Rewrite. ".repeat(100), "to one point"),
        ("yes, S4", "yes, S2", "line 5: a hard block must cite a forbidding line"),
        ("yes, S4", "yes, S1", "must cite a forbidding line"),
        ("yes, S4\n### Reasons\n- S4", "yes\n### Reasons\n- S2", "must cite a forbidding line"),
        ("yes, S4", "maybe", "is yes or no"),
        ("Score: 7", "Score: 7.5", "line 14: “7.5” is not a score"),
        ("Score: 7", "Score: 4/5", "not a score"),
        ("Score: 7", "Score: 7/100", "not a score"),
        ("Score: 7", "Score: 7-8", "not a score"),
        ("Score: 7", "Score: 11", "not a score"),
        ("Reviewing: candidate-3", "Reviewing: candidate-2", "candidate-3 is not reviewed"),
        ("Reviewing: candidate-1", "Reviewing: candidate-1, candidate-2", "different groups"),
        ("Angle: security", "Angle: cost", "from the angle cost"),
        ("are kept.", "are kept.\n## Recommendation\nThe second.", "names no winner"),
    ] {
        refused(security("en", &edited("audit-security", old, new)), &[fault]);
    }
}

#[test]
fn scores_that_are_all_high_and_alike_are_refused() {
    let scored = |[a, b, c]: [u8; 3]| {
        let text = fixture("en/audit-security").replace("Score: 2", &format!("Score: {a}"));
        security(
            "en",
            &text.replace("Score: 5", &format!("Score: {c}")).replacen(
                "Score: 7",
                &format!("Score: {b}"),
                1,
            ),
        )
    };
    refused(scored([8, 9, 8]), &["(8, 9, 8) are all high"]);
    refused(scored([10, 9, 10]), &["all high"]);
    scored([8, 7, 9]).unwrap();
}

#[test]
fn faults_shown_to_a_bystander_quote_nothing() {
    let text = edited("audit-security", "C4: rows", "”SECRET“ rows");
    let told = without_quotations(&security("en", &text).unwrap_err().to_string()).unwrap();
    assert!(told.contains("line 17: the reason [sealed] cites nothing"), "{told}");
}
