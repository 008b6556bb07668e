//! Renders what `import` added and skipped, and the plan that `export` prints.

use super::{Page, Render};
use crate::{
    board::{ids::listed, importing::Skipped},
    ops::{
        import::{Exported, Imported},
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
        let mut by_reason = BTreeMap::<&str, Vec<&Skipped>>::new();
        intake
            .skipped
            .iter()
            .for_each(|skipped| by_reason.entry(&skipped.reason).or_default().push(skipped));
        for (reason, skipped) in by_reason {
            let place = |skipped: &&Skipped| {
                skipped.task.map_or(skipped.place.clone(), |task| format!("task {task}"))
            };
            page.line(format!(
                "skipped {} ({reason}): {}",
                skipped.len(),
                listed(skipped.iter().map(place))
            ));
        }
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

impl Render for Exported {
    fn render(&self, page: &mut Page) {
        page.verbatim(&self.yaml);
    }
}
