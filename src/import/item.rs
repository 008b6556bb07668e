//! An item is a task as any imported format has it. This file links items by the names that they
//! use for each other, and so turns them into entries for the board.

use super::reading::{Reading, invalid};
use crate::{
    board::{
        card::LOWEST_PRIORITY,
        ids::sha256,
        importing::{Entry, Need, Skipped},
        index::folded,
        limits,
        planning::Draft,
    },
    refuse,
};
use anyhow::Result;
use std::collections::HashMap;

/// A task as its file has it, with the file's own names for it and for others.
#[derive(Default)]
pub(super) struct Item {
    /// Where the task is in the file, for messages.
    pub place: String,
    /// The name by which others in the file refer to it, as the format compares names.
    pub key: Option<String>,
    pub draft: Draft,
    pub is_done: bool,
    pub after: Vec<Reference>,
    /// A parent finishes last: it waits for its children.
    pub parent: Option<Reference>,
}

/// One item's mention of another. `key` is compared with the other's, and `as_written` is for
/// messages.
pub(super) struct Reference {
    pub key: String,
    pub as_written: String,
}

impl Reference {
    pub fn exact(name: &str) -> Reference {
        Reference { key: name.into(), as_written: name.into() }
    }
}

/// Resolves the items' references to indices in the list, and gives each entry an origin by which a
/// later import recognises it. With a `tracker`, whose keys are stable, the origin is
/// `TRACKER:KEY`. Without one it comes from the title, and other items may refer to that title too.
pub(super) fn link(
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
            && let Some(duplicate) = places.insert(key.clone(), nth)
        {
            return Err(invalid(
                &item.place,
                format!("{key:?} is also the name at {}", items[duplicate].place),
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

/// The priority that a word such as `high` or `P1` means.
pub(super) fn priority(word: &str) -> Option<u8> {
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
