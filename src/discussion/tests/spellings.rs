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
fn no_words_are_lost_to_a_heading_or_taken_for_a_title() {
    let text = edited("candidate-1", "## Fails when", "## Fails when the disk is full");
    assert_eq!(candidate(&text).unwrap().fails_when[0], "the disk is full");
    assert_eq!(Angle::read(name("cost"), "No new bills.\n- No hires.").unwrap().lines.len(), 2);
}
