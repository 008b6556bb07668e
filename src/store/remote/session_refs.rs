//! Moves the sessions' own refs after a fetch. Usually that is a fast-forward. This file also
//! handles a ref that two clones have both written, and a ref that fails the checks.

use super::{Link, Remote, Tips, kept_ref, mirror_ref};
use crate::{
    board::{
        Board,
        ids::{Name, Oid},
        journal::{Event, Verb},
        ref_names::ref_name,
        refusal::Refusal,
        sharing,
    },
    store::own_refs::writer,
};
use anyhow::Result;
use std::collections::BTreeSet;

/// A fetched tip that this clone's ref does not hold yet.
struct FetchedTip {
    /// The ref's name in a clone, such as `refs/artel/beats/NAME`.
    name: String,
    new: Oid,
}

/// The clone to which a session's name belongs.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    ThisClone,
    AnotherClone,
}

impl Remote<'_> {
    /// Moves each session's ref to its fetched tip, if that tip passes the checks under the signers
    /// of `board`.
    pub(super) fn accept_session_refs(self, link: &Link, board: &Board, tips: &Tips) -> Result<()> {
        let (mut keys, mut fetched_tips) = (Vec::new(), Vec::new());
        for (key, new) in &tips.theirs {
            let old = tips.ours.get(key).cloned();
            let holds = |old: &Oid| match old == new || self.store.repo.commit(new).is_ok() {
                true => self.store.repo.contains(old, new),
                false => Ok(false),
            };
            if !old.as_ref().map_or(Ok(false), holds)? {
                keys.push(key);
                fetched_tips.push(FetchedTip { name: ref_name(None, key), new: new.clone() });
            }
        }
        for (key, fetched) in keys.into_iter().zip(&fetched_tips) {
            let Some(by) = writer(key) else { continue };
            let FetchedTip { name, new } = fetched;
            let home = match sharing::is_elsewhere(board, &by, &link.clone)? {
                true => Home::AnotherClone,
                false => Home::ThisClone,
            };
            let checked =
                self.store.validator().check_session_records(key, tips.ours.get(key), new);
            match checked.and_then(|()| self.store.validator().check_session_ref(board, name, new))
            {
                Ok(()) => self.follow_session_ref(key, &by, fetched, home)?,
                Err(error) if error.is::<Refusal>() => {
                    tracing::warn!("{name} is not taken in: {error:#}");
                    self.skip_bad_ref(key, &by, fetched, home)?
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Moves one ref to its fetched tip. Two clones can both have written the ref, around the
    /// moment when the name moved between them. The clone that has the name then commits its own
    /// changes on top of the remote's tip, and the other clone keeps its tip under
    /// `refs/artel-kept/`.
    fn follow_session_ref(
        self,
        key: &str,
        by: &Name,
        fetched: &FetchedTip,
        home: Home,
    ) -> Result<()> {
        let (git, FetchedTip { name, new }) = (self.store.repo.git(), fetched);
        self.store.advance_under(self.store.lock_ref(name)?, name, by, |write| {
            let Some(ours) = write.tip.replace(new.clone()) else { return Ok(()) };
            if key.starts_with("beats/") || self.store.repo.contains(new, &ours)? {
                return Ok(());
            }
            if home == Home::AnotherClone {
                let aside = kept_ref(key, &ours);
                tracing::warn!(
                    "{by} has moved to another clone; its unsent work is at {}",
                    aside.0
                );
                return git.set_refs(&[aside]);
            }
            let files_of = |commit: &Oid| -> Result<BTreeSet<_>> {
                let files = git.files(commit, "")?.into_iter();
                Ok(files.map(|(path, entry)| (path, Some(entry.id))).collect())
            };
            let before = git.merge_base(&ours, new)?.as_ref().map(files_of).transpose()?;
            let files = Vec::from_iter(&files_of(&ours)? - &before.unwrap_or_default());
            let text = format!("what {by} wrote in two clones");
            write.commit(&files, Some(&ours), &Event { verb: Verb::Unite, task: None, text }, &[])
        })
    }

    /// Ignores a fetched tip that failed the checks, so that it holds up no other ref. The clone
    /// that has the name commits its own records with the bad tip as a second parent, which makes
    /// its next push a fast-forward again.
    fn skip_bad_ref(self, key: &str, by: &Name, fetched: &FetchedTip, home: Home) -> Result<()> {
        let FetchedTip { name, new } = fetched;
        if home == Home::AnotherClone
            || self.store.keys().signing_key(by).is_err()
            || self.store.repo.commit(new).is_err()
        {
            return self
                .store
                .repo
                .git()
                .set_refs(&[(mirror_ref(key), self.store.repo.tip(name)?)]);
        }
        let text = format!("{} is set aside", new.short());
        let event = match key.starts_with("beats/") {
            true => self.store.beats().event(),
            false => Event { verb: Verb::Unite, task: None, text },
        };
        self.store.advance_under(self.store.lock_ref(name)?, name, by, |write| {
            write.commit(&[], Some(new), &event, &[])
        })
    }
}
