//! Reads a Markdown checklist. Each checkbox is a task, the text indented below it is its body, and
//! a checkbox with others nested below it waits for them.

use super::{
    item::{Binding, Item, Reference, Status},
    linking::link,
    reading::{Reading, invalid},
    spec_kit,
};
use crate::board::{index::folded, planning::Draft};
use anyhow::Result;
use std::collections::HashMap;

pub(super) fn is_checklist(text: &str) -> bool {
    text.lines().any(|line| checkbox(line).is_some())
        && !text.lines().any(|line| line.trim_start_matches([' ', '-']).starts_with("title:"))
}

/// If the line is a checkbox, returns whether it is ticked, and the text after it.
fn checkbox(line: &str) -> Option<(bool, &str)> {
    let rest = line
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .trim_start_matches(['-', '*', '+', '.', ')', '•']);
    let (mark, title) = rest.trim_start().strip_prefix('[')?.split_once(']')?;
    let is_ticked = mark.trim().eq_ignore_ascii_case("x");
    ((is_ticked || mark.trim().is_empty()) && !title.starts_with(['(', ':']))
        .then_some((is_ticked, title.trim()))
}

pub(super) fn read(text: &str) -> Result<Reading> {
    let mut items: Vec<Item> = Vec::new();
    // `groups` has, for each item, the title of its parent or else its heading. `open` has the
    // indent and index of each checkbox that encloses the present line.
    let (mut groups, mut open) = (Vec::new(), Vec::<(usize, usize)>::new());
    let (mut heading, mut hidden_until) = ("", None);
    // For each item, the line of its heading.
    let (mut sections, mut heading_line) = (Vec::new(), 0);
    for (number, line) in (1..).zip(text.lines()) {
        let content = line.trim();
        let indent =
            line[..line.len() - line.trim_start().len()].replace('\t', "    ").chars().count();
        let is_hidden = hidden_until.is_some();
        hidden_until = match hidden_until {
            Some(end) => (!content.contains(end)).then_some(end),
            None if content.starts_with("<!--") && !content.contains("-->") => Some("-->"),
            None => ["```", "~~~"]
                .into_iter()
                .find(|fence| content.starts_with(fence) && content.matches(fence).count() == 1),
        };
        if !content.is_empty() {
            open.retain(|(outer, _)| *outer < indent);
        }
        let parent = open.last().map(|(_, nth)| *nth);
        match (checkbox(line).filter(|_| !is_hidden), parent) {
            (Some((_, "")), _) => {
                return Err(invalid(&format!("line {number}"), "the box has no text"));
            }
            (Some((is_done, title)), _) => {
                groups.push(
                    parent.and_then(|nth| items[nth].draft.title.clone()).unwrap_or(heading.into()),
                );
                open.push((indent, items.len()));
                let draft = Draft { title: Some(title.into()), ..Draft::default() };
                let (key, parent) =
                    (Some(key(items.len())), parent.map(|nth| Reference::exact(&key(nth))));
                items.push(Item {
                    place: format!("line {number}"),
                    key,
                    draft,
                    status: Status::done_if(is_done),
                    after: Vec::new(),
                    parent,
                    binds_children: Binding::Dependencies,
                });
                sections.push(heading_line);
            }
            (None, Some(nth)) => {
                *items[nth].draft.body.get_or_insert_default() += &format!("{}\n", line.trim_end())
            }
            (None, None) if !is_hidden && content.starts_with('#') => {
                (heading, heading_line) = (content.trim_matches(['#', ' ']), number)
            }
            (None, None) => {}
        }
    }
    let is_spec_kits = spec_kit::is_its_list(&items);
    if is_spec_kits {
        spec_kit::arrange(&mut items, &sections);
    }
    let mut uses = HashMap::<String, u32>::new();
    items
        .iter()
        .flat_map(|item| &item.draft.title)
        .for_each(|title| *uses.entry(folded(title)).or_default() += 1);
    for (Item { draft, .. }, group) in items.iter_mut().zip(groups) {
        draft.body = draft.body.as_deref().map(dedented);
        // "Write tests" under two features is two tasks, and each title must say which.
        if let Some(title) =
            draft.title.as_mut().filter(|title| uses[&folded(title)] > 1 && !group.is_empty())
        {
            *title = format!("{group}: {title}");
        }
    }
    link(
        if is_spec_kits { "a spec-kit task list" } else { "a Markdown checklist" },
        None,
        items,
        Vec::new(),
    )
}

/// The key of the nth item. It starts with a line break, so that it never equals a title.
fn key(nth: usize) -> String {
    format!("\n{nth}")
}

fn dedented(body: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let least = body.lines().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    body.lines()
        .map(|line| line.get(least..).unwrap_or_default())
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .into()
}
