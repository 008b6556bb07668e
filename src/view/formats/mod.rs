//! A probe's result in the formats that other tools read. Each keeps the probe's exit code and hints.

mod elements;
mod github;
mod sarif;

use super::{Page, Render, Reply, page::safe_json};
use crate::{
    board::{evidence::Trial, refusal::Refusal},
    mutation::region::Region,
    ops::probe::Probed,
};
use serde::Serialize;
use serde_json::Value;

pub fn github(probed: Probed) -> Reply {
    let mut text = Page::default();
    github::annotate(&mut text, &probed);
    Formatted { text: text.printed(0).out, probed }.into()
}

pub fn sarif(probed: Probed) -> Reply {
    json(&sarif::log(&probed), probed)
}

/// `regions` go with the probe's trials.
pub fn elements(probed: Probed, regions: &[Region]) -> Reply {
    json(&elements::report(&probed, regions), probed)
}

fn json(document: &Value, probed: Probed) -> Reply {
    Formatted { text: safe_json(document.to_string()) + "\n", probed }.into()
}

/// What a survivor means, in a sentence that stands alone.
fn headline(survivor: &Trial) -> String {
    match survivor.kind.is_about_tests() {
        true => format!("The tests have changed: {}", survivor.what),
        false => format!("The tests stay green under this break: {}", survivor.what),
    }
}

#[derive(Serialize)]
struct Formatted {
    #[serde(flatten)]
    probed: Probed,
    #[serde(skip)]
    text: String,
}

impl Render for Formatted {
    fn render(&self, page: &mut Page) {
        page.verbatim(&self.text);
        super::experiment::hint_at_untried(page, &self.probed);
    }

    fn refusal(&self) -> Option<Refusal> {
        self.probed.refusal()
    }
}
