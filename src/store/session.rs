//! A session's own refs, each with one writer: its card and journal, its beats, and its pins.

use super::Store;
use crate::board::{
    crew::Role,
    ids::{Name, Oid, TaskId},
    journal::Event,
    records::Records,
};
use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const CARD: &str = "card.yaml";

/// What a session says of itself. Its role on the board is the one that counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCard {
    pub role: Role,
    pub worktree: PathBuf,
    /// The terminal pane or agent conversation that joined, where that can be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Beat {
    pub id: Oid,
    pub at: Timestamp,
}

fn own_ref(kind: &str, name: &Name) -> String {
    format!("refs/artel/{kind}/{name}")
}

impl Store {
    pub fn session(&self, name: &Name) -> Result<Records> {
        self.records_at(self.repo.tip(&own_ref("sessions", name))?.as_ref())
    }

    /// Applies a rule to the session's own records, and commits its changes.
    pub fn write_session<T>(
        &self,
        name: &Name,
        mut rule: impl FnMut(&mut Records) -> Result<T>,
    ) -> Result<T> {
        self.advance(&own_ref("sessions", name), name, |write| {
            let mut records = self.records_at(write.tip.as_ref())?;
            let result = rule(&mut records)?;
            write.commit_records(&records)?;
            Ok(result)
        })
    }

    /// The session's journal, newest first.
    pub fn session_history(&self, name: &Name) -> Result<super::History> {
        self.history(&own_ref("sessions", name))
    }

    pub fn session_card(&self, name: &Name) -> Result<Option<SessionCard>> {
        Ok(self.session(name)?.get::<SessionCard>(CARD)?.as_deref().cloned())
    }

    pub fn set_session_card(&self, name: &Name, card: &SessionCard) -> Result<()> {
        self.write_session(name, |records| {
            if records.get::<SessionCard>(CARD)?.as_deref() != Some(card) {
                records.put(CARD, card.clone());
                records.log("join", None, format!("{name} as {}", card.role));
            }
            Ok(())
        })
    }

    /// Adds a line to the session's journal, for what it did that leaves the board unchanged.
    pub fn journal(
        &self,
        name: &Name,
        operation: &str,
        task: Option<TaskId>,
        text: &str,
    ) -> Result<()> {
        self.write_session(name, |records| {
            records.log(operation, task, text);
            Ok(())
        })
    }

    pub fn last_beat_id(&self, name: &Name) -> Result<Option<Oid>> {
        self.repo.tip(&own_ref("beats", name))
    }

    pub fn last_beat(&self, name: &Name) -> Result<Option<Beat>> {
        let Some(id) = self.last_beat_id(name)? else { return Ok(None) };
        // A commit's own date has whole seconds only, so the subject carries the time.
        let message = self.repo.commit(&id)?.message;
        let at = message.split_whitespace().nth(1).and_then(|time| time.parse().ok());
        Ok(Some(Beat {
            at: at.with_context(|| format!("the beat {id} of {name} has no time"))?,
            id,
        }))
    }

    pub fn beat(&self, name: &Name) -> Result<()> {
        let event =
            Event { operation: "beat".into(), task: None, text: self.clock.now().to_string() };
        self.advance(&own_ref("beats", name), name, |write| write.commit(&[], None, &event, &[]))
    }

    /// Keeps a commit reachable whatever becomes of its branch.
    pub fn pin(&self, name: &Name, commit: &Oid, task: Option<TaskId>) -> Result<()> {
        let (chain, event) = (
            own_ref("work", name),
            Event { operation: "pin".into(), task, text: commit.to_string() },
        );
        if self.repo.tip(&chain)?.is_none() {
            // A root of its own keeps the user's history out of the chain of first parents.
            let root = Event {
                operation: "start".into(),
                task: None,
                text: format!("commits kept for {name}"),
            };
            self.advance(&chain, name, |write| write.commit(&[], None, &root, &[]))?;
        }
        self.advance(&chain, name, |write| match &write.tip {
            Some(tip) if self.repo.commit(tip)?.parents.get(1) == Some(commit) => Ok(()),
            _ => write.commit(&[], Some(commit), &event, &[]),
        })
    }
}
