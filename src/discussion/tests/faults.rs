//! How the faults of a file are told.

use super::*;
use crate::discussion::faults::{Faults, without_quotations};

#[test]
fn a_broken_rule_is_refused_and_an_incomplete_file_is_bad_input() {
    let signed = fixture("en/candidate-1") + "\n— Ann";
    refused(candidate(&signed), Kind::Refused, "the candidate has a fault");
    refused(candidate("## Direction\nWait."), Kind::Usage, "the candidate has 5 faults");
    faulted(
        Spec::read("## Problem\nSlow.\n## Constraints\n"),
        &["line 3: \"Constraints\" is empty\nthe heading \"Definition of done\" is missing"],
    );
    faulted(Angle::read(name("cost"), "# Cost\n"), &["no lines"]);
}

#[test]
fn the_first_forty_faults_are_listed_by_line_and_the_rest_are_counted() {
    for (count, end) in [(40, "line 40: bad"), (43, "line 40: bad\n… and 3 more")] {
        let mut faults = Faults::default();
        (1..=count).rev().for_each(|line| faults.form(line, "bad"));
        let message = faults.finish("spec", "").unwrap_err().to_string();
        assert!(message.ends_with(end), "{message}");
    }
}

#[test]
fn a_fault_quotes_at_most_fifty_characters() {
    let text = format!("{}## {}", fixture("en/clustering"), "ư".repeat(51));
    faulted(groups(&text), &[&format!("“{}…”", "ư".repeat(50))]);
}

#[test]
fn faults_shown_to_a_bystander_quote_nothing() {
    let text = edited("audit-security", "C4: rows", "”SECRET“ rows");
    let told = without_quotations(&security("en", &text).unwrap_err().to_string()).unwrap();
    assert!(told.contains("line 17: the reason [sealed] cites nothing"), "{told}");
    assert_eq!(without_quotations("it printed “SECRET”"), None);
}
