//! The result of reading a file for import, and the helpers by which every format reports a bad or
//! skipped record.

use crate::board::{
    importing::{Entry, Skipped},
    refusal::Kind,
};
use anyhow::Error;

/// The tasks that a file holds, and the records that were skipped.
#[derive(Debug, Default)]
pub struct Reading {
    /// The format's name for messages, such as "a Beads export".
    pub format: &'static str,
    pub entries: Vec<Entry>,
    pub skipped: Vec<Skipped>,
    /// The origin of each skipped item that an earlier import may have brought, and why it is skipped.
    pub left_out: Vec<(String, String)>,
}

/// The error for a mistake at `place` in the file.
pub(super) fn invalid(place: &str, what: impl std::fmt::Display) -> Error {
    Kind::Usage
        .because(format!("{place}: {what}"), "mend that and import again; nothing was imported")
}

pub(super) fn skip(place: String, reason: &str) -> Skipped {
    Skipped { place, reason: reason.into(), task: None }
}

/// The error for a file that is well formed, but in none of the formats. `syntax` is JSON or YAML.
pub(super) fn unknown_kind(syntax: &str) -> Error {
    Kind::Usage.because(
        format!("it is valid {syntax}, but of a kind that import does not know"),
        "see the formats: git artel import -h",
    )
}

/// The parts that are not empty, as paragraphs; a part with a label gets it in front.
pub(super) fn paragraphs<'a>(
    parts: impl IntoIterator<Item = (&'a str, Option<&'a str>)>,
) -> String {
    let filled = parts.into_iter().filter_map(|(label, text)| {
        Some((label, text.map(str::trim).filter(|text| !text.is_empty())?))
    });
    let parts: Vec<String> =
        filled.map(|(label, text)| format!("{label}{}", text.replace("\r\n", "\n"))).collect();
    parts.join("\n\n")
}
