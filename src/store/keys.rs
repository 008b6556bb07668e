//! The SSH keys with which the sessions of this clone sign their commits.

use super::{Store, own_refs::writer_of};
use crate::{
    board::{
        Board,
        ids::Name,
        journal::{Event, Verb},
        signers::{PublicKey, Signers},
    },
    git::signing::Key,
    process::lock::Lock,
    refuse,
};
use anyhow::Result;
use std::path::PathBuf;

/// The git config key that names one more public key as the owner's, in this repository alone. It
/// is how to recover from a lost key. Whoever administers the repository can set it, and a push
/// cannot.
pub const OWNER_KEY: &str = "artel.ownerKey";

/// This clone's signing keys.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    store: &'a Store,
}

impl Store {
    pub fn keys(&self) -> Keys<'_> {
        Keys { store: self }
    }
}

impl Keys<'_> {
    pub(super) fn file(self, name: &Name) -> PathBuf {
        self.store.local().join("keys").join(name.as_str()).join("key")
    }

    /// This clone's key for a name, made if there is none.
    pub fn ensure(self, name: &Name) -> Result<Key> {
        let (file, _lock) = (self.file(name), Lock::take(&self.store.local().join("locks/keys"))?);
        Key::find(&file)?.map_or_else(|| Key::generate(&file), Ok)
    }

    /// The key that `name` signs with. While signatures are off, a key that is not enrolled is used
    /// too, so that commits which wait to be pushed stay valid when signatures are turned on.
    pub fn signing_key(self, name: &Name) -> Result<Option<Key>> {
        let config = self.store.has_board()?.then(|| self.store.board()?.config()).transpose()?;
        let signers = &config.unwrap_or_default().signers;
        let name = &signers.signs_for(name);
        let key = Key::find(&self.file(name))?;
        let is_enrolled = |key: &Key| self.accepted_for(signers, name).contains(&key.public);
        match key {
            key if !signers.are_on() || key.as_ref().is_some_and(is_enrolled) => Ok(key),
            _ if name.is_owner() => refuse!(
                Refused,
                "the board takes only signed commits, and this clone has no enrolled key of the owner's",
                "run `git artel key`, and enrol its line from the clone that has the key; if that is lost, set {OWNER_KEY} to the new public key in the git config of the server and of each clone"
            ),
            _ => refuse!(
                Refused,
                "the board takes only signed commits, and this clone has no enrolled key for {name}",
                "run `git artel key {name} --role ROLE` here; the owner passes its line to `git artel enrol`"
            ),
        }
    }

    /// The public keys whose signatures count for `name`: those enrolled, and for the owner also
    /// [`OWNER_KEY`].
    pub(super) fn accepted_for(self, signers: &Signers, name: &Name) -> Vec<PublicKey> {
        let spare = self.store.repo.setting(OWNER_KEY).filter(|_| name.is_owner());
        let spare = spare.and_then(|text| {
            text.parse().ok().or(Some(text.parse::<Signers>().ok()?.0.pop()?.key))
        });
        signers.keys_of(name).into_iter().chain(spare).collect()
    }

    /// Adds a signed commit to each ref of this clone's sessions whose tip `board` would refuse.
    /// That happens when a session wrote to the ref before its key was enrolled.
    pub(super) fn sign_queued_refs(self, board: &Board) -> Result<()> {
        for (name, tip) in self.store.sessions().refs()? {
            if let Some(by) = writer_of(&name)
                && !self.store.remote().is_elsewhere(board, &by)?
                && self.signing_key(&by).is_ok()
                && self.store.validator().check_session_ref(board, &name, &tip).is_err()
            {
                match name.contains("/beats/") {
                    true => self.store.beats().write(&by)?,
                    false => {
                        let text = format!("what {by} wrote before it was enrolled");
                        let event = Event { verb: Verb::Sign, task: None, text };
                        self.store
                            .advance(&name, &by, |write| write.commit(&[], None, &event, &[]))?
                    }
                }
            }
        }
        Ok(())
    }
}
