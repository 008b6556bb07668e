//! The keeper is the process that supervises one session. It waits for a job with no model running,
//! and does the job itself if that takes no judgement. Otherwise it launches the agent, if the budget
//! allows. From the result it decides whether to wait, retry or give up, by `ring::pacing`.
//!
//! The keeper writes heartbeats only while the session is idle. During a run only the agent's
//! activity writes them, and during a pause nothing does, so the ring (sessions watching each
//! other) takes over the work of an agent that is stuck.

use super::{
    agents::RoleAgent,
    keeper_log::KeeperLog,
    progress::{self, Writes},
    run::{Run, Runner},
    state::{CrewOptions, KeeperFiles},
};
use crate::{
    board::{Board, config::Config, crew::Role, ids::Oid, span::Span, wanting::awaited},
    harness::launch::Limit,
    ops::{
        Context,
        ring::{
            next::{Next, Wait, is_still_due, next_for_keeper},
            owner::escalate,
        },
        setbacks,
        spend::{self, Allowance},
    },
    process::{file::replace, keeper::leave_caller, lock::Lock},
    ring::{
        automatic::Automatic,
        budget::Budget,
        next::{Action, Job},
        pacing::{Cause, Pace, Step, Subject, TRIES, back_off},
    },
    store::BOARD_REF,
};
use anyhow::Result;
use jiff::Timestamp;
use std::time::Duration;

/// A rate limit with no stated end is retried at least once in this many ticks.
const SLOWEST_RETRY: u32 = 12;
/// After this many runs with no progress, a job lets the session's other jobs go first.
const MISSES_TO_REST: u32 = 2;
const POLL: Duration = Duration::from_millis(100);

struct Keeper<'a> {
    cx: &'a Context,
    role: Role,
    options: &'a CrewOptions,
    files: &'a KeeperFiles,
    log: KeeperLog<'a>,
    runner: Runner<'a>,
}

/// How a job gets done.
enum Means<'a> {
    Command(Automatic),
    /// With what is left of the budget.
    Model(&'a RoleAgent, Budget),
}

/// What a keeper does after one turn of its loop.
#[derive(Clone, Copy, PartialEq)]
enum Then {
    Wait,
    /// Ask for the next job without waiting. A wait gives each planning job only once, so an
    /// unfinished one would not come back otherwise.
    AskAgain,
    Stop,
}

/// Runs this session's keeper until the goal is met, the budget is spent, `down` is run, the time of
/// `--until` comes, or it gives up.
pub fn keep(cx: &Context, show: &dyn Fn(&str)) -> Result<()> {
    let role = cx.store.board()?.crew()?.role_of(&cx.me)?;
    leave_caller();
    let files = &KeeperFiles::of(cx, &cx.me);
    let lock = Lock::take(&files.lock)?;
    let options = CrewOptions::read(cx)?;
    replace(&files.started, "")?;
    if let Some(options) = &options {
        let log = KeeperLog { cx, files, show };
        let runner = Runner { cx, role, options, files, lock: &lock, log };
        Keeper { cx, role, options, files, log, runner }.work();
    }
    // Other keepers may be waiting for this one to end.
    drop(lock);
    cx.store.changes().announce();
    Ok(())
}

