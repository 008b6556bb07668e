//! A candidate is one direction, in words, unsigned and unjudged.

use super::*;
use crate::discussion::candidate::mentioned;

const DIRECTION: &str = "Hand each upload to a background worker.";

fn assuming(line: &str) -> Result<Candidate> {
    candidate(&edited("candidate-1", "## Assumes\n", &format!("## Assumes\n{line}\n")))
}

#[test]
fn two_directions_in_one_are_refused_as_headings_or_as_a_list() {
    for (old, new, line) in [
        (DIRECTION, "A worker.\n## Direction 2\nA timer.", 3),
        (DIRECTION, "- A worker.\n- A timer.", 3),
        ("## Assumes", "## Alternative\nA timer.\n## Assumes", 8),
    ] {
        let text = edited("candidate-1", old, new);
        faulted(candidate(&text), &[&format!("line {line}: "), "exactly one"]);
    }
}

#[test]
fn a_direction_has_at_most_four_hundred_characters() {
    let of = |length| candidate(&edited("candidate-1", DIRECTION, &"ư".repeat(length)));
    of(400).unwrap();
    faulted(of(401), &["up to 400 characters"]);
}

#[test]
fn a_block_of_code_is_refused_once() {
    let text =
        edited("candidate-1", "## Assumes\n", "## Assumes\n```python\nwork()\nrest()\n```\n");
    faulted(candidate(&text), &["a fault", "this is code"]);
    faulted(candidate(&format!("```\n{text}```")), &["a fault", "this is code"]);
}

#[test]
fn no_wording_is_a_fault() {
    for (old, new) in [
        ("Rows go in", "`COPY rows FROM STDIN` or `insert_many(rows)` puts rows in"),
        ("with a limit on rows.", "so that a file either goes in or fails, e.g. Excel's."),
        ("with a limit on rows.", "with a limit. Either all rows go in, or none."),
        ("Rows go in", "Alternatively named files count too, and call(rows);\nrows go in"),
        ("P95 of an import passes 25 seconds.", "Imports outlast the gateway's timeout."),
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
fn an_author_neither_signs_nor_judges_its_work() {
    faulted(assuming("Written by Ann"), &["line 9: this signs the file"]);
    faulted(assuming("## Recommendation\nTake it."), &["line 9: this judges your own work"]);
    assuming("By Friday").unwrap();
}

#[test]
fn all_faults_are_told_at_once_and_the_bare_template_is_no_answer() {
    let text = "## Direction\nA worker.\n## How it runs\n## Assumes\nScore: 9/10\n## Stops fitting when\nIt gets slow (S3).\n\n— Ann\n";
    faulted(
        candidate(text),
        &[
            "5 faults",
            "line 3: \"How it runs\" is empty",
            "line 5: this scores",
            "line 9: this signs",
            "\"Fails when\" is missing",
        ],
    );
    faulted(candidate(Language::English.texts().candidate_template), &["6 faults"]);
}

#[test]
fn what_others_read_of_a_candidate_is_all_that_it_says_without_its_title() {
    let read = candidate(&format!("# Ann's great plan\n{}", fixture("en/candidate-1"))).unwrap();
    for text in Language::ALL.map(|language| read.markdown(language)) {
        assert!(!text.contains("great"));
        assert_eq!(candidate(&text).unwrap(), read);
    }
}

#[test]
fn candidates_are_named_singly_or_in_a_list_in_either_language() {
    for (text, numbers) in [
        ("Candidate 3 and candidate-1, as candidate-3", &[1, 3][..]),
        ("candidates 1, 2 and 3", &[1, 2, 3]),
        ("ứng viên 2 và 3", &[2, 3]),
        ("2 candidates", &[]),
    ] {
        assert_eq!(mentioned(text), numbers, "{text}");
    }
}
