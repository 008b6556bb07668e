//! The lines of a spec and of a checklist: their ids, which of them forbid, and how they are cited.

use super::*;
use crate::discussion::cite;

/// The lines that `constraints` adds to a spec. A `!` marks those that forbid.
fn constraints(constraints: &str) -> Vec<String> {
    let text = format!("## Problem\nSlow.\n## Done when\nFast.\n## Constraints\n{constraints}");
    let lines = Spec::read(&text).unwrap().lines.into_iter().skip(2);
    lines.map(|line| format!("{}{}", if line.forbids { "!" } else { "" }, line.text)).collect()
}

#[test]
fn each_line_has_an_id_and_the_heading_that_it_stands_under() {
    let text = "It is new.\n# Problem\nSlow\n# Constraints\n- S9: Two people.\n## Money\n- None.\n# DoD\nFast.";
    let lines = Spec::read(text).unwrap().lines;
    assert_eq!(
        Vec::from_iter(lines.iter().map(|it| format!("{} {}: {}", it.id, it.part, it.text))),
        [
            "S1 Context: It is new.",
            "S2 Problem: Slow",
            "S3 Constraints: Two people.",
            "S4 Money: None.",
            "S5 Definition of done: Fast."
        ]
    );
}

#[test]
fn a_few_plain_words_on_top_are_a_title_unless_they_say_something() {
    for (top, is_title) in [
        ("word ".repeat(12), true),
        ("word ".repeat(13), false),
        ("A sentence.".into(), false),
        ("Never on these days:".into(), false),
        ("- A bullet".into(), false),
    ] {
        let lines = Spec::read(&edited("spec", "# CSV import", &top)).unwrap().lines;
        assert_eq!(lines[0].part == "Problem", is_title, "{top}");
    }
}

#[test]
fn every_constraint_forbids_and_a_bullet_is_read_with_the_line_that_introduces_it() {
    for (text, read) in [
        (
            "- Data cannot\n  leave the EU.\n- EU only.",
            &["!Data cannot leave the EU.", "!EU only."][..],
        ),
        ("Chỉ lưu ở Việt Nam.", &["!Chỉ lưu ở Việt Nam."]),
        ("- We must not:\n  - pay\n- wait", &["!We must not:", "!We must not: pay", "!wait"]),
        ("Never:\n- do:\n- pay", &["!Never:", "!Never: do:", "!Never: pay"]),
        ("### Money\nIt must not leak.\n- pay", &["!It must not leak.", "!pay"]),
    ] {
        assert_eq!(constraints(text), read, "{text}");
    }
}

#[test]
fn a_long_paragraph_that_ends_in_a_colon_introduces_nothing() {
    for (length, introduces) in [(199, true), (200, false)] {
        let lines = constraints(&format!("{:x<1$}:\n- pay", "Never ", length - 1));
        assert_eq!(lines[1].starts_with("!Never"), introduces, "{length}");
    }
}

#[test]
fn a_line_of_the_problem_forbids_only_if_forbid_names_it() {
    let mut spec = Spec::read(&edited("spec", "never learns", "must never learn")).unwrap();
    let forbids = |spec: &Spec| Vec::from_iter(spec.lines.iter().map(|line| line.forbids));
    assert_eq!(forbids(&spec), [false, true, true, true, true, true]);
    spec.forbid(&[" s1".into()]).unwrap();
    assert_eq!(forbids(&spec), [true; 6]);
    refused(spec.forbid(&["C1".into()]), Kind::Usage, "no line \"C1\" to forbid");
}

#[test]
fn a_checklist_is_its_bullets_and_statements_without_titles_or_lead_ins() {
    for (text, read) in [
        ("No bills\nNo hires", &["C1 No bills", "C2 No hires"][..]),
        ("Cost\n# Money\n- C7: No bills", &["C1 No bills"]),
        ("- Bills:\n\nAlso:\n\nNever these:\n\nHires", &["C1 Bills:", "C2 Never these: Hires"]),
    ] {
        let lines = Angle::read(name("cost"), text).unwrap().lines;
        assert_eq!(Vec::from_iter(lines.iter().map(|it| format!("{} {}", it.id, it.text))), read);
        assert!(lines.iter().all(|line| line.forbids));
    }
}

#[test]
fn a_spec_or_a_checklist_has_at_most_five_hundred_lines() {
    Angle::read(name("cost"), &"- a\n".repeat(500)).unwrap();
    faulted(Angle::read(name("cost"), &"- a\n".repeat(501)), &["501 lines, and the limit is 500"]);
    faulted(Spec::read(&(fixture("en/spec") + &"- a\n".repeat(495))), &["501 lines"]);
}

#[test]
fn a_sentence_cites_the_lines_that_it_names_or_else_those_that_it_quotes_best() {
    let spec = case("en").spec;
    for (text, ids) in [
        ("See s-2 and S4.", &["S2", "S4"][..]),
        ("S2, though the user's access token must not be stored.", &["S2"]),
        ("So the user never learns which went wrong.", &["S1"]),
        ("It needs more than “two people”.", &["S2"]),
        ("A failing row is what users see.", &["S6"]),
        ("It hides “which rows”.", &["S6"]),
        (
            "The team is two people and has no queue; the user sees which rows failed.",
            &["S2", "S6"],
        ),
        ("It is slow and has no queue.", &[]),
        ("There is “no queue”.", &[]),
        ("Users see rows.", &[]),
    ] {
        let cited = cite::cited(text, &Vec::from_iter(&spec.lines));
        assert_eq!(Vec::from_iter(cited.iter().map(|line| &line.id)), ids, "{text}");
    }
}
