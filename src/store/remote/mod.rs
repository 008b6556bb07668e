//! Shares a board through a git remote. This file has the clone's link to the remote and the record
//! of its last exchanges. The submodules fetch, push and recover.
//!
//! The clone's board is always a past state of the remote's, and moves only once the remote's has.
//! Every fetch and push of artel's refs happens under the board's lock.

mod backoff;
mod fetch;
mod first_sync;
mod publication;
mod push;
mod recovery;
mod session_refs;
mod unanswered;
mod write;

pub use recovery::{Recovered, Side};

use super::{Store, own_refs::writer};
use crate::{
    board::{
        Board,
        ids::{Name, Oid},
        ref_names::ref_key,
        refusal::{Kind, Refusal},
        sharing,
        sharing::CloneId,
        span::Span,
    },
    git::{
        Git,
        network::{self, Failure},
    },
    process::file::replace,
    refuse,
};
use anyhow::{Context, Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fs,
    io::ErrorKind,
    path::PathBuf,
    time::{Duration, Instant},
};

/// Where the remote's refs are copied to, each under its key. The remote's target is
/// `heads/BRANCH`.
pub(super) const MIRROR: &str = "refs/artel-remote";
/// Where commits are kept that would otherwise be on no ref. It is never pushed.
pub(super) const KEPT: &str = "refs/artel-kept";
const BOARD: &str = "board";

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(1);
/// `sync` gets this many times the timeout, since it may transfer a whole history.
const SYNC_TIMEOUT_FACTOR: u32 = 10;
/// The outcome of an exchange is reused for this long, so that one command does not fetch twice in
/// a row.
const FRESH_FOR: Duration = Duration::from_secs(2);

/// The remote through which this clone shares its board, as stored in `remote.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub remote: String,
    pub namespace: Option<String>,
    pub clone: CloneId,
}

/// The last exchanges of any process in this clone, as stored in `contact.json`.
#[derive(Default, Serialize, Deserialize)]
struct Contact {
    tried: Option<Timestamp>,
    reached: Option<Timestamp>,
    trouble: Option<String>,
    /// When the last push that moved the board ended, and how long it took.
    won: Option<(Timestamp, Duration)>,
}

/// How old this clone's copy of a shared board is.
#[derive(Clone, Debug, Serialize)]
pub struct Age {
    pub name: String,
    /// Seconds since the copy was last known to be the newest.
    pub age: Option<u64>,
    /// Why the last exchange failed, if it did.
    pub trouble: Option<String>,
}

/// The tips of artel's refs by key: this clone's, and the remote's as last seen.
#[derive(Default)]
struct Tips {
    ours: BTreeMap<String, Oid>,
    theirs: BTreeMap<String, Oid>,
}

/// The remote through which the board is shared. On a board that is not shared, fetching and
/// pushing do nothing.
#[derive(Clone, Copy)]
pub struct Remote<'a> {
    store: &'a Store,
}

impl Store {
    pub fn remote(&self) -> Remote<'_> {
        Remote { store: self }
    }
}

