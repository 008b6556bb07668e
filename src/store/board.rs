//! Reads the board from its ref, commits operations to it, and reads a ref's history as a journal.

use super::Store;
use crate::{
    board::{
        Board,
        actor::Actor,
        config::Config,
        format::Format,
        ids::{Name, Oid, TaskId},
        journal,
        journal::Verb,
        operation::Operation,
        settings::Upgrade,
    },
    refuse,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

pub const BOARD_REF: &str = "refs/artel/board";

/// One commit of a journal.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub commit: Oid,
    pub at: Timestamp,
    pub by: String,
    pub operation: String,
    pub tasks: Vec<TaskId>,
    pub subject: String,
}

impl Entry {
    /// `None` for a commit that was made by hand, or by a later version.
    pub fn verb(&self) -> Option<Verb> {
        self.operation.parse().ok()
    }
}

pub type History = Box<dyn Iterator<Item = Result<Entry>>>;

/// The `is_live` to give [`Store::write`] for an operation that never asks who is live.
pub fn assume_live(_: &Config, _: &Name) -> bool {
    true
}

impl Store {
    pub fn board(&self) -> Result<Board> {
        self.board_at(self.repo.tip(BOARD_REF)?.as_ref())
    }

    pub fn has_board(&self) -> Result<bool> {
        Ok(self.repo.tip(BOARD_REF)?.is_some())
    }

    pub fn board_at(&self, commit: Option<&Oid>) -> Result<Board> {
        let Some(commit) = commit else {
            refuse!(
                Usage,
                "this repository has no board",
                "the owner makes one: git artel init; or adopt a shared one: git artel sync"
            );
        };
        // A command opens the board several times, mostly at one commit.
        let mut last = self.last_board.borrow_mut();
        match &*last {
            Some((at, board)) if at == commit => Ok(board.clone()),
            _ => {
                let board = Board::open(self.records_at(Some(commit))?)?;
                *last = Some((commit.clone(), board.clone()));
                Ok(board)
            }
        }
    }

    /// Applies an operation to the newest board, and commits its changes. `choose` sees that board,
    /// and gives the operation and its author. After a lost race it is called again.
    pub fn write<O: Operation>(
        &self,
        is_live: impl Fn(&Config, &Name) -> bool,
        mut choose: impl FnMut(&Board) -> Result<(Name, O)>,
    ) -> Result<O::Output> {
        let mut rule = |board: &mut Board| {
            board.upgrade()?;
            let ((by, operation), config) = (choose(board)?, board.config()?);
            let is_live = &|name: &Name| is_live(&config, name);
            let result =
                operation.apply(board, Actor { name: &by, now: self.clock.now(), is_live })?;
            Ok((by, result))
        };
        let lock = self.lock_ref(BOARD_REF)?;
        if let Some(link) = self.remote().link()? {
            return self.remote().write_shared(&link, lock, rule);
        }
        self.advance_under(lock, BOARD_REF, &Name::owner(), |write| {
            let mut board = self.board_at(write.tip.as_ref())?;
            self.remote().require_here(&board, &write.by)?;
            let result;
            (write.by, result) = rule(&mut board)?;
            self.validator().check_own_write(write.tip.as_ref(), &board, &write.by)?;
            write.commit_records(&board)?;
            Ok(result)
        })
    }

    /// Raises the board to the current format in a commit of its own, unless it has that format
    /// already.
    pub(super) fn upgrade(&self, by: &Name) -> Result<()> {
        if self.board()?.format()? == Format::CURRENT {
            return Ok(());
        }
        self.write(assume_live, |_| Ok((by.clone(), Upgrade)))
    }

    /// Creates the board. Returns false, and changes nothing, if there is one already.
    pub fn create(&self, by: &Name, config: &Config) -> Result<bool> {
        self.advance(BOARD_REF, by, |write| match write.tip {
            Some(_) => Ok(false),
            None => write.commit_records(&Board::create(config.clone())).map(|()| true),
        })
    }

    /// A ref's commits along first parents, newest first.
    pub fn history(&self, name: &str) -> Result<History> {
        let (repo, mut next) = (self.repo.clone(), self.repo.tip(name)?);
        Ok(Box::new(std::iter::from_fn(move || {
            let id = next.take()?;
            Some(repo.commit(&id).map(|commit| {
                next = commit.parents.into_iter().next();
                let journal::Trailers { operation, tasks, .. } = journal::trailers(&commit.message);
                let subject = commit.message.lines().next().unwrap_or_default().into();
                Entry { commit: id, at: commit.at, by: commit.author, operation, tasks, subject }
            }))
        })))
    }
}
