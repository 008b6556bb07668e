//! Reads a Backlog.md folder, which has a Markdown file with YAML front matter for each task.

use super::{
    item::{Item, Reference, Status, priority},
    linking::{hold_back_for_missing, link},
    reading::{Reading, invalid, skip},
};
use crate::board::{importing::Skipped, planning::Draft, scope::Glob, yaml, yaml_limits};
use anyhow::Result;
use serde::{Deserialize, de::DeserializeOwned};
use std::path::Path;

const FORMAT: &str = "a Backlog.md folder";
const TRACKER: Option<&str> = Some("backlog");
const DONE: &[&str] = &["done", "completed", "complete", "closed", "finished"];
const HELD_BACK: &[&str] = &["draft", "blocked", "on hold", "deferred"];
const GIVEN_UP: &[&str] = &["cancelled", "canceled", "won't do", "wontfix", "archived"];

#[derive(Deserialize)]
struct FrontMatter {
    id: String,
    title: String,
    status: Option<String>,
    priority: Option<String>,
    dependencies: Option<Vec<String>>,
    parent_task_id: Option<String>,
    modified_files: Option<Vec<String>>,
}

pub(super) fn is_task(text: &str) -> bool {
    split(text).is_some_and(|(front, _)| front.lines().any(|line| line.starts_with("id:")))
}

/// Reads all the task files of a project, each given as its path and its text.
pub fn read_all(files: &[(String, String)], last_status: Option<&str>) -> Result<Reading> {
    let (mut items, skipped) = items(files, last_status)?;
    hold_back_for_missing(&mut items);
    link(FORMAT, TRACKER, items, skipped)
}

/// Reads one task file, whose dependencies may have been imported before.
pub(super) fn read_one(path: String, text: &str) -> Result<Reading> {
    let (items, skipped) = items(&[(path, text.into())], None)?;
    link(FORMAT, TRACKER, items, skipped)
}

fn items(
    files: &[(String, String)],
    last_status: Option<&str>,
) -> Result<(Vec<Item>, Vec<Skipped>)> {
    let last_status = last_status.map(|it| it.trim().to_lowercase());
    let (mut items, mut skipped) = (Vec::new(), Vec::new());
    for (path, text) in files {
        let Some((front, body)) = split(text) else {
            // A readme shows front matter as an example, in a code fence.
            let mut prose = text.lines().take_while(|line| !line.starts_with("```"));
            if prose.any(|line| line.starts_with("id:")) {
                return Err(invalid(
                    &format!("{path}, line 1"),
                    "the front matter must come first, between two lines of ---",
                ));
            }
            skipped.push(skip(path.clone(), "no front matter"));
            continue;
        };
        // Files often have a bare `@name` in the fields that name people, which is not YAML.
        let front: FrontMatter = fields(front, |key| !["assignee", "reporter"].contains(&key))
            .map_err(|error| invalid(path, error))?;
        let status = front.status.unwrap_or_default().trim().to_lowercase();
        let is_filed = Path::new(path).parent().is_some_and(|folder| folder.ends_with("completed"));
        let is_ended = is_filed || last_status.as_ref() == Some(&status);
        let given_up = "given up at its source".to_owned();
        let status = match status.as_str() {
            word if GIVEN_UP.contains(&word) && is_ended => Status::LeftOut(given_up),
            word if GIVEN_UP.contains(&word) => Status::Obstacle(given_up),
            word if is_ended || DONE.contains(&word) => Status::Done,
            word if HELD_BACK.contains(&word) => Status::marked(word),
            _ => Status::Open,
        };
        let reference = |id: &String| Reference { key: key(id), as_written: id.clone() };
        let scope = front
            .modified_files
            .iter()
            .flatten()
            .filter_map(|file| Glob::file(file.trim_start_matches("./")).as_str().parse().ok());
        let body: Vec<&str> = body
            .lines()
            .filter(|line| !(line.starts_with("<!--") && line.ends_with("-->")))
            .collect();
        items.push(Item {
            place: path.clone(),
            key: Some(key(&front.id)),
            status,
            after: front.dependencies.iter().flatten().map(reference).collect(),
            parent: front.parent_task_id.as_ref().map(reference),
            draft: Draft {
                title: Some(front.title),
                priority: front.priority.as_deref().and_then(priority),
                scope: Some(scope.collect()),
                body: Some(body.join("\n").trim().into()),
                ..Draft::default()
            },
            ..Item::default()
        });
    }
    items.sort_by_cached_key(|item| {
        item.key
            .iter()
            .flat_map(|key| key.split('.'))
            .map(|part| part.parse::<u64>().ok())
            .collect::<Vec<_>>()
    });
    Ok((items, skipped))
}

/// Splits a file into its front matter and its body. The first part starts at the top of the file,
/// so that line numbers in YAML errors are right.
fn split(text: &str) -> Option<(&str, &str)> {
    let opened = text.len() - text.trim_start().strip_prefix("---")?.len();
    let closed = opened + text[opened..].find("\n---")?;
    Some((&text[..closed], text[closed + 1..].split_once('\n').map_or("", |(_, body)| body)))
}

/// Decodes the top-level fields that are wanted. The lines of the others are blanked, so they need
/// not be valid YAML, as they need not be for Backlog.md.
pub(super) fn fields<T: DeserializeOwned>(
    text: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<T> {
    let mut is_kept = true;
    let kept = text.lines().flat_map(|line| line.split('\r')).map(|line| {
        if let Some((key, _)) = line.split_once(':').filter(|_| !line.starts_with([' ', '-'])) {
            is_kept = is_wanted(key);
        }
        if is_kept { line } else { "" }
    });
    let kept = Vec::from_iter(kept).join("\n");
    yaml_limits::require_modest(kept.as_bytes())?;
    yaml::decode(kept.as_bytes())
}

/// Normalises a task's id, so that `BACK-24.02` and `task-24.2` are the same task.
fn key(id: &str) -> String {
    let number = id.trim().rsplit('-').next().unwrap_or_default();
    number
        .split('.')
        .map(|part| part.parse::<u64>().map_or(part.to_lowercase(), |part| part.to_string()))
        .collect::<Vec<_>>()
        .join(".")
}
