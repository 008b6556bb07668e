//! Gives the items of spec-kit's `tasks.md`, a checklist, their order and their scopes. Tasks run in the
//! order of the file, but those in a row that are marked `[P]` may run side by side.

use super::item::{Item, Reference, Status};
use crate::board::{pattern::pattern, scope::Glob};
use std::collections::HashMap;

fn title(item: &Item) -> &str {
    item.draft.title.as_deref().unwrap_or_default()
}

/// The id with which a task's line starts, such as `T012`.
fn id(item: &Item) -> Option<&str> {
    Some(pattern!(r"(?i)^[\W_]*(T\d{3,}[a-z]?)(?:\b|_)").captures(title(item))?.get(1)?.as_str())
}

/// Whether most items that are not nested start with a task's id.
pub(super) fn is_its_list(items: &[Item]) -> bool {
    let outer = items.iter().filter(|item| item.parent.is_none());
    outer.clone().filter(|item| id(item).is_some()).count() * 2 > outer.count()
}

/// `sections` numbers, for each item, the heading that it stands under.
pub(super) fn arrange(items: &mut [Item], sections: &[usize]) {
    // A step is one task, or a row of parallel ones. `earlier` is what the present step waits for.
    let (mut earlier, mut step) = (Vec::<usize>::new(), Vec::<usize>::new());
    let (mut by_id, mut open_row) = (HashMap::new(), None);
    for nth in (0..items.len()).filter(|nth| items[*nth].parent.is_none()).collect::<Vec<_>>() {
        let is_parallel = pattern!(r"(?i)\[P\]").is_match(title(&items[nth]));
        let row = is_parallel.then_some(sections[nth]);
        if row.is_none() || row != open_row {
            step.retain(|other| items[*other].status != Status::Done);
            // A finished step waits for nothing, so what comes after it waits in its place.
            if !step.is_empty() {
                earlier = std::mem::take(&mut step);
            }
        }
        open_row = row;
        let named = pattern!(r"(?i)\b(depends on|after|requires)\b[^)]*").find(title(&items[nth]));
        let named =
            pattern!(r"(?i)\bT\d{3,}[a-z]?\b").find_iter(named.map_or("", |it| it.as_str()));
        let named = named.filter_map(|it| by_id.get(&it.as_str().to_uppercase()));
        let keys = earlier.iter().chain(named).filter_map(|other| items[*other].key.as_deref());
        items[nth].after = keys.map(Reference::exact).collect();
        items[nth].draft.scope = Some(paths(title(&items[nth])));
        by_id.extend(id(&items[nth]).map(|id| (id.to_uppercase(), nth)));
        step.push(nth);
    }
}

/// The files and folders that a task's line names. A word counts if it has a slash, and ends in a
/// file's extension or in a slash. That leaves out `/login`, `and/or` and the plan's own documents.
fn paths(text: &str) -> Vec<Glob> {
    let path = pattern!(r"^(?:[\w.@\[\]()-]+/)+([\w.@\[\]-]*\.[A-Za-z]\w*)?$");
    let words = text.split(|c: char| c.is_whitespace() || "`'\",;*".contains(c));
    let words = words.map(|word| word.trim_start_matches('(').trim_end_matches([')', '.', ':']));
    let paths = words.map(|word| word.trim_start_matches("./")).filter(|word| path.is_match(word));
    let glob = |path: &str| path.strip_suffix('/').map_or_else(|| Glob::file(path), Glob::folder);
    let paths = paths.filter(|path| !path.starts_with("specs/"));
    paths.filter_map(|path| glob(path).as_str().parse().ok()).collect()
}
