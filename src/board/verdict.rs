//! The observer's rules: the lease, what makes a task verified, waivers and rejection.

use super::{
    Board,
    account::Line,
    card::{Card, State, Submission, TaskKind},
    crew::{Actor, Power, Role},
    evidence::{Evidence, Waiver},
    ids::{BreakId, Name, Oid, TaskId, listed},
    limits,
};
use crate::refuse;
use anyhow::{Context, Result};

const REJECTIONS_TO_PARK: u32 = 3;
const INCONCLUSIVE_RUNS_TO_PARK: u32 = 2;

/// What a run in the lab came to.
#[derive(Clone, Debug)]
pub enum Finding {
    Evidence(Evidence),
    /// The check is red on the commit, and green on its base.
    Red(String),
    Inconclusive(String),
}

/// Why evidence does not verify a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    Survivors(usize),
    /// This many lines are neither examined nor waived.
    Unexamined(usize),
    NoCatch,
}

impl Evidence {
    /// What keeps it from verifying a change of this kind.
    pub fn shortfall(&self, kind: TaskKind) -> Option<Shortfall> {
        let needs_a_catch = match self.lines {
            // Such a task changes no code, so only a supplied break can show what its tests are worth.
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
    fn settle(&mut self, mut verdict: Evidence) -> String {
        self.apply_waivers(&mut verdict);
        let (shortfall, tally) = (self.shortfall(&verdict), verdict.tally());
        self.state = if shortfall.is_none() { State::Verified } else { State::Submitted };
        let result = match shortfall {
            None if verdict.breaks.is_empty() && verdict.lines().all(|line| !line.waived) => {
                "verified: no breaks, since there is nothing to break; the check is green".into()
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

impl Board {
    /// The submissions that wait for a run by this actor: its own lease, then by urgency and age.
    pub fn verify_queue(&self, actor: Actor) -> Result<Vec<Card>> {
        let mut queue = Vec::new();
        for card in self.in_state(State::Submitted)? {
            let submission = card.submitted()?;
            if card.verdict.is_none()
                && submission.proof.by != *actor.name
                && self.rival(actor, &card)?.is_none()
            {
                queue.push((
                    (card.lease.as_ref() != Some(actor.name), card.priority, submission.at),
                    card,
                ));
            }
        }
        queue.sort_by_key(|(order, _)| *order);
        Ok(queue.into_iter().map(|(_, card)| card).collect())
    }

    /// Takes the lease on a task, so that observers can share a queue.
    pub fn lease(&mut self, actor: Actor, id: Option<TaskId>) -> Result<Card> {
        self.require(actor, Power::Observe, "verify")?;
        let id = match id {
            Some(id) => id,
            None => match self.verify_queue(actor)?.first() {
                Some(card) => card.id,
                None => refuse!(
                    Nothing,
                    "no submission waits to be verified",
                    "see those that wait for a waiver or a rejection: git artel list --state submitted"
                ),
            },
        };
        let mut card = self.judgeable(actor, id, "verify")?;
        if card.lease.replace(actor.name.clone()).as_ref() == Some(actor.name) {
            return Ok(card);
        }
        self.record("lease", card, None)
    }

    /// Gives the lease back after a run that says nothing about the task.
    pub fn end_lease(&mut self, actor: Actor, id: TaskId, why: &str) -> Result<()> {
        let mut card = self.card(id)?;
        if card.lease.take().as_ref() == Some(actor.name) {
            self.record("unlease", card, Some(why))?;
        }
        Ok(())
    }

    /// Records a run that began with `leased`, and returns its result in a line.
    pub fn conclude(
        &mut self,
        actor: Actor,
        leased: &Card,
        finding: &Finding,
        note: Option<&Oid>,
    ) -> Result<(Card, String)> {
        let mut card = self.unchanged(actor, leased, "verify")?;
        if card.lease.take().as_ref() != Some(actor.name) {
            let (name, id) = (actor.name, card.id);
            refuse!(
                Held,
                "{name} went stale, and another observer took task {id} over",
                "go on: git artel next"
            );
        }
        card.notes.extend(note.cloned());
        let result = match finding {
            Finding::Evidence(evidence) => card.settle(evidence.clone()),
            Finding::Red(why) => {
                card.verdict = None;
                self.fail(&mut card, why)?;
                format!("{}: {why}", card.state)
            }
            Finding::Inconclusive(why) => {
                let result = format!("inconclusive: {why}");
                card.inconclusive += 1;
                card.void_verdict();
                if card.inconclusive >= INCONCLUSIVE_RUNS_TO_PARK {
                    card.let_go(State::Parked, Some(&result));
                }
                result
            }
        };
        Ok((self.record("verify", card, Some(&result))?, result))
    }

    /// Waives survivors and unexamined lines, which completes the verdict if none is left.
    pub fn waive(
        &mut self,
        actor: Actor,
        seen: &Card,
        breaks: &[BreakId],
        reason: &str,
        note: Option<&Oid>,
    ) -> Result<(Card, String)> {
        let mut card = self.unchanged(actor, seen, "waive")?;
        limits::TEXT.filled(reason)?;
        let id = card.id;
        let Some(verdict) = card.verdict.clone() else {
            refuse!(Refused, "task {id} has no verdict yet", "run: git artel verify {id}");
        };
        for waived in breaks {
            if !verdict.has_finding(waived) {
                refuse!(
                    Usage,
                    "{waived} is not a survivor of task {id}, nor one of its unexamined places",
                    "see them: git artel show {id}"
                );
            }
            card.waivers.retain(|waiver| waiver.id != *waived);
            card.waivers.push(Waiver {
                id: waived.clone(),
                by: actor.name.clone(),
                reason: reason.into(),
            });
        }
        card.notes.extend(note.cloned());
        let result = card.settle(verdict);
        Ok((self.record("waive", card, Some(&format!("{}; {result}", listed(breaks))))?, result))
    }

    /// Sends a task back to its holder, with the reason and the survivors.
    pub fn reject(
        &mut self,
        actor: Actor,
        seen: &Card,
        reason: &str,
        note: Option<&Oid>,
    ) -> Result<(Card, String)> {
        let mut card = self.unchanged(actor, seen, "reject")?;
        limits::TEXT.filled(reason)?;
        card.notes.extend(note.cloned());
        self.fail(&mut card, reason)?;
        let result = format!("{}: {reason}", card.state);
        Ok((self.record("reject", card, Some(&result))?, result))
    }

    fn fail(&self, card: &mut Card, reason: &str) -> Result<()> {
        card.rejections += 1;
        if card.rejections < REJECTIONS_TO_PARK {
            return self.send_back(card, reason);
        }
        card.let_go(
            State::Parked,
            Some(&format!("rejected {REJECTIONS_TO_PARK} times, last for: {reason}")),
        );
        Ok(())
    }

    /// The card, if this actor may pass judgement on it now.
    pub fn judgeable(&self, actor: Actor, id: TaskId, verb: &str) -> Result<Card> {
        self.require(actor, Power::Observe, verb)?;
        let card = self.card(id)?;
        let (state, name) = (card.state, actor.name);
        if !state.is_handed_in() {
            refuse!(
                Refused,
                "task {id} is {state}, not submitted",
                "see what is: git artel list --state submitted"
            );
        }
        if card.submitted()?.proof.by == *name {
            refuse!(
                Refused,
                "{name} submitted task {id}, and nobody judges their own commit",
                "leave it to an observer"
            );
        }
        if let Some(rival) = self.rival(actor, &card)? {
            refuse!(Held, "{rival} is verifying task {id}", "take the next: git artel verify");
        }
        Ok(card)
    }

    /// Fences a judgement that was made on an earlier submission, check, kind or scope.
    fn unchanged(&self, actor: Actor, seen: &Card, verb: &str) -> Result<Card> {
        let id = seen.id;
        let card = self.judgeable(actor, id, verb)?;
        if card.round != seen.round {
            refuse!(
                Refused,
                "task {id} changed meanwhile, so this result is void",
                "run: git artel verify {id}"
            );
        }
        Ok(card)
    }

    /// The other observer whose lease on this card still runs. A coordinator's yields to any observer.
    fn rival<'a>(&self, actor: Actor, card: &'a Card) -> Result<Option<&'a Name>> {
        let crew = self.crew()?;
        Ok(card.lease.as_ref().filter(|name| {
            *name != actor.name
                && crew.in_role(Role::Observer).any(|observer| observer == *name)
                && (actor.is_live)(name)
        }))
    }
}
