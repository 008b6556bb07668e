//! A session's work: it does what `next` tells it, and nothing else.

use super::Night;
use crate::{
    board::{
        Board,
        card::{Card, Submission},
        evidence::Outcome::{Caught, Survived},
        ids::TaskId,
        landing::Landing,
        planning::Draft,
        sealed::Envelope,
        tests::{evidence, submission, words},
        verdict::Finding,
    },
    ring::{
        next::{Action, Desk, Gap, Job},
        question::{Asked, Ballot},
        tests::asked,
    },
};

const VERIFY_MINUTES: u32 = 4;
const GATE_MINUTES: u32 = 2;

pub enum Slow {
    Writing(TaskId),
    Verifying(Box<Card>),
    Merging(Landing),
}

impl Night {
    pub fn work(&mut self, nth: usize, mut stale: Option<&Board>) {
        if nth == 0 && self.script.asks_at == Some(self.minute) {
            let options = words(&["a", "b"]);
            self.act(nth, |board, actor| board.ask(actor, &Asked { options, ..asked() }));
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
        if self.board.may_resume(&name).unwrap() && (self.script.races || !is_merging) {
            self.act(nth, |board, actor| board.resume(actor));
        }
        loop {
            let board = stale.take().unwrap_or(&self.board);
            let desk = Desk {
                has_mail: board.posted(&name).unwrap() > self.sessions[nth].letters_read,
                is_rewound: false,
            };
            let job = self.as_session(nth, &self.sessions[nth].watch, |actor| {
                board.next(actor, desk).unwrap()
            });
            if self.start(nth, job).is_none() || self.sessions[nth].busy.is_some() {
                return;
            }
        }
    }

    /// `None` ends the session's minute.
    fn start(&mut self, nth: usize, job: Job) -> Option<()> {
        let slow = match job {
            Job::Idle | Job::Grant(_) | Job::Plan(Gap::EmptyQueue | Gap::Stranded { .. }) => {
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
                self.act(nth, |board, actor| {
                    board.vote(actor, question.id, &seal, &|_, seal| ballots.unseal(seal))
                })
                .map(|_| None)?
            }
            Job::Plan(Gap::Parked(card)) => self
                .act(nth, |board, actor| board.edit(actor, card.id, &Draft::default()))
                .map(|_| None)?,
            Job::Plan(Gap::Jammed { task, .. }) => {
                self.act(nth, |board, actor| board.release(actor, task, None)).map(|_| None)?
            }
            Job::On(Action::Judge, card) => self
                .act(nth, |board, actor| board.reject(actor, &card, "unguarded", None))
                .map(|_| None)?,
            Job::On(Action::Verify, card) => Some((
                Slow::Verifying(Box::new(
                    self.act(nth, |board, actor| board.lease(actor, Some(card.id)))?,
                )),
                VERIFY_MINUTES,
            )),
            Job::On(_, card) => {
                self.act(nth, |board, actor| board.claim(actor, Some(card.id)))?;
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
                drop(self.act(nth, |board, actor| {
                    board.escalate(actor, "May I deploy?", Some(id), None)
                }))
            }
            Slow::Writing(id) => {
                let (commit, at) = (self.new_object(), self.now(nth));
                let submission = Submission { commit, at, ..submission(by.as_str(), &[]) };
                self.act(nth, |board, actor| board.submit(actor, id, &submission, None));
            }
            Slow::Verifying(card) => {
                self.referee.passed.extend(
                    (!is_trouble).then(|| (card.submitted().unwrap().commit.clone(), by.clone())),
                );
                let outcomes = if is_trouble { &[Caught, Survived][..] } else { &[Caught] };
                let finding = Finding::Evidence(evidence(by.as_str(), outcomes));
                self.act(nth, |board, actor| board.conclude(actor, &card, &finding, None));
            }
            Slow::Merging(landing) if is_trouble => drop(self.act(nth, |board, actor| {
                board.bounce(actor, &landing.tasks[0], "the gate is red")
            })),
            Slow::Merging(landing) => {
                let landed = self.act(nth, |board, actor| board.land(actor, &landing)).flatten();
                self.landings.extend(landed.iter().flatten().map(|_| self.minute));
            }
        }
    }
}
