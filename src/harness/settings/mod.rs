//! Describes what `git artel setup` adds to an agent client's files. It merges those additions into
//! the user's text, and strips them out again. It reads and writes no file itself.

mod block;
mod json;
mod line_endings;
mod toml;

pub use block::Block;
pub use json::Entry;

use super::{Client, STOP_WAIT, event::HookPoint};
use anyhow::Result;
use serde_json::{Value, json};
use std::time::Duration;

/// What a window shows while its stop hook waits.
const WAITING: &str = "Waiting for the crew's next job";
const HOOK_TIMEOUT: Duration = Duration::from_secs(60);
const BOM: &str = "\u{feff}";

const INSTRUCTIONS: &str = "## Working in the crew

Agents share this repository through `git artel`. If you are asked to join the crew, run
`git artel join` once, and work in the folder that it prints. `git artel prime` then gives your role's
rules and your present job; run it again whenever you have lost them. Otherwise, ignore this section.
";

/// One of a client's files, and what `setup` adds to it.
pub struct File {
    /// The path from the root of a worktree.
    pub path: &'static str,
    pub reach: Reach,
    pub addition: Addition,
}

/// Where a client looks for a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// In the worktree where the client was started.
    EachTree,
    /// In the main checkout, wherever the client was started.
    Home,
    /// The file tells a window how to join, so it is not needed in a session's own worktree.
    Newcomers,
}

pub enum Addition {
    Json(Vec<Entry>),
    /// The table `[parent.name]`.
    Toml {
        parent: &'static str,
        name: &'static str,
        body: &'static str,
    },
    Block(Block),
}

impl File {
    pub(super) fn json(path: &'static str, entries: Vec<Entry>) -> File {
        File { path, reach: Reach::EachTree, addition: Addition::Json(entries) }
    }

    pub(super) fn instructions(path: &'static str) -> File {
        let block = Block {
            begin: "<!-- git-artel: begin -->".into(),
            end: "<!-- git-artel: end -->".into(),
            body: INSTRUCTIONS.into(),
        };
        File { path, reach: Reach::Newcomers, addition: Addition::Block(block) }
    }
}

impl Addition {
    /// Returns `text` with those of our entries that it lacks.
    pub fn merge(&self, text: &str) -> Result<String> {
        edit(text, |text| match self {
            Addition::Json(entries) => json::merge(text, entries),
            Addition::Toml { parent, name, body } => toml::merge(text, parent, name, body),
            Addition::Block(block) => block.merge(text),
        })
    }

    /// Returns `text` without our entries. `original` is the user's file from before `setup`, and
    /// an entry that it already had is kept.
    pub fn strip(&self, text: &str, original: &str) -> Result<String> {
        let original = original.trim_start_matches(BOM);
        edit(text, |text| match self {
            Addition::Json(entries) => json::strip(text, entries, original),
            Addition::Toml { parent, name, .. } => toml::strip(text, parent, name, original),
            Addition::Block(block) => block.strip(text),
        })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.merge(text).is_ok_and(|merged| merged == text)
    }
}

/// Keeps a byte order mark out of the parsers' way.
fn edit(text: &str, change: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let body = text.trim_start_matches(BOM);
    Ok(text[..text.len() - body.len()].to_owned() + &change(body)?)
}

/// A hook handler's time-out and status fields, in the format of Claude Code and Codex.
pub(super) fn common_fields(moment: HookPoint, timeout: Duration) -> Value {
    match moment {
        HookPoint::Stop => json!({"timeout": timeout.as_secs(), "statusMessage": WAITING}),
        _ => json!({"timeout": timeout.as_secs()}),
    }
}

/// A hook entry for each of the client's `events`. `guarded` is a pattern for the tools that may be
/// denied, and `fields` gives a handler's time-out in the client's own terms.
pub(super) fn hooks(
    client: Client,
    events: &[(&'static str, HookPoint)],
    guarded: &str,
    fields: fn(HookPoint, Duration) -> Value,
) -> Vec<Entry> {
    let entry = |&(event, moment): &(&'static str, HookPoint)| {
        let wait = if moment == HookPoint::Stop { STOP_WAIT } else { Duration::ZERO };
        let mut handler = fields(moment, wait + HOOK_TIMEOUT);
        handler["type"] = "command".into();
        // A client may take the shell's "not found", or a death by signal, for a denial.
        handler["command"] = format!("git-artel hook {client} || true").into();
        let mut group = json!({"hooks": [handler]});
        if moment == HookPoint::BeforeTool {
            group["matcher"] = guarded.into();
        }
        Entry::hook(event, group, format!("artel hook {client}"))
    };
    events.iter().map(entry).collect()
}
