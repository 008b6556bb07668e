//! Plays a script, a minute at a time. Each session does what `next` tells it, and nothing else.

use super::{
    referee::Referee,
    script::{NEVER, Script},
};
use crate::{
    board::{
        Board,
        card::{Card, State, Submission},
        config::Config,
        crew::{Actor, Role},
        evidence::{BreakKind, Evidence, Outcome, Row},
        ids::{BreakId, Name, Oid, TaskId},
        landing::Landing,
        planning::Draft,
        records::Records,
        refusal::{Kind, Refusal},
        scope::Glob,
        sealed::Envelope,
        verdict::Finding,
    },
    night::{Account, Change, Pulses},
    ring::{
        next::{Action, Desk, Gap, Job},
        permitted::permitted,
        question::{Asked, Ballot},
        watch::{Duty, Watch, beat_interval},
    },
};
use anyhow::Result;
use fastrand::Rng;
use jiff::Timestamp;

const LONGEST_NIGHT: u32 = 3000;
/// A crew that has committed nothing for this long, with every outage over, has stopped for good.
const LONGEST_LULL: u32 = 100;
const VERIFY_MINUTES: u32 = 4;
const GATE_MINUTES: u32 = 2;

#[derive(Default)]
struct Session {
    watch: Watch,
    beat: Option<(Oid, Timestamp)>,
    letters_read: u32,
    /// The slow work in hand, and the minutes that it still needs.
    busy: Option<(Slow, u32)>,
}

enum Slow {
    Writing(TaskId),
    Verifying(Box<Card>),
    Merging(Landing),
}

pub struct Night {
    pub script: Script,
    pub board: Board,
    pub referee: Referee,
    /// Minutes in which verified work waited, and the role was with a session that did nothing.
    pub minutes_lost: u32,
    pub landings: Vec<u32>,
    /// What the refs would hold: all that a report may know.
    changes: Vec<Change>,
    beats: Vec<(Name, Timestamp)>,
    sessions: Vec<Session>,
    ballots: Records,
    config: Config,
    rng: Rng,
    minute: u32,
    last_commit: u32,
    objects: u64,
}

