//! An independent check of the simulation. The referee keeps its own record of holders, submissions
//! and the coordinator, and panics when a commit breaks a guarantee.

use super::script::Script;
use crate::board::{
    Board,
    card::State,
    ids::{Name, Oid, TaskId},
    journal::{Event, Verb},
};
use std::collections::{BTreeMap, BTreeSet};

/// With default settings: two ticks, and `stale_after` more, less the time between two beats.
const LEAST_SILENCE_FOR_A_ROLE: u32 = 10 - 2;
const LEAST_SILENCE_FOR_A_TASK: u32 = 30 - 2;
/// The silence that the first look after a clock jump may add.
const ONE_TICK: u32 = 5;

#[derive(Default)]
pub struct Referee {
    holders: BTreeMap<TaskId, Name>,
    /// The tasks whose scope has grown by the file that they also need.
    widened: BTreeSet<TaskId>,
    coordinator: Option<Name>,
    submitted: BTreeMap<TaskId, (Oid, Name)>,
    /// The commits that the lab really passed, and for whom.
    pub passed: Vec<(Oid, Name)>,
    /// The last minute in which each session did anything.
    pub active: BTreeMap<Name, u32>,
    pub operations: BTreeMap<String, u64>,
}

impl Referee {
    pub fn count(&mut self, operation: &str) {
        *self.operations.entry(operation.into()).or_default() += 1;
    }

    pub fn commit(
        &mut self,
        script: &Script,
        minute: u32,
        by: &Name,
        events: &[Event],
        board: &Board,
    ) {
        for event in events {
            self.count(event.verb.into_str());
            if let Err(broken) = self.check(script, minute, by, event, board) {
                panic!(
                    "seed {}, minute {minute}: {by} did {event:?}, though {broken}",
                    script.seed
                );
            }
        }
    }

    fn shares_a_file(&self, script: &Script, id: TaskId) -> bool {
        let files = |id: TaskId| {
            let also = script.task(id).also_needs.filter(|_| self.widened.contains(&id));
            BTreeSet::from_iter(script.task(id).files.iter().copied().chain(also))
        };
        self.holders.keys().any(|other| *other != id && !files(*other).is_disjoint(&files(id)))
    }

    fn check(
        &mut self,
        script: &Script,
        minute: u32,
        by: &Name,
        event: &Event,
        board: &Board,
    ) -> Result<(), &'static str> {
        let ensure = |holds: bool, broken| if holds { Ok(()) } else { Err(broken) };
        let slack = if script.lid_opens <= minute { ONE_TICK } else { 0 };
        let silent = |name: Option<&Name>, least| {
            name.is_some_and(|name| minute + slack - self.active.get(name).unwrap_or(&0) >= least)
        };
        match event.verb {
            Verb::Takeover => ensure(
                silent(self.coordinator.as_ref(), LEAST_SILENCE_FOR_A_ROLE),
                "the coordinator was active",
            )?,
            Verb::Rescue => ensure(
                silent(self.holders.get(&event.task.unwrap()), LEAST_SILENCE_FOR_A_TASK),
                "the holder was active",
            )?,
            Verb::Merge | Verb::Rework | Verb::Edit => {
                ensure(self.coordinator.as_ref() == Some(by), "another had the role")?
            }
            _ => {}
        }
        if [Verb::Join, Verb::Takeover, Verb::Resume].contains(&event.verb) {
            self.coordinator = board.crew().unwrap().coordinator.clone();
        }
        let Some(card) = event.task.map(|id| board.card(id).unwrap()) else { return Ok(()) };
        let id = card.id;
        match event.verb {
            Verb::Claim => {
                ensure(
                    self.holders.insert(id, by.clone()).is_none_or(|holder| holder == *by),
                    "another held the task",
                )?;
                ensure(!self.shares_a_file(script, id), "another task held a file")?;
                ensure(
                    script.task(id).after.iter().all(|earlier| {
                        board.card(script.ids[*earlier]).unwrap().state == State::Merged
                    }),
                    "a dependency had not merged",
                )?;
            }
            Verb::Scope => {
                self.widened.insert(id);
                ensure(!self.shares_a_file(script, id), "another task held a file")?;
            }
            Verb::Yield => {
                self.widened.insert(id);
                self.holders.remove(&id);
            }
            Verb::Submit => {
                ensure(self.holders.get(&id) == Some(by), "it did not hold the task")?;
                self.submitted.insert(id, (card.submitted().unwrap().commit.clone(), by.clone()));
            }
            Verb::Merge => {
                let (commit, author) = &self.submitted[&id];
                ensure(
                    self.passed
                        .iter()
                        .any(|(passed, observer)| passed == commit && observer != author),
                    "nobody else had verified the commit",
                )?;
                ensure(!script.task(id).never_merges, "it turns the gate red")?;
                self.holders.remove(&id);
            }
            Verb::Rescue | Verb::Release | Verb::Escalate | Verb::Drop => {
                drop(self.holders.remove(&id))
            }
            Verb::Reject | Verb::Rework if card.state == State::Parked => {
                drop(self.holders.remove(&id))
            }
            _ => {}
        }
        Ok(())
    }
}
