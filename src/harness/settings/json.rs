//! Adds and removes our entries in a user's JSON settings, and keeps the file's order, layout and
//! comments.

use anyhow::{Context, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstObject, CstRootNode},
};
use serde_json::{Value, json};

/// One value that `setup` adds to a JSON file.
pub struct Entry {
    /// The keys that lead to the value, or to the list that holds it.
    path: Vec<&'static str>,
    value: Value,
    shape: Shape,
}

enum Shape {
    /// The value of a key. A user who has that key keeps their value.
    Key,
    /// A member of a list.
    Item,
    /// A group in a list of hooks. It is recognised by these words in a handler's command, so that
    /// it still counts as ours after the user changes its time-out or its path.
    Hook(String),
}

impl Entry {
    pub(in crate::harness) fn item(path: &[&'static str], value: Value) -> Entry {
        Entry { path: path.into(), value, shape: Shape::Item }
    }

    pub(in crate::harness) fn server() -> Entry {
        let value = json!({"command": "git-artel", "args": ["mcp"]});
        Entry { path: vec!["mcpServers", "artel"], value, shape: Shape::Key }
    }

    pub(super) fn hook(event: &'static str, group: Value, command: String) -> Entry {
        Entry { path: vec!["hooks", event], value: group, shape: Shape::Hook(command) }
    }

    /// The nodes to remove in order to be rid of this entry.
    fn find(&self, root: &CstObject) -> Vec<CstNode> {
        let Some(node) = descend(root, &self.path) else { return Vec::new() };
        let members = node.as_array().map(|list| list.elements()).unwrap_or_default().into_iter();
        match &self.shape {
            Shape::Key => node.parent().map(CstNode::from).into_iter().collect(),
            Shape::Item => {
                members.filter(|item| item.to_serde_value().as_ref() == Some(&self.value)).collect()
            }
            Shape::Hook(words) => members.flat_map(|group| our_handlers(group, words)).collect(),
        }
    }

    fn add(&self, root: &CstObject) -> Option<()> {
        let (last, parents) = self.path.split_last()?;
        let parent = parents
            .iter()
            .try_fold(root.clone(), |object, key| object.object_value_or_create(key))?;
        match self.shape {
            Shape::Key => drop(parent.append(last, input(&self.value))),
            _ => drop(parent.array_value_or_create(last)?.append(input(&self.value))),
        }
        Some(())
    }
}

/// Our handlers in a group of hooks, or the whole group if it holds none of the user's.
fn our_handlers(group: CstNode, words: &str) -> Vec<CstNode> {
    let handlers = group.as_object().and_then(|group| group.array_value("hooks"));
    let is_ours = |handler: &CstNode| {
        let handler = handler.to_serde_value().unwrap_or_default();
        handler["command"].as_str().is_some_and(|command| command.contains(words))
    };
    let (ours, theirs): (Vec<_>, Vec<_>) =
        handlers.map(|list| list.elements()).unwrap_or_default().into_iter().partition(is_ours);
    if theirs.is_empty() && !ours.is_empty() { vec![group] } else { ours }
}

fn descend(root: &CstObject, path: &[&str]) -> Option<CstNode> {
    let (last, parents) = path.split_last()?;
    let parent = parents.iter().try_fold(root.clone(), |object, key| object.object_value(key))?;
    parent.get(last)?.value()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        // The keys come in alphabetical order. Reversing it puts `matcher` before `hooks` and
        // `type` before `command`, as people write them.
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().rev().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

/// Parses JSON that may have comments, and refuses looser syntax such as trailing commas. No client
/// can read a file with that syntax, so hooks that were added to it would never run.
///
/// Returns the document and its top object.
fn parse(text: &str) -> Result<(CstRootNode, CstObject)> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let document = CstRootNode::parse(text, &options)?;
    let root = document.object_value_or_create().context("it holds no JSON object")?;
    Ok((document, root))
}

/// Returns `text` with those of `entries` added that it lacks.
pub(super) fn merge(text: &str, entries: &[Entry]) -> Result<String> {
    let (document, root) = parse(text)?;
    for entry in entries.iter().filter(|entry| entry.find(&root).is_empty()) {
        entry.add(&root).with_context(|| {
            format!("`{}` cannot be added to what is there", entry.path.join("."))
        })?;
    }
    Ok(document.to_string())
}

/// Returns `text` without `entries`. `original` is the user's file from before `setup`: an entry
/// that it already had is the user's own, and stays.
pub(super) fn strip(text: &str, entries: &[Entry], original: &str) -> Result<String> {
    let (document, root) = parse(text)?;
    let (_, original_root) = parse(original)?;
    let mut has_changed = false;
    for entry in entries.iter().filter(|entry| entry.find(&original_root).is_empty()) {
        let ours = entry.find(&root);
        if ours.is_empty() {
            continue;
        }
        has_changed = true;
        ours.into_iter().for_each(CstNode::remove);
        prune_emptied_parents(&root, &entry.path, &original_root);
    }
    Ok(if has_changed { document.to_string() } else { text.into() })
}

/// Removes the lists and objects along `path` that are now empty, innermost first. One stays if the
/// user's original file had it, or if a comment is left in it.
fn prune_emptied_parents(root: &CstObject, path: &[&str], original_root: &CstObject) {
    let is_syntax = |node: &CstNode| node.is_token() || node.is_whitespace() || node.is_newline();
    for path in (1..=path.len()).rev().map(|length| &path[..length]) {
        if let Some(node) = descend(root, path)
            && descend(original_root, path).is_none()
            && node.children().iter().all(is_syntax)
        {
            node.parent().into_iter().for_each(|property| property.remove());
        }
    }
}
