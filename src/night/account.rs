//! Builds a night's account in one pass through time. Each moment gets one activity for each
//! session and at most one cause of loss, so no minute is counted twice.

use super::{ActivityLog, Change, Position};
use crate::board::{
    card::State,
    crew::Role,
    ids::{Name, TaskId},
    span::Span,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};
use strum::VariantArray;

/// Why work stood still. Where several apply, the first takes the minute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    /// A task was paused, since nothing could be tested on the base.
    Outage,
    /// Verified work could land, and the coordinator was silent or missing.
    Coordinator,
    /// A submission waited, and its observer was silent or missing.
    Observer,
    /// A silent session held a task that was claimed or in rework.
    Executor,
    /// A task was ready, none was held, and every executor was silent.
    Crew,
    /// A task was parked for the owner, and no other was under way.
    Owner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Activity {
    Work,
    Waiting,
    Silence,
}

/// A period in which one session did one thing.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stretch {
    pub from: Timestamp,
    pub to: Timestamp,
    pub activity: Activity,
    pub task: Option<TaskId>,
}

/// One session's timeline.
#[derive(Debug, Serialize)]
pub struct Lane {
    pub session: Name,
    pub role: Role,
    /// In order of time. Periods in which the session was not on the crew are left out.
    pub stretches: Vec<Stretch>,
}

/// A period in which work stood still for one cause.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stall {
    pub from: Timestamp,
    pub to: Timestamp,
    pub cause: Cause,
    /// Who was silent; `None` where no one session was the cause.
    pub session: Option<Name>,
}

#[derive(Debug, Default, Serialize)]
pub struct Account {
    pub minutes_lost: BTreeMap<Cause, u64>,
    pub stalls: Vec<Stall>,
    pub lanes: Vec<Lane>,
    /// The time for which sessions held a lease and were not silent, added up over all tasks.
    pub seconds_verifying: u64,
    /// The time that the gate took for the merges that succeeded.
    pub seconds_in_gate: u64,
}

/// The state of the board and the crew during one interval in which nothing changes.
struct Scene<'a> {
    last: &'a Change,
    /// The next merge.
    next: Option<&'a Change>,
    tasks: &'a BTreeMap<TaskId, &'a Position>,
    /// Whether any task has been held yet. Time spent planning before that is not counted as lost.
    has_begun: bool,
    activity_log: &'a ActivityLog,
    at: Timestamp,
}

impl Account {
    /// `changes` are in order of time. The first opens the night, and names every task under way.
    pub fn of(changes: &[Change], mut activity_log: ActivityLog, until: Timestamp) -> Account {
        let mut account = Account::default();
        let since = changes.first().map_or(until, |first| first.at);
        changes.iter().for_each(|change| activity_log.add(&change.by, change.at));
        let edges: BTreeSet<Timestamp> = changes
            .iter()
            .flat_map(|change| [change.at, gate_start(change)])
            .chain(activity_log.edges())
            .chain([until])
            .filter(|at| (since..=until).contains(at))
            .collect();
        let (mut coming, mut last, mut tasks) = (changes.iter().peekable(), None, BTreeMap::new());
        let mut gated = changes.iter().filter(|change| !change.gate.is_zero()).peekable();
        let mut has_begun = false;
        for (&at, &to) in edges.iter().zip(edges.iter().skip(1)) {
            while let Some(change) = coming.next_if(|change| change.at <= at) {
                tasks.extend(change.tasks.iter().map(|task| (task.id, task)));
                has_begun |= change.tasks.iter().any(|task| task.state.is_held());
                last = Some(change);
            }
            tasks.retain(|_, task| task.is_under_way());
            let Some(last) = last else { continue };
            while gated.next_if(|merge| merge.at <= at).is_some() {}
            let next = gated.peek().copied();
            account.add(
                &Scene { last, next, tasks: &tasks, has_begun, activity_log: &activity_log, at },
                to,
            );
        }
        for cause in Cause::VARIANTS {
            let stalls = account.stalls.iter().filter(|stall| stall.cause == *cause);
            let seconds: u64 = stalls.map(|it| Span::between(it.from, it.to).0.as_secs()).sum();
            account.minutes_lost.insert(*cause, (seconds + 30) / 60);
        }
        account.seconds_in_gate = changes.iter().map(|it| it.gate).sum::<Duration>().as_secs();
        account
    }