impl Keeper<'_> {
    fn work(&self) {
        let mut pace = self.files.load_pace();
        let mut then = if pace.stuck().is_some() { Then::AskAgain } else { Then::Wait };
        pace.restart(self.cx.store.clock.now());
        self.log.line("up, and waiting for work");
        while then != Then::Stop && !self.should_stop() {
            self.save_pace(&pace);
            then = match self.turn(&mut pace, then) {
                Ok(then) => {
                    pace.forget(&Subject::Keeper);
                    then
                }
                Err(error) => {
                    self.log.line(&format!("{error:#}"));
                    pace.miss(&Subject::Keeper, Cause::KeeperFailed);
                    let (job, now) = ("its next job", self.cx.store.clock.now());
                    let step = pace.step(&Subject::Keeper, job, now, self.tick());
                    self.throttle(&pace, step, now, job).unwrap_or(Then::AskAgain)
                }
            };
        }
        pace.end();
        self.save_pace(&pace);
        self.log.line("down");
    }

    /// Waits for a job, and has it done unless a pause is due.
    fn turn(&self, pace: &mut Pace, then: Then) -> Result<Then> {
        let cx = self.cx;
        self.runner.close_interrupted_run()?;
        let Some(job) = self.job(then)? else { return Ok(Then::Stop) };
        if job.action == Action::Done {
            self.log.line(&job.headline());
            pace.finish();
            return Ok(Then::Stop);
        }
        let Some(means) = self.means_for(&job)? else { return Ok(Then::Wait) };
        pace.see(&job.subject, progress::marks(cx, &job)?);
        let (now, headline) = (cx.store.clock.now(), job.headline());
        let step = match means {
            Means::Command(_) => pace.step_without_caps(&job.subject, &headline, now, self.tick()),
            Means::Model(..) => pace.step(&job.subject, &headline, now, self.tick()),
        };
        let then = match self.throttle(pace, step, now, &headline) {
            Some(then) => then,
            None => self.attempt(pace, &job, &means).inspect_err(|_| pace.excuse(&job.subject))?,
        };
        // Only a planning job needs `AskAgain`. A wait returns any other job again, and also holds
        // it back while a shared board is unreachable.
        Ok(if then == Then::AskAgain && job.action != Action::Plan { Then::Wait } else { then })
    }

    /// Waits for a job that this keeper can have done. It may give `Idle` when the budget changes. `None`
    /// means that the budget is spent, and that no more work which needs no model can come.
    fn job(&self, then: Then) -> Result<Option<Next>> {
        let cx = self.cx;
        let wait = match self.options.until {
            _ if then == Then::AskAgain => Wait::No,
            Some(until) => Wait::For(cx.store.clock.now().duration_until(until).unsigned_abs()),
            None => Wait::Forever,
        };
        let halt = match spend::allowance(cx)? {
            Allowance::Halted(halt) => Some(halt),
            Allowance::Left(_) => None,
        };
        let is_last = || halt.is_some() && !self.may_get_work_from_others();
        let was_last = is_last();
        let can_take = |board: &Board, job: &Job| {
            let has_model = halt.is_none() && self.agent().is_some();
            Ok(has_model || self.command_for(job, &*board.config()?).is_some())
        };
        let is_cancelled = || {
            let is_halted = spend::allowance(cx).is_ok_and(|it| matches!(it, Allowance::Halted(_)));
            self.should_stop() || is_last() || is_halted != halt.is_some()
        };
        let next = next_for_keeper(cx, wait, &can_take, &is_cancelled)?;
        if let Some(halt) = halt.as_ref().filter(|_| was_last && next.action == Action::Idle) {
            self.log.journal(&halt.to_string());
            return Ok(None);
        }
        Ok(Some(next))
    }

    /// Whether a keeper still runs that comes before this one in a task's way: executors, the observer,
    /// and then the coordinator.
    fn may_get_work_from_others(&self) -> bool {
        let place = |role| {
            [Role::Executor, Role::Observer, Role::Coordinator].iter().position(|it| *it == role)
        };
        let look = || {
            let crew = self.cx.store.board()?.crew()?;
            let is_earlier =
                |name| crew.member(name).is_some_and(|it| place(it.role) < place(self.role));
            anyhow::Ok(KeeperFiles::running_sessions(self.cx)?.iter().any(is_earlier))
        };
        look().unwrap_or(false)
    }

    fn agent(&self) -> Option<&RoleAgent> {
        self.options.agents.get(&self.role)
    }

    fn command_for(&self, job: &Job, config: &Config) -> Option<Automatic> {
        match self.agent() {
            Some(_) => Automatic::for_job(job, config),
            None => Automatic::without_model(job, config),
        }
    }

    /// `None` if there is nothing to do after all. The budget is looked at again, since the wait may
    /// have been long.
    fn means_for(&self, job: &Next) -> Result<Option<Means<'_>>> {
        if job.action == Action::Idle || self.should_stop() {
            return Ok(None);
        }
        if let Some(command) = self.command_for(&job.source, &*self.cx.store.board()?.config()?) {
            return Ok(Some(Means::Command(command)));
        }
        Ok(match spend::allowance(self.cx)? {
            Allowance::Left(left) => self.agent().map(|agent| Means::Model(agent, left)),
            Allowance::Halted(_) => None,
        })
    }

    fn attempt(&self, pace: &mut Pace, job: &Next, means: &Means) -> Result<Then> {
        match means {
            Means::Command(_) => pace.miss(&job.subject, Cause::Interrupted),
            Means::Model(..) => pace.launch(&job.subject, self.cx.store.clock.now()),
        }
        self.save_pace(pace);
        let tip = self.cx.store.repo.tip(BOARD_REF)?;
        let run = match means {
            Means::Command(command) => {
                self.log.line(&format!("{} (with no model)", job.headline()));
                self.runner.command(command)?
            }
            Means::Model(agent, left) => {
                self.log.line(&job.headline());
                self.runner.agent(agent, job, *left)?
            }
        };
        self.assess(pace, job, &run, tip)
    }

    /// Pauses or gives up if `step`, which was decided at `now`, says so. `None` means that the job may
    /// begin at once.
    fn throttle(&self, pace: &Pace, step: Step, now: Timestamp, job: &str) -> Option<Then> {
        let me = &self.cx.me;
        self.save_pace(pace);
        let pause = match step {
            Step::Launch => return None,
            Step::Wait(pause) => pause,
            Step::BackOff(cause, pause) => {
                self.log.journal(&format!("{cause}; next try in {} ({job})", rounded(pause)));
                pause
            }
            Step::Cap(pause) => {
                let wait = rounded(pause);
                self.log.notify(
                    "cap",
                    &format!("{me} was launched too often, and waits {wait} ({job})"),
                );
                pause
            }
            Step::GiveUpTask(id, cause) => {
                let text = format!("{me} made no progress in {TRIES} tries: {cause} ({job})");
                self.log.journal(&text);
                if let Err(error) = escalate(self.cx, &text, Some(id)) {
                    self.log.line(&format!("{error:#}"));
                }
                return Some(Then::Wait);
            }
            Step::Stop(cause) => {
                self.log.notify(
                    "crash",
                    &format!("gave up on {me} after {TRIES} tries: {cause} ({job})"),
                );
                return Some(Then::Stop);
            }
        };
        self.pause_from(now, pause);
        Some(Then::AskAgain)
    }

    /// Decides whether a run made progress, hit a rate limit or failed, and records that in `pace`.
    /// `tip` is the board's commit at the start of the run.
    fn assess(&self, pace: &mut Pace, job: &Next, run: &Run, tip: Option<Oid>) -> Result<Then> {
        let (cx, subject) = (self.cx, &job.subject);
        let mut look = || {
            let writes = Writes::since(cx, tip.as_ref())?;
            let marks = [progress::marks(cx, job)?, writes.marks(cx, tip.as_ref())?];
            anyhow::Ok((pace.see(subject, marks.concat()), writes))
        };
        let (is_progress, writes) = match look()? {
            (false, _) => self.runner.await_background_work().and_then(|()| look())?,
            seen => seen,
        };
        let exit = run.exit();
        if self.should_stop() || run.has_met_its_cap || (is_progress && run.has_ended_well()) {
            pace.excuse(subject);
            if is_progress {
                pace.succeed(subject);
            }
            return Ok(Then::Wait);
        }
        if self.has_to_wait(job, run)? {
            pace.forget(subject);
            return Ok(Then::Wait);
        }
        let stands = is_still_due(cx, job)?;
        if let Some(limit) = run.report.limit(exit).filter(|_| stands || exit != Some(0)) {
            self.wait_for_rate_limit(limit, pace, job);
            return Ok(Then::AskAgain);
        }
        // A job that has gone is no failure. One ready task wakes every idle executor, and all but
        // one come too late. Likewise a message may have been read, or a coordinator may find
        // nothing to plan.
        let is_gone = !stands && !matches!(subject, Subject::Task(id) if writes.tasks.contains(id));
        let is_planned = job.action == Action::Plan && exit == Some(0);
        if (is_gone && exit.is_some()) || (is_planned && !writes.any) {
            match subject {
                Subject::Task(_) => pace.excuse(subject),
                _ => pace.forget(subject),
            }
            return Ok(Then::Wait);
        }
        // The agent's output goes only to the local log. It can hold secrets, and the journal may
        // be pushed.
        if let Some(words) = run.report.last_error_line() {
            self.log.line(&format!("its last words: {words:.300}"));
        }
        let misses = pace.blame(subject, run.ending);
        // One ready task is as good as another, so there is no use in passing over this one.
        if misses >= MISSES_TO_REST && job.action != Action::Claim {
            setbacks::record(cx, job.key, &run.ending.to_string());
        }
        if is_progress {
            let pause = back_off(1, self.tick());
            self.log.journal(&format!(
                "{} after progress; next try in {}",
                run.ending,
                rounded(pause)
            ));
            self.save_pace(pace);
            self.pause(pause);
        }
        Ok(if is_planned { Then::Wait } else { Then::AskAgain })
    }

    /// Whether the job's task has come to wait for files, or for an outage to end. That is no failure of
    /// the agent's.
    fn has_to_wait(&self, job: &Next, run: &Run) -> Result<bool> {
        let Subject::Task(id) = job.subject else { return Ok(false) };
        let board = self.cx.store.board()?;
        let card = board.card(id)?;
        // A short pause may be over by now.
        let met_outage = board.health()?.outage_of(&card).is_some_and(|it| it.retry_at > run.began);
        Ok(met_outage || (card.state.is_in_hand() && !awaited(&board, &card)?.is_empty()))
    }

    fn wait_for_rate_limit(&self, limit: Limit, pace: &mut Pace, job: &Next) {
        let (tick, earlier) = (self.tick(), pace.limit(&job.subject, &job.headline()));
        let guess = (tick / 5 * 2u32.pow(earlier.min(8))).min(tick * SLOWEST_RETRY);
        let stated = match limit {
            Limit::Until(end) => self.cx.store.clock.now().duration_until(end).try_into().ok(),
            Limit::For(pause) => Some(pause),
            Limit::Unknown => None,
        };
        // If the limit was hit before, its stated end may be wrong, so wait at least the backoff.
        let pause = stated.map_or(guess, |it| if earlier == 0 { it } else { it.max(guess) });
        self.save_pace(pace);
        self.log.journal(&format!("{}; next try in {}", Cause::RateLimit, rounded(pause)));
        self.pause(pause);
    }

    fn pause(&self, length: Duration) {
        self.pause_from(self.cx.store.clock.now(), length);
    }

    fn pause_from(&self, began: Timestamp, length: Duration) {
        while !self.should_stop() && self.cx.store.clock.distance_to(began) < length {
            std::thread::sleep(POLL.min(length));
        }
    }

    /// The setting `tick`, or its default if the board is unreadable, so that retries are still
    /// paced.
    fn tick(&self) -> Duration {
        let config = self.cx.store.board().and_then(|board| board.config());
        config.map_or(Config::default().tick, |config| config.tick).0
    }

    /// Saves `pace`. A failure is only logged, since it must not stop the keeper.
    fn save_pace(&self, pace: &Pace) {
        if let Err(error) = self.files.save_pace(pace) {
            self.log.line(&format!("{error:#}"));
        }
    }

    fn should_stop(&self) -> bool {
        self.options.should_stop(self.cx)
    }
}

fn rounded(pause: Duration) -> Span {
    Span(Duration::from_secs(pause.as_secs_f64().ceil() as u64))
}
