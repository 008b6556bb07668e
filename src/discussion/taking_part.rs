//! The rules for participants: reserving a place, giving it up, and filling it.

use super::{
    places::{Shelves, Ticket},
    state::{Discussion, Phase, Place},
};
use crate::{
    board::{Board, crew::Actor, ids::Name, sealed::Seal},
    refuse,
};
use anyhow::Result;

impl Board {
    /// Keeps a place for the actor until it has been silent for `stale_after`. The owner only looks.
    pub fn reserve(&mut self, actor: Actor, slug: &Name, angle: Option<&Name>) -> Result<Ticket> {
        let (mut discussion, lapse) = (self.discussion(slug)?, self.lapse(actor.now)?);
        let (phase, seats, next) =
            (discussion.phase, discussion.seats(), discussion.next_command());
        if angle.is_some() {
            discussion.expect(Phase::Audit)?;
        }
        let Some(first) = seats.first() else {
            refuse!(Nothing, "{slug} is at \"{phase}\", and needs no participant", "next: {next}");
        };
        if actor.name.is_owner() {
            let free = discussion.vacancies(lapse, |_| false).into_iter().next();
            let angle = angle.cloned().or(free.unwrap_or_else(|| first.clone()));
            return Ok(Ticket { discussion, angle });
        }
        let angle = discussion.seat_for(actor.name, phase, angle, lapse)?;
        discussion.outdated.remove(actor.name);
        discussion.take(
            Place { by: actor.name.clone(), at: actor.now, angle: angle.clone(), seal: None },
            lapse,
        );
        self.log("brief", None, format!("{slug}: a place to {phase}"));
        self.save_discussion(&discussion);
        Ok(Ticket { discussion, angle })
    }

    /// Frees a place that the actor reserved and will not fill.
    pub fn vacate(&mut self, actor: Actor, slug: &Name) -> Result<()> {
        let mut discussion = self.discussion(slug)?;
        let is_own = |place: &Place| place.by == *actor.name && place.seal.is_none();
        if let Some(at) = discussion.places.iter().position(is_own) {
            discussion.places.remove(at);
            self.log(
                "vacate",
                None,
                format!("{slug}: a place to {} is free again", discussion.phase),
            );
            self.save_discussion(&discussion);
        }
        Ok(())
    }

    /// The place that the actor's file would fill.
    pub fn ticket(
        &self,
        actor: Actor,
        slug: &Name,
        phase: Phase,
        angle: Option<&Name>,
    ) -> Result<Ticket> {
        let (discussion, name) = (self.discussion(slug)?, actor.name);
        if discussion.outdated.contains(name) {
            refuse!(
                Refused,
                "{slug} has changed since {name} took its brief",
                "start again from the new one: git artel discuss brief {slug} --as {name}"
            );
        }
        let angle = discussion.seat_for(name, phase, angle, self.lapse(actor.now)?)?;
        Ok(Ticket { discussion, angle })
    }

    /// Records the seal of a file that is on its author's ref, and closes the phase with the last.
    pub fn hand_in(
        &mut self,
        actor: Actor,
        ticket: &Ticket,
        seal: &Seal,
        shelves: Shelves,
    ) -> Result<Discussion> {
        let (slug, phase) = (&ticket.discussion.slug, ticket.discussion.phase);
        let Ticket { mut discussion, angle } =
            self.ticket(actor, slug, phase, ticket.angle.as_ref())?;
        if discussion.stage != ticket.discussion.stage {
            refuse!(
                Refused,
                "{slug} moved on while the file was checked",
                "take a new brief: git artel discuss brief {slug}"
            );
        }
        let lapse = self.lapse(actor.now)?;
        self.log(phase.as_str(), None, ticket.subject());
        discussion.take(
            Place { by: actor.name.clone(), at: actor.now, angle, seal: Some(seal.clone()) },
            lapse,
        );
        if discussion.vacancies(lapse, |_| true).is_empty() {
            match discussion.close(shelves)? {
                Ok(next) => self.enter(actor, &mut discussion, next)?,
                // A file that stays out of reach counts as silence.
                Err(lost) if lapse.has_passed(&lost) => {
                    discussion.places.retain(|place| *place != lost)
                }
                Err(Place { by, .. }) => refuse!(
                    Environment,
                    "the sealed file of {by} is not on refs/artel/sessions/{by} in this clone",
                    "fetch it with git artel sync, and hand yours in again; if it is lost, its place reopens after stale_after"
                ),
            }
        }
        self.save_discussion(&discussion);
        Ok(discussion)
    }
}
