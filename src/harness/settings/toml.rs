//! Adds and removes one table of ours in a user's TOML settings, and keeps the file's comments and
//! order.

use super::line_endings::with_line_endings_of;
use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Table};

fn has(document: &DocumentMut, parent: &str, name: &str) -> bool {
    document.get(parent).and_then(|parent| parent.get(name)).is_some()
}

fn print(old: &str, document: &DocumentMut) -> String {
    with_line_endings_of(old, &document.to_string().replace("\r\n", "\n"))
}

pub(super) fn merge(text: &str, parent: &str, name: &str, body: &str) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    if has(&document, parent, name) {
        return Ok(text.into());
    }
    let mut ours = Table::new();
    ours.extend(body.parse::<DocumentMut>()?.iter().map(|(key, item)| (key, item.clone())));
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let siblings = document.entry(parent).or_insert(Item::Table(implicit)).as_table_like_mut();
    siblings.with_context(|| format!("`{parent}` is not a table"))?.insert(name, Item::Table(ours));
    Ok(print(text, &document))
}

pub(super) fn strip(text: &str, parent: &str, name: &str, original: &str) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    if original.parse().is_ok_and(|original| has(&original, parent, name)) {
        return Ok(text.into());
    }
    let siblings = document.get_mut(parent).and_then(Item::as_table_like_mut);
    let Some(ours) = siblings.and_then(|siblings| siblings.remove(name)) else {
        return Ok(text.into());
    };
    // The parser attaches the comments above a table to that table. We wrote none, so they are the
    // user's, and must be kept.
    let above = ours.as_table().and_then(|table| table.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        let trailing = document.trailing().as_str().unwrap_or_default();
        document.set_trailing(format!("{comments}{trailing}"));
    }
    Ok(print(text, &document))
}
