//! Renders the results of the verbs that plan work, such as `add` and `drop`.

use super::{Page, Render};
use crate::{
    board::ids::listed,
    ops::plan::{Added, Dropped, Numbered},
};

impl Render for Added {
    fn render(&self, page: &mut Page) {
        self.task.render(page);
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
