//! The simulation's main loop. It plays a script one minute at a time, and stands in for the clock,
//! the heartbeats and the store.

use super::{
    referee::Referee,
    script::{NEVER, Script},
    troubles::Project,
};
use crate::{
    board::{
        Board,
        actor::Actor,
        card::Card,
        config::Config,
        goal::{SetGoal, is_done},
        ids::{Name, Oid, TaskId},
        journal::Verb,
        landing::Landing,
        membership::Join,
        operation::Operation,
        records::Records,
        refusal::{Kind, Refusal},
        tests::oid,
    },
    conformance,
    night::Change,
    ring::watch::{Watch, beat_interval},
};
use fastrand::Rng;
use jiff::Timestamp;

const LONGEST_NIGHT: u32 = 3000;
/// A crew that has done nothing but retry for this long, with every outage over, has stopped for good.
const LONGEST_LULL: u32 = 100;

/// Work that takes a session several minutes.
pub enum Slow {
    Writing(TaskId),
    Verifying(Box<Card>),
    Merging(Landing),
}

#[derive(Default)]
pub struct Session {
    pub watch: Watch,
    beat: Option<(Oid, Timestamp)>,
    pub letters_read: u32,
    /// The slow work in hand, and the minutes that it still needs.
    pub busy: Option<(Slow, u32)>,
}

pub struct Night {
    pub script: Script,
    pub board: Board,
    pub project: Project,
    pub referee: Referee,
    /// Minutes in which verified work waited, and the role was with a session that did nothing.
    pub minutes_lost: u32,
    pub landings: Vec<u32>,
    /// What the refs would hold: all that a report may know.
    pub changes: Vec<Change>,
    pub beats: Vec<(Name, Timestamp)>,
    pub sessions: Vec<Session>,
    pub ballots: Records,
    pub config: Config,
    pub rng: Rng,
    pub minute: u32,
    last_commit: u32,
    objects: u64,
}

impl Night {
    pub fn play(script: Script) -> Night {
        let mut night = Night {
            board: Board::create(Config::default()),
            project: Project::default(),
            referee: Referee::default(),
            minutes_lost: 0,
            landings: Vec::new(),
            changes: Vec::new(),
            beats: Vec::new(),
            sessions: script.crew.iter().map(|_| Session::default()).collect(),
            ballots: Records::default(),
            config: Config::default(),
            rng: Rng::with_seed(script.seed),
            minute: 0,
            last_commit: 0,
            objects: 0,
            script,
        };
        night.begin();
        let outages = night.script.crew.iter().flat_map(|worker| &worker.outages);
        let calm = outages
            .flat_map(|outage| [outage.from, outage.until])
            .chain([night.script.service_down.end])
            .filter(|minute| *minute != NEVER)
            .max()
            .unwrap_or(0);
        while !night.is_over() && night.minute < night.last_commit.max(calm) + LONGEST_LULL {
            assert!(
                night.minute < LONGEST_NIGHT,
                "seed {}: the night goes round in circles",
                night.script.seed
            );
            night.pass_a_minute();
        }
        night
    }

    fn begin(&mut self) {
        for nth in 0..self.sessions.len() {
            self.act(nth, Join { role: Some(self.script.crew[nth].role), clone: None });
            self.beat(nth);
        }
        if self.script.has_a_goal {
            let owner = Actor { name: &Name::owner(), now: self.now(0), is_live: &|_| true };
            SetGoal { text: Some("All of it") }.apply(&mut self.board, owner).unwrap();
            self.board.records_mut().take_events();
        } else {
            self.add_tasks(0, usize::MAX);
        }
    }

    fn is_over(&self) -> bool {
        match self.script.has_a_goal {
            true => is_done(&self.board).unwrap(),
            false => self.unmerged().is_empty(),
        }
    }

