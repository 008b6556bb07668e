//! Reads and writes `refs/artel/sessions/NAME`, which only that session may write. The ref holds
//! the session's role, its mail and its sealed records (answers not yet revealed), and its history
//! is the session's journal.

use super::{
    NOTES_GLOB, Store,
    own_refs::{own_ref, writer_of},
};
use crate::{
    board::{
        crew::Role,
        ids::{Name, Oid, TaskId},
        journal::Verb,
        records::Records,
        yaml,
    },
    process::file::replace,
};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{fs, io::ErrorKind, path::PathBuf};

const CARD: &str = "card.yaml";

/// A session's role, worktree and window. The role on the board is the one that counts. The
/// worktree and the window are private to this machine, so the whole card is a local file, and the
/// session's ref has only the role.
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

/// Each session's own ref, with its card, its mail and its journal.
#[derive(Clone, Copy)]
pub struct Sessions<'a> {
    store: &'a Store,
}

impl Store {
    pub fn sessions(&self) -> Sessions<'_> {
        Sessions { store: self }
    }
}

impl Sessions<'_> {
    /// Every session's refs in this clone.
    pub fn refs(self) -> Result<Vec<(String, Oid)>> {
        let tips = self
            .store
            .repo
            .tips("refs/artel")?
            .into_iter()
            .chain(self.store.repo.tips(NOTES_GLOB)?);
        Ok(tips.filter(|(name, _)| writer_of(name).is_some()).collect())
    }

    pub fn records(self, name: &Name) -> Result<Records> {
        self.store.records_at(self.store.repo.tip(&own_ref("sessions", name))?.as_ref())
    }

    /// Applies a rule to the session's own records, and commits its changes.
    pub fn write<T>(
        self,
        name: &Name,
        mut rule: impl FnMut(&mut Records) -> Result<T>,
    ) -> Result<T> {
        self.store.advance(&own_ref("sessions", name), name, |write| {
            let mut records = self.store.records_at(write.tip.as_ref())?;
            let result = rule(&mut records)?;
            write.commit_records(&records)?;
            Ok(result)
        })
    }

    /// The session's journal, newest first.
    pub fn history(self, name: &Name) -> Result<super::History> {
        self.store.history(&own_ref("sessions", name))
    }

    pub fn card(self, name: &Name) -> Result<Option<SessionCard>> {
        let file = self.card_file(name);
        match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // A truncated file may still parse, and would then name the wrong worktree.
            Ok(bytes) if !bytes.ends_with(b"\n") => {
                anyhow::bail!("{} is cut short", file.display())
            }
            bytes => {
                yaml::decode(&bytes?).map(Some).with_context(|| format!("in {}", file.display()))
            }
        }
    }

    fn card_file(self, name: &Name) -> PathBuf {
        self.store.local().join("sessions").join(format!("{name}.yaml"))
    }

    pub fn set_card(self, name: &Name, card: &SessionCard) -> Result<()> {
        replace(&self.card_file(name), yaml::encode(card)?)?;
        fs::File::open(self.card_file(name))?.sync_all()?;
        self.write(name, |records| {
            let public = PublicCard { role: card.role };
            if records.get::<PublicCard>(CARD)?.as_deref() != Some(&public) {
                records.put(CARD, public);
                records.log(Verb::Join, None, format!("{name} as {}", card.role));
            }
            Ok(())
        })
    }

    /// Adds a line to the session's journal, for what it did that leaves the board unchanged.
    pub fn journal(self, name: &Name, verb: Verb, task: Option<TaskId>, text: &str) -> Result<()> {
        self.write(name, |records| {
            records.log(verb, task, text);
            Ok(())
        })
    }
}
