//! A participant's operations: reserving a place in the present phase, giving it up, and filling it
//! with a sealed file.
//!
//! A participant reserves a place by taking its brief, the instructions for that step. In an audit
//! each place has an angle: a point of view, such as cost. A sealed file stays on its author's ref,
//! with only its hash (the seal) on the board, until the phase closes.
//!
//! The phase is the kind of step, such as propose or audit, and can come round again. The stage
//! counts the changes of phase, and so tells one round of audits from the next.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    closing::Revealed,
    holding,
    places::{Expiry, Ticket},
    state,
    state::{Discussion, Phase, Place},
    steering::enter,
};
use crate::{
    board::{
        Board,
        actor::Actor,
        difference::{Changed, Difference},
        ids::Name,
        journal::Verb,
        operation::{Operation, Replay},
        sealed::Seal,
    },
    refuse,
};
use anyhow::Result;
use jiff::Timestamp;

/// Keeps a place for the actor until `stale_after` has passed. The owner gets a ticket to read the
/// brief with, and reserves nothing.
#[derive(Clone)]
pub struct Reserve<'a> {
    pub slug: &'a Name,
    pub angle: Option<&'a Name>,
}

impl Operation for Reserve<'_> {
    type Output = Ticket;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Ticket> {
        let Reserve { slug, angle } = self;
        let (mut discussion, expiry) =
            (board.discussions().get(slug)?, Expiry::at(board, actor.now)?);
        let (phase, place_angles, next) =
            (discussion.phase, discussion.place_angles(), discussion.next_command());
        if angle.is_some() {
            discussion.expect(Phase::Audit)?;
        }
        let Some(first) = place_angles.first() else {
            refuse!(Nothing, "{slug} is at \"{phase}\", and needs no participant", "next: {next}");
        };
        if actor.name.is_owner() {
            let free = discussion.vacancies(expiry).into_iter().next();
            let angle = angle.cloned().or(free.unwrap_or_else(|| first.clone()));
            return Ok(Ticket { discussion, angle });
        }
        let angle = discussion.place_for(actor.name, phase, angle, expiry)?;
        discussion.outdated.remove(actor.name);
        discussion.take(
            Place { by: actor.name.clone(), at: actor.now, angle: angle.clone(), seal: None },
            expiry,
        );
        board.log(Verb::Brief, None, format!("{slug}: a place to {phase}"));
        state::save(board, &discussion);
        Ok(Ticket { discussion, angle })
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: Some(old), new }) = state::changed(diff)?
            && let Some(Place { at, angle, seal: None, .. }) = new.place_of(diff.by)
        {
            let reserve = Reserve { slug: &old.slug, angle: angle.as_ref() };
            replay.attempt_at(*at, format!("take a place in {}", old.slug), reserve);
        }
        Ok(())
    }
}

/// Frees a place that the actor reserved and will not fill.
#[derive(Clone)]
pub struct Vacate<'a> {
    pub slug: &'a Name,
}

impl Operation for Vacate<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let Vacate { slug } = self;
        let mut discussion = board.discussions().get(slug)?;
        let is_own = |place: &Place| place.by == *actor.name && place.seal.is_none();
        if let Some(at) = discussion.places.iter().position(is_own) {
            discussion.places.remove(at);
            board.log(
                Verb::Vacate,
                None,
                format!("{slug}: a place to {} is free again", discussion.phase),
            );
            state::save(board, &discussion);
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: Some(old), new }) = state::changed(diff)?
            && old.stage == new.stage
            && old.place_of(diff.by).is_some()
            && new.place_of(diff.by).is_none()
        {
            replay.attempt(format!("give up a place in {}", old.slug), Vacate { slug: &old.slug });
        }
        Ok(())
    }
}

/// Records the seal of a file that is on its author's own ref. The last file closes the phase.
#[derive(Clone)]
pub struct HandIn<'a> {
    pub ticket: &'a Ticket,
    pub seal: &'a Seal,
    /// Opens the sealed files of the phase, once all are in.
    pub reveal: &'a dyn Fn(&Discussion) -> Result<Revealed>,
}

