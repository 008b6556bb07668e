//! Reads a Backlog.md folder, which has a Markdown file with YAML front matter for each task.

use super::{
    item::{Item, Reference, Status, priority},
    linking::link,
    reading::{Reading, invalid, skip},
};
use crate::board::{planning::Draft, scope::Glob, yaml, yaml_limits};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::{
    fs,
    path::{Path, PathBuf},
};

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

/// The task files of a project's root, of its `backlog` or `.backlog` folder, or of a folder that holds them.
pub fn files_of(folder: &Path) -> Result<Vec<PathBuf>> {
    let root = [folder.join("backlog"), folder.join(".backlog"), folder.into()]
        .into_iter()
        .find(|root| root.join("tasks").is_dir() || root.join("completed").is_dir());
    let folders =
        root.map_or(vec![folder.into()], |root| vec![root.join("tasks"), root.join("completed")]);
    let mut files = Vec::new();
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        for entry in
            fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
        {
            let path = entry?.path();
            let is_hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            files.extend(
                (!is_hidden
                    && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md")))
                .then_some(path),
            );
        }
    }
    files.sort();
    Ok(files)
}

pub(super) fn is_task(text: &str) -> bool {
    split(text).is_some_and(|(front, _)| front.lines().any(|line| line.starts_with("id:")))
}

/// Reads task files, each given as its path and its text.
pub fn read(files: &[(String, String)]) -> Result<Reading> {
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
        let front = without_people(front);
        yaml_limits::require_modest(front.as_bytes()).map_err(|error| invalid(path, error))?;
        let front: FrontMatter =
            yaml::decode(front.as_bytes()).map_err(|error| invalid(path, error))?;
        let status = front.status.unwrap_or_default().trim().to_lowercase();
        let is_filed = Path::new(path).parent().is_some_and(|folder| folder.ends_with("completed"));
        let status = match status.as_str() {
            word if GIVEN_UP.contains(&word) => Status::Obstacle("given up at its source".into()),
            word if is_filed || DONE.contains(&word) => Status::Done,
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
    link("a Backlog.md folder", Some("backlog"), items, skipped)
}

/// Splits a file into its front matter and its body. The first part starts at the top of the file,
/// so that line numbers in YAML errors are right.
fn split(text: &str) -> Option<(&str, &str)> {
    let opened = text.len() - text.trim_start().strip_prefix("---")?.len();
    let closed = opened + text[opened..].find("\n---")?;
    Some((&text[..closed], text[closed + 1..].split_once('\n').map_or("", |(_, body)| body)))
}

/// Blanks the fields that name people: files often have a bare `@name` there, which is not YAML.
fn without_people(front: &str) -> String {
    let mut is_person = false;
    let kept = front.lines().map(|line| {
        is_person = line.starts_with("assignee:")
            || line.starts_with("reporter:")
            || (is_person && line.starts_with([' ', '-']));
        if is_person { "" } else { line }
    });
    kept.collect::<Vec<_>>().join("\n")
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