impl Remote<'_> {
    pub fn link(self) -> Result<Option<Link>> {
        let file = self.link_file();
        let bytes = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.with_context(|| format!("cannot read {}", file.display()))?,
        };
        serde_json::from_slice(&bytes).map(Some).with_context(|| {
            format!(
                "cannot read {}; the owner moves it aside, and runs `git artel sync`",
                file.display()
            )
        })
    }

    fn set_link(self, link: &Link) -> Result<()> {
        replace(&self.link_file(), serde_json::to_vec(link)?)?;
        Ok(fs::File::open(self.link_file())?.sync_all()?)
    }

    fn link_file(self) -> PathBuf {
        self.store.local().join("remote.json")
    }

    /// Refuses a name that belongs to another clone. If the board is shared and this clone has lost
    /// its link, refuses every name.
    pub fn require_here(self, board: &Board, name: &Name) -> Result<()> {
        match self.link()? {
            Some(link) => sharing::require_here(board, name, &link.clone),
            None if sharing::of(board)?.is_none() => Ok(()),
            None => refuse!(
                Refused,
                "a remote decides this board, and this clone does not know which",
                "name it: git artel sync REMOTE"
            ),
        }
    }

    pub fn is_elsewhere(self, board: &Board, name: &Name) -> Result<bool> {
        self.link()?.map_or(Ok(false), |link| sharing::is_elsewhere(board, name, &link.clone))
    }

    /// `None` if the board is not shared.
    pub fn age(self) -> Result<Option<Age>> {
        let Some(link) = self.link()? else { return Ok(None) };
        let Contact { reached, trouble, .. } = self.contact();
        let age = reached.map(|then| Span::between(then, self.store.clock.now()).0.as_secs());
        Ok(Some(Age { name: link.remote, age, trouble }))
    }

    /// Why this process's last exchange failed, if it did.
    pub fn trouble(self) -> Option<Refusal> {
        self.store.connection.last.borrow().as_ref()?.1.clone()
    }

    /// Lengthens the timeout of this process's later exchanges, for a large transfer.
    pub fn use_long_timeout(self) {
        self.store.connection.has_long_timeout.set(true);
    }

    /// The git remote with this name, under the time limit of `artel.timeout`.
    pub fn network(self, name: &str) -> Result<network::Remote> {
        let timeout = match self.store.repo.setting("artel.timeout") {
            Some(text) => text.parse::<Span>().context("in artel.timeout")?.0,
            None => DEFAULT_TIMEOUT,
        };
        let factor =
            if self.store.connection.has_long_timeout.get() { SYNC_TIMEOUT_FACTOR } else { 1 };
        // A remote's relative path counts from the main checkout.
        Ok(network::Remote {
            git: Git::at(self.store.repo.home()),
            name: name.into(),
            patience: timeout * factor,
        })
    }

    /// The outcome of an exchange that this process made a moment ago.
    fn recent_exchange(self) -> Option<Result<()>> {
        let last = self.store.connection.last.borrow();
        let (_, trouble) = last.as_ref().filter(|(at, _)| at.elapsed() < FRESH_FOR)?;
        Some(trouble.clone().map_or(Ok(()), |trouble| Err(trouble.into())))
    }

    /// Records the outcome of an exchange, and passes it on.
    fn record_exchange(self, outcome: Result<()>) -> Result<()> {
        let (trouble, now) =
            (outcome.as_ref().err().map(Refusal::of), Some(self.store.clock.now()));
        self.update_contact(|contact| {
            contact.tried = now;
            contact.reached = if trouble.is_none() { now } else { contact.reached };
            contact.trouble = trouble.as_ref().map(|trouble| trouble.message.clone());
        });
        self.store.connection.last.replace(Some((Instant::now(), trouble)));
        outcome
    }

    fn update_contact(self, change: impl FnOnce(&mut Contact)) {
        let mut contact = self.contact();
        change(&mut contact);
        if let Ok(json) = serde_json::to_vec(&contact) {
            replace(&self.store.local().join("contact.json"), json).ok();
        }
    }

    fn contact(self) -> Contact {
        let bytes = fs::read(self.store.local().join("contact.json")).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn tips(self) -> Result<Tips> {
        let mut tips = Tips::default();
        for (name, tip) in self.store.repo.tips_of(&["refs/artel", "refs/notes/artel", MIRROR])? {
            let (side, key) = match ref_key(Some(MIRROR), &name) {
                Some(key) => (&mut tips.theirs, Some(key)),
                None => (&mut tips.ours, ref_key(None, &name)),
            };
            side.extend(key.filter(|key| key == BOARD || writer(key).is_some()).zip(Some(tip)));
        }
        Ok(tips)
    }
}

/// The local ref that holds the remote's ref with this key, as last seen.
fn mirror_ref(key: &str) -> String {
    format!("{MIRROR}/{key}")
}

/// The ref update that keeps `tip` reachable under [`KEPT`].
pub(super) fn kept_ref(key: &str, tip: &Oid) -> (String, Option<Oid>) {
    (format!("{KEPT}/{key}/{}", tip.short()), Some(tip.clone()))
}

fn unreachable(remote: &str, failure: &Failure) -> Error {
    Kind::Unreachable.because(
        format!("cannot reach {remote}: {}", failure.said),
        format!("run this again once `git ls-remote {remote}` works without a prompt"),
    )
}
