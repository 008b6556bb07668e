//! Commits an operation to a shared board. The rule runs first on the local copy, so a write that
//! meets no competitor costs one push. A refusal, or a rule with nothing to do, is believed only on
//! a board that has just been fetched.

use super::{
    Link, Remote,
    push::{BoardUpdate, MOST_LOST_RACES, too_busy},
};
use crate::{
    board::{
        Board,
        ids::{Name, Oid},
        refusal::{Kind, Refusal},
        sharing,
    },
    process::lock::Lock,
    refuse,
    store::BOARD_REF,
};
use anyhow::Result;

impl Remote<'_> {
    pub(in crate::store) fn write_shared<T>(
        self,
        link: &Link,
        lock: Lock,
        mut rule: impl FnMut(&mut Board) -> Result<(Name, T)>,
    ) -> Result<T> {
        let mut is_newest = self.recent_exchange().transpose()?.is_some();
        self.store.connection.retried.set(None);
        self.pause_after_streak(link)?;
        for races_lost in 0..MOST_LOST_RACES {
            let old = self.store.repo.tip(BOARD_REF)?;
            let mut board = self.store.board_at(old.as_ref())?;
            if let Some(result) = self.already_written(old.as_ref(), &mut rule)? {
                return Ok(result);
            }
            match apply(link, &mut board, &mut rule) {
                Ok((by, result)) if !board.events().is_empty() => {
                    let new = self.commit_board(&by, old.as_ref(), &board)?;
                    let record = self.record_unanswered(&by, &new, &board)?;
                    let update =
                        BoardUpdate { old: old.as_ref(), new: &new, board: &board, races_lost };
                    let has_landed =
                        self.push_board(link, &lock, &update).map_err(with_retry_hint)?;
                    record.remove();
                    if has_landed {
                        drop(lock);
                        self.store.maybe_run_maintenance(&new);
                        return Ok(result);
                    }
                }
                outcome if is_newest => return outcome.map(|(_, result)| result),
                _ => self.fetch_under(link, &lock)?,
            }
            is_newest = true;
        }
        Err(too_busy(link))
    }

    /// Writes the objects of a rule's changes. No ref moves.
    pub(super) fn commit_board(self, by: &Name, old: Option<&Oid>, board: &Board) -> Result<Oid> {
        self.store.validator().check_own_write(old, board, by)?;
        let mut write = self.store.draft(by, old.cloned());
        write.commit_records(board)?;
        write.finish()
    }
}

fn apply<T>(
    link: &Link,
    board: &mut Board,
    rule: impl FnOnce(&mut Board) -> Result<(Name, T)>,
) -> Result<(Name, T)> {
    if sharing::of(board)?.is_none() {
        refuse!(
            Unreachable,
            "the first sync was cut off, and the remote may have the board",
            "the owner finishes it: git artel sync"
        );
    }
    let (by, result) = rule(board)?;
    sharing::require_here(board, &by, &link.clone)?;
    Ok((by, result))
}

fn with_retry_hint(error: anyhow::Error) -> anyhow::Error {
    match Refusal::of(&error) {
        Refusal { kind: Kind::Unreachable, message, hint } => Kind::Unreachable
            .because(message, format!("{hint}; if the write did arrive, it is not made twice")),
        _ => error,
    }
}
