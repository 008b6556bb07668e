//! From a file to its lines, its headings and its entries.

use crate::discussion::{
    form,
    headings::{Field, label},
    markdown::{self, Line},
};
use strum::VariantArray;

fn lines(text: &str) -> Vec<Line> {
    markdown::read(text, |_| false)
}

/// Each line as its number, its shape with a `>` for each list that it is in, and its words.
fn outline(lines: &[Line]) -> String {
    let line = |Line { number, text, shape, depth, .. }: &Line| {
        format!("{number} {}{shape:?} {text}", ">".repeat(*depth))
    };
    Vec::from_iter(lines.iter().map(line)).join(" | ")
}

#[test]
fn a_line_loses_its_markup_and_keeps_its_number_and_shape() {
    for (text, read) in [
        ("## A  **b**\nc", "1 Heading(2) A b | 2 Text c"),
        ("**A**:\n\n**B** c\n\nd **E**\n\n?!", "1 Bold A: | 3 Text B c | 5 Text d E | 7 Text ?!"),
        ("Title\n---\n\na\nb\n---", "1 Bold Title | 4 Text a | 5 Text b"),
        ("- a\n  - b\n- [x] c\n\nd", "1 >Item a | 2 >>Item b | 3 >Item c | 5 Text d"),
        ("• a\n– b", "1 >Item a | 2 >Item b"),
        ("```\n\n  a  b\nc\n```\nd", "3 Code   a  b | 4 Code c | 6 Text d"),
        ("a\n\n    b\n    c", "1 Text a | 3 Text b | 4 Text c"),
        ("|a|b|c|\n|-|-|-|\n|d|e|f|", "1 Text a: b; c | 3 Item d: e; f"),
        ("a <b> <!-- c --> `d`", "1 Text a <b> `d`"),
        ("<!-- a\nb\n-->\n<div>\nc", "4 Text <div> | 5 Text c"),
    ] {
        assert_eq!(outline(&lines(text)), read, "{text}");
    }
}

#[test]
fn an_answer_inside_a_fence_is_read_from_there_under_the_files_own_numbers() {
    for (text, read) in [
        ("Here:\n\n```\n# A\n```\nBye", "4 Heading(1) A"),
        ("Never closed:\n```\n# A\nb", "3 Heading(1) A | 4 Text b"),
        ("# A\n```\n# B\n```", "1 Heading(1) A | 3 Code # B"),
    ] {
        assert_eq!(outline(&markdown::read(text, |line| line.text.ends_with('A'))), read);
    }
}

#[test]
fn only_a_fence_of_prose_round_the_whole_document_is_taken_off() {
    assert_eq!(markdown::unwrapped("\n```md\n# A\n  b\n```\n"), "# A\n  b\n");
    for kept in ["```python\na\n```\n", "```\na\n```\nb\n", "text\n```\na\n```\n"] {
        assert_eq!(markdown::unwrapped(kept), kept);
    }
}

#[test]
fn nothing_in_a_quoted_text_can_close_its_fence() {
    assert_eq!(markdown::fenced("a `b`\n"), "```\na `b`\n```\n");
    assert_eq!(markdown::fenced("````"), "`````\n````\n`````\n");
}

#[test]
fn a_heading_is_known_however_it_is_dressed_but_not_in_a_sentence_or_in_code() {
    use Field::*;
    for (text, read) in [
        ("## Score: 5", Some((Score, "5"))),
        ("## 2. Điểm / Score (0-10)", Some((Score, ""))),
        ("score", Some((Score, ""))),
        ("Score 7", Some((Score, "7"))),
        ("Some words\nScore", Some((Score, ""))),
        ("Some words\nscore: 5", Some((Score, "5"))),
        ("**Reviewing candidate-2**", Some((Reviewing, "candidate-2"))),
        ("## Reviewing (one option)", Some((Reviewing, ""))),
        ("## Fails when it is full", Some((FailsWhen, "it is full"))),
        ("It lowers the\nscore", None),
        ("```\nScore: 5\n```", None),
        ("## Score keeping", None),
        ("Reviewing logs helps", None),
        ("Fails when it is full", None),
    ] {
        assert_eq!(label(lines(text).last().unwrap(), Field::VARIANTS), read, "{text}");
    }
}

fn entries(text: &str) -> Vec<String> {
    form::texts(form::entries(&lines(text)))
}

#[test]
fn an_entry_is_a_statement_or_an_outermost_bullet_with_all_that_is_under_it() {
    for (text, read) in [
        ("One.\nTwo.", &["One.", "Two."][..]),
        ("Intro\n- a\n  B\n• c", &["Intro", "a B", "c"]),
        ("- a\n  - b\n\n  c\n\nd", &["a b c", "d"]),
        ("a\n```\n  b\n```", &["a b"]),
        ("- <a prompt of the template>\n- a", &["a"]),
    ] {
        assert_eq!(entries(text), read, "{text}");
    }
}

#[test]
fn plain_lines_are_one_statement_only_where_an_editor_would_have_wrapped_them() {
    for (width, rest, count) in [
        (39, "\nand on", 2),
        (40, "\nand on", 1),
        (69, "\nAnd on", 2),
        (70, "\nAnd on", 1),
        (70, ".\nand on", 2),
        (70, "\n\nand on", 2),
        (70, "\nS2: a reason", 2),
        (70, "\nand on\nAnother", 2),
    ] {
        assert_eq!(entries(&("x".repeat(width) + rest)).len(), count, "{width} {rest:?}");
    }
}
