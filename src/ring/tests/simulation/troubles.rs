//! What the tests and the repository do to a simulated night: a base that turns red, a service that is
//! down, flakes, and conflicts in a lock file. Sessions record each as the real commands do.

use super::Night;
use crate::{
    board::{card::Card, evidence::Breakdown, ids::TaskId, tests::oid},
    ring::health::{EndOutage, RecordFlakes, RecordKnownFailures, RecordOutage},
};
use std::collections::{BTreeMap, BTreeSet};

/// The state of the project, which no session sees until it runs the tests.
#[derive(Default)]
pub struct Project {
    is_mended: bool,
    /// How many changes to the lock file have landed.
    lock_version: u32,
    /// The version of the lock file that each task's commit is built on.
    built_on: BTreeMap<TaskId, u32>,
}

impl Project {
    pub fn rebase(&mut self, id: TaskId) {
        self.built_on.insert(id, self.lock_version);
    }
}

impl Night {
    /// Runs the tests for these tasks. Returns false if the service is down.
    pub fn run_tests(&mut self, nth: usize, cards: &[Card]) -> bool {
        if self.script.service_down.contains(&self.minute) {
            let tasks = &Vec::from_iter(cards.iter().map(|card| card.id));
            self.act(nth, RecordOutage { cause: Breakdown::MostFail, base: &oid(0), tasks });
            return false;
        }
        let health = self.board.health().unwrap();
        if cards.iter().any(|card| health.outage_of(card).is_some()) {
            self.act(nth, EndOutage);
        }
        if self.rng.u32(0..100) < self.script.trouble {
            self.act(nth, RecordFlakes { tests: &["test_timing".into()].into() });
        }
        if self.is_base_red() && !cards.iter().any(|card| self.script.is_mend(card.id)) {
            self.record_base(nth);
        }
        true
    }

    pub fn is_base_red(&self) -> bool {
        self.script.base_red.contains(&self.minute) && !self.project.is_mended
    }

    pub fn record_base(&mut self, nth: usize) {
        let tests = &BTreeSet::from_iter(self.is_base_red().then(|| "test_date".into()));
        self.act(nth, EndOutage);
        self.act(nth, RecordKnownFailures { tests });
    }

    /// The first of these tasks whose change to the lock file conflicts with an earlier one.
    pub fn lock_conflict<'a>(&self, cards: &'a [Card]) -> Option<&'a Card> {
        let changing = cards.iter().filter(|card| self.script.task(card.id).changes_the_lock);
        let versions = self.project.lock_version..;
        let mut stale =
            changing.zip(versions).filter(|(card, it)| self.project.built_on[&card.id] != *it);
        stale.next().map(|(card, _)| card)
    }

    pub fn take_in(&mut self, landed: &Card) {
        self.project.is_mended |= self.script.is_mend(landed.id);
        self.project.lock_version += u32::from(self.script.task(landed.id).changes_the_lock);
    }
}
