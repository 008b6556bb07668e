//! Keeps the board, each session's own records and the evidence notes (git notes of test runs) in
//! git refs. The rules in `board` change records only in memory. This layer loads the records,
//! commits the changes, and shares them through a remote.

mod beats;
mod board;
mod card_cache;
mod change_signal;
mod clock;
mod connection;
mod erase;
mod former_tips;
mod keys;
mod notes;
mod own_refs;
mod pins;
mod record_checks;
pub mod remote;
mod session;
mod transaction;
mod tree_source;
mod validator;
mod verdict_notes;
mod withheld;

pub use beats::Beat;
pub use board::{BOARD_REF, Entry, History, assume_live};
pub use change_signal::ChangeMark;
pub use clock::Clock;
pub use former_tips::TipHistory;
pub use keys::OWNER_KEY;
pub use notes::NOTES_GLOB;
pub use session::SessionCard;
pub use verdict_notes::VERDICTS_GLOB;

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

/// A repository's artel data. Each part has a handle of its own, such as [`Store::remote`] or
/// [`Store::sessions`].
pub struct Store {
    pub repo: Rc<Repo>,
    pub clock: Clock,
    connection: connection::Connection,
    /// The last board commit from elsewhere whose records passed the validator.
    last_checked: RefCell<Option<Oid>>,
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
            connection: Default::default(),
            last_checked: RefCell::default(),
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
