//! `Context` is what every command starts from: the store, and the session that is acting. Its
//! methods apply an [`Operation`] to the board, for real or as a preview.
//!
//! Other files add accessors for helpers with one job each, such as `cx.target()`.

use super::{
    identity::Caller,
    liveness::{Liveness, crew_is_live},
};
use crate::{
    board::{
        Board,
        actor::{Actor, Power},
        card::Card,
        ids::{Name, Oid, listed},
        note::Note,
        operation::Operation,
        refusal::{Kind, Refusal},
    },
    git::Git,
    process::file::is_disk_full_message,
    refuse,
    store::Store,
};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Context {
    pub store: Store,
    /// The session that is acting, or the owner.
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

    pub fn liveness(&self) -> Liveness<'_> {
        Liveness::new(&self.store, &self.me)
    }

    /// Refuses anyone but the owner, without reading the board. `what` completes "only the owner
    /// may …".
    ///
    /// This check is local to the command. Inside an [`Operation`], require `Power::Own` instead,
    /// so that the receivers of the commit check it too.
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
        let liveness = self.liveness();
        self.store.write(
            |config, name| liveness.is_live(config, name),
            |board| {
                self.store.remote().require_here(board, &self.me)?;
                Ok((self.me.clone(), choose(board)?))
            },
        )
    }

    /// Applies an operation that comes with an evidence note: the git note that records a
    /// verification or a decision on it. Returns the task's card and the result in one line of
    /// text.
    ///
    /// `operation` builds the operation from the id of the note's blob. The note contains the
    /// result, and the board commit names the note. So the result is first taken from a preview
    /// with no note, then the note is written, and then the operation is committed.
    pub fn act_noted<O: Operation<Output = (Card, String)>>(
        &self,
        mut note: Note,
        operation: impl Fn(Option<Oid>) -> O,
    ) -> Result<(Card, String)> {
        note.result = self.preview(operation(None))?.1;
        self.act(operation(Some(self.store.notes().add(&note)?)))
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
        self.store.remote().require_here(board, &self.me)?;
        let (mut board, config) = (board.clone(), board.config()?);
        board.upgrade()?;
        let liveness = self.liveness();
        let is_live = |name: &Name| liveness.is_live(&config, name);
        look(&mut board, Actor { name: &self.me, now: self.store.clock.now(), is_live: &is_live })
    }

    /// Refuses unless this session has `power`. Returns the board that was checked.
    pub(super) fn require(&self, power: Power, verb: &str) -> Result<Board> {
        let board = self.store.board()?;
        self.inspect_board(&board, |board, actor| actor.require(board, power, verb))?;
        Ok(board)
    }

    /// Names the real cause when an operation failed on a full disk or a read-only git directory.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let Refusal { kind, message, .. } = Refusal::of(&error);
        // A refusal may quote a check's output, and a full disk in there is not our own error.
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
