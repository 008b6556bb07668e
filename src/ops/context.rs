//! What every operation starts from: the store, and who is speaking.

use super::{identity::Caller, ring::tick::tick_if_due};
use crate::{
    board::{
        Board,
        actor::{Actor, Power},
        card::Card,
        config::Config,
        ids::{Name, Oid, listed},
        note::Note,
        operation::Operation,
        refusal::{Kind, Refusal},
        span::Span,
    },
    git::Git,
    process::file::is_disk_full_message,
    refuse,
    ring::watch::{Watch, beat_interval, look_interval},
    store::Store,
};
use anyhow::Result;
use std::{
    cell::LazyCell,
    path::{Path, PathBuf},
    sync::mpsc::{self, RecvTimeoutError},
    time::Duration,
};

pub struct Context {
    pub store: Store,
    pub me: Name,
    pub caller: Caller,
    /// Where the command was run.
    pub dir: PathBuf,
}

impl Context {
    pub fn open(dir: &Path, caller: &Caller) -> Result<Context> {
        let store = Store::open(dir)?;
        let me = caller.name(&store.repo, || crew_is_live(&store).unwrap_or(false))?;
        Ok(Context { store, me, caller: caller.clone(), dir: dir.into() })
    }

    pub fn git(&self) -> Git {
        self.store.repo.git()
    }

    /// For what needs no board. A rule asks for `Power::Own` instead.
    pub fn require_owner(&self, what: &str) -> Result<()> {
        let me = &self.me;
        if !me.is_owner() {
            refuse!(
                Refused,
                "only the owner may {what}, not {me}",
                "leave it to the owner, who runs it in the main checkout"
            );
        }
        Ok(())
    }

    /// A command from this clone's git config. A blank one counts as unset.
    pub(super) fn command(&self, key: &str) -> Option<String> {
        self.store.repo.setting(key).filter(|command| !command.trim().is_empty())
    }

    /// Applies an operation as this session, and commits it.
    pub fn act<O: Operation>(&self, operation: O) -> Result<O::Output> {
        self.act_with(|_| Ok(operation.clone()))
    }

    /// As [`act`](Context::act), for an operation that depends on the newest board. `choose` runs
    /// under the board's lock.
    pub fn act_with<O: Operation>(
        &self,
        mut choose: impl FnMut(&Board) -> Result<O>,
    ) -> Result<O::Output> {
        self.git().recover();
        let watch = LazyCell::new(|| self.watch());
        self.store.write(
            |config, name| is_live(&self.store, &watch, config, name),
            |board| {
                self.store.require_here(board, &self.me)?;
                Ok((self.me.clone(), choose(board)?))
            },
        )
    }

    /// Writes an evidence note, and then the board commit that names the note's blob. The note gets
    /// the operation's result.
    pub fn act_noted<O: Operation<Output = (Card, String)>>(
        &self,
        mut note: Note,
        operation: impl Fn(Option<Oid>) -> O,
    ) -> Result<(Card, String)> {
        note.result = self.preview(operation(None))?.1;
        self.act(operation(Some(self.store.add_note(&note)?)))
    }

    /// Applies an operation to a copy of the board, so that a refusal comes before any slow work.
    pub fn preview<O: Operation>(&self, operation: O) -> Result<O::Output> {
        self.inspect(|board, actor| operation.apply(board, actor))
    }

    /// Gives `look` a copy of the newest board, and this session as an actor. Nothing is committed.
    pub fn inspect<T>(&self, look: impl FnOnce(&mut Board, Actor) -> Result<T>) -> Result<T> {
        self.inspect_board(&self.store.board()?, look)
    }

    /// As [`inspect`](Context::inspect), for a board that the caller has.
    pub fn inspect_board<T>(
        &self,
        board: &Board,
        look: impl FnOnce(&mut Board, Actor) -> Result<T>,
    ) -> Result<T> {
        self.store.require_here(board, &self.me)?;
        let (mut board, config) = (board.clone(), board.config()?);
        board.upgrade()?;
        let watch = LazyCell::new(|| self.watch());
        let is_live = |name: &Name| is_live(&self.store, &watch, &config, name);
        look(&mut board, Actor { name: &self.me, now: self.store.clock.now(), is_live: &is_live })
    }

    /// Refuses unless this session has the power. Returns the board on which it has.
    pub(super) fn require(&self, power: Power, verb: &str) -> Result<Board> {
        let board = self.store.board()?;
        self.inspect_board(&board, |board, actor| actor.require(board, power, verb))?;
        Ok(board)
    }

    /// How long a session has been silent; `None` if it never spoke.
    pub fn silence(&self, name: &Name) -> Result<Option<Span>> {
        Ok(self.store.last_beat(name)?.map(|beat| Span::between(beat.at, self.store.clock.now())))
    }

    pub fn is_live(&self, config: &Config, name: &Name) -> bool {
        is_live(&self.store, &self.watch(), config, name)
    }

    /// Records that this session is active. A beat that cannot be written never fails a command.
    pub fn beat(&self) {
        if let Err(error) = self.try_beat() {
            tracing::debug!("no beat: {error:#}");
        }
    }

    /// Writes a beat unless the last one is fresh.
    pub(super) fn try_beat(&self) -> Result<()> {
        if self.me.is_owner() {
            return Ok(());
        }
        let board = self.store.board()?;
        let (every, now) = (beat_interval(&*board.config()?), self.store.clock.now());
        let is_fresh = self
            .store
            .last_beat(&self.me)?
            .is_some_and(|beat| now.duration_since(beat.at).unsigned_abs() < every);
        if is_fresh || board.crew()?.member(&self.me).is_none() {
            Ok(())
        } else {
            self.store.beat(&self.me)
        }
    }

    /// Does slow work, and beats and ticks for as long as it runs.
    pub fn busy<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let pause = look_interval(&*self.store.board()?.config()?).min(Duration::from_secs(1));
        let (dir, caller) = (&self.dir, &self.caller);
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let Ok(cx) = Context::open(dir, caller) else { continue };
                    cx.beat();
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

    /// Names the real cause when an operation failed on a full disk or a read-only git directory.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let Refusal { kind, message, .. } = Refusal::of(&error);
        // A refusal may quote the output of a check, whose disk is its own affair.
        if is_disk_full_message(&message) && !error.is::<Refusal>() {
            let hint = "run the command again once there is space; to make some, delete only what you made yourself";
            return Kind::Environment.because(message, hint);
        }
        let dirs = self.store.repo.unwritable();
        if dirs.is_empty() || kind != Kind::Environment {
            return error;
        }
        let dirs = listed(dirs.iter().map(|dir| dir.display()));
        Kind::Environment.because(
            format!("a write needs {dirs}, which is read-only here ({error:#})"),
            format!("have the owner let this process, or its sandbox, write to {dirs}"),
        )
    }
}

/// A beat that cannot be read is no proof of silence.
fn is_live(store: &Store, watch: &Watch, config: &Config, name: &Name) -> bool {
    store.last_beat(name).map_or(true, |beat| {
        watch.is_live(config, store.clock.now(), name, beat.map(|beat| beat.at))
    })
}

fn crew_is_live(store: &Store) -> Result<bool> {
    let board = store.board()?;
    let config = board.config()?;
    Ok(board
        .crew()?
        .members
        .iter()
        .any(|member| is_live(store, &Watch::default(), &config, &member.name)))
}