    pub fn total_lost(&self) -> u64 {
        self.minutes_lost.values().sum()
    }

    fn add(&mut self, scene: &Scene, to: Timestamp) {
        let from = scene.at;
        let leases = scene.tasks.values().filter_map(|task| task.lease.as_ref());
        // Whole seconds are taken of each end, so that many short intervals lose nothing to rounding.
        let seconds = to.as_second().abs_diff(from.as_second());
        self.seconds_verifying +=
            seconds * leases.filter(|name| !scene.is_silent(name)).count() as u64;
        if let Some((cause, session)) = scene.loss() {
            match self.stalls.last_mut() {
                Some(it) if (it.to, it.cause, it.session.as_ref()) == (from, cause, session) => {
                    it.to = to
                }
                _ => self.stalls.push(Stall { from, to, cause, session: session.cloned() }),
            }
        }
        for member in &scene.last.crew.members {
            let known = self.lanes.iter().position(|lane| lane.session == member.name);
            let place = known.unwrap_or_else(|| {
                let session = member.name.clone();
                self.lanes.push(Lane { session, role: member.role, stretches: Vec::new() });
                self.lanes.len() - 1
            });
            let (activity, task) = scene.activity(&member.name);
            let stretches = &mut self.lanes[place].stretches;
            match stretches.last_mut() {
                Some(it) if (it.to, it.activity, it.task) == (from, activity, task) => it.to = to,
                _ => stretches.push(Stretch { from, to, activity, task }),
            }
        }
    }
}

fn gate_start(change: &Change) -> Timestamp {
    change.at.checked_sub(change.gate).unwrap_or(change.at)
}

impl Scene<'_> {
    fn is_silent(&self, name: &Name) -> bool {
        self.activity_log.is_silent(&self.last.crew, name, self.at)
    }

    fn in_state(&self, state: State) -> impl Iterator<Item = &Position> + Clone {
        self.tasks.values().copied().filter(move |task| task.state == state)
    }

    fn being_written(&self) -> impl Iterator<Item = &Position> {
        self.in_state(State::Claimed).chain(self.in_state(State::Rework))
    }

    fn activity(&self, name: &Name) -> (Activity, Option<TaskId>) {
        let written = self.being_written().find(|task| task.holder.as_ref() == Some(name));
        let leased = self.tasks.values().copied().find(|task| task.lease.as_ref() == Some(name));
        let task = written.or(leased).map(|task| task.id);
        let gated = self.next.filter(|merge| merge.by == *name && gate_start(merge) <= self.at);
        match (task, gated) {
            _ if self.is_silent(name) => (Activity::Silence, task),
            (_, Some(merge)) => (Activity::Work, merge.tasks.first().map(|task| task.id)),
            (Some(_), None) => (Activity::Work, task),
            (None, None) => (Activity::Waiting, None),
        }
    }

    fn loss(&self) -> Option<(Cause, Option<&Name>)> {
        if self.last.is_paused {
            return Some((Cause::Outage, None));
        }
        let coordinator = self.last.crew.coordinator.as_ref();
        if self.last.can_land && coordinator.is_none_or(|name| self.is_silent(name)) {
            return Some((Cause::Coordinator, coordinator));
        }
        let submitted = self.in_state(State::Submitted);
        let mut verifiers: Vec<&Name> =
            submitted.clone().filter_map(|task| task.lease.as_ref()).collect();
        if verifiers.is_empty() {
            verifiers.extend(self.last.crew.in_role(Role::Observer));
        }
        if submitted.count() > 0 && verifiers.iter().all(|name| self.is_silent(name)) {
            return Some((Cause::Observer, verifiers.first().copied()));
        }
        let mut holders = self.being_written().filter_map(|task| task.holder.as_ref());
        if let Some(holder) = holders.find(|holder| self.is_silent(holder)) {
            return Some((Cause::Executor, Some(holder)));
        }
        if self.tasks.values().any(|task| task.state.is_held()) {
            return None;
        }
        let mut executors = self.last.crew.in_role(Role::Executor);
        if self.has_begun && self.last.can_start && executors.all(|name| self.is_silent(name)) {
            return Some((Cause::Crew, None));
        }
        (!self.tasks.is_empty()).then_some((Cause::Owner, None))
    }
}
