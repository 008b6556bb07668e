//! Reads two JSON formats: Beads exports, which have a record on each line, and the lists that
//! `gh issue list --json` prints.

use super::{
    item::{Item, Reference, link, priority},
    reading::{Reading, invalid, skip},
};
use crate::board::{card::TaskKind, planning::Draft};
use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

/// The fields of both formats. Each leaves out, or gives as null, what it does not have.
#[derive(Deserialize)]
struct Record {
    title: Option<String>,
    labels: Option<Vec<Label>>,
    #[serde(alias = "state")]
    status: Option<String>,
    #[serde(alias = "body")]
    description: Option<String>,
    number: Option<u64>,
    url: Option<String>,
    id: Option<String>,
    #[serde(rename = "_type")]
    record_type: Option<String>,
    ephemeral: Option<bool>,
    priority: Option<u8>,
    issue_type: Option<String>,
    design: Option<String>,
    acceptance_criteria: Option<String>,
    notes: Option<String>,
    dependencies: Option<Vec<Dependency>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Word(String),
    Named { name: String },
}

#[derive(Deserialize)]
struct Dependency {
    depends_on_id: String,
    #[serde(rename = "type")]
    relation: String,
}

pub(super) fn read_lines(text: &str) -> Result<Reading> {
    let is_record = |line: &str| !line.is_empty() && !line.starts_with(['#', '/']);
    read((1..).zip(text.lines()).filter(|(_, line)| is_record(line.trim())).collect())
}

pub(super) fn read_list(text: &str) -> Result<Reading> {
    let records: Vec<&RawValue> =
        serde_json::from_str(text).map_err(|error| malformed(1, &error))?;
    let (mut line, mut counted) = (1, 0);
    let locate = |record: &'_ RawValue| {
        let start = record.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        (line, &text[start..start + record.get().len()])
    };
    read(records.into_iter().map(locate).collect())
}

/// Reads records, each given with the number of the line that it starts on.
fn read(records: Vec<(usize, &str)>) -> Result<Reading> {
    let (mut items, mut skipped, mut is_github) = (Vec::new(), Vec::new(), false);
    let is_one_line = records.len() > 1 && records[0].0 == records[1].0;
    for (nth, (line, text)) in (1..).zip(records) {
        let place =
            if is_one_line { format!("line {line}, record {nth}") } else { format!("line {line}") };
        let record: Record = serde_json::from_str(text).map_err(|error| malformed(line, &error))?;
        is_github |= record.number.is_some() || record.url.is_some();
        match record.why_no_task() {
            Some(reason) => skipped.push(skip(place, reason)),
            None if record.title.is_none() => {
                return Err(invalid(
                    &place,
                    "the record has no title; with gh, ask for --json number,title,body,state",
                ));
            }
            None => items.push(record.item(place)),
        }
    }
    if is_github {
        link("a list of GitHub issues", Some("github"), items, skipped)
    } else {
        link("a Beads export", Some("beads"), items, skipped)
    }
}

/// The error for bad JSON. `first` is the line of the file on which the parsed text began.
fn malformed(first: usize, error: &serde_json::Error) -> anyhow::Error {
    let text = error.to_string();
    let what = text.rsplit_once(" at line ").map_or(text.as_str(), |(what, _)| what);
    invalid(
        &format!("line {}, column {}", first + error.line().saturating_sub(1), error.column()),
        format!("not a JSON record of a task ({what})"),
    )
}

impl Record {
    fn has_status(&self, word: &str) -> bool {
        self.status.as_ref().is_some_and(|status| status.trim().eq_ignore_ascii_case(word))
    }

    fn why_no_task(&self) -> Option<&'static str> {
        match self.record_type.as_deref() {
            Some(kind) if kind != "issue" => Some("not a task"),
            _ if self.ephemeral == Some(true) => Some("ephemeral bookkeeping"),
            _ => self.has_status("tombstone").then_some("deleted at its source"),
        }
    }

    fn item(self, place: String) -> Item {
        let labels: Vec<&str> = self
            .labels
            .iter()
            .flatten()
            .map(|(Label::Word(name) | Label::Named { name })| name.as_str())
            .collect();
        let labelled = labels.iter().find_map(|label| {
            let label = label.to_lowercase();
            priority(
                label
                    .strip_prefix("priority")
                    .map(|rest| rest.trim_start_matches([':', '/', '-', ' ']))
                    .or(label.starts_with('p').then_some(&label))?,
            )
        });
        let body = paragraphs([
            ("", self.description.as_deref()),
            ("Design:\n", self.design.as_deref()),
            ("Acceptance criteria:\n", self.acceptance_criteria.as_deref()),
            ("Notes:\n", self.notes.as_deref()),
            ("Labels: ", Some(&labels.join(", "))),
        ]);
        let related = |relations: &'static [&str]| {
            let dependencies = self.dependencies.iter().flatten();
            dependencies
                .filter(|dependency| {
                    relations.contains(&dependency.relation.to_lowercase().as_str())
                })
                .map(|dependency| Reference::exact(&dependency.depends_on_id))
        };
        Item {
            place,
            key: self
                .url
                .clone()
                .or(self.number.map(|number| number.to_string()))
                .or(self.id.clone()),
            is_done: self.has_status("closed"),
            after: related(&["blocks"]).collect(),
            parent: related(&["parent-child", "parent_child"]).next(),
            draft: Draft {
                priority: self.priority.or(labelled),
                kind: self
                    .issue_type
                    .as_ref()
                    .is_some_and(|kind| kind == "chore")
                    .then_some(TaskKind::Chore),
                body: Some(body),
                title: self.title.as_ref().map(|title| title.trim().into()),
                ..Draft::default()
            },
        }
    }
}

/// The parts that are not empty, as paragraphs; a part with a label gets it in front.
fn paragraphs<'a>(parts: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> String {
    let filled = parts.into_iter().filter_map(|(label, text)| {
        Some((label, text.map(str::trim).filter(|text| !text.is_empty())?))
    });
    let parts: Vec<String> =
        filled.map(|(label, text)| format!("{label}{}", text.replace("\r\n", "\n"))).collect();
    parts.join("\n\n")
}
