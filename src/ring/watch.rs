//! What one session has seen of the others' heartbeats, and what it must do about a silent one.
//!
//! A watcher counts only silence that it saw. It remembers the id of each session's last beat, and
//! adds at most one tick (the ring's unit of time) each time it looks. So a sleeping laptop or
//! a wrong clock takes nobody's work away.

use super::next::waits_on_coordinator;
use crate::board::{
    Board,
    actor::Actor,
    card::State,
    config::Config,
    crew::{Crew, Role},
    goal::is_done,
    ids::{Name, Oid, TaskId},
    index::IndexGroup,
    span::Span,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, time::Duration};

/// A silent coordinator loses its role, and a stale session its tasks, after this many ticks.
pub const TICKS_OF_GRACE: u32 = 2;
/// Alarms back off to one in this many ticks.
const SLOWEST_ALARM: u32 = 12;

/// One session's view of the crew, kept from one look to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watch {
    pub looked: Option<Timestamp>,
    seen: BTreeMap<Name, Sighting>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Sighting {
    beat: Option<Oid>,
    silence: Duration,
    /// Whether this beat was seen to arrive, and not just found at the first look.
    arrived: bool,
    nudges: Backoff,
    vacancy: Backoff,
}

/// Spaces out a repeated alarm. It fires at once, and then after 1, 2, 4… ticks of further silence.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Backoff {
    rung: u32,
    due: Duration,
}

impl Backoff {
    fn fires(&mut self, silence: Duration, tick: Duration) -> bool {
        let is_due = silence >= self.due;
        if is_due {
            self.due = silence + tick * 2u32.saturating_pow(self.rung).min(SLOWEST_ALARM);
            self.rung += 1;
        }
        is_due
    }
}

/// A silence that a watcher observed. A takeover checks that `beat` is still the session's last
/// one.
#[derive(Clone, Debug, PartialEq)]
pub struct Silence {
    pub name: Name,
    pub beat: Option<Oid>,
    pub length: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Duty {
    /// Wake a stale session and notify the owner; the first time, also mail it its restart line.
    Nudge {
        silence: Silence,
        is_first: bool,
    },
    Release {
        silence: Silence,
        task: TaskId,
    },
    HandOver {
        silence: Silence,
        heir: Name,
    },
    /// Work waits on a silent coordinator, and nobody may stand in.
    Vacancy {
        silence: Silence,
    },
}

/// How often a session that is waiting, or running a job, checks the others' beats.
pub fn look_interval(config: &Config) -> Duration {
    config.tick.min(config.stale_after).0 / 5
}

/// How often an active session writes a beat, at the most.
pub fn beat_interval(config: &Config) -> Duration {
    config.tick.min(config.stale_after).0 / 3
}

impl Watch {
    /// Records every member's last beat, and adds to the silence of those whose beat is unchanged.
    pub fn look(
        &mut self,
        config: &Config,
        now: Timestamp,
        beats: impl IntoIterator<Item = (Name, Option<Oid>)>,
    ) {
        let passed = self
            .looked
            .and_then(|then| now.duration_since(then).try_into().ok())
            .unwrap_or(Duration::ZERO)
            .min(config.tick.0);
        let mut before = std::mem::take(&mut self.seen);
        let see = |(name, beat)| {
            let sighting = match before.remove(&name) {
                Some(seen) if seen.beat == beat => {
                    Sighting { silence: seen.silence + passed, ..seen }
                }
                earlier => Sighting { beat, arrived: earlier.is_some(), ..Sighting::default() },
            };
            (name, sighting)
        };
        (self.seen, self.looked) = (beats.into_iter().map(see).collect(), Some(now));
    }

    /// Whether a session was active within `stale_after`. What this watcher has seen counts before
    /// `beat_at`, the time on the last beat, since that comes from another clock.
    pub fn is_live(
        &self,
        config: &Config,
        now: Timestamp,
        name: &Name,
        beat_at: Option<Timestamp>,
    ) -> bool {
        let is_looking = self
            .looked
            .is_some_and(|then| now.duration_since(then).unsigned_abs() <= config.tick.0);
        let saw_it_beat = self
            .seen
            .get(name)
            .is_some_and(|seen| seen.arrived && seen.silence < config.stale_after.0);
        // A stamp from the future would otherwise keep a dead session alive for as long as it is ahead.
        (is_looking && saw_it_beat)
            || beat_at
                .is_some_and(|at| now.duration_since(at).unsigned_abs() < config.stale_after.0)
    }

