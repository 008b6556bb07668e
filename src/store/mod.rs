//! Records to refs and back: the board, each session's own refs, and the notes.

mod bell;
mod board;
mod clock;
mod copies;
mod erase;
mod former;
mod notes;
pub mod remote;
mod session;
mod signatures;
mod snapshot;
mod transaction;
mod withheld;

pub use bell::Bell;
pub use board::{BOARD_REF, Entry, History};
pub use clock::Clock;
pub use former::Line;
pub use notes::NOTES_GLOB;
pub use session::{Beat, SessionCard};
pub use signatures::OWNER_KEY;

use crate::{
    board::{Board, ids::Oid},
    git::Repo,
};
use anyhow::Result;
use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    rc::Rc,
};

pub struct Store {
    pub repo: Rc<Repo>,
    pub clock: Clock,
    line: remote::Line,
    last_board: RefCell<Option<(Oid, Board)>>,
}

impl Store {
    pub fn open(dir: &Path) -> Result<Store> {
        Ok(Store::on(Repo::discover(dir)?))
    }

    pub fn on(repo: Repo) -> Store {
        Store {
            repo: Rc::new(repo),
            clock: Clock::from_env(),
            line: Default::default(),
            last_board: RefCell::default(),
        }
    }

    /// The folder for what belongs to this clone alone: locks, logs and caches.
    pub fn local(&self) -> PathBuf {
        local_folder(self.repo.common_dir())
    }
}

/// [`Store::local`], for a caller that has not opened the repository.
pub fn local_folder(common_dir: &Path) -> PathBuf {
    common_dir.join("artel")
}
