//! What makes evidence enough to verify a task, and how a verdict decides the task's state.

use super::{
    account::Line,
    card::{Card, State, Submission, TaskKind},
    evidence::{Evidence, Outcome},
    format::Format,
};
use anyhow::{Context, Result};

/// Why evidence does not verify a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    Survivors(usize),
    /// This many lines are neither examined nor waived.
    Unexamined(usize),
    NoCatch,
}

impl Evidence {
    /// What keeps this evidence from verifying a task of this kind; `None` if it is enough.
    pub fn shortfall(&self, kind: TaskKind) -> Option<Shortfall> {
        let needs_a_catch = match self.lines {
            // A test task changes no code, so only a supplied break can show what its tests are
            // worth.
            Some(_) => kind == TaskKind::Test,
            None => kind.has_a_control(),
        };
        let has_catch = self.breaks.iter().any(|row| row.outcome.is_noticed());
        let open_lines = self.lines().filter(|line| line.blocks()).map(Line::count).sum();
        match (self.survivors().count(), open_lines) {
            (0, 0) => (needs_a_catch && !has_catch).then_some(Shortfall::NoCatch),
            (0, lines) => Some(Shortfall::Unexamined(lines)),
            (survivors, _) => Some(Shortfall::Survivors(survivors)),
        }
    }
}

impl Card {
    pub fn shortfall(&self, evidence: &Evidence) -> Option<Shortfall> {
        evidence.shortfall(self.kind)
    }

    pub fn submitted(&self) -> Result<&Submission> {
        self.submission
            .as_ref()
            .with_context(|| format!("the card of task {} has no submission", self.id))
    }

    pub fn apply_waivers(&self, evidence: &mut Evidence) {
        evidence.apply(&self.waivers);
    }

    /// Applies the waivers to the verdict, and lets the verdict decide the state.
    /// Returns the result in a line.
    pub(super) fn apply_verdict(&mut self, mut verdict: Evidence, format: Format) -> String {
        self.apply_waivers(&mut verdict);
        // In format 1, a break that only timed out did not count as a catch.
        let lacks_a_catch = format == Format::FIRST
            && self.kind.has_a_control()
            && verdict.count(Outcome::Caught) == 0;
        let shortfall = self.shortfall(&verdict).or(lacks_a_catch.then_some(Shortfall::NoCatch));
        let tally = verdict.tally();
        let is_verified = shortfall.is_none() && !self.awaits_review;
        self.state = if is_verified { State::Verified } else { State::Submitted };
        let result = match shortfall {
            None if self.awaits_review => format!("in review: {tally}"),
            None if verdict.breaks.is_empty() && verdict.lines().all(|line| !line.waived) => {
                // A caveat may name failures that were set aside.
                let check = if verdict.caveats.is_empty() { "; the check is green" } else { "" };
                format!("verified: no breaks, since there is nothing to break{check}")
            }
            None => format!("verified: {tally}"),
            Some(Shortfall::Unexamined(1)) => format!("not verified: {tally}; 1 line unexamined"),
            Some(Shortfall::Unexamined(lines)) => {
                format!("not verified: {tally}; {lines} lines unexamined")
            }
            Some(_) => format!("not verified: {tally}"),
        };
        self.verdict = Some(verdict);
        result
    }
}
