//! A session's own refs, each with one writer: its card and journal, its beats, and its pins.

use super::Store;
use crate::{
    board::{
        crew::Role,
        ids::{Name, Oid, TaskId},
        journal::{Event, Verb},
        records::Records,
        yaml,
    },
    process::file::replace,
};
use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{fs, io::ErrorKind, path::PathBuf};

const CARD: &str = "card.yaml";

/// What a session says of itself. Its role on the board is the one that counts. The worktree and
/// the window mean nothing on another machine, and are nobody's business there, so the whole card is
/// a file of the clone, and the session's ref has only the role.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCard {
    pub role: Role,
    pub worktree: PathBuf,
    /// The terminal pane or agent conversation that joined, where that can be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct PublicCard {
    role: Role,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Beat {
    pub id: Oid,
    pub at: Timestamp,
}

fn own_ref(kind: &str, name: &Name) -> String {
    format!("refs/artel/{kind}/{name}")
}

/// A commit's own date has whole seconds only, so a beat's subject carries the time.
pub(super) fn beat_time(message: &str) -> Option<Timestamp> {
    message.split_whitespace().nth(1)?.parse().ok()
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
        let file = self.card_file(name);
        match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // A file that has lost its end may still parse, and name another folder.
            Ok(bytes) if !bytes.ends_with(b"\n") => {
                anyhow::bail!("{} is cut short", file.display())
            }
            bytes => {
                yaml::decode(&bytes?).map(Some).with_context(|| format!("in {}", file.display()))
            }
        }
    }

    fn card_file(&self, name: &Name) -> PathBuf {
        self.local().join("sessions").join(format!("{name}.yaml"))
    }

    pub fn set_session_card(&self, name: &Name, card: &SessionCard) -> Result<()> {
        replace(&self.card_file(name), yaml::encode(card)?)?;
        fs::File::open(self.card_file(name))?.sync_all()?;
        self.write_session(name, |records| {
            let public = PublicCard { role: card.role };
            if records.get::<PublicCard>(CARD)?.as_deref() != Some(&public) {
                records.put(CARD, public);
                records.log(Verb::Join, None, format!("{name} as {}", card.role));
            }
            Ok(())
        })
    }

    /// Adds a line to the session's journal, for what it did that leaves the board unchanged.
    pub fn journal(&self, name: &Name, verb: Verb, task: Option<TaskId>, text: &str) -> Result<()> {
        self.write_session(name, |records| {
            records.log(verb, task, text);
            Ok(())
        })
    }

    /// The session's beats, newest first.
    pub fn beats(&self, name: &Name) -> Result<super::History> {
        self.history(&own_ref("beats", name))
    }

    pub fn last_beat_id(&self, name: &Name) -> Result<Option<Oid>> {
        self.repo.tip(&own_ref("beats", name))
    }

    pub fn last_beat(&self, name: &Name) -> Result<Option<Beat>> {
        let Some(id) = self.last_beat_id(name)? else { return Ok(None) };
        let at = beat_time(&self.repo.commit(&id)?.message);
        Ok(Some(Beat {
            at: at.with_context(|| format!("the beat {id} of {name} has no time"))?,
            id,
        }))
    }

    pub fn beat(&self, name: &Name) -> Result<()> {
        let event = self.beat_event();
        self.advance(&own_ref("beats", name), name, |write| write.commit(&[], None, &event, &[]))
    }

    /// What [`beat_time`] reads.
    pub(super) fn beat_event(&self) -> Event {
        Event { verb: Verb::Beat, task: None, text: self.clock.now().to_string() }
    }

    /// Keeps a commit reachable whatever becomes of its branch. On a shared board that publishes
    /// it, so one that rests on the owner's unpushed commits is refused.
    pub fn pin(&self, name: &Name, commit: &Oid, task: Option<TaskId>) -> Result<()> {
        self.require_publishable(commit)?;
        self.add_pin(name, commit, task)
    }

    /// Pins a commit that the owner has cleared to leave the clone, with all its history.
    pub fn publish(&self, name: &Name, commit: &Oid) -> Result<()> {
        self.add_pin(name, commit, None)
    }

    fn add_pin(&self, name: &Name, commit: &Oid, task: Option<TaskId>) -> Result<()> {
        let (chain, event) =
            (own_ref("work", name), Event { verb: Verb::Pin, task, text: commit.to_string() });
        if self.repo.tip(&chain)?.is_none() {
            // A root of its own keeps the user's history out of the chain of first parents.
            let root =
                Event { verb: Verb::Start, task: None, text: format!("commits kept for {name}") };
            self.advance(&chain, name, |write| write.commit(&[], None, &root, &[]))?;
        }
        self.advance(&chain, name, |write| match &write.tip {
            Some(tip) if self.repo.commit(tip)?.parents.get(1) == Some(commit) => Ok(()),
            _ => write.commit(&[], Some(commit), &event, &[]),
        })
    }
}
