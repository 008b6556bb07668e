//! Writes the beats (heartbeats) that tell the crew that this session is active: at the start of a
//! command, and repeatedly during slow work.
//!
//! During slow work it also keeps up this session's watch on the others, by running a tick whenever
//! one is due. A tick is one round of checks, which wakes a silent session or takes over its work;
//! see `ops::ring::tick`.

use super::{Context, ring::tick::tick_if_due};
use crate::ring::watch::{beat_interval, look_interval};
use anyhow::Result;
use std::{
    sync::{mpsc, mpsc::RecvTimeoutError},
    time::Duration,
};

/// This session's heartbeat.
#[derive(Clone, Copy)]
pub struct Heartbeat<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn heartbeat(&self) -> Heartbeat<'_> {
        Heartbeat { cx: self }
    }
}

impl Heartbeat<'_> {
    /// Records that this session is active. A beat that cannot be written never fails a command.
    pub fn beat(self) {
        if let Err(error) = self.try_beat() {
            tracing::debug!("no beat: {error:#}");
        }
    }

    /// Writes a beat unless the last one is fresh.
    pub(super) fn try_beat(self) -> Result<()> {
        if self.cx.me.is_owner() {
            return Ok(());
        }
        let board = self.cx.store.board()?;
        let (every, now) = (beat_interval(&*board.config()?), self.cx.store.clock.now());
        let is_fresh = self
            .cx
            .store
            .beats()
            .last(&self.cx.me)?
            .is_some_and(|beat| now.duration_since(beat.at).unsigned_abs() < every);
        if is_fresh || board.crew()?.member(&self.cx.me).is_none() {
            Ok(())
        } else {
            self.cx.store.beats().write(&self.cx.me)
        }
    }

    /// Runs `work`. Until it returns, another thread writes this session's beats, and checks
    /// whether other sessions have fallen silent. The owner does neither.
    pub fn during<T>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let pause = look_interval(&*self.cx.store.board()?.config()?).min(Duration::from_secs(1));
        let (dir, caller) = (&self.cx.dir, &self.cx.caller);
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let Ok(cx) = Context::open(dir, caller) else { continue };
                    cx.heartbeat().beat();
                    if !cx.me.is_owner()
                        && let Err(error) = tick_if_due(&cx)
                    {
                        tracing::debug!("no tick: {error:#}");
                    }
                }
            });
            let _running = running;
            work()
        })
    }
}
