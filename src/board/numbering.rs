//! Counters, which issue numbers for files such as database migrations. No number is issued twice, and
//! tasks land in the order of their numbers.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    difference::Difference,
    ids::{Name, TaskId},
    journal::Verb,
    ledger::Counter,
    operation::{Operation, Replay},
    scope::{Glob, Matcher},
};
use crate::refuse;
use anyhow::{Context, Result};

/// The highest number among a counter's files, and how many digits it is written with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Highest {
    pub number: u64,
    pub digits: usize,
}

/// A file's number is the first run of digits after the pattern's fixed folders.
pub fn highest<'a>(pattern: &Glob, files: impl IntoIterator<Item = &'a str>) -> Result<Highest> {
    let matcher = Matcher::new([pattern])?;
    let number = |file: &str| {
        let digits = file
            .strip_prefix(pattern.fixed_folder())?
            .split(|c: char| !c.is_ascii_digit())
            .find(|run| !run.is_empty())?;
        Some(Highest { number: digits.parse().ok()?, digits: digits.len() })
    };
    Ok(files
        .into_iter()
        .filter(|file| matcher.covers(file))
        .filter_map(number)
        .max()
        .unwrap_or_default())
}

/// Issues a number above every earlier one. A task that has one from this counter keeps it.
#[derive(Clone)]
pub struct IssueNumber<'a> {
    pub counter: &'a Name,
    pub task: Option<TaskId>,
    /// The highest number that a file already has.
    pub floor: u64,
}

impl Operation for IssueNumber<'_> {
    type Output = u64;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<u64> {
        let IssueNumber { counter, task, floor } = self;
        actor.require(board, Power::Speak, "take a number")?;
        let card = task.map(|id| board.card(id)).transpose()?;
        if let Some(number) = card.as_ref().and_then(|card| card.numbers.get(counter)) {
            return Ok(*number);
        }
        let mut issued = board.ledger()?.counters.get(counter).cloned().unwrap_or_default();
        let number =
            issued.last.max(floor).checked_add(1).context("the counter has run out of numbers")?;
        issued.last = number;
        if let Some(mut card) = card {
            if !card.is_held_by(actor.name) {
                actor.require(board, Power::Coordinate, "number a task that it does not hold")?;
            }
            board.unfinished(card.id)?;
            board
                .order()
                .refuse_cycle(card.id, &issued.waiting.values().copied().collect::<Vec<_>>())?;
            issued.waiting.insert(number, card.id);
            card.numbers.insert(counter.clone(), number);
            board.save(&card)?;
        }
        board.update_ledger(|ledger| ledger.counters.insert(counter.clone(), issued))?;
        board.log(Verb::Number, task, format!("{counter} {number}"));
        Ok(number)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let (old, new) = (diff.old.ledger()?, diff.new.ledger()?);
        let has_grown = |(name, is): &(&Name, &Counter)| {
            old.counters.get(*name).is_none_or(|was| was.last != is.last)
        };
        if let Some((counter, issued)) = new.counters.iter().find(has_grown) {
            let (task, floor) =
                (issued.waiting.get(&issued.last).copied(), issued.last.saturating_sub(1));
            replay.attempt(
                format!("take a number from {counter}"),
                IssueNumber { counter, task, floor },
            );
        }
        Ok(())
    }
}

/// The glob of the files that a counter numbers.
pub fn counter_pattern(board: &Board, counter: &Name) -> Result<Glob> {
    match board.config()?.counters.get(counter) {
        Some(pattern) => Ok(pattern.clone()),
        None => refuse!(
            Usage,
            "there is no counter {counter}",
            "the coordinator defines it: git artel config counters '{counter}=db/migrations/*.sql'"
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_number_comes_from_the_part_that_the_pattern_leaves_open() {
        let files =
            ["db/v2/0007_users.sql", "db/v2/0012_s3.sql", "db/v2/9999.md", "db/v2/readme.sql"];
        assert_eq!(
            highest(&"db/v2/*.sql".parse().unwrap(), files).unwrap(),
            Highest { number: 12, digits: 4 }
        );
        assert_eq!(highest(&"m/*/up.sql".parse().unwrap(), ["m/V3__a/up.sql"]).unwrap().number, 3);
    }
}
