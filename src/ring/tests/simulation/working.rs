//! A simulated session's work: it does what `next` tells it, and nothing else.

use super::{Night, night::Slow};
use crate::{
    board::{
        Board,
        card::Submission,
        claiming::{Claim, Release},
        evidence::Outcome::{Caught, Survived},
        judging::{Finding, RecordVerdict, Reject, TakeLease},
        landing::{Blame, Land, Landing, SendBack},
        planning::{Draft, EditTask},
        sealed::Envelope,
        submitting::Submit,
        tests::{evidence, submission, words},
    },
    ring::{
        next,
        next::{Action, Job, JobFacts, PlanningNeed},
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
            Job::Idle
            | Job::Done
            | Job::MergeAlone(_)
            | Job::SubmitAgain(_)
            | Job::Plan(
                PlanningNeed::Circle { .. } | PlanningNeed::Standstill | PlanningNeed::NewGoal,
            )
            | Job::Grant(_)
            | Job::Plan(PlanningNeed::EmptyQueue | PlanningNeed::Stranded { .. }) => {
                return None;
            }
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
            Job::Plan(PlanningNeed::Parked(card)) => {
                self.act(nth, EditTask { id: card.id, draft: &Draft::default() }).map(|_| None)?
            }
            Job::Plan(PlanningNeed::Jammed { task, .. }) => {
                self.act(nth, Release { id: task, work: None }).map(|_| None)?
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
            Slow::Writing(id) => {
                let (commit, at) = (self.new_object(), self.now(nth));
                let submission = Submission { commit, at, ..submission(by.as_str(), &[]) };
                self.act(nth, Submit { id, submission: &submission, note: None });
            }
            Slow::Verifying(card) => {
                self.referee.passed.extend(
                    (!is_trouble).then(|| (card.submitted().unwrap().commit.clone(), by.clone())),
                );
                let outcomes = if is_trouble { &[Caught, Survived][..] } else { &[Caught] };
                let finding = Finding::Evidence(evidence(by.as_str(), outcomes));
                self.act(nth, RecordVerdict { leased: &card, finding: &finding, note: None });
            }
            Slow::Merging(landing) if is_trouble => drop(self.act(
                nth,
                SendBack {
                    gated: &landing.tasks[0],
                    reason: "the gate is red",
                    blame: Blame::Task,
                },
            )),
            Slow::Merging(landing) => {
                let landed = self.act(nth, Land { landing: &landing }).flatten();
                self.landings.extend(landed.iter().flatten().map(|_| self.minute));
            }
        }
    }
}