    fn pass_a_minute(&mut self) {
        let mut up: Vec<usize> = (0..self.sessions.len())
            .filter(|nth| self.script.crew[*nth].is_up(self.minute))
            .collect();
        let coordinator = self.board.crew().unwrap().coordinator.clone().unwrap();
        self.minutes_lost += u32::from(
            !up.contains(&self.place_of(&coordinator))
                && !self.board.queues().to_merge().unwrap().is_empty(),
        );
        if self.script.races {
            self.rng.shuffle(&mut up);
        }
        // Watchers decide first and act after the others' beats, so a session can return in between.
        let ticking: Vec<usize> = up
            .iter()
            .copied()
            .filter(|nth| !matches!(self.sessions[*nth].busy, Some((Slow::Writing(_), _))))
            .collect();
        let duties: Vec<_> = ticking.into_iter().map(|nth| (nth, self.look(nth))).collect();
        up.iter().for_each(|nth| self.beat(*nth));
        duties.into_iter().for_each(|(nth, duties)| self.perform(nth, duties));
        let stale = self.script.races.then(|| self.board.clone());
        for nth in up {
            self.work(nth, stale.as_ref());
        }
        self.minute += 1;
    }

    pub fn now(&self, nth: usize) -> Timestamp {
        let asleep = if self.minute >= self.script.lid_opens { 8 * 3600 } else { 0 };
        Timestamp::from_second(
            1_000_000 + i64::from(self.minute) * 60 + asleep + self.script.crew[nth].skew,
        )
        .unwrap()
    }

    fn place_of(&self, name: &Name) -> usize {
        name.as_str().rsplit('-').next().unwrap().parse().unwrap()
    }

    pub fn new_object(&mut self) -> Oid {
        self.objects += 1;
        oid(self.objects)
    }

    pub fn beat_of(&self, name: &Name) -> Option<Oid> {
        self.sessions[self.place_of(name)].beat.as_ref().map(|(id, _)| id.clone())
    }

    fn beat(&mut self, nth: usize) {
        let now = self.now(nth);
        self.referee.active.insert(self.script.crew[nth].name.clone(), self.minute);
        if self.sessions[nth].beat.as_ref().is_none_or(|(_, at)| {
            now.duration_since(*at).unsigned_abs() >= beat_interval(&self.config)
        }) {
            self.sessions[nth].beat = Some((self.new_object(), now));
            self.beats.push((self.script.crew[nth].name.clone(), now));
        }
    }

    pub fn as_session<T>(&self, nth: usize, watch: &Watch, rule: impl FnOnce(Actor) -> T) -> T {
        let now = self.now(nth);
        let is_live = |name: &Name| {
            watch.is_live(
                &self.config,
                now,
                name,
                self.sessions[self.place_of(name)].beat.as_ref().map(|(_, at)| *at),
            )
        };
        rule(Actor { name: &self.script.crew[nth].name, now, is_live: &is_live })
    }

    /// Commits an operation, as the store does; `None` if it refused.
    pub fn act<O: Operation>(&mut self, nth: usize, operation: O) -> Option<O::Output> {
        let mut board = self.board.clone();
        match self
            .as_session(nth, &self.sessions[nth].watch, |actor| operation.apply(&mut board, actor))
        {
            Ok(result) => {
                let events = board.records_mut().take_events();
                self.referee.commit(
                    &self.script,
                    self.minute,
                    &self.script.crew[nth].name,
                    &events,
                    &board,
                );
                if !events.is_empty() {
                    let touched = events.iter().filter_map(|event| board.card(event.task?).ok());
                    let (touched, by) = (Vec::from_iter(touched), &self.script.crew[nth].name);
                    self.changes.push(Change::of(&board, self.now(nth), by, &touched).unwrap());
                    let (by, paths) =
                        (&self.script.crew[nth].name, board.changed_since(&self.board));
                    if let Err(error) = conformance::check(&self.board, &board, by, &paths) {
                        panic!(
                            "seed {}: {events:?} is refused by a receiver: {error}",
                            self.script.seed
                        );
                    }
                    self.board = board;
                    if events.iter().any(|event| {
                        ![Verb::Outage, Verb::Lease, Verb::Unlease, Verb::Claim]
                            .contains(&event.verb)
                    }) || !self.script.service_down.contains(&self.minute)
                    {
                        self.last_commit = self.minute;
                    }
                }
                Some(result)
            }
            Err(error) => {
                assert_ne!(
                    Refusal::of(&error).kind,
                    Kind::Environment,
                    "seed {}: {error:#}",
                    self.script.seed
                );
                self.referee.count("fenced");
                None
            }
        }
    }
}
