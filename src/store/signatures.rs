//! Signing in this clone, and the checks on commits from elsewhere: the signature, that a session's
//! ref is its own, and `conformance`. Clients, the server's hook, `gate` and `fsck` all call these.

use super::{NOTES_GLOB, Store, remote::writer};
use crate::{
    board::{
        Board,
        format::Format,
        ids::{Name, Oid},
        journal::{Event, Verb},
        ref_names::ref_key,
        refusal::{Kind, Refusal},
        settings::vouched,
        signers::{PublicKey, Signers},
        yaml_limits,
    },
    conformance,
    git::signing::Key,
    process::lock::Lock,
    refuse,
};
use anyhow::{Context, Result};
use std::{collections::HashMap, path::PathBuf, rc::Rc};

/// In git config: one more key that counts as the owner's, in this repository alone. It is the way
/// back from a lost key, open to whoever administers the repository and to no pusher.
pub const OWNER_KEY: &str = "artel.ownerKey";

/// What a board commit's successor is judged by.
#[derive(Default)]
struct Rules {
    format: Format,
    signers: Signers,
}

/// By the blobs of the format and the settings, so that an unsigned history costs a tree a commit.
type KnownRules = HashMap<(Option<Oid>, Oid), Rc<Rules>>;

/// The session that alone may write this ref.
fn writer_of(name: &str) -> Option<Name> {
    writer(&ref_key(None, name)?)
}

impl Store {
    fn key_file(&self, name: &Name) -> PathBuf {
        self.local().join("keys").join(name.as_str()).join("key")
    }

    /// This clone's key for a name, made if there is none.
    pub fn ensure_key(&self, name: &Name) -> Result<Key> {
        let (file, _lock) = (self.key_file(name), Lock::take(&self.local().join("locks/keys"))?);
        Key::find(&file)?.map_or_else(|| Key::generate(&file), Ok)
    }

    /// Every session's refs in this clone.
    pub fn own_refs(&self) -> Result<Vec<(String, Oid)>> {
        let tips = self.repo.tips("refs/artel")?.into_iter().chain(self.repo.tips(NOTES_GLOB)?);
        Ok(tips.filter(|(name, _)| writer_of(name).is_some()).collect())
    }

