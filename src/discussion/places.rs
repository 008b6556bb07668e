//! The rules on places in a discussion. Each phase has a fixed set of places, one for each file
//! that it needs. A participant reserves a place by taking a brief (its instructions), and fills it
//! by handing in a file.

use super::state::{Discussion, PROPOSERS, Phase, Place, ROUNDS};
use crate::{
    board::{
        Board,
        ids::{Name, listed},
        journal::Verb,
        span::Span,
    },
    refuse,
};
use anyhow::Result;
use jiff::Timestamp;

/// Tells whether a reservation has expired, which it does after `stale_after`.
#[derive(Clone, Copy)]
pub struct Expiry {
    now: Timestamp,
    after: Span,
}

impl Expiry {
    pub fn at(board: &Board, now: Timestamp) -> Result<Expiry> {
        Ok(Expiry { now, after: board.config()?.stale_after })
    }

    pub(super) fn has_passed(self, place: &Place) -> bool {
        Span::between(place.at, self.now) >= self.after
    }

    /// Whether the place is still taken: it is filled, or its reservation has not expired.
    pub fn keeps(self, place: &Place) -> bool {
        place.seal.is_some() || !self.has_passed(place)
    }
}

impl Discussion {
    /// One entry for each place of the present phase: its angle in an audit, and otherwise `None`.
    pub(super) fn place_angles(&self) -> Vec<Option<Name>> {
        match self.phase {
            Phase::Propose => vec![None; PROPOSERS],
            Phase::Cluster | Phase::Revise => vec![None],
            Phase::Audit => self.angles.iter().map(|angle| Some(angle.name.clone())).collect(),
            Phase::Respec | Phase::Decide | Phase::Decided | Phase::Closed => Vec::new(),
        }
    }

    /// The angles of the places that are neither filled nor reserved.
    pub fn vacancies(&self, expiry: Expiry) -> Vec<Option<Name>> {
        self.vacancies_for(expiry, |_| false)
    }

    /// Whether every place has its file. A reservation does not count, whoever made it.
    pub(super) fn is_every_place_filled(&self, expiry: Expiry) -> bool {
        self.vacancies_for(expiry, |_| true).is_empty()
    }

    /// As [`vacancies`](Discussion::vacancies), but a reserved place also counts as free if
    /// `is_ours` accepts the name that reserved it.
    pub fn vacancies_for(
        &self,
        expiry: Expiry,
        is_ours: impl Fn(&Name) -> bool,
    ) -> Vec<Option<Name>> {
        let mut place_angles = self.place_angles();
        let is_taken =
            |place: &&Place| place.seal.is_some() || (expiry.keeps(place) && !is_ours(&place.by));
        for place in self.places.iter().filter(is_taken) {
            if let Some(at) = place_angles.iter().position(|angle| *angle == place.angle) {
                place_angles.remove(at);
            }
        }
        place_angles
    }

    pub(super) fn place_of(&self, name: &Name) -> Option<&Place> {
        self.places.iter().find(|place| place.by == *name)
    }

    pub fn has_handed_in(&self, name: &Name) -> bool {
        self.places.iter().any(|place| place.by == *name && place.seal.is_some())
    }

    /// Refuses unless the discussion is in `phase`.
    pub(super) fn expect(&self, phase: Phase) -> Result<()> {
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
            Phase::Audit | Phase::Revise if now == Phase::Decide && self.rounds.len() >= ROUNDS => {
                refuse!(
                    Refused,
                    "{slug} has had its three rounds, and there is no fourth",
                    "it is the owner's now: {next}"
                )
            }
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

    /// Finds a place that `name` may take now, and returns its angle if it has one. Refuses if
    /// there is no such place.
    pub fn place_for(
        &self,
        name: &Name,
        phase: Phase,
        angle: Option<&Name>,
        expiry: Expiry,
    ) -> Result<Option<Name>> {
        self.expect(phase)?;
        self.check_eligible(name, phase)?;
        let slug = &self.slug;
        let angle =
            angle.map(|angle| self.angle(angle)).transpose()?.map(|angle| angle.name.clone());
        let own = self.place_of(name).and_then(|place| place.angle.clone());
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
        let fits = |place_angle: &Option<Name>| wanted.is_none() || *place_angle == wanted;
        if let Some(place_angle) =
            self.vacancies_for(expiry, |holder| holder == name).into_iter().find(fits)
        {
            return Ok(place_angle);
        }
        let reserved =
            self.places.iter().filter(|place| place.seal.is_none() && fits(&place.angle));
        let (holders, after) = (listed(reserved.map(|place| &place.by)), expiry.after);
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

    pub(super) fn take(&mut self, place: Place, expiry: Expiry) {
        self.places.retain(|other| other.by != place.by && expiry.keeps(other));
        self.places.push(place);
    }
}

/// A place in a discussion, with the discussion as it was when the brief was written or the file
/// was checked.
#[derive(Clone, Debug)]
pub struct Ticket {
    pub discussion: Discussion,
    pub angle: Option<Name>,
}

impl Ticket {
    /// The journal's word for handing in this file.
    pub fn verb(&self) -> Verb {
        match self.discussion.phase {
            Phase::Propose => Verb::Propose,
            Phase::Cluster => Verb::Cluster,
            _ => Verb::Audit,
        }
    }

    /// The commit subject for handing in the file. It reveals nothing of the file's content.
    pub fn subject(&self) -> String {
        let slug = &self.discussion.slug;
        match (self.discussion.phase, &self.angle) {
            (_, Some(angle)) => format!("{slug}: a sealed audit of {angle}"),
            (Phase::Propose, _) => format!("{slug}: a sealed candidate"),
            _ => format!("{slug}: the groups"),
        }
    }
}
