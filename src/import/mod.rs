//! Reads other trackers' files, and our own plans, as entries for the board.

mod backlog;
mod checklist;
mod json;
pub mod plan;

use crate::{
    board::{
        ids::sha256,
        importing::{Entry, Need, Skipped},
        index::folded,
        limits,
        planning::Draft,
        refusal::Kind,
    },
    refuse,
};
use anyhow::{Error, Result};
use std::collections::HashMap;

pub use backlog::{files_of, read as read_backlog};

/// What a file holds.
#[derive(Debug, Default)]
pub struct Reading {
    pub format: &'static str,
    pub entries: Vec<Entry>,
    pub skipped: Vec<Skipped>,
}

/// Tells the format from the text, and from the file's name where the text could be either.
pub fn read(name: &str, text: &str) -> Result<Reading> {
    let text = &unfenced(&text.replace('\r', "\n"));
    let (start, name) = (text.trim_start(), name.to_lowercase());
    let is_list = start
        .strip_prefix('[')
        .is_some_and(|rest| rest.trim_start().starts_with('{') || rest.trim() == "]");
    let is_named = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let reading = match () {
        () if is_named(&[".yaml", ".yml"]) || plan::is_json(start) => plan::read(text),
        () if is_list => json::read_list(text),
        () if start.starts_with('{') || is_named(&[".jsonl", ".json"]) => json::read_lines(text),
        () if is_named(&[".md"]) && backlog::is_task(text) => backlog::read(&[(name, text.into())]),
        () if is_named(&[".md", ".markdown"]) || checklist::is_one(text) => checklist::read(text),
        () => plan::read(text),
    }?;
    if reading.entries.is_empty() && reading.skipped.is_empty() && !is_list {
        let format = reading.format;
        refuse!(
            Usage,
            "read as {format}, it holds no task",
            "see the formats: git artel import -h"
        );
    }
    Ok(reading)
}

/// A file pasted from a chat is often one code block. Its fences become empty lines, so that line
/// numbers hold.
fn unfenced(text: &str) -> String {
    let is_fence = |line: &str| line.starts_with("```");
    let mut filled = text.lines().filter(|line| !line.trim().is_empty());
    let is_block = filled.next().is_some_and(is_fence)
        && filled.next_back().is_some_and(is_fence)
        && !filled.any(is_fence);
    if is_block {
        text.lines().flat_map(|line| [if is_fence(line) { "" } else { line }, "\n"]).collect()
    } else {
        text.into()
    }
}

/// A task as its file has it, with the file's own names for it and for others.
#[derive(Default)]
struct Item {
    place: String,
    /// The name by which others in the file refer to it, as the format compares names.
    key: Option<String>,
    draft: Draft,
    is_done: bool,
    after: Vec<Reference>,
    /// A parent finishes last: it waits for its children.
    parent: Option<Reference>,
}

struct Reference {
    key: String,
    as_written: String,
}

impl Reference {
    fn exact(name: &str) -> Reference {
        Reference { key: name.into(), as_written: name.into() }
    }
}

/// Turns names into places in the list. `tracker` prefixes the origins of a source whose keys last;
/// with none, an item is known again by its title, and may be referred to by it.
fn link(
    format: &'static str,
    tracker: Option<&str>,
    items: Vec<Item>,
    skipped: Vec<Skipped>,
) -> Result<Reading> {
    let most = limits::IMPORTED_TASKS;
    if items.len() > most {
        refuse!(Usage, "it holds more than {most} tasks", "import it in parts");
    }
    let mut places: HashMap<String, usize> = HashMap::new();
    for (nth, item) in items.iter().enumerate() {
        if let Some(key) = &item.key
            && let Some(twin) = places.insert(key.clone(), nth)
        {
            return Err(fault(
                &item.place,
                format!("{key:?} is also the name at {}", items[twin].place),
            ));
        }
    }
    let (mut entries, mut titles) = (Vec::new(), HashMap::<String, u32>::new());
    for (nth, item) in items.iter().enumerate() {
        let origin = tracker
            .zip(item.key.as_ref())
            .map(|(tracker, key)| format!("{tracker}:{key}"))
            .unwrap_or_else(|| {
                let title = folded(item.draft.title.as_deref().unwrap_or_default());
                places.entry(title.clone()).or_insert(nth);
                let count = titles.entry(title.clone()).or_default();
                *count += 1;
                format!("title:{}", &sha256(format!("{title} {count}"))[..16])
            });
        entries.push(Entry {
            place: item.place.clone(),
            origin,
            draft: item.draft.clone(),
            is_done: item.is_done,
            after: Vec::new(),
        });
    }
    let need = |Reference { key, as_written }: &Reference| match (places.get(key), tracker) {
        (Some(nth), _) => Need::Entry(*nth),
        (None, Some(tracker)) => {
            Need::Outside { name: as_written.clone(), origin: format!("{tracker}:{key}") }
        }
        (None, None) => Need::Named(as_written.clone()),
    };
    for (nth, item) in items.iter().enumerate() {
        let own: Vec<Need> = item.after.iter().map(need).collect();
        // A child that itself waits for its parent has said which comes first.
        if let Some(Need::Entry(parent)) =
            item.parent.as_ref().map(need).filter(|parent| !own.contains(parent))
        {
            entries[parent].after.push(Need::Entry(nth));
        }
        entries[nth].after.extend(own);
    }
    Ok(Reading { format, entries, skipped })
}

fn fault(place: &str, what: impl std::fmt::Display) -> Error {
    Kind::Usage
        .because(format!("{place}: {what}"), "mend that and import again; nothing was imported")
}

fn skip(place: String, reason: &str) -> Skipped {
    Skipped { place, reason: reason.into(), task: None }
}

/// The priority that a word such as `high` or `P1` means.
fn priority(word: &str) -> Option<u8> {
    match word.trim().to_lowercase().as_str() {
        "critical" | "urgent" => Some(0),
        "high" => Some(1),
        "medium" | "normal" => Some(2),
        "low" => Some(3),
        other => other
            .trim_start_matches('p')
            .parse()
            .ok()
            .filter(|level| *level <= crate::board::card::LOWEST_PRIORITY),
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
