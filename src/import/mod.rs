//! Reads the files that `git artel import` accepts: our own plans, Markdown checklists, and the
//! files of Backlog.md, Beads, GitHub, spec-kit and Taskmaster.
//!
//! Each format's reader makes a list of items, and `linking` turns those into entries for the
//! board. Nothing here touches the board itself.

mod backlog;
mod backlog_folder;
mod beads;
mod checklist;
mod github;
mod item;
mod json;
mod linking;
pub mod plan;
mod reading;
mod record;
mod spec_kit;
mod taskmaster;

pub use backlog::read_all as read_backlog;
pub use backlog_folder::BacklogFolder;
pub use reading::Reading;
pub use taskmaster::current_tag;

use crate::refuse;
use anyhow::Result;
use jiff::Timestamp;

/// Reads one file. Its format is told from the text, and from the file's name where the text is
/// ambiguous. `tag` chooses a list in a Taskmaster file, and `now` tells which items are still deferred.
pub fn read(name: &str, text: &str, tag: Option<&str>, now: Timestamp) -> Result<Reading> {
    let text = &unfenced(&text.replace('\r', "\n"));
    let (start, name) = (text.trim_start(), name.to_lowercase());
    let is_list = start
        .strip_prefix('[')
        .is_some_and(|rest| rest.trim_start().starts_with('{') || rest.trim() == "]");
    let is_named = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let reading = match () {
        () if is_named(&[".yaml", ".yml"]) => plan::read(text),
        () if is_list || start.starts_with('{') || is_named(&[".jsonl", ".json"]) => {
            json::read(text, tag, now)?.map_or_else(|| plan::read(text), Ok)
        }
        () if is_named(&[".md"]) && backlog::is_task(text) => backlog::read_one(name, text),
        () if is_named(&[".md", ".markdown"]) || checklist::is_checklist(text) => {
            checklist::read(text)
        }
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

/// Removes a code fence around the whole text, which a file pasted from a chat often has. The
/// fences become empty lines, so that line numbers stay right.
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
