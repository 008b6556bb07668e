//! Renders the results of `probe` and `verify --replay`, and decides when they exit with a failure.

use super::{Page, Render, findings, reply::failed};
use crate::{
    board::{refusal::Refusal, verdict::Shortfall},
    ops::{
        probe::Probed,
        replay::{Difference, Replayed},
    },
};

impl Render for Probed {
    fn render(&self, page: &mut Page) {
        let task = self.task.map(|id| format!("task {id}, ")).unwrap_or_default();
        let (base, commit) = (self.base.short(), self.commit.short());
        page.line(format!("{task}{base}..{commit}: {}", self.evidence.tally()));
        if self.is_check_found {
            page.line(format!("check: {}", self.check));
        }
        findings::account(page, &self.evidence);
        findings::list(page, Some(&self.evidence), &self.survivors);
        hint_at_untried(page, self);
        if self.task.is_none()
            && self.evidence.breaks.is_empty()
            && self.evidence.lines().next().is_none()
        {
            page.hint("nothing was broken, so this says nothing of your tests; to judge new tests, probe a range that also holds the code that they guard");
        }
    }

    fn refusal(&self) -> Option<Refusal> {
        let objections = self.evidence.objections();
        match (&self.inconclusive, self.evidence.shortfall(self.kind)) {
            (Some(why), _) => failed(format!("the check is flaky: {why}"), "run the probe again"),
            (None, None) => None,
            (None, Some(Shortfall::NoCatch)) => {
                failed("no break was caught".into(), "try your own with --replace FILE OLD NEW")
            }
            (None, Some(Shortfall::Unexamined(_))) => {
                failed(objections, "break those lines yourself with --replace FILE OLD NEW")
            }
            (None, Some(Shortfall::Survivors(_))) => {
                // Outside a task, a bare `probe` would see only the commit that adds the test.
                let again = match self.task {
                    Some(_) => "probe again".into(),
                    None => format!("probe {}..HEAD", self.base.short()),
                };
                failed(
                    objections,
                    &format!("add a test that fails under each survivor, commit, and {again}"),
                )
            }
        }
    }
}

pub(super) fn hint_at_untried(page: &mut Page, probed: &Probed) {
    if probed.evidence.untried > 0 {
        page.hint("try more with --max-breaks N or --budget DURATION");
    }
}

impl Render for Replayed {
    fn render(&self, page: &mut Page) {
        let verdict = if self.differences.is_empty() { ", as recorded" } else { "" };
        page.line(format!("{}: {}{verdict}", self.commit.short(), self.evidence.tally()));
        findings::account(page, &self.evidence);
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
