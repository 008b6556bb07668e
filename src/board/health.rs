//! What runs of the check have shown about the base and its tests, apart from any task's change.
//! `ring::health` has the operations that record it.
//!
//! No verdict relies on these records, since any session may write them. Each run finds out for
//! itself which tests fail on its base.

use super::{
    Board,
    card::Card,
    evidence::Breakdown,
    ids::{Oid, TaskId},
};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

const HEALTH: &str = "health.yaml";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub red: Option<RedBase>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outage: Option<Outage>,
    /// By the test's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub flaky: BTreeMap<String, Flake>,
}

/// Some tests fail on the base. Work goes on, and one task is opened to mend them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RedBase {
    pub since: Timestamp,
    /// The known failures, by name.
    pub tests: BTreeSet<String>,
    pub mend: TaskId,
}

/// The base is so red that no run says anything about a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outage {
    pub since: Timestamp,
    pub cause: Breakdown,
    /// The base at the last try. Once the target moves on, the outage no longer counts.
    pub base: Oid,
    /// The id of the newest task when it began.
    pub last_task_before: u32,
    /// How many tries have failed, and when the last one did.
    pub tries: u32,
    pub tried_at: Timestamp,
    /// When the paused tasks are tried again.
    pub retry_at: Timestamp,
    /// The tasks whose runs have failed for it, each with its round at that time. Any other task may
    /// be the mend, and so gets a try.
    pub paused: BTreeMap<TaskId, u32>,
}

/// The record of a test that failed, and then passed on the same tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flake {
    /// In how many runs of `submit`, `verify` and `merge` that was seen.
    pub times: u32,
    pub last_at: Timestamp,
}

impl Board {
    pub fn health(&self) -> Result<Rc<Health>> {
        self.get_or_default(HEALTH)
    }

    pub(crate) fn update_health<R>(&mut self, change: impl FnOnce(&mut Health) -> R) -> Result<R> {
        self.records_mut().update(HEALTH, change)
    }
}

impl Outage {
    /// Whether a task may be meant to mend the base: it is urgent, or was added during the outage.
    pub fn may_be_mended_by(&self, card: &Card) -> bool {
        !self.paused.contains_key(&card.id)
            && (card.priority == 0 || card.id.0 > self.last_task_before)
    }
}

impl Health {
    /// The tests that have flaked since the board's health was `earlier`.
    pub fn flaked_since(&self, earlier: &Health) -> BTreeSet<String> {
        let changed = self.flaky.iter().filter(|(name, it)| earlier.flaky.get(*name) != Some(it));
        changed.map(|(name, _)| name.clone()).collect()
    }

    /// The outage that this task's last run failed for, if it lasts.
    pub fn outage_of(&self, card: &Card) -> Option<&Outage> {
        self.outage.as_ref().filter(|outage| outage.paused.get(&card.id) == Some(&card.round))
    }

    /// Whether this task's next run should wait for an outage's back-off.
    pub fn pauses(&self, card: &Card, now: Timestamp) -> bool {
        // A time of trying that lies ahead comes from a wrong clock, and must not prolong the pause.
        self.outage_of(card).is_some_and(|outage| {
            let pause = outage.retry_at.duration_since(outage.tried_at);
            now.duration_since(outage.tried_at).abs() < pause
        })
    }
}
