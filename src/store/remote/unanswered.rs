//! Remembers writes whose push got no answer, so that running the command again does not make them
//! twice.
//!
//! A record is kept from before the push until the outcome is known. Rules are pure, so a retry is
//! recognised by applying its rule to the board from which the unanswered write started. If that
//! makes the same change, it is the same command, and its result is the one that was never printed.

use super::Remote;
use crate::{
    board::{
        Board,
        card::Card,
        ids::{Name, Oid, sha256},
        journal,
        journal::Verb,
        pattern::pattern,
    },
    git::objects::Commit,
    process::file::replace,
};
use anyhow::Result;
use std::{fs, path::PathBuf, time::Duration};

/// After a day, repeating a command is a new write, not a retry of the unanswered one.
const REMEMBERED: Duration = Duration::from_hours(24);
/// The operations that would create a duplicate if they ran twice. Any other operation sets a
/// state, so once the board has moved on, a retry is judged afresh on the present board.
const ADDITIVE: &[Verb] =
    &[Verb::Add, Verb::Note, Verb::Ask, Verb::Escalate, Verb::Number, Verb::Join];

/// The record of one pushed commit: a file that is named after the commit, and holds the
/// fingerprint of its change.
pub(super) struct Unanswered(PathBuf);

impl Unanswered {
    pub fn remove(self) {
        fs::remove_file(self.0).ok();
    }
}

impl Remote<'_> {
    pub(super) fn record_unanswered(
        self,
        by: &Name,
        commit: &Oid,
        board: &Board,
    ) -> Result<Unanswered> {
        let file = self.store.local().join("unsettled").join(commit.as_str());
        replace(&file, fingerprint(by, board)?)?;
        Ok(Unanswered(file))
    }

    /// The rule's result, if an earlier run of it is on the board at `tip` and was never reported.
    pub(super) fn already_written<T>(
        self,
        tip: Option<&Oid>,
        mut rule: impl FnMut(&mut Board) -> Result<(Name, T)>,
    ) -> Result<Option<T>> {
        let Some(tip) = tip else { return Ok(None) };
        for (record, id, commit) in self.unanswered()? {
            let adds =
                journal::trailers(&commit.message).verb().is_some_and(|it| ADDITIVE.contains(&it));
            // A commit that is not on the board may still arrive. If it does, our next push loses
            // its lease and this check runs again.
            if !(id == *tip || adds && self.store.repo.contains(tip, &id)?) {
                continue;
            }
            let mut board = self.store.board_at(commit.parents.first())?;
            if let Ok((by, result)) = rule(&mut board)
                && fs::read(&record.0)? == fingerprint(&by, &board)?.as_bytes()
            {
                record.remove();
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// Whether this clone wrote the card's submission in a push that got no answer. If so, the
    /// record is removed. `submit` needs this check of its own, because a second run of the tests
    /// gives other evidence, and so another fingerprint.
    pub fn take_unreported_submission(self, card: &Card) -> Result<bool> {
        for (record, id, commit) in self.unanswered()? {
            let trailers = journal::trailers(&commit.message);
            if trailers.verb() == Some(Verb::Submit)
                && trailers.tasks.contains(&card.id)
                && self.store.board_at(Some(&id))?.card(card.id)?.submitted()?.at
                    == card.submitted()?.at
            {
                record.remove();
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The records that still count, each with its commit. Older ones are removed.
    fn unanswered(self) -> Result<Vec<(Unanswered, Oid, Commit)>> {
        let is_recent = |at| self.store.clock.distance_to(at) < REMEMBERED;
        let mut records = Vec::new();
        for file in fs::read_dir(self.store.local().join("unsettled")).into_iter().flatten() {
            let file = file?;
            let Ok(id) = file.file_name().to_string_lossy().parse::<Oid>() else { continue };
            match self.store.repo.commit(&id) {
                Ok(commit) if is_recent(commit.at) => {
                    records.push((Unanswered(file.path()), id, commit))
                }
                _ => Unanswered(file.path()).remove(),
            }
        }
        Ok(records)
    }
}

/// A hash of the change that a rule made, without its timestamps.
fn fingerprint(by: &Name, board: &Board) -> Result<String> {
    let change = format!("{by} {:?} {:?}", board.events(), board.changes()?);
    let time = pattern!("[0-9]{4}-[0-9-]{5}T[0-9:.]+Z");
    Ok(sha256(&*time.replace_all(&change, "")))
}
