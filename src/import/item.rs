//! An item is a task as any imported format has it.

use crate::board::{card::LOWEST_PRIORITY, planning::Draft};

/// A task as its file has it, with the file's own names for it and for others.
#[derive(Default)]
pub(super) struct Item {
    /// Where the task is in the file, for messages.
    pub place: String,
    /// The name by which others in the file refer to it, as the format compares names.
    pub key: Option<String>,
    pub draft: Draft,
    pub status: Status,
    pub after: Vec<Reference>,
    /// A parent finishes last: it waits for its children.
    pub parent: Option<Reference>,
    pub binds_children: Binding,
}

/// Whether the source would offer an item as work. Each text says why not.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Status {
    #[default]
    Open,
    Done,
    /// It is imported, and parked.
    HeldBack(String),
    /// It is not imported, and nothing waits for it.
    LeftOut(String),
    /// It is not imported, and whatever waits for it is held back.
    Obstacle(String),
}

impl Status {
    pub fn done_if(is_done: bool) -> Status {
        if is_done { Status::Done } else { Status::Open }
    }

    /// For a status that the source has its own word for.
    pub fn marked(word: &str) -> Status {
        Status::HeldBack(format!("it is marked {word:.40} at its source"))
    }

    pub fn why_left_out(&self) -> Option<&str> {
        match self {
            Status::LeftOut(why) | Status::Obstacle(why) => Some(why),
            _ => None,
        }
    }
}

/// What of a parent holds for its children too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    #[default]
    Nothing,
    /// They wait for what it waits for.
    Dependencies,
    /// Also, they are held back unless it is open.
    Status,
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
