//! Renders what `import` added and skipped, and the plan that `export` prints.

use super::{Page, Render};
use crate::{
    board::{ids::listed, importing::Skipped},
    ops::{
        import::{Exported, Imported},
        import_differences::Differing,
        read::ROWS,
    },
};
use std::collections::BTreeMap;

impl Render for Imported {
    fn render(&self, page: &mut Page) {
        let intake = &self.intake;
        let ids = intake
            .first
            .map(|first| format!(", as {first} to {}", first.0 as usize + intake.added - 1))
            .unwrap_or_default();
        let (verb, tasks) = (
            if self.dry_run { "would add" } else { "added" },
            if intake.added == 1 { "task" } else { "tasks" },
        );
        page.line(format!(
            "{verb} {} {tasks} from {}{ids}; {} finished already",
            intake.added, self.format, intake.finished
        ));
        by_reason(page, "held back", &intake.held_back);
        by_reason(page, "skipped", &intake.skipped);
        if !intake.held_back.is_empty() {
            page.hint(
                "what is held back is parked; the owner opens a task with: git artel edit ID",
            );
        }
        self.render_differences(page);
        if !intake.dangling.is_empty() {
            page.line("these dependencies point nowhere, and are left out:");
        }
        intake.dangling.iter().take(ROWS).for_each(|lost| {
            page.block(&format!("task {} ({}) after {}", lost.task, lost.place, lost.after))
        });
        if let Some(rest @ [_, ..]) = intake.dangling.get(ROWS..) {
            page.block(&format!("… and {} more (--json)", rest.len()));
        }
    }
}

impl Imported {
    fn render_differences(&self, page: &mut Page) {
        let verb = match (self.update, self.dry_run) {
            (true, false) => "updated",
            (true, true) => "would update",
            (false, _) => "changed at the source:",
        };
        for Differing { task, changed, kept, why_kept } in self.differences.iter().take(ROWS) {
            let changed = (!changed.is_empty()).then(|| format!("{verb} {}", listed(changed)));
            let kept = why_kept.map(|why| format!("kept its own {} ({why})", listed(kept)));
            page.line(format!(
                "task {task}: {}",
                Vec::from_iter(changed.into_iter().chain(kept)).join("; ")
            ));
        }
        if let Some(rest @ [_, ..]) = self.differences.get(ROWS..) {
            page.line(format!("… and {} more differ (--json)", rest.len()));
        }
        if !self.update && self.differences.iter().any(|it| !it.changed.is_empty()) {
            page.hint("to bring these changes, import again with --update");
        }
    }
}

/// A line for each reason, with the tasks or places that it applies to.
fn by_reason(page: &mut Page, what: &str, all: &[Skipped]) {
    let mut groups = BTreeMap::<&str, Vec<String>>::new();
    for Skipped { place, reason, task } in all {
        groups
            .entry(reason)
            .or_default()
            .push(task.map_or(place.clone(), |it| format!("task {it}")));
    }
    for (reason, places) in groups.iter().take(ROWS) {
        page.line(format!("{what} {} ({reason}): {}", places.len(), listed(places)));
    }
    if groups.len() > ROWS {
        page.line(format!("… and more are {what} (--json)"));
    }
}

impl Render for Exported {
    fn render(&self, page: &mut Page) {
        page.verbatim(&self.yaml);
    }
}
