//! Reads and checks a clustering: the file that groups the candidates by their mechanism. It may
//! name no winner, and add no idea of its own.

use super::{
    candidate::{self, check_unsigned, mentioned},
    faults::Faults,
    form,
    headings::{Field, label},
    language::Language,
    markdown::{self, Line, Shape},
    words::{excerpt, fold, holds},
};
use crate::board::{ids::Name, pattern::pattern};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub heading: String,
    pub candidates: Vec<usize>,
    /// What its candidates share, and where they differ.
    pub notes: Vec<String>,
}

impl Group {
    /// The heading without its list of candidates.
    pub fn name(&self) -> String {
        let list = pattern!(
            r"(?i)(\b(and|và) )?\b(candidates?|ứng viên|phương án)[-_ #]*\d+((, | and | và )\d+\b)*"
        );
        let rest = list.replace_all(&self.heading, "");
        let rest = pattern!(r"[(\[]\W*[)\]]").replace_all(&rest, "");
        rest.trim_matches(|c: char| !c.is_alphanumeric() && !"()".contains(c)).into()
    }
}

/// The candidates that a text means: by their numbers, or by the name or number of one group.
pub fn resolve(text: &str, groups: &[Group]) -> Option<Vec<usize>> {
    let named = mentioned(text);
    if !named.is_empty() {
        return Some(named);
    }
    let tag = |text: &str| {
        pattern!(r"^(?:group|nhom|cluster) (\w|\d+)\b")
            .captures(&fold(text))
            .map(|tag| tag[1].to_owned())
    };
    let only = |fits: &dyn Fn(usize, &str) -> bool| {
        let mut found = groups.iter().zip(1..).filter(|(group, nth)| fits(*nth, &group.name()));
        found.next().filter(|_| found.next().is_none()).map(|(group, _)| group.candidates.clone())
    };
    let wanted = tag(text);
    only(&|_, name| fold(name) == fold(text))
        .or_else(|| only(&|_, name| wanted.is_some() && tag(name) == wanted))
        .or_else(|| only(&|nth, _| wanted == Some(nth.to_string())))
        .or_else(|| only(&|_, name| holds(name, text) || holds(text, name)))
}

/// `candidates` is how many there are.
pub fn read(text: &str, candidates: usize, author: &Name) -> Result<Vec<Group>> {
    let lines = markdown::read(text, |line| !mentioned(&line.text).is_empty());
    let mut faults = Faults::default();
    for line in &lines {
        check_neutral(line, &mut faults);
        check_unsigned(line, author, &mut faults);
    }
    let (starts, mut groups, mut homes) = (group_starts(&lines), Vec::new(), BTreeMap::new());
    for (nth, &start) in starts.iter().enumerate() {
        let heading = &lines[start];
        let body = &lines[start + 1..starts.get(nth + 1).copied().unwrap_or(lines.len())];
        let members = members(heading, body);
        if members.is_empty()
            && nth > 0
            && label(heading, &[Field::Winner, Field::Alternative]).is_none()
        {
            let heading_text = excerpt(&heading.text);
            faults.rule(heading.number, format!("{heading_text} names no candidate; there is no place for a summary or a new idea"));
        }
        for &number in &members {
            let name = candidate::name(number);
            if !(1..=candidates).contains(&number) {
                faults.rule(heading.number, format!("there is no {name}; add no idea of your own"));
            } else if let Some(first) = homes.insert(number, heading.number) {
                faults.rule(
                    heading.number,
                    format!("{name} is in the group at line {first} too; each is in exactly one"),
                );
            }
        }
        if !members.is_empty() {
            let notes = form::texts(form::entries(body));
            groups.push(Group { heading: heading.text.clone(), candidates: members, notes });
        }
    }
    for number in (1..=candidates).filter(|number| !homes.contains_key(number)) {
        faults.rule(
            None,
            format!("{} is in no group; name it in one group's heading", candidate::name(number)),
        );
    }
    faults.finish("clustering", Language::English.texts().clustering_template)?;
    Ok(groups)
}

/// The groups are the outermost headings, once any title above them is set aside.
fn group_starts(lines: &[Line]) -> Vec<usize> {
    let level = |line: &Line| match line.shape {
        _ if is_detail(line) => None,
        Shape::Heading(level) => Some(level),
        Shape::Bold => Some(7),
        Shape::Text if is_tagged(line) => Some(7),
        _ => None,
    };
    let mut levels: BTreeMap<u8, Vec<usize>> = BTreeMap::new();
    for (at, line) in lines.iter().enumerate() {
        level(line).into_iter().for_each(|level| levels.entry(level).or_default().push(at));
    }
    let mut levels = levels.into_values().peekable();
    while let Some(starts) = levels.next() {
        let first = &lines[starts[0]];
        let is_title = starts.len() == 1
            && !is_tagged(first)
            && levels
                .peek()
                .is_some_and(|next| next.len() > 1 || mentioned(&first.text).is_empty());
        if !is_title {
            return starts;
        }
    }
    Vec::new()
}

/// Whether the line labels a part of a group, as "Mechanism" does. "## Mechanism 1: a queue" starts
/// a group instead.
fn is_detail(line: &Line) -> bool {
    label(line, &[Field::Members, Field::Differences]).is_some_and(|(_, value)| {
        !line.is_heading()
            || (value.is_empty() && !line.text.contains(|c: char| c.is_ascii_digit()))
    })
}

fn is_tagged(line: &Line) -> bool {
    pattern!(r"(?i)^(group|nhóm|cluster) (\w|\d+)\b").is_match(&line.text)
}

/// The candidates in a group. Its notes may mention other groups' candidates, so the most explicit
/// listing wins: the heading, a "Members" line, lines that start with a candidate, and only then
/// any mention.
fn members(heading: &Line, body: &[Line]) -> Vec<usize> {
    let among = |counts: &dyn Fn(&Line) -> bool| {
        let lines = body.iter().filter(|line| counts(line));
        mentioned(&lines.map(|line| line.text.as_str()).collect::<Vec<_>>().join(" x "))
    };
    let leading = pattern!(r"^((candidates?|ung vien|phuong an|and|va|\d+) ?)+");
    let starts: Vec<String> = body
        .iter()
        .filter_map(|line| Some(leading.find(&fold(&line.text))?.as_str().into()))
        .collect();
    [
        mentioned(&heading.text),
        among(&|line| label(line, &[Field::Members]).is_some()),
        mentioned(&starts.join(" x ")),
        among(&|_| true),
    ]
    .into_iter()
    .find(|numbers| !numbers.is_empty())
    .unwrap_or_default()
}

/// Records a fault if the line is a heading for a winner or for a further idea.
fn check_neutral(line: &Line, faults: &mut Faults) {
    let text = excerpt(&line.text);
    match label(line, &[Field::Winner, Field::Alternative]) {
        Some((Field::Winner, _)) => faults.rule(
            line.number,
            format!("{text} names a winner; only group the candidates, and keep their differences"),
        ),
        Some(_) if mentioned(&line.text).is_empty() => faults.rule(
            line.number,
            format!("{text} adds a new idea; only group the candidates as they are"),
        ),
        _ => {}
    }
}
