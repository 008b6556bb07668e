//! What people and models really write is accepted, and means the same.

use super::*;
use crate::{board::pattern::pattern, discussion::decision::Decision};
use unicode_normalization::UnicodeNormalization;

fn spellings(text: &str) -> Vec<String> {
    let headings = |form: &dyn Fn(&str, &str) -> String| {
        let heading = pattern!(r"(?m)^#{2,3} ([^:\n]+):?(.*)$");
        heading.replace_all(text, |parts: &regex::Captures| form(&parts[1], &parts[2])).into_owned()
    };
    vec![
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.nfd().collect(),
        text.lines().flat_map(|line| ["\x1b[1m", line, "\x1b[0m\n"]).collect(),
        format!("```markdown\n{text}```\n"),
        format!("Here is my answer:\n\n~~~\n{text}~~~\nI hope that it helps.\n"),
        format!("A title\n\n{text}"),
        text.replace('\n', "  \n\n"),
        text.replace("\n- ", "\n* "),
        text.replace("\n- ", "\n• "),
        text.lines().flat_map(|line| ["    ", line, "\n"]).collect(),
        pattern!(r"(Score|Điểm): (\d)").replace_all(text, "$1: **$2/10**").into(),
        headings(&|name, value| format!("**{name}:**{value}")),
        headings(&|name, value| format!("{name}:{value}")),
        headings(&|name, value| format!("# {}\n{value}", name.to_uppercase())),
        headings(&|name, value| format!("#### 1. **{}**:{value}", name.to_lowercase())),
        headings(&|name, value| format!("---\n\n## {name}:{value}")),
    ]
}

#[track_caller]
fn reads_alike<T: PartialEq + std::fmt::Debug>(name: &str, read: impl Fn(&str, &str) -> Result<T>) {
    for language in ["en", "vi"] {
        let text = fixture(&format!("{language}/{name}"));
        let plain = read(language, &text).unwrap();
        for spelling in spellings(&text) {
            let other =
                read(language, &spelling).unwrap_or_else(|error| panic!("{error}\n{spelling}"));
            assert_eq!(other, plain, "{spelling}");
        }
    }
}

#[test]
fn every_kind_of_file_means_the_same_however_it_is_saved_or_dressed() {
    reads_alike("spec", |_, text| Ok(Spec::read(text)?.lines));
    reads_alike("cost", |_, text| Angle::read(name("cost"), text));
    reads_alike("candidate-1", |_, text| candidate(text));
    reads_alike("candidate-2", |_, text| candidate(text));
    reads_alike("audit-security", security);
    reads_alike("decision", |_, text| Decision::read(text, 2, Vec::new()));
}

#[test]
fn a_line_forbids_by_its_words_or_its_lead_in_but_not_as_a_symptom() {
    let more = "- We must not:\n  - add a service\n- Logs are never\n  sent out.\n- Whenever it can, it is quick.\n- Nine";
    let lines = Spec::read(&edited("spec", "- Nine", more)).unwrap().lines;
    let forbidding =
        Vec::from_iter(lines.iter().filter(|line| line.forbids).map(|line| &line.text));
    assert_eq!(
        forbidding,
        [
            "We must not:",
            "We must not: add a service",
            "Logs are never sent out.",
            "The user's access token must not be stored."
        ]
    );
}

#[test]
fn a_candidate_may_name_things_and_use_the_word_or() {
    for (old, new) in [
        ("Rows go in", "`COPY rows FROM STDIN` or `insert_many(rows)` puts rows in"),
        ("with a limit on rows.", "so that a file either goes in or fails, e.g. Excel's."),
        ("in batches, ", "in\nBatches, "),
        ("one transaction.", "one transaction (per file);"),
        ("P95 of an import passes 25 seconds.", "A second instance is deployed."),
        ("lists the rows that failed.", "goes to /imports/{id}"),
    ] {
        candidate(&edited("candidate-2", old, new))
            .unwrap_or_else(|error| panic!("{new}: {error}"));
    }
}

#[test]
fn groups_are_read_from_headings_lists_or_sentences() {
    for text in [
        "## Best-effort background work: candidates 1 and 3\nNo winner is implied.\n## Last writer wins: Candidate 2",
        "# Groups of candidate-1, candidate-2, candidate-3\n## Later\n### candidate-1\n### candidate-3\n## Now\n### candidate-2",
        "**Later**\nCandidates: candidate-1, candidate-3\ncandidate-2 waits instead.\n\n**Now**\nIt holds candidate-2.",
        "Group 1: later (candidate-1, candidate-3)\n\nGroup 2: now (candidate-2)",
        "```\n# Clusters\n# Later (candidate-3, candidate-1)\n## Differences\nA process.\n# Now (candidate-2)\n```",
    ] {
        let groups = groups(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(
            Vec::from_iter(groups.iter().map(|group| &group.candidates[..])),
            [&[1, 3][..], &[2]],
            "{text}"
        );
    }
    assert_eq!(
        groups("## Later (candidate-1, candidate-2, candidate-3)\n**What differs**\nLittle.")
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_reason_may_quote_loosely_and_a_block_rests_on_the_line_that_it_quotes() {
    for reason in [
        "The spec says “access tokens must not be stored”, and it saves one.",
        "It saves one, though the user's access token must not be stored.",
        "Storing the user's access token is what it must not do.",
        "It saves the token (s4).\n  - beside the file\n  - for ever\n  - in clear",
    ] {
        let text = edited(
            "audit-security",
            "yes, S4\n### Reasons\n- S4: it saves the token beside the file.",
            &format!("Yes\n### Reasons\n- {reason}"),
        );
        assert_eq!(
            security("en", &text).unwrap_or_else(|error| panic!("{error}"))[0].blocked_by,
            ["S4"],
            "{reason}"
        );
    }
}

#[test]
fn a_score_may_be_dressed_or_explained() {
    for score in [
        "Score: 7 / 10",
        "Score (0-10): 7",
        "Score 7",
        "Score: 7.0",
        "Score: 7 out of 10.",
        "Score - 7 (usable)",
        "Score: 7 - 2 gaps are left",
    ] {
        assert_eq!(
            security("en", &edited("audit-security", "Score: 7", score)).unwrap()[1].score,
            7,
            "{score}"
        );
    }
}

#[test]
fn a_group_may_be_named_after_its_mechanism() {
    for text in [
        "## Mechanism: later (candidate-1, candidate-3)\n## Hybrid (candidate-2)",
        "## Cơ chế chạy nền\n- candidate-1\n- candidate-3\n## Mechanism 2\n- candidate-2",
    ] {
        assert_eq!(groups(text).unwrap_or_else(|error| panic!("{error}")).len(), 2);
    }
}

#[test]
fn no_words_are_lost_to_a_heading_or_taken_for_a_title() {
    let text = edited("candidate-1", "## Fails when", "## Fails when the disk is full");
    assert_eq!(candidate(&text).unwrap().fails_when[0], "the disk is full");
    assert_eq!(Angle::read(name("cost"), "No new bills.\n- No hires.").unwrap().lines.len(), 2);
}
