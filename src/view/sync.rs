//! Renders what `sync` did with a shared board.

use super::{Page, Render, crew};
use crate::ops::{
    read::ROWS,
    sync::{Outcome, Synced},
};

impl Render for Synced {
    fn render(&self, page: &mut Page) {
        let remote = &self.remote;
        page.line(match self.outcome {
            Outcome::Shared => format!("shared the board: {remote} decides from now on"),
            Outcome::Adopted => format!("adopted the board on {remote}"),
            Outcome::Recovered => format!("recovered the board on {remote}"),
            Outcome::Synced => format!("in step with {remote}"),
        });
        let set_aside = self.recovered.as_ref().map_or(&[][..], |recovered| &recovered.set_aside);
        if !set_aside.is_empty() {
            page.line(format!(
                "kept, but no longer counted: {}",
                super::report::counted(set_aside.len(), "write")
            ));
            set_aside.iter().take(ROWS).for_each(|subject| page.block(subject));
        }
        crew::target(page, &self.target);
        self.gate.iter().for_each(|gate| gate.render(page));
        match self.outcome {
            Outcome::Shared => page.hint("in each other clone, run: git artel sync"),
            Outcome::Adopted => page.hint("in each agent's window, run: git artel join"),
            Outcome::Recovered | Outcome::Synced => {}
        }
    }
}
