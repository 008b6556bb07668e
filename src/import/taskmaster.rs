//! Reads Taskmaster's `tasks.json`. It keeps a list of tasks under each tag, or in older versions
//! just one list.

use super::{
    item::{Binding, Item, Reference, Status, priority},
    linking::{hold_back_for_missing, link},
    reading::{Reading, invalid, paragraphs, skip},
};
use crate::{
    board::{ids::listed, planning::Draft},
    refuse,
};
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use std::{fs, path::Path};

const DEFAULT_TAG: &str = "master";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    id: Id,
    title: String,
    description: Option<String>,
    details: Option<String>,
    test_strategy: Option<String>,
    status: Option<String>,
    priority: Option<String>,
    dependencies: Option<Vec<Id>>,
    subtasks: Option<Vec<Task>>,
}

#[derive(Deserialize, strum::Display)]
#[serde(untagged, expecting = "an id, such as 4 or \"4.2\"")]
enum Id {
    #[strum(to_string = "{0}")]
    Number(u64),
    #[strum(to_string = "{0}")]
    Text(String),
}

/// Our own plans have a list `tasks` too, but without these keys.
pub(super) fn is_its_file(whole: &Value) -> bool {
    let has_its_keys = |task: &Value| {
        ["dependencies", "subtasks", "status", "details"].iter().any(|key| task.get(key).is_some())
    };
    match whole["tasks"].as_array() {
        Some(tasks) => tasks.iter().any(has_its_keys),
        None => {
            whole.as_object().is_some_and(|tags| tags.values().any(|it| it["tasks"].is_array()))
        }
    }
}

/// The tag that Taskmaster is working in, if `file` is where it keeps its tasks.
pub fn current_tag(file: &Path) -> Option<String> {
    let state = fs::read(file.parent()?.parent()?.join("state.json")).ok()?;
    Some(serde_json::from_slice::<Value>(&state).ok()?["currentTag"].as_str()?.into())
}

/// Reads the tasks under one tag: the one that is `wanted`, or else the only one, or else `master`.
pub(super) fn read(whole: Value, wanted: Option<&str>) -> Result<Reading> {
    let mut tags: Vec<(String, Value)> = match whole {
        Value::Object(tags) if !tags.contains_key("tasks") => tags.into_iter().collect(),
        untagged => vec![(DEFAULT_TAG.into(), untagged)],
    };
    tags.retain(|(_, list)| list["tasks"].is_array());
    let only = if let [(only, _)] = &tags[..] { Some(only.as_str()) } else { None };
    let tag = wanted.or(only).unwrap_or(DEFAULT_TAG).to_owned();
    let Some(at) = tags.iter().position(|(name, _)| *name == tag) else {
        let known = listed(tags.iter().map(|(name, _)| name));
        refuse!(Usage, "it has no tag {tag:?}", "choose one of {known} with --tag NAME");
    };
    let (_, list) = tags.remove(at);
    let mut items = Vec::new();
    for (nth, task) in (1..).zip(list["tasks"].as_array().into_iter().flatten()) {
        let task = Task::deserialize(task)
            .map_err(|error| invalid(&format!("entry {nth} under the tag {tag}"), error))?;
        items.push(task.item(&tag, None));
        items.extend(task.subtasks.iter().flatten().map(|it| it.item(&tag, Some(&task))));
    }
    hold_back_for_missing(&mut items);
    let other =
        |(name, _): &(String, Value)| skip(name.clone(), "another tag; import it with --tag");
    link("a Taskmaster file", Some("taskmaster"), items, tags.iter().map(other).collect())
}

impl Task {
    fn item(&self, tag: &str, parent: Option<&Task>) -> Item {
        let reference = |id: String| Reference { key: format!("{tag}/{id}"), as_written: id };
        // In a subtask, an id without a dot means a subtask of the same parent.
        let in_full = |id: &Id| match (parent, id.to_string()) {
            (Some(parent), id) if !id.contains('.') => reference(format!("{}.{id}", parent.id)),
            (_, id) => reference(id),
        };
        let status = self.status.as_deref().unwrap_or_default().trim().to_lowercase();
        let body = paragraphs([
            ("", self.description.as_deref()),
            ("Details:\n", self.details.as_deref()),
            ("How to test it:\n", self.test_strategy.as_deref()),
            ("Part of: ", parent.map(|parent| parent.title.as_str())),
        ]);
        let urgency = self.priority.as_deref().or(parent.and_then(|it| it.priority.as_deref()));
        let own = in_full(&self.id);
        Item {
            place: format!("id {}", own.as_written),
            key: Some(own.key),
            draft: Draft {
                title: Some(self.title.trim().into()),
                priority: urgency.and_then(priority),
                body: Some(body),
                ..Draft::default()
            },
            status: match status.as_str() {
                "" | "pending" | "in-progress" | "review" => Status::Open,
                "done" | "completed" => Status::Done,
                "cancelled" => Status::LeftOut("given up at its source".into()),
                other => Status::marked(other),
            },
            after: self.dependencies.iter().flatten().map(in_full).collect(),
            parent: parent.map(|parent| reference(parent.id.to_string())),
            binds_children: Binding::Status,
        }
    }
}
