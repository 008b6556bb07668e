//! Renders the results of the gate's verbs: `hooks`, `allow`, `gate` and `fsck`.

use super::{Page, Render, reply::failed};
use crate::{
    board::{gate::Allowance, refusal::Refusal},
    ops::gate::{Passed, fsck::Checked, hooks::Gate, server::Admitted},
};

impl Render for Gate {
    fn render(&self, page: &mut Page) {
        page.line(match self.trouble() {
            None => "gate: on".into(),
            Some((cause, step)) => format!("gate: off, since {cause}; {step}"),
        });
    }
}

impl Render for Passed {
    fn render(&self, _: &mut Page) {}
}

impl Render for Admitted {
    fn render(&self, page: &mut Page) {
        page.line(format!("{} may move to {}", self.target, self.to.short()));
    }
}

impl Render for Allowance {
    fn render(&self, page: &mut Page) {
        page.line(format!("allowed {}: {}", self.commit.short(), self.reason));
    }
}

impl Render for Checked {
    fn render(&self, page: &mut Page) {
        let around = self.around_gate.iter().map(|arrival| format!("around the gate: {arrival}"));
        let lines: Vec<String> = self.faults.iter().cloned().chain(around).collect();
        let shown = self.limit.rows();
        lines.iter().take(shown).for_each(|line| page.line(line));
        page.omitted(lines.len().saturating_sub(shown));
        if lines.is_empty() {
            page.line(format!("clean; cards checked: {}", self.tasks));
        }
    }

    fn refusal(&self) -> Option<Refusal> {
        let (message, hint) = match (self.faults.len(), self.around_gate.len()) {
            (0, 0) => return None,
            (0, commits) => (
                format!("commits that reached the target around the gate: {commits}"),
                "the owner takes each off the target, or accepts it: git artel allow COMMIT --reason TEXT",
            ),
            (faults, _) => (
                format!("faults in the board: {faults}"),
                "find the change that made them: git log -p refs/artel/board",
            ),
        };
        failed(message, hint)
    }
}
