//! An audit has a finding on each option, and ties every reason and every block to a line.

use super::*;

/// The security audit, with one part replaced.
fn with(old: &str, new: &str) -> Result<Vec<Finding>> {
    security("en", &edited("audit-security", old, new))
}

/// The finding on candidate-2, with these reasons from line 17 on.
fn reasoned(reasons: &str) -> Result<Finding> {
    Ok(with("- C4: rows are limited, but bytes are not.", reasons)?.remove(1))
}

#[test]
fn a_finding_holds_what_its_block_says_and_none_is_nothing() {
    let findings = security("en", &fixture("en/audit-security")).unwrap();
    assert_eq!(
        findings[0],
        Finding {
            candidates: vec![1],
            score: 2,
            blocked_by: vec!["S4".into()],
            reasons: vec!["S4: it saves the token beside the file.".into()],
            fixes: vec!["Save the user's id in place of the token.".into()],
            missing_facts: Vec::new(),
        }
    );
    assert_eq!(Vec::from_iter(findings.iter().map(Finding::cell)), ["2 BLOCKED (S4)", "7", "5"]);
}

#[test]
fn a_block_names_a_group_or_candidates_of_one_group() {
    let case = case("en");
    for heading in [
        "## Reviewing: After the request",
        "## After the request",
        "## Reviewing\n- candidate-1\n- candidate-3",
        "## Reviewing: group 1\nUnlike candidate-2, they wait.",
        "## Reviewing: candidates 1 and 3\nBoth wait",
        "**Group 1**",
    ] {
        let text = edited("audit-cost", "## Reviewing: After the request", heading);
        let findings = audit::read(&text, &case, &case.angles[1]).unwrap();
        assert_eq!(findings[0].candidates, [1, 3], "{heading}");
    }
}

#[test]
fn a_line_that_only_speaks_of_an_option_opens_no_block() {
    for line in ["**What candidate-1 keeps**", "candidate-1"] {
        let findings = with("- How long saved files are kept.", line).unwrap();
        assert_eq!(findings[2].missing_facts, [line.trim_matches('*')]);
    }
}

#[test]
fn each_option_has_one_block_from_the_auditors_own_angle_and_nothing_else_has_a_place() {
    let first = "# Angle: security\n\n## Reviewing: candidate-1\n";
    for (old, new, fault) in [
        (": candidate-3", ": candidate-2", "candidate-3 is not reviewed"),
        (": candidate-3", ": candidate-2", "line 23: candidate-2 was reviewed at line 13"),
        (": candidate-3", ": candidate-4", "line 23: “candidate-4” is no option here"),
        (": candidate-3", ": the cache", "is no option here"),
        (": candidate-1", ": candidate-1, candidate-2", "different groups"),
        (first, "", "line 1: this block does not say what it reviews"),
        ("## Reviewing: candidate-3\n", "", "line 23: a second \"Score\""),
        ("### Score: 7\n", "", "line 13: the heading \"Score\" is missing"),
        ("Angle: security", "Angle: cost", "from the angle cost, and yours is security"),
        ("are kept.", "are kept.\n## Recommendation\nThe second.", "names no winner"),
        ("are kept.", "are kept.\n## Praise", "“Praise” has no place in an audit"),
    ] {
        faulted(with(old, new), &[fault]);
    }
}

#[test]
fn a_score_is_one_whole_number_up_to_ten_and_may_be_dressed_or_explained() {
    for score in [
        "Score: 7 / 10",
        "Score (0-10): 7",
        "Score 7",
        "Score: 7.0",
        "Score: 7 out of 10.",
        "Score - 7 (usable)",
        "Score: 7 - 2 gaps are left",
    ] {
        assert_eq!(with("Score: 7", score).unwrap()[1].score, 7, "{score}");
    }
    for score in ["7.5", "4/5", "7/100", "7-8", "11"] {
        let fault = format!("line 14: “{score}” is not a score");
        faulted(with("Score: 7", &format!("Score: {score}")), &[&fault]);
    }
}

