//! Renders the results of `verify`, `waive`, `reject` and `merge`. When a task is not verified or
//! did not land, it also words the error and the hint.

use super::{Page, Render, crew, findings, reply::failed, tasks::headline};
use crate::{
    board::{
        card::State,
        ids::listed,
        note::Step,
        refusal::{Kind, Refusal},
        verdict::Shortfall,
    },
    ops::{judge::Judged, merge::Merged},
};

impl Render for Judged {
    fn render(&self, page: &mut Page) {
        page.line(headline(&self.detail.task));
        page.line(&self.result);
        self.background.iter().for_each(|fact| page.line(fact));
        page.block(self.output.as_deref().unwrap_or_default());
        if let Some(evidence) =
            self.detail.task.evidence.as_ref().filter(|_| self.step != Step::Reject)
        {
            findings::account(page, evidence);
            findings::list(page, Some(evidence), &self.detail.survivors);
        }
        if self.step == Step::Verify && self.detail.survivors.iter().any(|trial| trial.off_task) {
            page.hint("a survivor outside the task blocks nothing; the coordinator is asked for a new task");
        }
        if self.in_review && self.shortfall.is_none() {
            let id = self.detail.task.id;
            page.hint(format!("it is verified when the observer's turn ends; until then, add breaks with: git artel verify {id} --replace FILE OLD NEW"));
        } else if let (Step::Waive, State::Submitted) = (self.step, self.detail.task.state) {
            page.hint(next_step(self).1);
        }
    }

    fn refusal(&self) -> Option<Refusal> {
        let (message, hint) = next_step(self);
        let has_passed = self.detail.task.state == State::Verified
            || (self.in_review && self.shortfall.is_none());
        failed(message, &hint).filter(|_| self.step == Step::Verify && !has_passed)
    }
}

fn next_step(judged: &Judged) -> (String, String) {
    let (id, state) = (judged.detail.task.id, judged.detail.task.state);
    let reject = format!("git artel reject {id} --reason TEXT");
    let evidence = judged.detail.task.evidence.as_ref();
    let not_verified = format!(
        "task {id} is not verified: {}",
        evidence.map(|it| it.objections()).unwrap_or_default()
    );
    match (state, judged.shortfall) {
        (State::Submitted, Some(_)) if evidence.is_some_and(|it| it.untried > 0) => {
            (not_verified, format!("go on with the breaks that are untried: git artel verify {id}"))
        }
        (State::Submitted, Some(Shortfall::Unexamined(_))) => (
            not_verified,
            format!(
                "break those lines yourself with `git artel verify {id} --replace FILE OLD NEW`, accept them with `git artel waive {id} ID --reason TEXT`, or send it back with `{reject}`"
            ),
        ),
        (State::Submitted, Some(Shortfall::Survivors(_))) => (
            not_verified,
            format!(
                "send it back with `{reject}`, or accept a finding with `git artel waive {id} BREAK_ID --reason TEXT`"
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
        if !self.known_failures.is_empty() {
            page.line(format!("still failing, as on the base: {}", listed(&self.known_failures)));
        }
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
