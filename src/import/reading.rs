//! x

use crate::board::{
    importing::{Entry, Skipped},
    refusal::Kind,
};
use anyhow::Error;

/// What a file holds.
#[derive(Debug, Default)]
pub struct Reading {
    pub format: &'static str,
    pub entries: Vec<Entry>,
    pub skipped: Vec<Skipped>,
}

pub(super) fn invalid(place: &str, what: impl std::fmt::Display) -> Error {
    Kind::Usage
        .because(format!("{place}: {what}"), "mend that and import again; nothing was imported")
}

pub(super) fn skip(place: String, reason: &str) -> Skipped {
    Skipped { place, reason: reason.into(), task: None }
}