impl Operation for HandIn<'_> {
    type Output = Discussion;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Discussion> {
        let HandIn { ticket, seal, reveal } = self;
        let (slug, phase) = (&ticket.discussion.slug, ticket.discussion.phase);
        if phase == Phase::Revise {
            refuse!(
                Refused,
                "{slug} waits for a revision, which is not a sealed file",
                "run: git artel discuss revise {slug}"
            );
        }
        let Ticket { mut discussion, angle } =
            ticket_for(board, actor, slug, phase, ticket.angle.as_ref())?;
        if discussion.stage != ticket.discussion.stage {
            refuse!(
                Refused,
                "{slug} moved on while the file was checked",
                "take a new brief: git artel discuss brief {slug}"
            );
        }
        let expiry = Expiry::at(board, actor.now)?;
        board.log(ticket.verb(), None, ticket.subject());
        discussion.take(
            Place { by: actor.name.clone(), at: actor.now, angle, seal: Some(seal.clone()) },
            expiry,
        );
        if discussion.is_every_place_filled(expiry) {
            match discussion.close(reveal(&discussion)?) {
                Ok(next) => {
                    let next = holding::after_audits(board, &discussion, next)?;
                    enter(board, actor, &mut discussion, next)?
                }
                // A file that is still missing after `stale_after` is given up, and its place opens
                // again.
                Err(lost) if expiry.has_passed(&lost) => {
                    discussion.places.retain(|place| *place != lost)
                }
                Err(Place { by, .. }) => refuse!(
                    Environment,
                    "the sealed file of {by} is not on refs/artel/sessions/{by} in this clone",
                    "fetch it with git artel sync, and hand yours in again; if it is lost, its place reopens after stale_after"
                ),
            }
        }
        state::save(board, &discussion);
        Ok(discussion)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let Some(Changed { old: Some(old), new }) = state::changed(diff)? else { return Ok(()) };
        let what = format!("hand in a file to {}", old.slug);
        let ticket = |angle| Ticket { discussion: Discussion::clone(&old), angle };
        let reveal = &|full: &Discussion| Ok(Revealed::as_shown_by(&new, full));
        if let Some(Place { at, angle, seal: Some(seal), .. }) = new.place_of(diff.by) {
            replay.attempt_at(*at, what, HandIn { ticket: &ticket(angle.clone()), seal, reveal });
        } else if old.stage != new.stage && !old.place_angles().is_empty() {
            // This file closed the phase, which cleared the places, and with them the file's seal
            // and time. If nothing else in the commit tells the time, replay at `Timestamp::MAX`.
            // By then every reservation has expired, so an old one by someone else cannot make the
            // replay refuse a file that was rightly accepted.
            let mut audits = new.rounds.get(old.rounds.len()).into_iter().flatten();
            let angle =
                audits.find(|(_, audit)| audit.by == *diff.by).map(|(angle, _)| angle.clone());
            let hand_in = HandIn { ticket: &ticket(angle), seal: &Seal::default(), reveal };
            replay.attempt_at(replay.now().unwrap_or(Timestamp::MAX), what, hand_in);
        }
        Ok(())
    }
}

/// The place that the actor's file would fill.
pub fn ticket_for(
    board: &Board,
    actor: Actor,
    slug: &Name,
    phase: Phase,
    angle: Option<&Name>,
) -> Result<Ticket> {
    let (discussion, name) = (board.discussions().get(slug)?, actor.name);
    if discussion.outdated.contains(name) {
        refuse!(
            Refused,
            "{slug} has changed since {name} took its brief",
            "start again from the new one: git artel discuss brief {slug} --as {name}"
        );
    }
    let angle = discussion.place_for(name, phase, angle, Expiry::at(board, actor.now)?)?;
    Ok(Ticket { discussion, angle })
}
