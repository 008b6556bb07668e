//! The keeper is the process that supervises one session. It waits for a job with no model running,
//! launches the agent, and decides from the result whether to wait, retry or give up. The policy
//! for retries is in `ring::pacing`.
//!
//! The keeper writes heartbeats only while the session is idle. During a run only the agent's
//! activity writes them, and during a pause nothing does, so the ring (sessions watching each
//! other) takes over the work of an agent that is stuck.

use super::{
    progress::{self, Writes},
    run::{AgentRunner, Run},
    state::{CrewOptions, KeeperFiles},
};
use crate::{
    board::{
        config::Config,
        ids::{Oid, one_line},
        journal::Verb,
        refusal::Kind,
        span::Span,
        wanting::awaited,
    },
    harness::launch::Limit,
    ops::{
        Context,
        job_inputs::task_jobs_folder,
        ring::{
            alarm::{Alarm, run_alarm},
            next::{Next, Pacer, Wait, is_still_due, next_unless},
            owner::escalate,
        },
        setbacks,
    },
    process::{file::replace, job::Job, keeper::leave_caller, lock::Lock},
    ring::{
        next::Action,
        pacing::{Cause, Pace, Step, Subject, TRIES, back_off},
    },
    store::BOARD_REF,
};
use anyhow::Result;
use jiff::Timestamp;
use std::{io::Write, time::Duration};

/// A rate limit with no stated end is retried at least once in this many ticks.
const SLOWEST_RETRY: u32 = 12;
/// After this many runs with no progress, a job lets the session's other jobs go first.
const MISSES_TO_REST: u32 = 2;
const POLL: Duration = Duration::from_millis(100);

struct Keeper<'a> {
    cx: &'a Context,
    options: CrewOptions,
    files: KeeperFiles,
    lock: Lock,
    /// Shows a line in the keeper's window.
    show: &'a dyn Fn(&str),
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

/// Runs this session's keeper until the goal is met, `down` is run, the time of `--until` comes, or it
/// gives up.
pub fn keep(cx: &Context, show: &dyn Fn(&str)) -> Result<()> {
    cx.store.board()?.crew()?.role_of(&cx.me)?;
    leave_caller();
    let files = KeeperFiles::of(cx, &cx.me);
    let lock = Lock::take(&files.lock)?;
    let options = CrewOptions::read(cx)?;
    replace(&files.started, "")?;
    options.map_or(Ok(()), |options| Keeper { cx, options, files, lock, show }.work())
}