impl Night {
    pub fn play(script: Script) -> Night {
        let mut night = Night {
            board: Board::create(Config::default()),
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
            .filter(|minute| *minute != NEVER)
            .max()
            .unwrap_or(0);
        while night.board.count_of(State::Merged).unwrap() < night.script.tasks.len() as u32
            && night.minute < night.last_commit.max(calm) + LONGEST_LULL
        {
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
            let (name, role) = (self.script.crew[nth].name.clone(), self.script.crew[nth].role);
            self.act(nth, |board, _| board.join(Some(&name), Some(role)));
            self.beat(nth);
        }
        for id in (1..=self.script.tasks.len() as u32).map(TaskId) {
            let chore = self.script.task(id);
            let scope =
                chore.files.iter().map(|file| Glob::file(&format!("{file}/code"))).collect();
            let draft = Draft {
                title: Some(format!("task {id}")),
                scope: Some(scope),
                after: Some(chore.after.clone()),
                ..Draft::default()
            };
            let is_numbered = chore.is_numbered;
            self.act(0, |board, actor| board.add(actor, &draft));
            if is_numbered {
                self.act(0, |board, actor| board.number(actor, &"migration".parse()?, Some(id), 0));
            }
        }
    }

    fn pass_a_minute(&mut self) {
        let mut up: Vec<usize> = (0..self.sessions.len())
            .filter(|nth| self.script.crew[*nth].is_up(self.minute))
            .collect();
        let coordinator = self.board.crew().unwrap().coordinator.clone().unwrap();
        self.minutes_lost += u32::from(
            !up.contains(&self.place_of(&coordinator))
                && !self.board.merge_queue().unwrap().is_empty(),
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

    fn now(&self, nth: usize) -> Timestamp {
        let asleep = if self.minute >= self.script.lid_opens { 8 * 3600 } else { 0 };
        Timestamp::from_second(
            1_000_000 + i64::from(self.minute) * 60 + asleep + self.script.crew[nth].skew,
        )
        .unwrap()
    }

    fn place_of(&self, name: &Name) -> usize {
        name.as_str().rsplit('-').next().unwrap().parse().unwrap()
    }

    fn new_object(&mut self) -> Oid {
        self.objects += 1;
        format!("{:040x}", self.objects).parse().unwrap()
    }

    fn beat_of(&self, name: &Name) -> Option<Oid> {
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

    fn as_session<T>(&self, nth: usize, watch: &Watch, rule: impl FnOnce(Actor) -> T) -> T {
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

    /// Commits a rule, as the store does; `None` if it refused.
    fn act<T>(
        &mut self,
        nth: usize,
        rule: impl FnOnce(&mut Board, Actor) -> Result<T>,
    ) -> Option<T> {
        let mut board = self.board.clone();
        match self.as_session(nth, &self.sessions[nth].watch, |actor| rule(&mut board, actor)) {
            Ok(result) => {
                let events = board.take_events();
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
                    if let Err(error) = permitted(&self.board, &board, by, &paths) {
                        panic!("seed {}: {events:?} is not permitted: {error}", self.script.seed);
                    }
                    (self.board, self.last_commit) = (board, self.minute);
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

    fn look(&mut self, nth: usize) -> Vec<Duty> {
        let mut watch = std::mem::take(&mut self.sessions[nth].watch);
        watch.look(
            &self.config,
            self.now(nth),
            self.script.crew.iter().map(|worker| (worker.name.clone(), self.beat_of(&worker.name))),
        );
        let duties =
            self.as_session(nth, &watch.clone(), |actor| watch.duties(&self.board, actor).unwrap());
        self.sessions[nth].watch = watch;
        duties
    }

    fn perform(&mut self, nth: usize, duties: Vec<Duty>) {
        for duty in duties {
            match duty {
                Duty::HandOver { silence, heir } if self.script.takeover => {
                    let beat = self.beat_of(&silence.name);
                    self.act(nth, |board, actor| {
                        board.hand_over(actor, &silence, beat.as_ref(), &heir)
                    });
                }
                Duty::Release { silence, task } => {
                    let beat = self.beat_of(&silence.name);
                    self.act(nth, |board, actor| {
                        board.rescue(actor, &silence, beat.as_ref(), task, None)
                    });
                }
                // A session in an outage reads no mail.
                _ => {}
            }
        }
        if !self.board.overdue(self.now(nth)).unwrap().is_empty() {
            let ballots = self.ballots.clone();
            self.act(nth, |board, actor| {
                board.close_overdue(actor, &|_, seal| ballots.unseal(seal))
            });
        }
    }

    fn work(&mut self, nth: usize, mut stale: Option<&Board>) {
        if nth == 0 && self.script.asks_at == Some(self.minute) {
            let options = vec!["commit it".to_owned(), "leave it".into()];
            let asked = Asked {
                text: "Commit this file?".into(),
                default: options[1].clone(),
                options,
                undo_cost: "one revert".into(),
                task: None,
            };
            self.act(nth, |board, actor| board.ask(actor, &asked));
        }
        match self.sessions[nth].busy.take() {
            Some((slow, left @ 2..)) => return self.sessions[nth].busy = Some((slow, left - 1)),
            Some((slow, _)) => self.finish(nth, slow),
            None => {}
        }
        let name = self.script.crew[nth].name.clone();
        let is_merging =
            self.sessions.iter().any(|session| matches!(session.busy, Some((Slow::Merging(_), _))));
        // Across clones nobody can see the other's merge, so a racing night does not look.
        if self.board.may_resume(&name).unwrap() && (self.script.races || !is_merging) {
            self.act(nth, |board, actor| board.resume(actor));
        }
        loop {
            let board = stale.take().unwrap_or(&self.board);
            let desk = Desk {
                has_mail: board.posted(&name).unwrap() > self.sessions[nth].letters_read,
                is_rewound: false,
            };
            let job = self.as_session(nth, &self.sessions[nth].watch, |actor| {
                board.next(actor, desk).unwrap()
            });
            if self.start(nth, job).is_none() || self.sessions[nth].busy.is_some() {
                return;
            }
        }
    }

    /// `None` ends the session's minute.
    fn start(&mut self, nth: usize, job: Job) -> Option<()> {
        let slow = match job {
            Job::Idle | Job::Grant(_) | Job::Plan(Gap::EmptyQueue | Gap::Stranded { .. }) => {
                return None;
            }
            Job::Read => {
                self.sessions[nth].letters_read += 1;
                None
            }
            Job::Vote(question) => {
                let option = question.asked.options
                    [usize::from(self.script.races && self.rng.bool())]
                .clone();
                let seal = self
                    .ballots
                    .put_sealed(Envelope {
                        salt: nth.to_string(),
                        content: Ballot { option, reason: "why".into() },
                    })
                    .unwrap();
                let ballots = self.ballots.clone();
                self.act(nth, |board, actor| {
                    board.vote(actor, question.id, &seal, &|_, seal| ballots.unseal(seal))
                })
                .map(|_| None)?
            }
            Job::Plan(Gap::Parked(card)) => self
                .act(nth, |board, actor| board.edit(actor, card.id, &Draft::default()))
                .map(|_| None)?,
            Job::Plan(Gap::Jammed { task, .. }) => {
                self.act(nth, |board, actor| board.release(actor, task, None)).map(|_| None)?
            }
            Job::On(Action::Judge, card) => self
                .act(nth, |board, actor| board.reject(actor, &card, "unguarded", None))
                .map(|_| None)?,
            Job::On(Action::Verify, card) => Some((
                Slow::Verifying(Box::new(
                    self.act(nth, |board, actor| board.lease(actor, Some(card.id)))?,
                )),
                VERIFY_MINUTES,
            )),
            Job::On(_, card) => {
                self.act(nth, |board, actor| board.claim(actor, Some(card.id)))?;
                Some((Slow::Writing(card.id), self.script.task(card.id).minutes))
            }
            Job::Merge(tasks) => {
                let after = self.board.ledger().unwrap().landed.clone();
                Some((
                    Slow::Merging(Landing {
                        after,
                        tip: self.new_object(),
                        tasks,
                        what: String::new(),
                        note: self.new_object(),
                    }),
                    GATE_MINUTES,
                ))
            }
        };
        self.sessions[nth].busy = slow;
        Some(())
    }

    fn finish(&mut self, nth: usize, slow: Slow) {
        let (by, is_trouble) =
            (self.script.crew[nth].name.clone(), self.rng.u32(0..100) < self.script.trouble);
        let evidence = |outcomes: &[Outcome]| {
            let row = |outcome: &Outcome| Row {
                id: BreakId(outcome.to_string()),
                kind: BreakKind::Hunk,
                file: String::new(),
                line: 1,
                outcome: *outcome,
                waived: false,
                what: String::new(),
            };
            Evidence {
                by: by.clone(),
                summary: String::new(),
                breaks: outcomes.iter().map(row).collect(),
                untried: 0,
            }
        };
        match slow {
            Slow::Writing(id) if self.script.task(id).needs_the_owner => {
                drop(self.act(nth, |board, actor| {
                    board.escalate(actor, "May I deploy?", Some(id), None)
                }))
            }
            Slow::Writing(id) => {
                let (commit, base) = (self.new_object(), self.new_object());
                let submission = Submission {
                    commit,
                    base,
                    at: self.now(nth),
                    files: Vec::new(),
                    registries: Vec::new(),
                    guards: None,
                    proof: evidence(&[]),
                };
                self.act(nth, |board, actor| board.submit(actor, id, &submission, None));
            }
            Slow::Verifying(card) => {
                self.referee.passed.extend(
                    (!is_trouble).then(|| (card.submitted().unwrap().commit.clone(), by.clone())),
                );
                let finding = Finding::Evidence(evidence(if is_trouble {
                    &[Outcome::Caught, Outcome::Survived]
                } else {
                    &[Outcome::Caught]
                }));
                self.act(nth, |board, actor| board.conclude(actor, &card, &finding, None));
            }
            Slow::Merging(landing) if is_trouble => drop(self.act(nth, |board, actor| {
                board.bounce(actor, &landing.tasks[0], "the gate is red")
            })),
            Slow::Merging(landing) => {
                let landed = self.act(nth, |board, actor| board.land(actor, &landing)).flatten();
                self.landings.extend(landed.iter().flatten().map(|_| self.minute));
            }
        }
    }

    pub fn account(&self) -> Account {
        let mut pulses = Pulses::new(&self.config, self.now(0));
        self.beats.iter().for_each(|(name, at)| pulses.add(name, *at));
        Account::of(&self.changes, pulses, self.now(0))
    }

    pub fn unmerged(&self) -> Vec<TaskId> {
        (1..=self.script.tasks.len() as u32)
            .map(TaskId)
            .filter(|id| self.board.card(*id).unwrap().state != State::Merged)
            .collect()
    }

    pub fn needs_the_owner(&self, id: TaskId) -> bool {
        self.board.card(id).unwrap().escalated
            || self.script.task(id).after.iter().any(|earlier| self.needs_the_owner(*earlier))
    }

    /// Whether someone is left to write, and someone else to verify and merge.
    pub fn has_a_working_crew(&self) -> bool {
        Role::ALL.iter().filter(|role| self.is_filled(**role)).count() >= 2
    }

    /// Nobody verifies their own commit, so a coordinator that has outlived every observer keeps
    /// what it submitted, and whatever waits for that.
    pub fn is_stuck_with_the_coordinator(&self) -> bool {
        !self.is_filled(Role::Observer)
            && self
                .board
                .in_state(State::Submitted)
                .unwrap()
                .iter()
                .any(|card| card.is_held_by(&self.script.crew[0].name))
    }

    fn is_filled(&self, role: Role) -> bool {
        self.script.crew.iter().any(|worker| worker.role == role && worker.is_up(NEVER - 1))
    }
}