    /// The key that `name` signs with. One that is not enrolled yet signs too while signatures are
    /// off, so that what waits to be pushed is good once they are on.
    pub fn signing_key(&self, name: &Name) -> Result<Option<Key>> {
        let config = self.has_board()?.then(|| self.board()?.config()).transpose()?;
        let signers = &config.unwrap_or_default().signers;
        let name = &signers.signs_for(name);
        let key = Key::find(&self.key_file(name))?;
        let is_enrolled = |key: &Key| self.keys_of(signers, name).contains(&key.public);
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

    /// Refuses, before it is made, a board commit that the others would refuse.
    pub(super) fn vet_write(&self, old: Option<&Oid>, new: &Board, by: &Name) -> Result<()> {
        let old = self.board_at(old)?;
        let (was, is) = (&old.config()?.signers, &new.config()?.signers);
        if is.are_on() && is != was {
            let key = Key::find(&self.key_file(by))?;
            if !key.is_some_and(|key| is.keys_of(&Name::owner()).contains(&key.public)) {
                refuse!(
                    Refused,
                    "this list lacks the owner's key of this clone, and would lock the owner out",
                    "add the line that `git artel key` prints, or use: git artel enrol"
                );
            }
        }
        match was.are_on() && !new.events().is_empty() {
            true => conformance::check(&old, new, by, &new.changed_since(&old)),
            false => Ok(()),
        }
    }

    /// Checks each board commit from `old` to `new` along first parents, by its parent's signers.
    /// A second parent is a line that the owner has set aside.
    pub fn vet_board(&self, old: Option<&Oid>, new: &Oid) -> Result<()> {
        let mut known = HashMap::new();
        let commits = self.repo.git().first_parent_commits(new, old.cloned().as_slice())?;
        commits.iter().rev().try_for_each(|id| {
            self.vet_board_commit(id, old, &mut known)
                .with_context(|| format!("the board commit {} cannot be accepted", id.short()))
        })
    }

    /// Signs anew what this clone's sessions queued before they were enrolled.
    pub(super) fn countersign(&self, board: &Board) -> Result<()> {
        for (name, tip) in self.own_refs()? {
            if let Some(by) = writer_of(&name)
                && !self.is_elsewhere(board, &by)?
                && self.signing_key(&by).is_ok()
                && self.vet_own_ref(board, &name, &tip).is_err()
            {
                match name.contains("/beats/") {
                    true => self.beat(&by)?,
                    false => {
                        let text = format!("what {by} wrote before it was enrolled");
                        let event = Event { verb: Verb::Sign, task: None, text };
                        self.advance(&name, &by, |write| write.commit(&[], None, &event, &[]))?
                    }
                }
            }
        }
        Ok(())
    }

    /// Checks the tip of a session's ref, named as in a clone. The tip's signature covers all below it.
    pub fn vet_own_ref(&self, board: &Board, name: &str, tip: &Oid) -> Result<()> {
        let signers = &board.config()?.signers;
        if !signers.are_on() {
            return Ok(());
        }
        let Some(writer) = writer_of(name) else {
            refuse!(Refused, "{name} is no session's ref", "keep other refs outside artel's");
        };
        let is_below = |vouched| self.repo.contains(&vouched, tip).unwrap_or(false);
        if vouched(board)?.get(name).cloned().is_some_and(is_below) {
            return Ok(());
        }
        self.require_signature(tip, &writer, &self.keys_of(signers, &writer))
            .with_context(|| format!("only {writer} may write {name}"))
    }

    fn vet_board_commit(&self, id: &Oid, old: Option<&Oid>, known: &mut KnownRules) -> Result<()> {
        let (commit, owner) = (self.repo.commit(id)?, Name::owner());
        let (rules, parent) = (self.rules_at(id, known)?, commit.parents.first());
        let earlier = parent.map(|id| self.rules_at(id, known)).transpose()?.unwrap_or_default();
        rules.format.require_at_least(earlier.format)?;
        let (own, before) = (&rules.signers, &earlier.signers);
        if own.are_on() && own != before {
            // Whoever changes the list proves that they can change it again.
            self.require_signature(id, &owner, &own.keys_of(&owner))?;
        }
        let by_owner = |signers: &Signers| match signers.are_on() {
            true => self.require_signature(id, &owner, &self.keys_of(signers, &owner)),
            false => Ok(()),
        };
        match (&commit.parents[..], old) {
            ([parent], _) if before.are_on() => {
                let by: Name = commit.author.parse().context("its author is no session")?;
                self.require_signature(id, &by, &self.keys_of(before, &by))?;
                let paths = self.repo.differing(&self.repo.commit(parent)?.tree, &commit.tree)?;
                conformance::check(
                    &self.board_at(Some(parent))?,
                    &self.board_at(Some(id))?,
                    &by,
                    &paths,
                )
                .map_err(as_refused)
            }
            // It sets aside the board that we knew, so that board's owner must have signed it too.
            ([parent, _, ..], Some(old)) if !self.repo.contains(parent, old)? => {
                let set_aside = self.rules_at(old, known)?;
                rules.format.require_at_least(set_aside.format)?;
                by_owner(before).and(by_owner(&set_aside.signers))
            }
            _ => by_owner(before),
        }
    }

    fn rules_at(&self, id: &Oid, known: &mut KnownRules) -> Result<Rc<Rules>> {
        let root = self.repo.folder(&self.repo.commit(id)?.tree)?;
        let config = root.get(Board::CONFIG).context("it holds no board").map_err(as_refused)?;
        let blobs = (root.get(Format::FILE), config);
        if let Some(rules) = known.get(&blobs) {
            return Ok(rules.clone());
        }
        let read = || {
            let records = self.records_at(Some(id))?;
            for path in [Format::FILE, Board::CONFIG] {
                yaml_limits::require_plain(&records.text(path)?.unwrap_or_default())?;
            }
            let board = self.board_at(Some(id))?;
            Ok(Rc::new(Rules { format: board.format()?, signers: board.config()?.signers.clone() }))
        };
        let rules =
            read().map_err(
                |error: anyhow::Error| {
                    if error.is::<Refusal>() { error } else { as_refused(error) }
                },
            )?;
        known.insert(blobs, rules.clone());
        Ok(rules)
    }

    fn keys_of(&self, signers: &Signers, name: &Name) -> Vec<PublicKey> {
        let spare = self.repo.setting(OWNER_KEY).filter(|_| name.is_owner());
        let spare = spare.and_then(|text| {
            text.parse().ok().or(Some(text.parse::<Signers>().ok()?.0.pop()?.key))
        });
        signers.keys_of(name).into_iter().chain(spare).collect()
    }

    fn require_signature(&self, id: &Oid, by: &Name, keys: &[PublicKey]) -> Result<()> {
        if !self.repo.is_signed_by(id, keys)? {
            let id = id.short();
            refuse!(
                Refused,
                "{id} is not signed with an enrolled key of {by}",
                "see who is enrolled: git artel config signers"
            );
        }
        Ok(())
    }
}

/// A forged record may fail to parse, or clash with a scope. Either way it is the pusher's fault.
fn as_refused(error: anyhow::Error) -> anyhow::Error {
    let Refusal { message, hint, .. } = Refusal::of(&error);
    Kind::Refused.because(message, hint)
}
