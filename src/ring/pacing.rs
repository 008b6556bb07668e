//! Decides when a keeper (a session's supervisor process) may launch its agent: what counts as
//! progress, how long to back off after a run without any, and the hourly caps on launches.
//!
//! Progress is something that the keeper has never seen before: the content of a commit, or a state
//! of a task. So a write that changes neither is no progress, and nor is a task's return to an
//! earlier state.

use crate::board::{
    card::{Card, State},
    ids::{Oid, TaskId},
    span::Span,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{collections::VecDeque, fmt, time::Duration};

/// After this many runs of one job with no progress, the keeper gives up.
pub const TRIES: u32 = 6;
/// The period of the caps. No setting changes it, since a session could then lift its own cap.
const HOUR: Duration = Duration::from_hours(1);
const MOST_IN_AN_HOUR: usize = 200;
/// A lower hourly cap, which applies after this many launches in which no task reached a new state.
const MOST_IN_ONE_STATE: usize = 30;
/// How many marks, and how many jobs without progress, are remembered.
const REMEMBERED: usize = 1000;

/// What a job is about. Jobs with one subject are the same job, whatever their action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    Task(TaskId),
    Question(u32),
    /// The oldest unread message, by its id.
    Message(String),
    /// The queue as a whole, which has no task to offer.
    Queue,
    /// The keeper's own work of finding and starting a job.
    Keeper,
}

/// A task's state. A submission that has a verdict is further on than one that has none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    task: TaskId,
    state: State,
    is_judged: bool,
}

impl Stage {
    pub fn of(card: &Card) -> Stage {
        let is_judged = card.state == State::Submitted && card.verdict.is_some();
        Stage { task: card.id, state: card.state, is_judged }
    }
}

/// One observation of how far work has come. A commit is identified by its tree, so an empty or
/// reworded commit is not new.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    /// A task, with the tree of its work if it has any.
    Task(Stage, Option<Oid>),
    /// The tree of the session's own last commit.
    Commit(Oid),
    /// How many tasks there are, the dropped ones aside.
    Planned(u32),
}

/// Why a run made no progress. It holds no output of an agent or a check, so it may be shown anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    Exited(i32),
    /// A command that the keeper ran with no model exited with this code.
    CommandFailed(i32),
    Killed,
    Silent(Span),
    RateLimit,
    /// The keeper died during the run.
    Interrupted,
    KeeperFailed,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Exited(0) => write!(f, "the agent exited 0 and left its job undone"),
            Cause::Exited(code) => write!(f, "the agent exited {code}"),
            Cause::CommandFailed(code) => {
                write!(f, "git artel exited {code}, and left the job undone")
            }
            Cause::Killed => write!(f, "the agent was killed"),
            Cause::Silent(length) => write!(f, "the agent was ended, silent for {length}"),
            Cause::RateLimit => write!(f, "the agent hit a rate limit"),
            Cause::Interrupted => write!(f, "the keeper was killed"),
            Cause::KeeperFailed => write!(f, "the keeper met an error"),
        }
    }
}

/// What a keeper does about a job that makes no progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Response {
    Retrying,
    Capped,
    Stopped,
}

/// A job that makes no progress, as it is reported to the owner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stuck {
    pub subject: Subject,
    /// The job in a line.
    pub job: String,
    pub runs: u32,
    /// Why the last run made no progress. `None` if a cap holds the job up.
    pub cause: Option<Cause>,
    pub response: Response,
}

/// What the keeper should do next about a job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Launch,
    /// The job has come back after a run with no progress.
    BackOff(Cause, Duration),
    /// A cap is reached, for the first time within an hour.
    Cap(Duration),
    /// Wait for the rest of a pause that has been reported already.
    Wait(Duration),
    /// The agent does other jobs well, so this task is at fault, and goes to the owner.
    GiveUpTask(TaskId, Cause),
    Stop(Cause),
}

/// The runs of one job that made no progress.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Misses {
    subject: Subject,
    count: u32,
    cause: Cause,
    /// When the back-off after the last one ends; `None` until it has begun.
    due: Option<Timestamp>,
}

