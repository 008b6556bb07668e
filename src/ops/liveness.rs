//! Decides whether other sessions are live, from their heartbeats and from what this session saw at
//! its earlier ticks (periodic checks of the others). The rule itself is in `ring::watch`.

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

    /// The time since a session's last beat; `None` if it has none.
    pub fn silence(&self, name: &Name) -> Result<Option<Span>> {
        let last = self.store.beats().last(name)?;
        Ok(last.map(|beat| Span::between(beat.at, self.store.clock.now())))
    }

    /// What this session saw of the others at its last tick. It is only a cache: if it is lost,
    /// silence is counted from zero again.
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

/// A session whose beat cannot be read counts as live.
fn is_live(store: &Store, watch: &Watch, config: &Config, name: &Name) -> bool {
    store.beats().last(name).map_or(true, |beat| {
        watch.is_live(config, store.clock.now(), name, beat.map(|beat| beat.at))
    })
}

/// Whether any session is live. It goes by the beats alone, for a caller whose name is not known
/// yet.
pub(super) fn crew_is_live(store: &Store) -> Result<bool> {
    let board = store.board()?;
    let config = board.config()?;
    Ok(board
        .crew()?
        .members
        .iter()
        .any(|member| is_live(store, &Watch::default(), &config, &member.name)))
}
