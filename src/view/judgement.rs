//! Verdicts, survivors and merges as text.

use super::{Page, Render, crew, failed, tasks::headline};
use crate::{
    board::{
        card::State,
        evidence::Trial,
        ids::listed,
        note::Step,
        refusal::{Kind, Refusal},
        verdict::Shortfall,
    },
    ops::{judge::Judged, merge::Merged, read::ROWS},
};

const DIFF_LINES: usize = 12;

/// Each survivor as a small diff: only its changed lines.
pub(super) fn survivors(page: &mut Page, trials: &[Trial]) {
    for trial in trials.iter().take(ROWS) {
        page.line(format!(
            "survived {} {}:{} ({}: {})",
            trial.id, trial.file, trial.line, trial.kind, trial.what
        ));
        short_diff(trial).iter().for_each(|line| page.block(line));
    }
    if let Some(rest @ [_, ..]) = trials.get(ROWS..) {
        page.line(format!("… and {} more survivors (--json)", rest.len()));
    }
}

/// The first lines that a break takes out and puts in.
pub(super) fn short_diff(trial: &Trial) -> Vec<String> {
    let lines = trial.patch.lines().filter(|line| {
        line.starts_with(['+', '-']) && !line.starts_with("+++ ") && !line.starts_with("--- ")
    });
    let more = lines.clone().count().saturating_sub(DIFF_LINES);
    let rest = (more > 0).then(|| format!("… and {more} more lines"));
    lines.take(DIFF_LINES).map(Into::into).chain(rest).collect()
}

impl Render for Judged {
    fn render(&self, page: &mut Page) {
        page.line(headline(&self.detail.task));
        page.line(&self.result);
        page.block(self.output.as_deref().unwrap_or_default());
        if self.step != Step::Reject {
            survivors(page, &self.detail.survivors);
        }
        if let (Step::Waive, State::Submitted) = (self.step, self.detail.task.state) {
            page.hint(next_step(self).1);
        }
    }

    fn refusal(&self) -> Option<Refusal> {
        let (message, hint) = next_step(self);
        failed(message, &hint)
            .filter(|_| self.step == Step::Verify && self.detail.task.state != State::Verified)
    }
}

fn next_step(judged: &Judged) -> (String, String) {
    let (id, state) = (judged.detail.task.id, judged.detail.task.state);
    let reject = format!("git artel reject {id} --reason TEXT");
    match (state, judged.shortfall) {
        (State::Submitted, Some(Shortfall::Survivors(count))) => (
            format!("task {id} is not verified: the tests stay green under {count} of its breaks"),
            format!(
                "send it back with `{reject}`, or accept a survivor with `git artel waive {id} BREAK_ID --reason TEXT`"
            ),
        ),
        (State::Submitted, Some(Shortfall::NoCatch)) => (
            format!("task {id} is not verified: no break was caught"),
            format!(
                "try your own with `git artel verify {id} --replace FILE OLD NEW`, or send it back with `{reject}`"
            ),
        ),
        (State::Submitted, None) => (
            format!("the run of task {id} was inconclusive"),
            format!("run it once more: git artel verify {id}"),
        ),
        _ => (
            format!("task {id} failed its run, and is now {state}"),
            "take the next: git artel verify".into(),
        ),
    }
}

impl Render for Merged {
    fn render(&self, page: &mut Page) {
        self.merged.iter().for_each(|task| page.line(headline(task)));
        for detail in &self.rework {
            page.line(headline(&detail.task));
            page.block(detail.reason.as_deref().unwrap_or_default());
            for red in self.red.iter().filter(|red| red.task == detail.task.id) {
                page.block(&format!("{}\nfull log: {}", red.tail.trim_end(), red.log.display()));
            }
        }
        if let (Some(named), [], []) = (&self.named, &self.merged[..], &self.rework[..]) {
            page.line(headline(&named.task));
        }
        crew::target(page, &self.target);
        if !self.moved_on.is_empty() {
            page.warn(format!("the branch of task {} changed after it was submitted; only the verified commit landed", listed(&self.moved_on)));
        }
    }

    fn refusal(&self) -> Option<Refusal> {
        match (&self.rework[..], &self.named) {
            ([], Some(named)) if named.task.state != State::Merged => Some(Refusal {
                kind: Kind::Refused,
                message: format!(
                    "task {} changed during the gate, and did not land",
                    named.task.id
                ),
                hint: "merge it once it is verified again".into(),
            }),
            ([], _) => None,
            (rework, _) => failed(
                format!("task {} did not land", listed(rework.iter().map(|detail| detail.task.id))),
                "its holder reworks it; nothing more is needed here",
            ),
        }
    }
}
