//! The jobs that have failed for one session. Such a job rests for a while, so that it hides no other.

use super::action::Action;
use crate::board::{card::Card, ids::TaskId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{fmt, time::Duration};

/// The longest pause before another try, in ticks.
const LONGEST_REST: u32 = 3;
/// A setback is forgotten at the next one, if its job has not failed within this many ticks.
const REMEMBERED_FOR: u32 = 12;

/// Tells one job from another. A task's job is a new one in each of its rounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobKey {
    pub action: Action,
    pub task: Option<TaskId>,
    pub round: u32,
}

impl JobKey {
    pub fn of(action: Action, card: Option<&Card>) -> JobKey {
        // `judge` is often done by running `verify` again.
        let action = if action == Action::Judge { Action::Verify } else { action };
        JobKey { action, task: card.map(|card| card.id), round: card.map_or(0, |card| card.round) }
    }
}

impl fmt::Display for JobKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.action)?;
        self.task.map_or(Ok(()), |task| write!(f, " {task}"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setback {
    pub job: JobKey,
    pub times: u32,
    pub last_at: Timestamp,
    /// The last failure in a line. It may quote a check's output, and so stays in this clone.
    pub why: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setbacks(Vec<Setback>);

impl Setbacks {
    pub fn all(&self) -> &[Setback] {
        &self.0
    }

    pub fn of(&self, job: JobKey) -> Option<&Setback> {
        self.0.iter().find(|setback| setback.job == job)
    }

    pub fn record(&mut self, job: JobKey, why: &str, now: Timestamp, tick: Duration) {
        self.0.retain(|setback| age(setback, now) < tick * REMEMBERED_FOR);
        let times = self.of(job).map_or(1, |earlier| earlier.times + 1);
        self.0.retain(|setback| setback.job != job);
        self.0.push(Setback { job, times, last_at: now, why: why.into() });
    }

    pub fn is_resting(&self, job: JobKey, now: Timestamp, tick: Duration) -> bool {
        self.of(job).is_some_and(|setback| age(setback, now) < rest(setback.times, tick))
    }
}

/// The pause after this many failed tries: 1m, 2m, 4m, 8m and then 15m with the default tick.
pub fn rest(tries: u32, tick: Duration) -> Duration {
    let doubled = (tick / 5).saturating_mul(2u32.saturating_pow(tries.saturating_sub(1)));
    doubled.min(tick * LONGEST_REST)
}

fn age(setback: &Setback, now: Timestamp) -> Duration {
    now.duration_since(setback.last_at).unsigned_abs()
}
