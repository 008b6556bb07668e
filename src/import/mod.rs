//! Reads other trackers' files, and our own plans, as entries for the board.

mod backlog;
mod checklist;
mod item;
mod json;
pub mod plan;

use crate::{
    board::{
        card::LOWEST_PRIORITY,
        importing::{Entry, Skipped},
        refusal::Kind,
    },
    refuse,
};
use anyhow::{Error, Result};
use item::{Item, Reference, link};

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
        other => {
            other.trim_start_matches('p').parse().ok().filter(|level| *level <= LOWEST_PRIORITY)
        }
    }
}
