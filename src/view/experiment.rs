//! Probes and replays as text.

use super::{Page, Render, failed, judgement::survivors};
use crate::{
    board::{evidence::Outcome, refusal::Refusal},
    ops::{
        probe::Probed,
        replay::{Difference, Replayed},
    },
};

impl Render for Probed {
    fn render(&self, page: &mut Page) {
        page.line(format!(
            "{}..{}: {}",
            self.base.short(),
            self.commit.short(),
            self.evidence.tally()
        ));
        survivors(page, &self.survivors);
        if self.evidence.untried > 0 {
            page.hint("try more with --max-breaks N or --budget DURATION");
        }
    }

    fn refusal(&self) -> Option<Refusal> {
        let is_proven = self.evidence.breaks.is_empty() || self.evidence.count(Outcome::Caught) > 0;
        match (&self.inconclusive, self.survivors.len()) {
            (Some(why), _) => failed(format!("the check is flaky: {why}"), "run the probe again"),
            (None, 0) if is_proven => None,
            (None, 0) => {
                failed("no break was caught".into(), "try your own with --replace FILE OLD NEW")
            }
            (None, count) => failed(
                format!("the tests do not guard all of this change: {count} survived"),
                "add a test that fails under each survivor, commit, and probe again",
            ),
        }
    }
}

impl Render for Replayed {
    fn render(&self, page: &mut Page) {
        let verdict = if self.differences.is_empty() { ", as recorded" } else { "" };
        page.line(format!("{}: {}{verdict}", self.commit.short(), self.evidence.tally()));
        for Difference { id, file, line, recorded, now } in &self.differences {
            page.line(format!("{id} {file}:{line} was {recorded}, now {now}"));
        }
    }

    fn refusal(&self) -> Option<Refusal> {
        let count = self.differences.len();
        let message = format!("the replay differs from the note in {count} of its breaks");
        failed(message, "no verdict was changed; look for a flaky test or a different environment")
            .filter(|_| count > 0)
    }
}