impl Keeper<'_> {
    fn work(&self) -> Result<()> {
        let mut pace = self.files.load_pace();
        let mut then = if pace.stuck().is_some() { Then::AskAgain } else { Then::Wait };
        pace.restart(self.cx.store.clock.now());
        self.log_line("up, and waiting for work");
        while then != Then::Stop && !self.should_stop() {
            self.save_pace(&pace);
            then = match self.turn(&mut pace, then) {
                Ok(then) => {
                    pace.forget(&Subject::Keeper);
                    then
                }
                Err(error) => {
                    self.log_line(&format!("{error:#}"));
                    pace.miss(&Subject::Keeper, Cause::KeeperFailed);
                    let throttled = self.throttle(&mut pace, &Subject::Keeper, "its next job");
                    throttled.unwrap_or(Then::AskAgain)
                }
            };
        }
        pace.end();
        self.save_pace(&pace);
        self.log_line("down");
        Ok(())
    }

    /// Waits for a job, and runs the agent on it unless a pause is due.
    fn turn(&self, pace: &mut Pace, then: Then) -> Result<Then> {
        let cx = self.cx;
        let Some(job) = self.job(then)? else { return Ok(Then::Wait) };
        if job.action == Action::Done {
            self.log_line(&job.headline());
            pace.finish();
            return Ok(Then::Stop);
        }
        pace.see(&job.subject, progress::marks(cx, &job)?);
        let then = match self.throttle(pace, &job.subject, &job.headline()) {
            Some(then) => then,
            None => {
                pace.launch(&job.subject, cx.store.clock.now());
                self.save_pace(pace);
                self.log_line(&job.headline());
                let tip = cx.store.repo.tip(BOARD_REF)?;
                let assessed =
                    self.runner().run(&job).and_then(|run| self.assess(pace, &job, &run, tip));
                assessed.inspect_err(|_| pace.excuse(&job.subject))?
            }
        };
        // Only a planning job needs `AskAgain`. A wait returns any other job again, and also holds
        // it back while a shared board is unreachable.
        Ok(if then == Then::AskAgain && job.action != Action::Plan { Then::Wait } else { then })
    }

    fn job(&self, then: Then) -> Result<Option<Next>> {
        let wait = match self.options.until {
            _ if then == Then::AskAgain => Wait::No,
            Some(until) => {
                Wait::For(self.cx.store.clock.now().duration_until(until).unsigned_abs())
            }
            None => Wait::Forever,
        };
        let next = next_unless(self.cx, wait, Pacer::Keeper, &|| self.should_stop())?;
        Ok(Some(next).filter(|next| next.action != Action::Idle && !self.should_stop()))
    }

    /// Pauses or gives up if `pace` says so. `None` means that the agent may be launched at once.
    fn throttle(&self, pace: &mut Pace, subject: &Subject, job: &str) -> Option<Then> {
        let (me, now) = (&self.cx.me, self.cx.store.clock.now());
        let step = pace.step(subject, job, now, self.tick());
        self.save_pace(pace);
        let pause = match step {
            Step::Launch => return None,
            Step::Wait(pause) => pause,
            Step::BackOff(cause, pause) => {
                self.journal(&format!("{cause}; next try in {} ({job})", rounded(pause)));
                pause
            }
            Step::Cap(pause) => {
                let wait = rounded(pause);
                self.notify(
                    "cap",
                    &format!("{me} was launched too often, and waits {wait} ({job})"),
                );
                pause
            }
            Step::GiveUpTask(id, cause) => {
                let text = format!("{me} made no progress in {TRIES} tries: {cause} ({job})");
                self.journal(&text);
                if let Err(error) = escalate(self.cx, &text, Some(id)) {
                    self.log_line(&format!("{error:#}"));
                }
                return Some(Then::Wait);
            }
            Step::Stop(cause) => {
                self.notify(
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
            (false, _) => self.await_background_work().and_then(|()| look())?,
            seen => seen,
        };
        let exit = if let Cause::Exited(code) = run.ending { Some(code) } else { None };
        // A scripted agent may pass on the exit code that means "still running, as a job".
        let has_ended_well = exit == Some(0) || exit == Some(Kind::Running as i32);
        if self.should_stop() || (is_progress && has_ended_well) {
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
            self.log_line(&format!("its last words: {words:.300}"));
        }
        let misses = pace.blame(subject, run.ending);
        // One ready task is as good as another, so there is no use in passing over this one.
        if misses >= MISSES_TO_REST && job.action != Action::Claim {
            setbacks::record(cx, job.key, &run.ending.to_string());
        }
        if is_progress {
            let pause = back_off(1, self.tick());
            self.journal(&format!("{} after progress; next try in {}", run.ending, rounded(pause)));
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

    /// Waits for any `submit`, `verify` or `merge` that the agent left running as a job, since its
    /// result counts as the run's.
    fn await_background_work(&self) -> Result<()> {
        let is_running = || Job::any_runs(&task_jobs_folder(self.cx));
        if is_running()? {
            self.log_line("waiting for the command that the agent left running");
        }
        while is_running()? && !self.should_stop() {
            std::thread::sleep(POLL);
        }
        Ok(())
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
        self.journal(&format!("{}; next try in {}", Cause::RateLimit, rounded(pause)));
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
            self.log_line(&format!("{error:#}"));
        }
    }

    fn notify(&self, event: &str, notice: &str) {
        self.journal(notice);
        let log = self.files.log.display();
        let text = format!("{notice}. See {log}; `git artel up` restarts a keeper that gave up");
        if let Err(error) = run_alarm(self.cx, Alarm::Notify, event, &self.cx.me, &text) {
            self.log_line(&format!("no notice: {error:#}"));
        }
    }

    fn runner(&self) -> AgentRunner<'_> {
        let Keeper { cx, options, files, lock, show } = self;
        AgentRunner { cx, options, files, lock, show: *show }
    }

    fn should_stop(&self) -> bool {
        self.options.should_stop(self.cx)
    }

    /// Writes a line to the keeper's window and to its log.
    fn log_line(&self, text: &str) {
        let time = self.cx.store.clock.now().to_zoned_datetime(jiff::tz::TimeZone::system());
        let line = format!("[artel {}] {}", time.strftime("%F %T"), one_line(text));
        (self.show)(&line);
        self.files.open_log().and_then(|mut log| Ok(writeln!(log, "{line}")?)).ok();
    }

    /// As `log_line`, and also to the session's journal. A failure must not stop the keeper.
    fn journal(&self, text: &str) {
        self.log_line(text);
        if let Err(error) = self.cx.store.sessions().journal(&self.cx.me, Verb::Up, None, text) {
            self.log_line(&format!("no journal line: {error:#}"));
        }
    }
}

fn rounded(pause: Duration) -> Span {
    Span(Duration::from_secs(pause.as_secs_f64().ceil() as u64))
}