#[test]
fn scores_that_are_all_high_and_alike_are_refused() {
    let scored = |scores: [u8; 3]| {
        let block = |(score, number)| {
            format!("# candidate-{number}\nScore: {score}\nHard block: no\nReason: C1 holds.\n")
        };
        security("en", &String::from_iter(scores.into_iter().zip(1..).map(block)))
    };
    faulted(scored([8, 9, 8]), &["(8, 9, 8) are all high"]);
    faulted(scored([10, 9, 10]), &["all high"]);
    for scores in [[8, 7, 8], [8, 10, 9], [0, 0, 0]] {
        scored(scores).unwrap();
    }
}

#[test]
fn a_hard_block_is_yes_or_no_and_rests_on_a_line_that_forbids() {
    for (verdict, grounds) in [
        ("yes S4", &["S4"][..]),
        ("yes, S2", &["S2"]),
        ("Yes, no way round it", &["S4"]),
        ("có: C1, S1", &["C1"]),
        ("No, though S4 is near", &[]),
    ] {
        assert_eq!(with("yes, S4", verdict).unwrap()[0].blocked_by, grounds, "{verdict}");
    }
    for (old, new, fault) in [
        ("yes, S4", "yes, S1", "line 5: a hard block must cite a forbidding line"),
        ("yes, S4", "yes, S40", "must cite a forbidding line"),
        ("yes, S4\n### Reasons\n- S4", "yes\n### Reasons\n- S1", "must cite a forbidding line"),
        ("yes, S4", "maybe", "is yes or no"),
        ("yes, S4", "yes or no", "is yes or no"),
    ] {
        faulted(with(old, new), &[fault]);
    }
}

#[test]
fn a_reason_may_quote_loosely_and_a_block_rests_on_the_line_that_it_quotes() {
    for reason in [
        "The spec says “access tokens must not be stored”, and it saves one.",
        "It saves one, though the user's access token must not be stored.",
        "Storing the user's access token is what it must not do.",
        "It saves the token (s4).\n  - beside the file\n  - for ever\n  - in clear",
    ] {
        let old = "yes, S4\n### Reasons\n- S4: it saves the token beside the file.";
        let findings = with(old, &format!("Yes\n### Reasons\n- {reason}")).unwrap();
        assert_eq!(findings[0].blocked_by, ["S4"], "{reason}");
    }
}

#[test]
fn a_reason_cites_a_line_that_exists_and_says_something_of_it() {
    for (reason, fault) in [
        ("- It is unusual.", "line 17: the reason “It is unusual.” cites nothing"),
        ("- C40: free.", "cites C40, which does not exist; name a line (S1 to S6, C1 to C7)"),
        ("- C4", "only names a line"),
    ] {
        faulted(reasoned(reason), &[fault]);
    }
}

#[test]
fn there_are_at_most_three_reasons_and_a_lead_in_is_not_one() {
    for (reasons, count) in [
        ("These matter:\n- C1 a\n- C2 b\n- C3 c", 3),
        ("C1 is broken here:", 1),
        ("- C1 is broken here:\n- C2 b", 2),
        ("C1 a.\nC2 b.", 2),
    ] {
        assert_eq!(reasoned(reasons).unwrap().reasons.len(), count, "{reasons}");
    }
    faulted(reasoned("- C1 a\n- C2 b\n- C3 c\n- C4 d"), &["line 20: there are 4 reasons"]);
    // Of a flood, only the first dozen are checked one by one.
    faulted(reasoned(&"- Bad.\n".repeat(20)), &["13 faults", "there are 20 reasons"]);
}

#[test]
fn a_fix_has_at_most_eight_hundred_characters() {
    let fix = |length| with("Limit the upload's size too.", &"ư".repeat(length));
    fix(800).unwrap();
    faulted(fix(801), &["line 19: keep each of the fixes to one point"]);
}

#[test]
fn a_reason_on_code_also_gives_a_file_and_a_line_of_the_change() {
    let case = Discussion { subject: Some(code()), ..case("en") };
    let read = |reason| {
        let text = format!("Score: 9\nHard block: no\nReason: {reason}");
        audit::read(&text, &case, &case.angles[0])
    };
    assert_eq!(read("C1: a.rs:2 drops it.").unwrap()[0].candidates, [1]);
    faulted(read("C1: it is dropped."), &["points at no line of the change", "as src/a.rs:1"]);
}
