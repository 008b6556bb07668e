//! A simulated session's work: it does what `next` tells it, and nothing else.

use super::{Night, night::Slow, planning::file};
use crate::{
    board::{
        Board,
        card::Submission,
        claiming::{Claim, WidenScope},
        evidence::Outcome::{Caught, Survived},
        ids::TaskId,
        judging::{EndLease, Finding, RecordVerdict, Reject, TakeLease},
        landing::{Blame, Land, Landing, SendBack},
        sealed::Envelope,
        submitting::Submit,
        tests::{evidence, submission, words},
        wanting::WantFiles,
    },
    ring::{
        next,
        next::{Action, Job, JobFacts},
        owner::Escalate,
        question::{Asked, Ballot},
        takeover::{Resume, may_resume},
        tests::asked,
        voting::{Ask, Vote},
    },
};

const VERIFY_MINUTES: u32 = 4;
const GATE_MINUTES: u32 = 2;

impl Night {
    pub fn work(&mut self, nth: usize, mut stale: Option<&Board>) {
        if nth == 0 && self.script.asks_at == Some(self.minute) {
            let options = words(&["a", "b"]);
            self.act(nth, Ask { asked: &Asked { options, ..asked() }, panel: &[] });
        }
        match self.sessions[nth].busy.take() {
            Some((slow, left @ 2..)) => return self.sessions[nth].busy = Some((slow, left - 1)),
            Some((slow, _)) => self.finish(nth, slow),
            None => {}
        }
        let name = self.script.crew[nth].name.clone();
        let is_merging =
            self.sessions.iter().any(|session| matches!(session.busy, Some((Slow::Merging(_), _))));
        // Across clones nobody can see the other's merge, so a racing night does not look.
        if may_resume(&self.board, &name).unwrap() && (self.script.races || !is_merging) {
            self.act(nth, Resume);
        }
        loop {
            let board = stale.take().unwrap_or(&self.board);
            let facts = JobFacts {
                unread_mail: (board.posted(&name).unwrap() > self.sessions[nth].letters_read)
                    .then(|| self.now(nth)),
                ..JobFacts::default()
            };
            let job = self.as_session(nth, &self.sessions[nth].watch, |actor| {
                next::job(board, actor, &facts).unwrap()
            });
            if self.start(nth, job).is_none() || self.sessions[nth].busy.is_some() {
                return;
            }
        }
    }

    /// `None` ends the session's minute.
    fn start(&mut self, nth: usize, job: Job) -> Option<()> {
        let slow = match job {
            Job::Idle | Job::Done => return None,
            Job::Grant(_) | Job::MergeAlone(_) | Job::SubmitAgain(_) => unreachable!("{job:?}"),
            Job::Plan(need) => self.plan(nth, need).map(|()| None)?,
            Job::Read => {
                self.sessions[nth].letters_read += 1;
                None
            }
            Job::Vote(question) => {
                let option = question.asked.options
                    [usize::from(self.script.races && self.rng.bool())]
                .clone();
                let seal = self
                    .ballots
                    .put_sealed(Envelope {
                        salt: nth.to_string(),
                        content: Ballot { option, reason: "why".into() },
                    })
                    .unwrap();
                let ballots = self.ballots.clone();
                self.act(
                    nth,
                    Vote { id: question.id, seal: &seal, open: &|_, seal| ballots.unseal(seal) },
                )
                .map(|_| None)?
            }
            Job::On(Action::Judge, card) => self
                .act(nth, Reject { seen: &card, reason: "unguarded", note: None })
                .map(|_| None)?,
            Job::On(Action::Verify, card) => Some((
                Slow::Verifying(Box::new(self.act(nth, TakeLease { id: Some(card.id) })?)),
                VERIFY_MINUTES,
            )),
            Job::On(_, card) => {
                self.act(nth, Claim { id: Some(card.id) })?;
                self.project.rebase(card.id);
                Some((Slow::Writing(card.id), self.script.task(card.id).minutes))
            }
            Job::Merge(tasks) => {
                let after = self.board.ledger().unwrap().landed.clone();
                Some((
                    Slow::Merging(Landing {
                        after,
                        tip: self.new_object(),
                        tasks,
                        pushed: None,
                        what: String::new(),
                        note: self.new_object(),
                        on_target: [].into(),
                        replaced: None,
                    }),
                    GATE_MINUTES,
                ))
            }
        };
        self.sessions[nth].busy = slow;
        Some(())
    }

    fn finish(&mut self, nth: usize, slow: Slow) {
        let (by, is_trouble) =
            (self.script.crew[nth].name.clone(), self.rng.u32(0..100) < self.script.trouble);
        match slow {
            Slow::Writing(id) if self.script.task(id).needs_the_owner => {
                drop(self.act(nth, Escalate { text: "May I deploy?", task: Some(id), work: None }))
            }
            Slow::Writing(id) => self.hand_in(nth, id),
            Slow::Verifying(card) if !self.run_tests(nth, std::slice::from_ref(&card)) => {
                self.act(nth, EndLease { id: card.id, why: "the environment failed" });
            }
            Slow::Verifying(card) => {
                self.referee.passed.extend(
                    (!is_trouble).then(|| (card.submitted().unwrap().commit.clone(), by.clone())),
                );
                let outcomes = if is_trouble { &[Caught, Survived][..] } else { &[Caught] };
                let finding = Finding::Evidence(evidence(by.as_str(), outcomes));
                self.act(
                    nth,
                    RecordVerdict {
                        leased: &card,
                        finding: &finding,
                        awaits_review: false,
                        note: None,
                    },
                );
            }
            Slow::Merging(landing) => self.merge(nth, &landing, is_trouble),
        }
    }

    fn hand_in(&mut self, nth: usize, id: TaskId) {
        let (by, card) = (self.script.crew[nth].name.clone(), self.board.card(id).unwrap());
        let globs = &Vec::from_iter(self.script.task(id).also_needs.map(file));
        if card.is_held_by(&by) && self.act(nth, WidenScope { id, globs }).is_none() {
            return drop(self.act(nth, WantFiles { id, globs, work: None }));
        }
        if !self.run_tests(nth, &[self.board.card(id).unwrap()]) {
            return;
        }
        let is_the_mend =
            self.board.health().unwrap().red.as_ref().is_some_and(|red| red.mend == id);
        if is_the_mend && !self.is_base_red() {
            return self.record_base(nth);
        }
        let (commit, at) = (self.new_object(), self.now(nth));
        let submission = Submission { commit, at, ..submission(by.as_str(), &[]) };
        self.act(nth, Submit { id, submission: &submission, note: None });
    }

    fn merge(&mut self, nth: usize, landing: &Landing, is_trouble: bool) {
        let cards = &landing.tasks;
        if let Some(gated) = self.lock_conflict(cards) {
            self.referee.count("lock conflict");
            return drop(
                self.act(nth, SendBack { gated, reason: "the lock file", blame: Blame::Nobody }),
            );
        }
        if !self.run_tests(nth, cards) {
            return;
        }
        let at_fault = cards.iter().find(|card| self.script.task(card.id).never_merges);
        if let Some(gated) = at_fault.or(cards.first().filter(|_| is_trouble)) {
            return drop(
                self.act(nth, SendBack { gated, reason: "the gate is red", blame: Blame::Task }),
            );
        }
        if let Some(landed) = self.act(nth, Land { landing }).flatten() {
            self.landings.extend(landed.iter().map(|_| self.minute));
            landed.iter().for_each(|card| self.take_in(card));
            self.record_base(nth);
        }
    }
}
