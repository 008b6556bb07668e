//! Renders the results of `setup` and `doctor`.

use super::{Page, Render, reply::failed};
use crate::{
    board::{ids::listed, refusal::Refusal},
    ops::{
        doctor::{Diagnosis, Level},
        setup::SetUp,
    },
};

impl Render for SetUp {
    fn render(&self, page: &mut Page) {
        let (client, changed) = (self.client, listed(&self.changed));
        page.line(match (self.removed, changed.is_empty()) {
            (false, false) => format!("{client}: added to {changed}"),
            (false, true) => format!("{client}: already set up"),
            (true, false) => format!("{client}: taken out of {changed}"),
            (true, true) => format!("{client}: nothing to remove from the main checkout"),
        });
        if self.trees > 0 {
            page.line(format!("sessions' trees brought into line: {}", self.trees));
        }
        if !self.to_commit.is_empty() {
            let files = listed(&self.to_commit);
            page.hint(format!("commit {files}: sessions get tracked files only by a commit"));
        }
        if !self.removed {
            page.hint(client.dialect().advice);
        }
    }
}

impl Render for Diagnosis {
    fn render(&self, page: &mut Page) {
        for finding in &self.findings {
            let (first, rest) = finding.text.split_once('\n').unwrap_or((&finding.text, ""));
            page.line(format!("{:8} {}: {first}", finding.level, finding.check));
            rest.lines().for_each(|line| page.line(format!("{:9}| {line}", "")));
            finding.fix.iter().for_each(|fix| page.line(format!("{:9}fix: {fix}", "")));
        }
    }

    fn refusal(&self) -> Option<Refusal> {
        let problems = self.findings.iter().filter(|finding| finding.level == Level::Problem);
        let problems = listed(problems.map(|finding| finding.check.clone()));
        failed(
            format!("the night could stall on: {problems}"),
            "apply each fix, and run this again",
        )
        .filter(|_| !problems.is_empty())
    }
}