/// All that a keeper remembers. It is saved to disk, so restarting the keeper resets no count.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pace {
    seen: VecDeque<Mark>,
    misses: VecDeque<Misses>,
    /// The times of the launches in the last hour, oldest first.
    launches: Vec<Timestamp>,
    launches_in_one_state: usize,
    capped_at: Option<Timestamp>,
    /// The last two jobs that the agent has done well, since a task was last given up.
    succeeded: Vec<Subject>,
    /// Rate limits since the last progress.
    limits: u32,
    /// Whether the keeper ended by itself or on the owner's word, and was not killed.
    has_ended: bool,
    stuck: Option<Stuck>,
}

impl Pace {
    /// Records the present marks of a job, and returns whether any of them is new, which is
    /// progress.
    pub fn see(&mut self, subject: &Subject, marks: impl IntoIterator<Item = Mark>) -> bool {
        let mut is_progress = false;
        for mark in marks {
            if self.seen.contains(&mark) {
                continue;
            }
            let is_new_state = match &mark {
                Mark::Task(stage, _) => {
                    self.forget(&Subject::Task(stage.task));
                    !self.has_seen(*stage)
                }
                Mark::Commit(_) => false,
                Mark::Planned(_) => true,
            };
            if is_new_state {
                self.launches_in_one_state = 0;
                self.stuck.take_if(|stuck| stuck.response == Response::Capped);
            }
            remember(&mut self.seen, mark);
            self.forget(subject);
            (self.limits, is_progress) = (0, true);
        }
        is_progress
    }

    /// What to do with a job that has just been handed out, and that needs a model. `job` names it for
    /// the owner.
    pub fn step(&mut self, subject: &Subject, job: &str, now: Timestamp, tick: Duration) -> Step {
        let step = self.step_without_caps(subject, job, now, tick);
        let Some((runs, pause)) = self.cap(now).filter(|_| step == Step::Launch) else {
            return step;
        };
        let (subject, job, runs) = (subject.clone(), job.into(), runs as u32);
        self.stuck = Some(Stuck { subject, job, runs, cause: None, response: Response::Capped });
        if self.capped_at.is_some_and(|then| age(then, now) < HOUR) {
            return Step::Wait(pause);
        }
        self.capped_at = Some(now);
        Step::Cap(pause)
    }

    /// The same for a job that starts no model, and so costs nothing.
    pub fn step_without_caps(
        &mut self,
        subject: &Subject,
        job: &str,
        now: Timestamp,
        tick: Duration,
    ) -> Step {
        // Stop reporting a retried job once another has been handed out, unless it is a task, which
        // will come back.
        self.stuck.take_if(|it| {
            it.response == Response::Retrying
                && it.subject != *subject
                && !matches!(it.subject, Subject::Task(_))
        });
        let stuck = |runs, cause, response| {
            Some(Stuck { subject: subject.clone(), job: job.into(), runs, cause, response })
        };
        if let Some(misses) = self.misses.iter_mut().find(|it| it.subject == *subject) {
            let Misses { count, cause, due, .. } = *misses;
            if count >= TRIES {
                if let (Subject::Task(id), Cause::Exited(0)) = (subject, cause)
                    && self.succeeded.iter().any(|other| other != subject)
                {
                    self.succeeded.clear();
                    self.forget(subject);
                    return Step::GiveUpTask(*id, cause);
                }
                self.stuck = stuck(count, Some(cause), Response::Stopped);
                return Step::Stop(cause);
            }
            let pause = back_off(count, tick);
            // A clock that was set back makes no pause longer.
            let end = now.checked_add(pause).unwrap_or(now);
            misses.due = Some(due.map_or(end, |due| due.min(end)));
            match due.map(|due| Duration::try_from(now.duration_until(due.min(end)))) {
                None => {
                    self.stuck = stuck(count, Some(cause), Response::Retrying);
                    return Step::BackOff(cause, pause);
                }
                Some(Ok(rest)) if !rest.is_zero() => return Step::Wait(rest),
                Some(_) => {}
            }
        }
        Step::Launch
    }

    /// Counts a launch. The run counts as a miss until its result is known, in case the keeper dies
    /// first.
    pub fn launch(&mut self, subject: &Subject, now: Timestamp) {
        self.launches.push(now);
        self.launches_in_one_state += 1;
        self.miss(subject, Cause::Interrupted);
    }

    /// Counts a run that made no progress.
    pub fn miss(&mut self, subject: &Subject, cause: Cause) {
        let count = self.take_misses(subject).map_or(1, |misses| misses.count + 1);
        remember(&mut self.misses, Misses { subject: subject.clone(), count, cause, due: None });
    }

