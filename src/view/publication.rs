//! Renders the result of `publish`.

use super::{Page, Render, crew, report::some_tasks};
use crate::{
    board::{
        ids::listed,
        refusal::{Kind, Refusal},
    },
    ops::publish::{Heard, Outcome, Publication, RequestRow},
};

impl Render for Publication {
    fn render(&self, page: &mut Page) {
        let row = |it: &RequestRow| {
            let tasks = if it.tasks.is_empty() { "no task".into() } else { some_tasks(&it.tasks) };
            [it.outcome.to_string(), it.url.clone().unwrap_or(it.branch.clone()), tasks]
        };
        page.table(&Vec::from_iter(self.requests.iter().map(row)));
        if self.requests.is_empty() {
            page.line("no pull request is open");
        }
        for Heard { number, by, tasks } in &self.heard {
            let asked = format!("{by} requested changes on pull request {number}");
            match listed(tasks).as_str() {
                "" => page.line(format!("{asked}, but has no write access, so no agent is told")),
                tasks => page.line(format!("{asked}; they go to task {tasks}")),
            }
        }
        crew::target(page, &self.target);
        if self.requests.iter().any(|it| it.outcome == Outcome::Closed) {
            page.hint("a closed pull request waits for your word: git artel owner");
        }
        if self.heard.iter().any(|it| !it.tasks.is_empty()) {
            page.hint("have the crew do that with `git artel up`, and then publish again");
        }
    }

    fn refusal(&self) -> Option<Refusal> {
        let diverged = self.requests.iter().find(|it| it.outcome == Outcome::Diverged)?;
        let branch = &diverged.branch;
        Some(Refusal {
            kind: Kind::Refused,
            message: format!("someone else has pushed to {branch}, so it was left as it is"),
            hint: "merge its pull request as it is, and what has landed since goes into a new one; or, if those commits can go, close it and delete the branch".into(),
        })
    }
}
