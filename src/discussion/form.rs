//! Splits a participant's file into sections under known headings, and a section into entries. The
//! readers of specs, candidates, audits, ballots and decisions all build on this.

use super::{
    faults::Faults,
    headings::{Field, label},
    markdown::{self, Line, Shape},
    words::fold,
};
use crate::board::pattern::pattern;

pub struct Section {
    /// `None` for what stands before the first known heading.
    pub field: Option<Field>,
    pub heading: Line,
    /// The value after the heading's colon, then the lines below it.
    pub lines: Vec<Line>,
}

pub fn sections(text: &str, fields: &[Field]) -> Vec<Section> {
    split(markdown::read(text, |line| label(line, fields).is_some()), |line| {
        label(line, fields).map(|(field, value)| (field, value.into()))
    })
}

/// Starts a section at each line that `opens` one.
pub fn split(lines: Vec<Line>, opens: impl Fn(&Line) -> Option<(Field, String)>) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut current = Section { field: None, heading: Line::default(), lines: Vec::new() };
    for line in lines {
        let Some((field, text)) = opens(&line) else {
            current.lines.push(line);
            continue;
        };
        let value =
            (!text.is_empty()).then(|| Line { text, number: line.number, ..Line::default() });
        let next = Section { field: Some(field), heading: line, lines: Vec::from_iter(value) };
        sections.push(std::mem::replace(&mut current, next));
    }
    sections.push(current);
    sections
}

/// Makes one line again of each bullet or sentence that an editor wrapped.
pub fn unwrap_lines(lines: &[Line]) -> Vec<Line> {
    let mut whole: Vec<Line> = Vec::new();
    for (nth, line) in lines.iter().enumerate() {
        match whole.last_mut() {
            Some(last)
                if line.wraps
                    && line.shape != Shape::Item
                    && (last.shape == Shape::Item || runs_on(&lines[nth - 1].text, &line.text)) =>
            {
                last.text.extend([" ", &line.text]);
            }
            _ => whole.push(line.clone()),
        }
    }
    whole
}

/// Guesses whether `after` continues `before`, as in wrapped prose, or is a statement of its own.
fn runs_on(before: &str, after: &str) -> bool {
    let width = if after.starts_with(char::is_lowercase) { 40 } else { 70 };
    !before.ends_with(['.', '!', '?', ':'])
        && before.chars().count() >= width
        && !pattern!(r"^[SC]\d+:").is_match(after)
}

/// The entries of a section: each outermost bullet with all that is under it, and each plain
/// statement. A `<placeholder>` left over from the template is dropped.
pub fn entries(lines: &[Line]) -> Vec<Line> {
    let lines = unwrap_lines(lines);
    let items = lines.iter().filter(|line| line.shape == Shape::Item);
    let top = items.map(|line| line.depth).min().unwrap_or(0);
    let mut entries: Vec<Line> = Vec::new();
    for line in lines {
        let is_under = line.depth > top || (line.depth > 0 && line.shape != Shape::Item);
        match entries.last_mut() {
            Some(last) if line.shape == Shape::Code || (is_under && last.shape == Shape::Item) => {
                last.text.extend([" ", line.text.trim()]);
            }
            _ => entries.push(line),
        }
    }
    entries.retain(|entry| !pattern!(r"^<[^<>]*>$").is_match(&entry.text));
    entries
}

/// The entries under every heading of `field`.
pub fn under(sections: &[Section], field: Field) -> Vec<Line> {
    let own = sections.iter().filter(|section| section.field == Some(field));
    own.flat_map(|section| entries(&section.lines)).collect()
}

/// As [`under`], for a field that must say something. `start` is the line of the block, if any.
pub fn required(
    sections: &[Section],
    field: Field,
    start: Option<usize>,
    faults: &mut Faults,
) -> Vec<Line> {
    let entries = under(sections, field);
    match sections.iter().find(|section| section.field == Some(field)) {
        None => faults.form(start, format!("the heading \"{field}\" is missing")),
        Some(section) if entries.is_empty() => {
            faults.form(section.heading.number, format!("\"{field}\" is empty"));
        }
        Some(_) => {}
    }
    entries
}

pub fn says_none(text: &str) -> bool {
    pattern!("^(|none|none needed|nothing|no|n a|khong|khong co|khong can)$").is_match(&fold(text))
}

pub fn texts(entries: Vec<Line>) -> Vec<String> {
    entries.into_iter().map(|entry| entry.text).collect()
}

pub fn joined(entries: &[Line]) -> String {
    entries.iter().map(|entry| entry.text.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn bullets(entries: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    entries.into_iter().map(|entry| format!("- {entry}\n")).collect()
}