    /// Says why the run that was launched last made no progress. Returns how many have made none.
    pub fn blame(&mut self, subject: &Subject, cause: Cause) -> u32 {
        let Some(misses) = self.misses.iter_mut().find(|it| it.subject == *subject) else {
            return 0;
        };
        misses.cause = cause;
        misses.count
    }

    /// Records a run that made progress and ended well.
    pub fn succeed(&mut self, subject: &Subject) {
        self.succeeded.retain(|other| other != subject);
        self.succeeded.push(subject.clone());
        self.succeeded.drain(..self.succeeded.len().saturating_sub(2));
    }

    /// Takes back the miss of the run that was launched last. It still counts towards the caps.
    pub fn excuse(&mut self, subject: &Subject) {
        if let Some(misses) = self.take_misses(subject).filter(|misses| misses.count > 1) {
            let (count, due) = (misses.count - 1, Some(Timestamp::UNIX_EPOCH));
            self.misses.push_back(Misses { count, due, ..misses });
        }
    }

    /// Excuses a run that a rate limit ended. Returns how many earlier runs hit a limit since the
    /// last progress.
    pub fn limit(&mut self, subject: &Subject, job: &str) -> u32 {
        self.excuse(subject);
        self.limits += 1;
        self.stuck = Some(Stuck {
            subject: subject.clone(),
            job: job.into(),
            runs: self.limits,
            cause: Some(Cause::RateLimit),
            response: Response::Retrying,
        });
        self.limits - 1
    }

    /// Forgets a job's misses, because it has made progress or is no longer needed.
    pub fn forget(&mut self, subject: &Subject) {
        self.take_misses(subject);
        self.stuck.take_if(|it| it.subject == *subject && it.response != Response::Capped);
    }

    /// Forgets every miss, because the goal is met.
    pub fn finish(&mut self) {
        (self.misses, self.stuck) = (VecDeque::new(), None);
    }

    pub fn end(&mut self) {
        self.has_ended = true;
    }

    /// Adjusts the counts when a keeper starts. After a kill, the keeper goes on where it was.
    /// After an orderly end, the owner has restarted it on purpose, so each job gets one more try
    /// at once, or a full set of tries after an hour without launches. The caps apply either way.
    pub fn restart(&mut self, now: Timestamp) {
        if !std::mem::take(&mut self.has_ended) {
            return;
        }
        if self.launches.last().is_none_or(|last| age(*last, now) >= HOUR) {
            self.misses.clear();
        }
        for misses in &mut self.misses {
            (misses.count, misses.due) = (misses.count.min(TRIES - 1), Some(now));
        }
        self.stuck.take_if(|stuck| !matches!(stuck.subject, Subject::Task(_)));
        if let Some(stuck) = self.stuck.as_mut().filter(|it| it.response == Response::Stopped) {
            stuck.response = Response::Retrying;
        }
    }

    pub fn stuck(&self) -> Option<&Stuck> {
        self.stuck.as_ref()
    }

    pub fn has_seen(&self, stage: Stage) -> bool {
        self.seen.iter().any(|mark| matches!(mark, Mark::Task(seen, _) if *seen == stage))
    }

    /// The cap that is reached, and how long it is until a launch is old enough to make room.
    fn cap(&mut self, now: Timestamp) -> Option<(usize, Duration)> {
        self.launches.iter_mut().for_each(|at| *at = now.min(*at));
        self.launches.retain(|at| age(*at, now) < HOUR);
        let most = match self.launches_in_one_state >= MOST_IN_ONE_STATE {
            true => MOST_IN_ONE_STATE,
            false => MOST_IN_AN_HOUR,
        };
        let oldest = self.launches[self.launches.len().checked_sub(most)?];
        Some((most, HOUR - age(oldest, now)))
    }

    fn take_misses(&mut self, subject: &Subject) -> Option<Misses> {
        self.misses.remove(self.misses.iter().position(|it| it.subject == *subject)?)
    }
}

/// The pause after this many runs with no progress: 5s, 15s, 45s and so on with the default tick.
pub fn back_off(misses: u32, tick: Duration) -> Duration {
    tick / 60 * 3u32.pow(misses - 1)
}

fn age(then: Timestamp, now: Timestamp) -> Duration {
    now.duration_since(then).unsigned_abs()
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    list.push_back(item);
    list.drain(..list.len().saturating_sub(REMEMBERED));
}
