//! Reads and writes heartbeats. Each session has a chain of empty commits on
//! `refs/artel/beats/NAME`, whose subjects say when the session was active. The ring (sessions
//! watching each other) uses them to notice silence.

use super::{Store, own_refs::own_ref};
use crate::board::{
    ids::{Name, Oid},
    journal::{Event, Verb},
};
use anyhow::{Context, Result};
use jiff::Timestamp;

#[derive(Clone, Debug, PartialEq)]
pub struct Beat {
    pub id: Oid,
    pub at: Timestamp,
}

/// A commit's own date has whole seconds only, so a beat's subject carries the time.
pub(super) fn beat_time(message: &str) -> Option<Timestamp> {
    message.split_whitespace().nth(1)?.parse().ok()
}

/// The sessions' heartbeats.
#[derive(Clone, Copy)]
pub struct Beats<'a> {
    store: &'a Store,
}

impl Store {
    pub fn beats(&self) -> Beats<'_> {
        Beats { store: self }
    }
}

impl Beats<'_> {
    /// The session's beats, newest first.
    pub fn history(self, name: &Name) -> Result<super::History> {
        self.store.history(&own_ref("beats", name))
    }

    pub fn last_id(self, name: &Name) -> Result<Option<Oid>> {
        self.store.repo.tip(&own_ref("beats", name))
    }

    pub fn last(self, name: &Name) -> Result<Option<Beat>> {
        let Some(id) = self.last_id(name)? else { return Ok(None) };
        let at = beat_time(&self.store.repo.commit(&id)?.message);
        Ok(Some(Beat {
            at: at.with_context(|| format!("the beat {id} of {name} has no time"))?,
            id,
        }))
    }

    pub fn write(self, name: &Name) -> Result<()> {
        let event = self.event();
        self.store
            .advance(&own_ref("beats", name), name, |write| write.commit(&[], None, &event, &[]))
    }

    /// The event for a new beat, in the form that [`beat_time`] parses.
    pub(super) fn event(self) -> Event {
        Event { verb: Verb::Beat, task: None, text: self.store.clock.now().to_string() }
    }
}
