//! A shared board as text: what `sync` did, and how old a copy is.

use super::{Format, Page, Render, Reply, crew, page::safe_json};
use crate::{
    board::span::Span,
    ops::{
        read::ROWS,
        sync::{Outcome, Synced},
    },
    store::remote::Age,
};
use std::time::Duration;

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

impl Reply {
    /// Adds how old the board was: on stderr, or as the field `remote` of a JSON object.
    pub fn dated(self, age: Age) -> Reply {
        Reply::new(move |format| {
            let mut printed = self.print(format);
            if format == Format::Text {
                printed.err += &notice(&age).printed(0).err;
            } else if let Some(fields) = printed.out.strip_suffix("}\n")
                && let Ok(age) = serde_json::to_string(&age)
            {
                let comma = if fields == "{" { "" } else { "," };
                let end = format!("{comma}\"remote\":{}}}\n", safe_json(age));
                printed.out.replace_range(fields.len().., &end);
            }
            printed
        })
    }
}

fn notice(Age { name, age, trouble }: &Age) -> Page {
    let mut page = Page::default();
    let when = age.map_or("some time".into(), |age| Span(Duration::from_secs(age)).to_string());
    match trouble {
        None => page.hint(format!("as of {when} ago on {name}; for the newest: git artel sync")),
        Some(trouble) => page.warn(format!(
            "as of {when} ago on {name}, and what sessions write here is queued: {trouble}"
        )),
    }
    page
}
