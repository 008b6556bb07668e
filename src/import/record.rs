//! One issue of a Beads export or of a list from GitHub, and what the two have in common.

use super::{
    item::{Item, Status, priority},
    reading::{invalid, paragraphs},
};
use crate::board::{card::TaskKind, planning::Draft};
use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;

/// The fields of both formats. Each leaves out, or gives as null, what it does not have.
#[derive(Deserialize)]
pub(super) struct Record {
    #[serde(skip)]
    pub place: String,
    pub title: Option<String>,
    labels: Option<Vec<Label>>,
    #[serde(alias = "state")]
    status: Option<String>,
    #[serde(alias = "body")]
    description: Option<String>,

    pub number: Option<u64>,
    pub url: Option<String>,
    #[serde(rename = "stateReason", alias = "state_reason")]
    pub state_reason: Option<String>,
    #[serde(rename = "blockedBy")]
    pub blocked_by: Option<Issues>,

    pub id: Option<String>,
    #[serde(rename = "_type")]
    pub record_type: Option<String>,
    pub ephemeral: Option<bool>,
    pub pinned: Option<bool>,
    pub is_template: Option<bool>,
    pub defer_until: Option<Timestamp>,
    priority: Option<u8>,
    pub issue_type: Option<String>,
    design: Option<String>,
    acceptance_criteria: Option<String>,
    notes: Option<String>,
    pub dependencies: Option<Vec<Dependency>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Word(String),
    Named { name: String },
}

#[derive(Deserialize)]
pub(super) struct Issues {
    pub nodes: Vec<Record>,
}

#[derive(Deserialize)]
pub(super) struct Dependency {
    pub depends_on_id: String,
    #[serde(rename = "type")]
    pub relation: String,
    pub metadata: Option<serde_json::Value>,
}

impl Record {
    /// Its status in lower case; `open` if it has none.
    pub fn status(&self) -> String {
        let status = self.status.as_deref().map(str::trim).filter(|status| !status.is_empty());
        status.unwrap_or("open").to_lowercase()
    }

    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let labels = self.labels.iter().flatten();
        labels.map(|(Label::Word(name) | Label::Named { name })| name.as_str())
    }

    pub fn key(&self) -> Option<String> {
        self.url.clone().or(self.number.map(|number| number.to_string())).or(self.id.clone())
    }

    /// An item with no links to others yet.
    pub fn item(&self, status: Status) -> Result<Item> {
        if self.title.is_none() && status.why_left_out().is_none() {
            let what = "the record has no title; with gh, ask for --json number,title,body,state";
            return Err(invalid(&self.place, what));
        }
        let labelled = self.labels().find_map(|label| {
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
            ("Labels: ", Some(&Vec::from_iter(self.labels()).join(", "))),
        ]);
        let draft = Draft {
            priority: self.priority.or(labelled),
            kind: (self.issue_type.as_deref() == Some("chore")).then_some(TaskKind::Chore),
            body: Some(body),
            title: self.title.as_ref().map(|title| title.trim().into()),
            ..Draft::default()
        };
        Ok(Item { place: self.place.clone(), key: self.key(), draft, status, ..Item::default() })
    }
}
