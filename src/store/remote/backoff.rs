//! Push backoff, which gives every clone a fair share of a busy remote.
//!
//! A remote accepts the first push and keeps no queue. Without pauses the last winner would keep
//! winning, because it alone needs no fetch first. So each clone reads from the board's history who
//! has waited longest, and pauses to let those clones go first.

use super::{Link, Remote};
use crate::{
    board::{Board, sharing, sharing::CloneId},
    store::BOARD_REF,
};
use anyhow::Result;
use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

/// A clone counts as a competitor if it wrote one of this many last commits.
const RECENT: usize = 128;
/// After this many wins in a row a clone pauses, in case a competitor has not got into the history
/// yet.
const STREAK: usize = 4;
/// The length of that pause, as a multiple of the time that a push takes. It lets a competitor
/// finish a losing push, fetch, and push again.
const PAUSE_IN_PUSHES: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

impl Remote<'_> {
    /// Pauses after a lost race. `losses` counts this write's earlier losses. The first loss only
    /// shows that our copy was out of date, and causes no pause. After later ones, the pause leaves
    /// time for a streak by each clone that has waited longer.
    pub(super) fn back_off(self, link: &Link, losses: u32) -> Result<()> {
        if let Some(round) =
            self.store.connection.retried.get().filter(|_| losses > 0).map(|at| at.elapsed())
        {
            let ahead = ahead_of(&link.clone, &self.writers(&self.store.board()?)?);
            pause("lost again", pause_after_loss(round, ahead, losses, fastrand::f64()));
        }
        self.store.connection.retried.set(Some(Instant::now()));
        Ok(())
    }

    /// Before a write: pauses if this clone is on a streak, on a board that has other clones.
    pub(super) fn pause_after_streak(self, link: &Link) -> Result<()> {
        let board = self.store.board()?;
        let Some(sharing) = sharing::of(&board)? else { return Ok(()) };
        let Some((ended, took)) = self.contact().won else { return Ok(()) };
        let length = (took * PAUSE_IN_PUSHES)
            .min(LONGEST_PAUSE)
            .saturating_sub(self.store.clock.distance_to(ended));
        if !length.is_zero()
            && sharing.clones.values().any(|clone| *clone != link.clone)
            && has_finished_streak(&link.clone, &self.writers(&board)?)
        {
            pause("on a streak", length);
        }
        Ok(())
    }

    /// The clones that made the board's last commits, newest first.
    fn writers(self, board: &Board) -> Result<Vec<CloneId>> {
        let clones = sharing::of(board)?.unwrap_or_default();
        let entries: Vec<_> = self.store.history(BOARD_REF)?.take(RECENT).collect::<Result<_>>()?;
        let clone_of = |by: &str| clones.clones.get(&by.parse().ok()?).cloned();
        Ok(entries.iter().filter_map(|entry| clone_of(&entry.by)).collect())
    }
}

fn pause(cause: &str, length: Duration) {
    tracing::debug!("{cause}, so other clones get {length:.1?}");
    std::thread::sleep(length);
}

/// `round` is how long the lost attempt took, and `ahead` how many clones have waited longer.
/// `chance`, from 0 to 1, adds jitter.
fn pause_after_loss(round: Duration, ahead: usize, losses: u32, chance: f64) -> Duration {
    let rounds = (ahead * STREAK).min(4usize.saturating_pow(losses)) as f64;
    round.mul_f64(rounds + 0.5).min(LONGEST_PAUSE).mul_f64((1. + chance) / 2.)
}

/// How many clones have waited longer than `me` since their last write. `writers` is newest first.
fn ahead_of(me: &CloneId, writers: &[CloneId]) -> usize {
    let mut seen = HashSet::new();
    let by_last_write = writers.iter().filter(|clone| seen.insert(&clone.0));
    by_last_write.skip_while(|clone| *clone != me).skip(1).count()
}

/// Whether `me` has just finished a streak.
fn has_finished_streak(me: &CloneId, writers: &[CloneId]) -> bool {
    let wins = writers.iter().take_while(|clone| *clone == me).count();
    match wins {
        0 => false,
        // The streak is longer than the history that was read, so pause equally often at random.
        RECENT => fastrand::usize(..STREAK) == 0,
        _ => wins.is_multiple_of(STREAK),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clones(letters: &str) -> Vec<CloneId> {
        letters.chars().map(|letter| CloneId(letter.into())).collect()
    }

    #[test]
    fn the_clone_that_has_waited_longest_has_nobody_ahead() {
        let ahead = |me: &CloneId| ahead_of(me, &clones("aabacbd"));
        assert_eq!(clones("abcdz").iter().map(ahead).collect::<Vec<_>>(), [3, 2, 1, 0, 0]);
    }

    #[test]
    fn a_clone_gives_way_after_every_fourth_win_in_a_row() {
        let due = |writers| has_finished_streak(&clones("a")[0], &clones(writers));
        let writers = ["", "baaaa", "aaab", "aaaab", "aaaaab", "aaaaaaaa"];
        assert_eq!(writers.map(due), [false, false, false, true, false, true]);
    }

    #[test]
    fn a_streak_that_began_out_of_sight_gives_way_as_often_by_chance() {
        fastrand::seed(1);
        let writers = clones(&"a".repeat(RECENT));
        let due = (0..1000).filter(|_| has_finished_streak(&writers[0], &writers)).count();
        assert!((200..300).contains(&due), "{due}");
    }

    #[test]
    fn a_loser_pauses_for_those_ahead_but_briefly_at_first_and_never_for_long() {
        let millis = |(ahead, losses, chance)| {
            pause_after_loss(Duration::from_secs(2), ahead, losses, chance).as_millis()
        };
        let cases = [(0, 1, 1.), (3, 1, 1.), (3, 2, 1.), (3, 2, 0.), (9, 40, 1.)];
        assert_eq!(cases.map(millis), [1_000, 9_000, 25_000, 12_500, 30_000]);
    }
}
