//! Renders the results of the verbs that plan work, such as `add` and `drop`.

use super::{Page, Render};
use crate::{
    board::{ids::listed, scope::Glob},
    ops::plan::{Added, Dropped, Numbered, Stored},
};

impl Render for Stored {
    fn render(&self, page: &mut Page) {
        let task = &self.task;
        task.render(page);
        let scope = Vec::from_iter(task.scope.iter().map(Glob::as_str)).join(", ");
        page.line(format!("scope: {}", if scope.is_empty() { "none" } else { &scope }));
        if !task.after.is_empty() {
            page.line(format!("after: {}", listed(&task.after)));
        }
        page.line(format!("kind: {}", task.kind));
        page.line(format!("priority: {}", task.priority));
        self.checks.iter().for_each(|check| page.line(format!("check: {check}")));
        if !self.unmatched.is_empty() {
            let globs = listed(self.unmatched.iter().map(|glob| format!("'{glob}'")));
            page.hint(format!("no file matches {globs} yet; that is fine for new files"));
        }
    }
}

impl Render for Added {
    fn render(&self, page: &mut Page) {
        self.stored.render(page);
        self.numbers.iter().for_each(|(counter, number)| page.line(format!("{counter}: {number}")));
        for related in &self.related {
            page.hint(format!(
                "task {} merged recently on the same files: {}",
                related.id, related.title
            ));
        }
    }
}

impl Render for Dropped {
    fn render(&self, page: &mut Page) {
        self.task.render(page);
        if !self.strands.is_empty() {
            page.warn(format!(
                "task {} waits for it; drop that too, or run: git artel edit ID --no-after",
                listed(&self.strands)
            ));
        }
    }
}

impl Render for Numbered {
    fn render(&self, page: &mut Page) {
        page.line(&self.text);
    }
}
