//! Prints a probe's result in a format that another tool reads, for `probe --format`. Each format
//! keeps the probe's exit code and hints.

mod elements;
mod github;
mod sarif;

use super::{Page, Render, Reply, page::safe_json};
use crate::{board::refusal::Refusal, mutation::region::Region, ops::probe::Probed};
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

/// `regions` has the place in the source of each of the probe's trials, in the same order.
pub fn elements(probed: Probed, regions: &[Region]) -> Reply {
    json(&elements::report(&probed, regions), probed)
}

fn json(document: &Value, probed: Probed) -> Reply {
    Formatted { text: safe_json(document.to_string()) + "\n", probed }.into()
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
