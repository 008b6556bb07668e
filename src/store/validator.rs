//! Checks that commits were written by someone who may write them. On a signed board, a board
//! commit needs its author's signature and must pass `conformance`, and a session's ref needs that
//! session's signature. Fetching clones, the server's hook, `gate` and `fsck` all use these checks.

use super::{Store, own_refs::writer_of};
use crate::{
    board::{
        Board,
        format::Format,
        ids::{Name, Oid},
        refusal::{Kind, Refusal},
        settings::vouched,
        signers::{PublicKey, Signers},
        yaml_limits,
    },
    conformance,
    git::signing::Key,
    refuse,
};
use anyhow::{Context, Result};
use std::{collections::HashMap, rc::Rc};

/// The format and the signers at one board commit, by which the next commit is judged.
#[derive(Default)]
struct Rules {
    format: Format,
    signers: Signers,
}

/// A cache, keyed by the blob ids of the format and the settings. With it, checking an unsigned
/// history reads only one tree for each commit.
type KnownRules = HashMap<(Option<Oid>, Oid), Rc<Rules>>;

/// Checks commits that were made elsewhere. It needs no remote, so a server can use it too.
#[derive(Clone, Copy)]
pub struct Validator<'a> {
    pub(super) store: &'a Store,
}

impl Store {
    pub fn validator(&self) -> Validator<'_> {
        Validator { store: self }
    }
}

impl Validator<'_> {
    /// Refuses, before it is made, a board commit that the others would refuse.
    pub(super) fn check_own_write(self, old: Option<&Oid>, new: &Board, by: &Name) -> Result<()> {
        let old = self.store.board_at(old)?;
        let (was, is) = (&old.config()?.signers, &new.config()?.signers);
        if is.are_on() && is != was {
            let key = Key::find(&self.store.keys().file(by))?;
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

    /// Checks each board commit from `old` to `new` along first parents, under the signers of its
    /// parent. A second parent is a history that `sync --recover` set aside, and is not checked.
    pub fn check_board(self, old: Option<&Oid>, new: &Oid) -> Result<()> {
        let mut known = HashMap::new();
        let commits = self.store.repo.git().first_parent_commits(new, old.cloned().as_slice())?;
        commits.iter().rev().try_for_each(|id| {
            self.check_board_commit(id, old, &mut known)
                .with_context(|| format!("the board commit {} cannot be accepted", id.short()))
        })
    }

    /// Checks the tip of a session's ref, named as in a clone. The tip's signature covers all below it.
    pub fn check_session_ref(self, board: &Board, name: &str, tip: &Oid) -> Result<()> {
        let signers = &board.config()?.signers;
        if !signers.are_on() {
            return Ok(());
        }
        let Some(writer) = writer_of(name) else {
            refuse!(Refused, "{name} is no session's ref", "keep other refs outside artel's");
        };
        let is_below = |vouched| self.store.repo.contains(&vouched, tip).unwrap_or(false);
        if vouched(board)?.get(name).cloned().is_some_and(is_below) {
            return Ok(());
        }
        self.require_signature(tip, &writer, &self.store.keys().accepted_for(signers, &writer))
            .with_context(|| format!("only {writer} may write {name}"))
    }

    fn check_board_commit(self, id: &Oid, old: Option<&Oid>, known: &mut KnownRules) -> Result<()> {
        let (commit, owner) = (self.store.repo.commit(id)?, Name::owner());
        let (rules, parent) = (self.rules_at(id, known)?, commit.parents.first());
        let earlier = parent.map(|id| self.rules_at(id, known)).transpose()?.unwrap_or_default();
        rules.format.require_at_least(earlier.format)?;
        let (own, before) = (&rules.signers, &earlier.signers);
        if own.are_on() && own != before {
            // The commit must be signed with an owner's key from the new list, so the owner is not
            // locked out.
            self.require_signature(id, &owner, &own.keys_of(&owner))?;
        }
        let by_owner = |signers: &Signers| match signers.are_on() {
            true => {
                self.require_signature(id, &owner, &self.store.keys().accepted_for(signers, &owner))
            }
            false => Ok(()),
        };
        match (&commit.parents[..], old) {
            ([parent], _) if before.are_on() => {
                let by: Name = commit.author.parse().context("its author is no session")?;
                self.require_signature(id, &by, &self.store.keys().accepted_for(before, &by))?;
                let paths = self
                    .store
                    .repo
                    .differing(&self.store.repo.commit(parent)?.tree, &commit.tree)?;
                conformance::check(
                    &self.store.board_at(Some(parent))?,
                    &self.store.board_at(Some(id))?,
                    &by,
                    &paths,
                )
                .map_err(as_refused)
            }
            // This recovery discards the board that we knew, so the owner of that board must have
            // signed it too.
            ([parent, _, ..], Some(old)) if !self.store.repo.contains(parent, old)? => {
                let set_aside = self.rules_at(old, known)?;
                rules.format.require_at_least(set_aside.format)?;
                by_owner(before).and(by_owner(&set_aside.signers))
            }
            _ => by_owner(before),
        }
    }

    fn rules_at(self, id: &Oid, known: &mut KnownRules) -> Result<Rc<Rules>> {
        let root = self.store.repo.folder(&self.store.repo.commit(id)?.tree)?;
        let config = root.get(Board::CONFIG).context("it holds no board").map_err(as_refused)?;
        let blobs = (root.get(Format::FILE), config);
        if let Some(rules) = known.get(&blobs) {
            return Ok(rules.clone());
        }
        let read = || {
            let records = self.store.records_at(Some(id))?;
            for path in [Format::FILE, Board::CONFIG] {
                yaml_limits::require_plain(&records.text(path)?.unwrap_or_default())?;
            }
            let board = self.store.board_at(Some(id))?;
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

    fn require_signature(self, id: &Oid, by: &Name, keys: &[PublicKey]) -> Result<()> {
        if !self.store.repo.is_signed_by(id, keys)? {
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
