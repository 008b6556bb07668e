//! Who may take which place in a phase: reserving one, and filling it.

use super::state::{Discussion, PROPOSERS, Phase, Place, ROUNDS};
use crate::{
    board::{
        Board,
        crew::Actor,
        ids::{Name, listed},
        records::Records,
        sealed::Seal,
        span::Span,
    },
    refuse,
};
use anyhow::Result;
use jiff::Timestamp;

/// Fetches a participant's own records.
pub type Shelves<'a> = &'a dyn Fn(&Name) -> Result<Records>;

/// The clock by which a reservation lapses.
#[derive(Clone, Copy)]
pub struct Lapse {
    now: Timestamp,
    after: Span,
}

impl Lapse {
    fn has_passed(self, place: &Place) -> bool {
        Span::between(place.at, self.now) >= self.after
    }

    pub fn keeps(self, place: &Place) -> bool {
        place.seal.is_some() || !self.has_passed(place)
    }
}

impl Discussion {
    /// The present phase's places, each by its angle if it has one.
    fn seats(&self) -> Vec<Option<Name>> {
        match self.phase {
            Phase::Propose => vec![None; PROPOSERS],
            Phase::Cluster | Phase::Revise => vec![None],
            Phase::Audit => self.angles.iter().map(|angle| Some(angle.name.clone())).collect(),
            Phase::Respec | Phase::Decide | Phase::Decided => Vec::new(),
        }
    }

    /// The places that nobody has filled, and that nobody but `ours` has reserved.
    pub fn vacancies(&self, lapse: Lapse, ours: impl Fn(&Name) -> bool) -> Vec<Option<Name>> {
        let mut seats = self.seats();
        let is_taken =
            |place: &&Place| place.seal.is_some() || (lapse.keeps(place) && !ours(&place.by));
        for place in self.places.iter().filter(is_taken) {
            if let Some(at) = seats.iter().position(|angle| *angle == place.angle) {
                seats.remove(at);
            }
        }
        seats
    }

    pub fn has_handed_in(&self, name: &Name) -> bool {
        self.places.iter().any(|place| place.by == *name && place.seal.is_some())
    }

    fn expect(&self, phase: Phase) -> Result<()> {
        let (slug, now, next) = (&self.slug, self.phase, self.next_command());
        match phase {
            _ if phase == now => Ok(()),
            Phase::Propose | Phase::Cluster if self.subject.is_some() => refuse!(
                Refused,
                "{slug} is a second opinion on one answer, and has no {phase} step",
                "it waits for: {next}"
            ),
            Phase::Propose => refuse!(
                Refused,
                "{slug} has its three candidates, and takes no fourth",
                "it waits for: {next}"
            ),
            Phase::Audit if self.rounds.len() >= ROUNDS => refuse!(
                Refused,
                "{slug} has had its three rounds, and there is no fourth",
                "it is the owner's now: {next}"
            ),
            _ => refuse!(
                Refused,
                "{slug} is at \"{now}\", not at \"{phase}\"",
                "it waits for: {next}"
            ),
        }
    }

    pub(super) fn check_eligible(&self, name: &Name, phase: Phase) -> Result<()> {
        let slug = &self.slug;
        let fresh =
            format!("a fresh chat takes this step: git artel discuss brief {slug} --as NAME");
        let has_audited =
            self.rounds.iter().flat_map(|round| round.values()).any(|audit| audit.by == *name);
        match phase {
            _ if *name == Name::guest() || *name == Name::board() => refuse!(
                Refused,
                "a participant needs a name of its own",
                "add --as NAME; there is no need to join"
            ),
            _ if self.has_handed_in(name) => refuse!(
                Refused,
                "{name} has handed in its file for this step of {slug}, and each participant gives one",
                "{fresh}"
            ),
            Phase::Cluster | Phase::Audit if self.authors.contains(name) => {
                refuse!(
                    Refused,
                    "{name} is an author in {slug}, and an author may not {phase}",
                    "{fresh}"
                )
            }
            Phase::Revise if has_audited => {
                refuse!(
                    Refused,
                    "{name} audited {slug}, and an auditor may not revise",
                    "leave it to the author"
                )
            }
            _ => Ok(()),
        }
    }

    /// The place that `name` may take now: its angle, if it has one.
    pub fn seat_for(
        &self,
        name: &Name,
        phase: Phase,
        angle: Option<&Name>,
        lapse: Lapse,
    ) -> Result<Option<Name>> {
        self.expect(phase)?;
        self.check_eligible(name, phase)?;
        let slug = &self.slug;
        let angle =
            angle.map(|angle| self.angle(angle)).transpose()?.map(|angle| angle.name.clone());
        let own = self
            .places
            .iter()
            .find(|place| place.by == *name)
            .and_then(|place| place.angle.clone());
        if let (Some(own), Some(angle)) = (&own, &angle)
            && own != angle
        {
            refuse!(
                Refused,
                "{name} audits {slug} from the angle {own}, and each participant has one angle",
                "a fresh chat takes {angle}: git artel discuss brief {slug} --angle {angle} --as NAME"
            );
        }
        let wanted = angle.or(own);
        let fits = |seat: &Option<Name>| wanted.is_none() || *seat == wanted;
        if let Some(seat) = self.vacancies(lapse, |holder| holder == name).into_iter().find(fits) {
            return Ok(seat);
        }
        let reserved =
            self.places.iter().filter(|place| place.seal.is_none() && fits(&place.angle));
        let (holders, after) = (listed(reserved.map(|place| &place.by)), lapse.after);
        if holders.is_empty() {
            refuse!(
                Refused,
                "that audit of {slug} is in, and each angle has one",
                "see what is open: git artel discuss show {slug}"
            );
        }
        refuse!(
            Held,
            "no place is free at this step of {slug}: it waits for {holders}",
            "a place reopens after {after} of silence; see: git artel discuss show {slug}"
        )
    }

    fn take(&mut self, place: Place, lapse: Lapse) {
        self.places.retain(|other| other.by != place.by && lapse.keeps(other));
        self.places.push(place);
    }
}

/// A place that a file was checked for.
#[derive(Clone, Debug)]
pub struct Ticket {
    pub discussion: Discussion,
    pub angle: Option<Name>,
}

impl Board {
    pub fn lapse(&self, now: Timestamp) -> Result<Lapse> {
        Ok(Lapse { now, after: self.config()?.stale_after })
    }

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

impl Ticket {
    /// All that a commit's subject says of a sealed file.
    pub fn subject(&self) -> String {
        let slug = &self.discussion.slug;
        match (self.discussion.phase, &self.angle) {
            (_, Some(angle)) => format!("{slug}: a sealed audit of {angle}"),
            (Phase::Propose, _) => format!("{slug}: a sealed candidate"),
            _ => format!("{slug}: the groups"),
        }
    }
}
