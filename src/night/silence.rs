//! Works out afterwards when each session was silent, by the same limits that the ring (sessions
//! watching each other) applies.

use crate::{
    board::{
        config::Config,
        crew::{Crew, Role},
        ids::Name,
        span::Span,
    },
    ring::watch::TICKS_OF_GRACE,
};
use jiff::Timestamp;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

/// Every sign of life of every session: its beats, and its commits on the board.
pub struct ActivityLog {
    signs: BTreeMap<Name, BTreeSet<Timestamp>>,
    now: Timestamp,
    coordinators_limit: Duration,
    limit: Duration,
}

impl ActivityLog {
    pub fn new(config: &Config, now: Timestamp) -> ActivityLog {
        let limit = config.stale_after.0;
        let coordinators_limit = limit.min(config.tick.0 * TICKS_OF_GRACE);
        ActivityLog { signs: BTreeMap::new(), now, coordinators_limit, limit }
    }

    pub fn add(&mut self, name: &Name, at: Timestamp) {
        self.signs.entry(name.clone()).or_default().insert(at);
    }

    pub fn last_before(&self, name: &Name, at: Timestamp) -> Option<Timestamp> {
        self.signs.get(name)?.range(..=at).next_back().copied()
    }

    /// Whether the session was silent at `at`. A gap between two signs of life counts as silence
    /// from its start if it reaches the limit, and otherwise not at all. The owner has no beats,
    /// and is never silent.
    pub(super) fn is_silent(&self, crew: &Crew, name: &Name, at: Timestamp) -> bool {
        let coordinates = crew.coordinates(name)
            || crew.in_role(Role::Coordinator).any(|coordinator| coordinator == name);
        let limit = if coordinates { self.coordinators_limit } else { self.limit };
        let next = self.signs.get(name).and_then(|signs| signs.range(at..).find(|it| **it > at));
        let gap = |last| Span::between(last, next.copied().unwrap_or(self.now)).0;
        !name.is_owner() && self.last_before(name, at).is_none_or(|last| gap(last) >= limit)
    }

    /// The moments at which a silence may begin or end.
    pub(super) fn edges(&self) -> impl Iterator<Item = Timestamp> {
        self.signs.values().flat_map(|signs| {
            let ends = signs.iter().skip(1).chain([&self.now]);
            signs
                .iter()
                .zip(ends)
                .filter(|(from, to)| Span::between(**from, **to).0 >= self.coordinators_limit)
                .flat_map(|(from, to)| [*from, *to])
        })
    }
}