    /// What the last look obliges the actor to do. Each alarm is given once.
    pub fn duties(&mut self, board: &Board, actor: Actor) -> Result<Vec<Duty>> {
        // Once the crew is done, silence is what is expected of it.
        if is_done(board)? {
            return Ok(Vec::new());
        }
        let (config, crew) = (board.config()?, board.crew()?);
        let (tick, stale) = (config.tick.0, config.stale_after.0);
        let mine = self.watched(&crew, actor.name, stale);
        let mut duties = Vec::new();
        if let Some(coordinator) = crew.coordinator.as_ref().filter(|name| *name != actor.name)
            && self.silence(coordinator) >= tick * TICKS_OF_GRACE
            && waits_on_coordinator(board, actor)?
        {
            let silence = self.observed_silence(coordinator);
            match self.heir(&crew, actor, tick) {
                Some(heir) => duties.push(Duty::HandOver { silence, heir }),
                None if mine.contains(coordinator)
                    && self.fires(coordinator, |seen| &mut seen.vacancy, tick) =>
                {
                    duties.push(Duty::Vacancy { silence })
                }
                None => {}
            }
        }
        for name in
            crew.members.iter().map(|member| &member.name).filter(|name| *name != actor.name)
        {
            let (silent, is_mine) = (self.silence(name), mine.contains(name));
            if is_mine && silent >= stale && self.fires(name, |seen| &mut seen.nudges, tick) {
                duties.push(Duty::Nudge {
                    silence: self.observed_silence(name),
                    is_first: self.seen[name].nudges.rung == 1,
                });
            }
            // The session's own watcher may be too busy to look, so one tick later anyone may
            // release its tasks.
            if silent >= stale + tick * (TICKS_OF_GRACE + u32::from(!is_mine)) {
                let stuck = board
                    .cards([State::Claimed, State::Rework].map(IndexGroup::In))
                    .collect::<Result<Vec<_>>>()?;
                duties.extend(stuck.iter().filter(|card| card.is_held_by(name)).map(|card| {
                    Duty::Release { silence: self.observed_silence(name), task: card.id }
                }));
            }
        }
        Ok(duties)
    }

    /// The sessions that `me` watches: the next live one round the ring, and the silent ones before
    /// it. The owner, who has no place in the ring, watches everyone.
    fn watched(&self, crew: &Crew, me: &Name, stale: Duration) -> Vec<Name> {
        let names: Vec<&Name> = crew.members.iter().map(|member| &member.name).collect();
        let Some(place) = names.iter().position(|name| *name == me) else {
            return names.into_iter().cloned().collect();
        };
        let mut watched = Vec::new();
        for name in names[place + 1..].iter().chain(&names[..place]) {
            watched.push(Name::clone(name));
            if self.silence(name) < stale {
                break;
            }
        }
        watched
    }

    /// Who should take over as coordinator: the coordinator by role if it is active again, or else
    /// the observer that was active last. The watcher counts itself as active.
    fn heir(&self, crew: &Crew, actor: Actor, tick: Duration) -> Option<Name> {
        let silence =
            |name: &Name| if name == actor.name { Duration::ZERO } else { self.silence(name) };
        let is_active = |name: &&Name| {
            *name == actor.name || (silence(name) < tick * TICKS_OF_GRACE && (actor.is_live)(name))
        };
        let last_active =
            |role| crew.in_role(role).filter(is_active).min_by_key(|name| silence(name));
        last_active(Role::Coordinator).or(last_active(Role::Observer)).cloned()
    }

    fn silence(&self, name: &Name) -> Duration {
        self.seen.get(name).map_or(Duration::ZERO, |seen| seen.silence)
    }

    fn observed_silence(&self, name: &Name) -> Silence {
        let length = Span(Duration::from_secs(self.silence(name).as_secs()));
        Silence {
            name: name.clone(),
            beat: self.seen.get(name).and_then(|seen| seen.beat.clone()),
            length,
        }
    }

    fn fires(
        &mut self,
        name: &Name,
        alarm: fn(&mut Sighting) -> &mut Backoff,
        tick: Duration,
    ) -> bool {
        let silence = self.silence(name);
        self.seen.get_mut(name).is_some_and(|seen| alarm(seen).fires(silence, tick))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn silence_after(looks_at_minutes: &[i64]) -> u64 {
        let (mut watch, name) = (Watch::default(), Name::owner());
        for minute in looks_at_minutes {
            watch.look(
                &Config::default(),
                Timestamp::from_second(minute * 60).unwrap(),
                [(name.clone(), None)],
            );
        }
        watch.silence(&name).as_secs() / 60
    }

    #[test]
    fn a_look_adds_the_time_since_the_last_but_at_most_one_tick_and_never_less_than_nothing() {
        assert_eq!(silence_after(&[100]), 0);
        assert_eq!(silence_after(&[0, 1, 3]), 3);
        assert_eq!(silence_after(&[0, 480]), 5);
        assert_eq!(silence_after(&[60, 62, 0, 1]), 3);
    }

    #[test]
    fn an_alarm_backs_off_to_once_in_twelve_ticks() {
        let (mut alarm, minute) = (Backoff::default(), Duration::from_mins(1));
        let rung: Vec<u32> = (20..=60).filter(|&at| alarm.fires(minute * at, minute)).collect();
        assert_eq!(rung, [20, 21, 23, 27, 35, 47, 59]);
    }
}
