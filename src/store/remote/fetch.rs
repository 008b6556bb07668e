//! Fetches from the shared remote. Its refs are first copied to `refs/artel-remote/` and checked
//! there, and this clone's own refs move only to commits that pass.

use super::{BOARD, Link, Remote, Tips, mirror_ref, unreachable};
use crate::{
    board::{
        Board,
        ids::Oid,
        ref_names::ref_name,
        refusal::{Kind, Refusal},
        sharing,
    },
    git::refs::branch_ref,
    process::lock::Lock,
    store::{BOARD_REF, own_refs::OWN_KINDS},
};
use anyhow::{Error, Result};
use std::time::Duration;

/// A waiting command first polls after this long. Each later interval is half as long again, up to
/// [`SLOWEST_POLL`].
const FIRST_POLL: Duration = Duration::from_secs(1);
const SLOWEST_POLL: Duration = Duration::from_secs(20);

impl Remote<'_> {
    /// Brings in what the remote has. It does nothing on a board that is not shared.
    pub fn fetch(self) -> Result<()> {
        let Some(link) = self.link()? else { return Ok(()) };
        self.fetch_under(&link, &self.store.lock_ref(BOARD_REF)?)
    }

    /// Fetches, unless this process has just had an exchange with the remote. In that case it
    /// repeats the outcome.
    pub fn refresh(self) -> Result<()> {
        self.recent_exchange().unwrap_or_else(|| self.fetch())
    }

    /// Runs `question` on the local board. If it fails on a shared board, fetches and runs it
    /// again, so that a stale copy never causes a refusal.
    pub fn retry_after_fetch<T>(self, mut question: impl FnMut() -> Result<T>) -> Result<T> {
        match question() {
            Err(_) if self.link()?.is_some() => self.refresh().and_then(|()| question()),
            answer => answer,
        }
    }

    /// How long a waiting command sleeps before its next poll. `None` if the board is not shared.
    pub(in crate::store) fn poll_interval(self) -> Option<Duration> {
        self.link()
            .ok()
            .flatten()
            .map(|_| interval_after(self.store.connection.polls.get(), fastrand::f64()))
    }

    /// Fetches, unless some process of this clone has tried within `interval`. A failure is not
    /// returned, but shows in [`Remote::trouble`].
    pub(in crate::store) fn poll(self, interval: Duration) {
        self.store.connection.polls.update(|polls| polls + 1);
        let since = |then| self.store.clock.distance_to(then);
        if self.trouble().is_some()
            || self.contact().tried.is_none_or(|then| since(then) >= interval)
        {
            self.fetch().ok();
        }
    }

    pub(super) fn fetch_under(self, link: &Link, lock: &Lock) -> Result<()> {
        self.record_exchange(self.download(link).and_then(|tips| self.accept(link, lock, &tips)))?;
        self.store.former_tips().remember_remote_target()
    }

    /// Copies the remote's refs to `refs/artel-remote/`. None of this clone's own refs moves.
    pub(super) fn download(self, link: &Link) -> Result<Tips> {
        let target_of = |board: &Board| Some(board.config().ok()?.target.clone());
        let target = self.store.board().ok().as_ref().and_then(target_of);
        let tips = self.mirror(link, target.as_deref())?;
        // Two cases need a second fetch. A server lists its refs one by one, so we can see a new
        // board without the pins that were pushed with it. And the new board may name another
        // target.
        let is_readable =
            |tip: &&Oid| self.store.validator().check_records(tips.ours.get(BOARD), tip).is_ok();
        match tips
            .theirs
            .get(BOARD)
            .filter(is_readable)
            .and_then(|tip| self.store.board_at(Some(tip)).ok())
        {
            Some(board) if target_of(&board) != target || !self.has_all_named_by(&board)? => {
                self.mirror(link, target_of(&board).as_deref())
            }
            _ => Ok(tips),
        }
    }

    fn mirror(self, link: &Link, target: Option<&str>) -> Result<Tips> {
        // Git fails on a plain ref name that the remote lacks, but not on a pattern. So single
        // names end in a star too.
        let keys = OWN_KINDS.iter().map(|kind| format!("{kind}/*")).chain([format!("{BOARD}*")]);
        let patterns: Vec<_> = keys
            .map(|key| (ref_name(link.namespace.as_deref(), &key), mirror_ref(&key)))
            .chain(
                target.map(|name| (branch_ref(name) + "*", mirror_ref(&format!("heads/{name}*")))),
            )
            .collect();
        let fetched = self.network(&link.remote)?.mirror(&patterns)?;
        fetched.map_err(|failure| unreachable(&link.remote, &failure))?;
        self.tips()
    }

    fn has_all_named_by(self, board: &Board) -> Result<bool> {
        let (held, landed) = (board.held()?, board.ledger()?.landed.clone());
        let work = held.iter().filter_map(|card| Some(&card.work.as_ref()?.commit));
        let notes = held.iter().filter_map(|card| card.notes.last());
        let withheld = sharing::withheld(board)?;
        Ok(work
            .chain(notes)
            .chain(&landed)
            .all(|id| self.store.repo.has(id) || withheld.contains(id)))
    }

    /// Checks the downloaded tips, and moves this clone's refs to them. The board moves last,
    /// because it names objects that the other refs hold.
    pub(super) fn accept(self, link: &Link, lock: &Lock, tips: &Tips) -> Result<()> {
        let (ours, theirs) = (tips.ours.get(BOARD), tips.theirs.get(BOARD));
        let (git, remote) = (self.store.repo.git(), &link.remote);
        let Some(theirs) = theirs else {
            return match sharing::of(&self.store.board_at(ours)?)? {
                Some(_) => Err(needs_recovery(format!("the board on {remote} has been deleted"))),
                None => Ok(()),
            };
        };
        let as_needing_recovery = |error: Error| match Refusal::of(&error).kind {
            Kind::Refused => needs_recovery(format!("on {remote}, {error:#}")),
            _ => error,
        };
        self.store.validator().check_records(ours, theirs).map_err(as_needing_recovery)?;
        let board = self.store.board_at(Some(theirs))?;
        if let Some(ours) = ours
            && !self.store.repo.contains(theirs, ours)?
        {
            let is_unshared = |board: &Board| sharing::of(board).map(|it| it.is_none());
            // A copy from before the first sync is only behind.
            if self.store.repo.contains(ours, theirs)?
                && is_unshared(&self.store.board_at(Some(ours))?)?
            {
                return Ok(());
            }
            let (at, has) = (theirs.short(), ours.short());
            return Err(needs_recovery(match git.merge_base(ours, theirs)? {
                None => format!("{remote} has another board than the one made in this clone"),
                Some(fork) if fork == *theirs => {
                    format!("the board on {remote} was rewound to {at}, and this clone has {has}")
                }
                Some(_) => format!("the board on {remote} ({at}) has diverged from ours ({has})"),
            }));
        }
        if ours == Some(theirs) {
            return self.accept_session_refs(link, &board, tips);
        }
        self.store.validator().check_board(ours, theirs).map_err(as_needing_recovery)?;
        self.accept_session_refs(link, &board, tips)?;
        self.store.move_ref(BOARD_REF, ours, theirs, lock)?;
        if ours.is_some() && self.store.board_at(ours)?.config()?.signers != board.config()?.signers
        {
            self.store.keys().sign_queued_refs(&board)?;
        }
        Ok(())
    }
}

/// The interval before the next poll. `chance`, from 0 to 1, adds jitter.
fn interval_after(polls: u32, chance: f64) -> Duration {
    let interval = FIRST_POLL.mul_f64(1.5f64.powi(polls.min(20) as i32));
    interval.min(SLOWEST_POLL).mul_f64(1. - chance / 4.)
}

fn needs_recovery(message: String) -> Error {
    Kind::Refused.because(
        message,
        "nothing is lost; the owner runs this in the clone that synced last: git artel sync --recover",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_waiter_asks_less_and_less_often_down_to_once_in_twenty_seconds() {
        let cases = [(0, 0.), (2, 0.), (u32::MAX, 0.), (u32::MAX, 1.)];
        let intervals = cases.map(|(polls, chance)| interval_after(polls, chance).as_millis());
        assert_eq!(intervals, [1_000, 2_250, 20_000, 15_000]);
    }
}
