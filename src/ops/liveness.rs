//! Whether other sessions are still active, going by their beats and by what this session has seen.

use crate::{
    board::{config::Config, ids::Name, span::Span},
    process::checksummed,
    ring::watch::Watch,
    store::Store,
};
use anyhow::Result;
use std::{cell::OnceCell, path::PathBuf};

/// The other sessions, as the session `me` sees them.
pub struct Liveness<'a> {
    store: &'a Store,
    me: &'a Name,
    /// Read when the first question is asked, since most commands ask none.
    seen: OnceCell<Watch>,
}

impl<'a> Liveness<'a> {
    pub(super) fn new(store: &'a Store, me: &'a Name) -> Liveness<'a> {
        Liveness { store, me, seen: OnceCell::new() }
    }

    pub fn is_live(&self, config: &Config, name: &Name) -> bool {
        is_live(self.store, self.seen.get_or_init(|| self.watch()), config, name)
    }

    /// How long a session has been silent; `None` if it never spoke.
    pub fn silence(&self, name: &Name) -> Result<Option<Span>> {
        let last = self.store.beats().last(name)?;
        Ok(last.map(|beat| Span::between(beat.at, self.store.clock.now())))
    }

    /// This session's memory of the others. Losing it only starts the count of silence again.
    pub fn watch(&self) -> Watch {
        let text = checksummed::read(&self.watch_file());
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    pub(super) fn remember_watch(&self, watch: &Watch) -> Result<()> {
        checksummed::write(&self.watch_file(), &serde_json::to_string(watch)?)
    }

    fn watch_file(&self) -> PathBuf {
        self.store.local().join("cache/watch").join(self.me.as_str())
    }
}

/// A beat that cannot be read is no proof of silence.
fn is_live(store: &Store, watch: &Watch, config: &Config, name: &Name) -> bool {
    store.beats().last(name).map_or(true, |beat| {
        watch.is_live(config, store.clock.now(), name, beat.map(|beat| beat.at))
    })
}

/// For a caller whose own name is not known yet, and which so has no memory of the others.
pub(super) fn crew_is_live(store: &Store) -> Result<bool> {
    let board = store.board()?;
    let config = board.config()?;
    Ok(board
        .crew()?
        .members
        .iter()
        .any(|member| is_live(store, &Watch::default(), &config, &member.name)))
}
