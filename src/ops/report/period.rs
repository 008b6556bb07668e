//! Finds the period that a report covers, and the board commits in it. It reads the board's history
//! only as far back as it must.

use crate::{
    board::{ids::Oid, journal::Verb},
    night::LONGEST_NIGHT,
    store::{BOARD_REF, Entry, Store},
};
use anyhow::Result;
use jiff::Timestamp;

/// How many of the newest commits are searched for the last one that did work on a task.
const LOOK_BACK: usize = 2000;
/// The walk stops only after this many commits in a row from before the period, since one machine's
/// slow clock can make a single commit look old.
const OLDER_IN_A_ROW: usize = 20;
const WORK: [Verb; 5] = [Verb::Claim, Verb::Assign, Verb::Submit, Verb::Verify, Verb::Merge];

pub struct Period {
    pub since: Timestamp,
    pub now: Timestamp,
    /// Whether the start was given with `--since`.
    is_asked_for: bool,
    pub tip: Option<Oid>,
    /// The last board commit before the period; `None` if the board was created during it.
    pub before: Option<Oid>,
    /// The period's commits, oldest first. Their times are adjusted so that they never decrease.
    pub entries: Vec<Entry>,
}

impl Period {
    pub fn read(store: &Store, asked: Option<Timestamp>, now: Timestamp) -> Result<Period> {
        let start = asked.map_or_else(|| last_nights_start(store, now), Ok)?;
        let (mut entries, mut inside) = (Vec::new(), 0);
        for entry in store.history(BOARD_REF)? {
            entries.push(entry?);
            if entries[entries.len() - 1].at >= start {
                inside = entries.len();
            } else if entries.len() - inside == OLDER_IN_A_ROW {
                break;
            }
        }
        let commit = |nth: usize| entries.get(nth).map(|entry| entry.commit.clone());
        let (tip, before) = (commit(0), commit(inside));
        entries.truncate(inside);
        entries.reverse();
        let mut latest = start;
        for entry in &mut entries {
            latest = latest.max(entry.at);
            entry.at = latest;
        }
        let since = asked.or(entries.first().map(|entry| entry.at)).unwrap_or(start);
        let (now, is_asked_for) = (now.max(latest), asked.is_some());
        Ok(Period { since, now, is_asked_for, tip, before, entries })
    }

    /// The end of the period if no work is left waiting. That is its last commit, however late
    /// the report is read. A period that `--since` asked for always ends now.
    pub fn end_if_finished(&self) -> Timestamp {
        if self.is_asked_for { self.now } else { self.last_commit_time() }
    }

    /// The end of the period if work still waits. The wait counts until now, but for at most one
    /// night's length after the last commit, unless `--since` asked for the period.
    pub fn end_if_work_waits(&self) -> Timestamp {
        if self.is_asked_for {
            return self.now;
        }
        let last = self.last_commit_time();
        last.checked_add(LONGEST_NIGHT).unwrap_or(last).min(self.now)
    }

    fn last_commit_time(&self) -> Timestamp {
        self.entries.last().map_or(self.since, |entry| entry.at)
    }
}

/// One night's length before the last commit that did work on a task.
fn last_nights_start(store: &Store, now: Timestamp) -> Result<Timestamp> {
    let mut newest = None;
    for entry in store.history(BOARD_REF)?.take(LOOK_BACK) {
        let entry = entry?;
        if entry.verb().is_some_and(|verb| WORK.contains(&verb)) {
            return Ok(entry.at.checked_sub(LONGEST_NIGHT)?);
        }
        newest = newest.or(Some(entry.at));
    }
    Ok(newest.unwrap_or(now).checked_sub(LONGEST_NIGHT)?)
}
