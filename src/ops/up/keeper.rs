//! One session's keeper: waits for a job with no model running, runs the agent, and judges the run.
//!
//! It beats only while the session has nothing to do. While an agent runs, backs off or waits out a
//! limit, the keeper is silent, so the ring takes the work of one that is stuck.

use super::{
    orders::{Orders, Post},
    run::Ending,
};
use crate::{
    board::{ids::one_line, span::Span},
    harness::launch::Limit,
    ops::{
        Context,
        ring::{
            alarm::Alarm,
            next::{Next, Wait, next_unless},
        },
    },
    process::{file::replace, keeper::leave_caller, lock::Lock},
    ring::next::Action,
};
use anyhow::Result;
use std::{io::Write, time::Duration};

/// After this many runs in a row that got nothing done, the keeper gives up.
const TRIES: u32 = 6;
/// A limit with no stated end is tried again at least once in this many ticks.
const SLOWEST_RETRY: u32 = 12;
const POLL: Duration = Duration::from_millis(100);

pub(super) struct Keeper<'a> {
    pub cx: &'a Context,
    pub orders: Orders,
    pub post: Post,
    pub lock: Lock,
    /// Shows a line in the keeper's window.
    pub show: &'a dyn Fn(&str),
}

/// How the last runs went.
#[derive(Default)]
struct Record {
    failures: u32,
    limits: u32,
    /// A wait gives each `plan` once, so after a bad run the job is asked for without one.
    is_retry: bool,
}

/// Works until the orders are over, or it gives up.
pub fn keep(cx: &Context, show: &dyn Fn(&str)) -> Result<()> {
    cx.store.board()?.crew()?.role_of(&cx.me)?;
    leave_caller();
    let post = Post::of(cx, &cx.me);
    let lock = Lock::take(&post.lock)?;
    let orders = Orders::read(cx)?;
    replace(&post.started, "")?;
    orders.map_or(Ok(()), |orders| Keeper { cx, orders, post, lock, show }.work())
}

impl Keeper<'_> {
    fn work(&self) -> Result<()> {
        let (cx, mut record) = (self.cx, Record::default());
        self.say("up, and waiting for work");
        while !self.is_over() {
            let Err(fault) = self.turn(&mut record) else { continue };
            (record.failures, record.is_retry) = (record.failures + 1, true);
            if record.failures == TRIES {
                let (me, log) = (&cx.me, self.post.log.display());
                let news = format!(
                    "gave up on {me} after {TRIES} tries in a row: {fault:#}. See {log}; `git artel up` tries again"
                );
                self.journal(&news);
                return cx.sound(Alarm::Notify, "crash", &cx.me, &news).map(drop);
            }
            let pause = self.tick()? / 60 * 3u32.pow(record.failures - 1);
            self.journal(&format!("{fault:#}; next try in {}", rounded(pause)));
            self.pause(pause);
        }
        self.say("down");
        Ok(())
    }

    /// Waits for a job, and runs the agent on it. An error is a try that got nothing done.
    fn turn(&self, record: &mut Record) -> Result<()> {
        let Some(job) = self.job(std::mem::take(&mut record.is_retry))? else { return Ok(()) };
        self.say(&job.headline());
        let run = self.run(&job)?;
        if run.got_on {
            *record = Record::default();
        }
        let exit = if let Ending::Exit(code) = run.ending { Some(code) } else { None };
        if self.is_over() || (exit == Some(0) && run.got_on) {
            return Ok(());
        }
        if let Some(limit) = run.report.limit(exit) {
            return self.wait_out(limit, record);
        }
        let fault = match run.ending {
            Ending::Exit(0) if job.action == Action::Plan => return Ok(()),
            // One ready task wakes every idle executor, and all but one come too late.
            Ending::Exit(_) if !run.got_on && !job.still_stands(self.cx)? => return Ok(()),
            Ending::Exit(0) => {
                anyhow::bail!("the agent exited 0 and left its job undone ({})", job.headline())
            }
            Ending::Exit(code) => format!("the agent exited {code}"),
            Ending::Killed => "the agent was killed".into(),
            Ending::Silent(length) => format!("the agent was ended, silent for {length}"),
        };
        // Its words stay in the clone, since a journal travels and they can hold secrets.
        if let Some(words) = run.report.last_words() {
            self.say(&format!("its last words: {words:.300}"));
        }
        anyhow::bail!(fault)
    }

    fn job(&self, is_retry: bool) -> Result<Option<Next>> {
        let wait = match self.orders.until {
            _ if is_retry => Wait::No,
            Some(until) => {
                Wait::For(self.cx.store.clock.now().duration_until(until).unsigned_abs())
            }
            None => Wait::Forever,
        };
        let next = next_unless(self.cx, wait, &|| self.is_over())?;
        Ok(Some(next).filter(|next| next.action != Action::Idle && !self.is_over()))
    }

    fn wait_out(&self, limit: Limit, record: &mut Record) -> Result<()> {
        let tick = self.tick()?;
        let guess = (tick / 5 * 2u32.pow(record.limits.min(8))).min(tick * SLOWEST_RETRY);
        let stated = match limit {
            Limit::Until(end) => self.cx.store.clock.now().duration_until(end).try_into().ok(),
            Limit::For(pause) => Some(pause),
            Limit::Unknown => None,
        };
        // A stated end that proved wrong is not believed so readily again.
        let pause = stated.map_or(guess, |it| if record.limits == 0 { it } else { it.max(guess) });
        (record.limits, record.is_retry) = (record.limits + 1, true);
        self.journal(&format!("the agent hit a rate limit; next try in {}", rounded(pause)));
        self.pause(pause);
        Ok(())
    }

    fn pause(&self, length: Duration) {
        let clock = &self.cx.store.clock;
        let began = clock.now();
        while !self.is_over() && clock.now().duration_since(began).unsigned_abs() < length {
            std::thread::sleep(POLL.min(length));
        }
    }

    fn tick(&self) -> Result<Duration> {
        Ok(self.cx.store.board()?.config()?.tick.0)
    }

    pub(super) fn is_over(&self) -> bool {
        self.orders.are_over(self.cx)
    }

    /// A line for the window and the log.
    fn say(&self, text: &str) {
        let time = self.cx.store.clock.now().to_zoned_datetime(jiff::tz::TimeZone::system());
        let line = format!("[artel {}] {}", time.strftime("%F %T"), one_line(text));
        (self.show)(&line);
        self.post.open_log().and_then(|mut log| Ok(writeln!(log, "{line}")?)).ok();
    }

    /// A line for the session's journal too. Failing to write it must not end the night.
    fn journal(&self, text: &str) {
        self.say(text);
        let home = self.cx.store.repo.home();
        let text = text.replace(&format!("{}/", home.display()), "");
        if let Err(error) = self.cx.store.journal(&self.cx.me, "up", None, &text) {
            self.say(&format!("no journal line: {error:#}"));
        }
    }
}

fn rounded(pause: Duration) -> Span {
    Span(Duration::from_secs(pause.as_secs_f64().ceil() as u64))
}
