//! Counters: numbers for migrations and the like, which must be unique and land in order.

use super::{
    Board,
    card::{Card, State},
    crew::{Actor, Power},
    ids::{Name, TaskId},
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

impl Board {
    pub fn counter_pattern(&self, counter: &Name) -> Result<Glob> {
        match self.config()?.counters.get(counter) {
            Some(pattern) => Ok(pattern.clone()),
            None => refuse!(
                Usage,
                "there is no counter {counter}",
                "the coordinator defines it: git artel config counters '{counter}=db/migrations/*.sql'"
            ),
        }
    }

    /// Issues a number above `floor` and every earlier one. A task keeps the number that it has.
    pub fn number(
        &mut self,
        actor: Actor,
        counter: &Name,
        task: Option<TaskId>,
        floor: u64,
    ) -> Result<u64> {
        self.require(actor, Power::Speak, "take a number")?;
        let card = task.map(|id| self.card(id)).transpose()?;
        if let Some(number) = card.as_ref().and_then(|card| card.numbers.get(counter)) {
            return Ok(*number);
        }
        let mut issued = self.ledger()?.counters.get(counter).cloned().unwrap_or_default();
        let number =
            issued.last.max(floor).checked_add(1).context("the counter has run out of numbers")?;
        issued.last = number;
        if let Some(mut card) = card {
            if !card.is_held_by(actor.name) {
                self.require(actor, Power::Coordinate, "number a task that it does not hold")?;
            }
            self.unfinished(card.id)?;
            self.refuse_cycle(card.id, &issued.waiting.values().copied().collect::<Vec<_>>())?;
            issued.waiting.insert(number, card.id);
            card.numbers.insert(counter.clone(), number);
            self.save(&card)?;
        }
        self.update_ledger(|ledger| ledger.counters.insert(counter.clone(), issued))?;
        self.log("number", task, format!("{counter} {number}"));
        Ok(number)
    }

    /// The tasks that this one directly waits for, by dependency or by number.
    pub(super) fn landing_before(&self, card: &Card) -> Result<Vec<Card>> {
        card.waits_for
            .iter()
            .map(|id| self.card(*id))
            .chain(self.numbered_before(card)?.into_iter().map(Ok))
            .collect()
    }

    /// The tasks that must land before this one because their numbers are lower.
    pub fn numbered_before(&self, card: &Card) -> Result<Vec<Card>> {
        if card.numbers.is_empty() {
            return Ok(Vec::new());
        }
        let ledger = self.ledger()?;
        let lower = card.numbers.iter().filter_map(|(counter, number)| {
            Some(ledger.counters.get(counter)?.waiting.range(..number))
        });
        let mut earlier: Vec<Card> =
            lower.flatten().map(|(_, id)| self.card(*id)).collect::<Result<_>>()?;
        earlier.retain(|card| card.state != State::Parked);
        Ok(earlier)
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
