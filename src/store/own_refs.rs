//! The names of the refs that belong to one session, and that only that session may write.

use crate::board::{ids::Name, ref_names::ref_key};

/// The kinds of ref that each session has. A ref's key is `KIND/NAME`; see `board::ref_names`.
pub(super) const OWN_KINDS: [&str; 4] = ["sessions", "beats", "work", "notes"];

pub(super) fn own_ref(kind: &str, name: &Name) -> String {
    format!("refs/artel/{kind}/{name}")
}

/// The session that owns the ref with this key. The key must spell the name in its normal Unicode
/// form.
pub(super) fn writer(key: &str) -> Option<Name> {
    let (_, rest) = key.split_once('/').filter(|(kind, _)| OWN_KINDS.contains(kind))?;
    rest.parse().ok().filter(|writer: &Name| writer.as_str() == rest)
}

/// The session that alone may write this ref.
pub(super) fn writer_of(name: &str) -> Option<Name> {
    writer(&ref_key(None, name)?)
}
