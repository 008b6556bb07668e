//! Who may change each field of a card, and move it from which state to which.

use super::Change;
use crate::board::{
    card::{Card, State},
    card_path,
    crew::Role,
};
use anyhow::Result;

/// How the actor stands to one card, as it was.
#[derive(Clone, Copy)]
struct Standing {
    coordinates: bool,
    holds: bool,
    /// It may pass judgement on the submission, which is not its own.
    judges: bool,
}

impl Standing {
    fn is_involved(self) -> bool {
        self.coordinates || self.holds || self.judges
    }
}

impl Change<'_> {
    pub(super) fn card(&mut self, path: &str) -> Result<()> {
        let Some(new) = self.new.get::<Card>(path)? else {
            return self.may(false, format_args!("delete {path}"));
        };
        self.may(card_path(new.id) == path, format_args!("file task {} at {path}", new.id))?;
        let old = match self.old.get::<Card>(path)? {
            Some(old) => Card::clone(&old),
            None => {
                let is_issued = (1..=self.new.ledger()?.last_id).contains(&new.id.0);
                self.may(self.coordinates && is_issued, "add a task")?;
                // What arrives finished is marked so, and has no history on this board.
                let state = if new.imported { State::Merged } else { State::Open };
                Card {
                    state,
                    imported: new.imported,
                    origin: new.origin.clone(),
                    ..Card::new(new.id, String::new())
                }
            }
        };
        let standing = Standing {
            coordinates: self.coordinates,
            holds: old.is_held_by(self.actor),
            judges: (self.coordinates || self.role == Some(Role::Observer))
                && old.state.is_handed_in()
                && old.submitted()?.proof.by != *self.actor,
        };
        self.evidence(&old, &new, standing)?;
        self.state(&old, &new, standing)?;
        self.description(&old, &new, standing)?;
        if new.state.is_held() && (!old.state.is_held() || old.holds() != new.holds()) {
            self.new.refuse_overlap(&new)?;
        }
        self.due.save(&new)
    }

    fn state(&self, old: &Card, new: &Card, standing: Standing) -> Result<()> {
        use State::*;
        let (id, Standing { coordinates, holds, judges }) = (new.id, standing);
        let (from, to, crew) = (old.state, new.state, self.old.crew()?);
        let is_rescued = matches!((from, to), (Claimed | Rework, Open)) && self.speaks();
        let is_escalated = (to, new.escalated) == (Parked, true)
            && (standing.is_involved() || (old.holder.is_none() && self.speaks()));
        let is_handed = to == Claimed && (from != Claimed || old.holder != new.holder);
        let moves = match (from, to) {
            (Merged | Dropped, _) => from == to,
            (Open | Claimed | Rework | Parked, Claimed) if is_handed => {
                let taker = new.holder.as_ref().and_then(|holder| crew.member(holder));
                let claims = new.holder.as_ref() == Some(self.actor) && (from == Open || holds);
                taker.is_some_and(|taker| taker.role != Role::Observer)
                    && new.waits_for.is_empty()
                    && (coordinates || claims)
            }
            _ if from == to => true,
            (Claimed | Rework, Submitted) => holds && new.verdict.is_none(),
            (Verified, Submitted) => standing.is_involved(),
            (Submitted, Verified) => judges,
            (Verified, Merged) | (_, Dropped) | (Parked, Open) => coordinates,
            (Submitted | Verified, Rework) => judges || coordinates,
            (_, Open) => standing.is_involved() || is_rescued,
            (_, Parked) => judges || coordinates || is_escalated,
            _ => false,
        };
        self.may(moves, format_args!("take task {id} from {from} to {to}"))?;
        let holder_fits = match to {
            Open | Parked | Dropped => new.holder.is_none() && new.submission.is_none(),
            _ => is_handed || old.holder == new.holder,
        };
        self.may(holder_fits, format_args!("change who holds task {id}"))?;
        let waits = match (old.escalated, new.escalated) {
            (false, true) => is_escalated,
            (true, false) => self.actor.is_owner(),
            (true, true) => matches!(to, Parked | Dropped),
            (false, false) => true,
        };
        self.may(waits, format_args!("decide for the owner on task {id}"))?;
        let landed = match (from, to) {
            (Verified, Merged) => new.landed.is_some() && new.landed == self.new.ledger()?.landed,
            _ => old.landed == new.landed,
        };
        self.may(landed, format_args!("say where task {id} landed"))?;
        let is_kept = (&old.reason, &old.work, old.round) == (&new.reason, &new.work, new.round);
        let may_note = standing.is_involved() || is_rescued || is_escalated;
        self.may(
            is_kept || (may_note && new.round >= old.round),
            format_args!("change the progress of task {id}"),
        )?;
        let lease = match &new.lease {
            same if *same == old.lease => true,
            Some(name) => judges && name == self.actor,
            None => may_note || old.lease.as_ref() == Some(self.actor),
        };
        self.may(lease, format_args!("change the lease on task {id}"))
    }

    fn evidence(&self, old: &Card, new: &Card, standing: Standing) -> Result<()> {
        let (id, me, Standing { coordinates, holds, judges }) = (new.id, self.actor, standing);
        if let Some(submission) = &new.submission
            && new.submission != old.submission
        {
            let is_own = holds && submission.proof.by == *me;
            let is_fresh = new.state == State::Submitted && new.verdict.is_none();
            self.may(is_own && is_fresh, format_args!("make that submission of task {id}"))?;
            self.new.fit(new, &submission.files)?;
        }
        let needs_one = new.state == State::Submitted || new.has_passed();
        let has_one = new.submission.is_some();
        self.may(has_one || !needs_one, format_args!("leave task {id} with no submission"))?;
        let verdict = match &new.verdict {
            same if *same == old.verdict => true,
            // More breaks and waivers add to a verdict that another observer may have begun.
            Some(verdict) => {
                judges
                    && (verdict.by == *me
                        || old.verdict.as_ref().is_some_and(|was| was.by == verdict.by))
            }
            None => standing.is_involved() && !old.state.is_finished(),
        };
        let whose = if holds { "its own " } else { "" };
        self.may(verdict, format_args!("give a verdict on {whose}task {id}"))?;
        let are_own = new.waivers.iter().all(|w| w.by == *me || old.waivers.contains(w));
        let waives = old.waivers == new.waivers || (judges && are_own);
        self.may(waives, format_args!("waive a break of {whose}task {id}"))?;
        self.may(
            !new.has_passed() || new.has_passing_verdict(),
            format_args!("call task {id} {} with no verdict that verifies it", new.state),
        )?;
        let notes =
            old.notes == new.notes || (standing.is_involved() && new.notes.starts_with(&old.notes));
        let counts = (old.rejections, old.inconclusive) == (new.rejections, new.inconclusive);
        self.may(
            notes && (counts || judges || coordinates),
            format_args!("change the record of task {id}"),
        )
    }

    fn description(&self, old: &Card, new: &Card, standing: Standing) -> Result<()> {
        let (id, Standing { coordinates, holds, .. }) = (new.id, standing);
        let is_same_test = new.has_bar_of(old);
        self.may(is_same_test || coordinates, format_args!("choose the check of task {id}"))?;
        new.require_bar_kept(old, self.actor, self.new.format()?)?;
        let is_same_plan = (&old.title, &old.body, old.priority)
            == (&new.title, &new.body, new.priority)
            && (&old.after, &old.waits_for, &old.blocks)
                == (&new.after, &new.waits_for, &new.blocks);
        self.may(is_same_plan || coordinates, format_args!("edit task {id}"))?;
        let is_same_source = (&old.origin, old.imported) == (&new.origin, new.imported);
        self.may(is_same_source, format_args!("change where task {id} came from"))?;
        let is_same_scope = old.scope == new.scope;
        let widens = holds && old.scope.iter().all(|glob| new.scope.contains(glob));
        self.may(is_same_scope || coordinates || widens, format_args!("rescope task {id}"))?;
        self.may(
            (is_same_test && is_same_scope) || !new.state.is_handed_in() || new.verdict.is_none(),
            format_args!("keep the verdict on task {id} under another check, kind or scope"),
        )?;
        let adds = old.numbers.iter().all(|(name, number)| new.numbers.get(name) == Some(number));
        let numbers = old.numbers == new.numbers || (adds && (holds || coordinates));
        self.may(numbers, format_args!("number task {id}"))?;
        let remarks = new.remarks.strip_prefix(&old.remarks[..]).is_some_and(|added| {
            added.iter().all(|remark| remark.by == *self.actor && self.speaks())
        });
        self.may(remarks, format_args!("write another's notes on task {id}"))
    }
}
