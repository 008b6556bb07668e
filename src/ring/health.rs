//! The operations that record a red base, an outage and flaky tests. See `board::health`.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{mail::tell, setbacks::rest};
use crate::board::{
    Board,
    actor::{Actor, Power},
    card::{Card, State, TaskKind},
    difference::Difference,
    evidence::Breakdown,
    health::{Flake, Outage, RedBase},
    ids::{Oid, TaskId, listed},
    journal::Verb,
    operation::{Operation, Replay},
    planning::new_card,
};
use anyhow::Result;
use std::collections::BTreeSet;

/// The task that mends the base names at most this many tests.
const MOST_TESTS_NAMED: usize = 50;
/// Past this many flaky tests, the one that has been steady for longest is forgotten.
const MOST_FLAKY: usize = 200;

/// Records which tests fail on the newest base, and keeps one urgent task open to mend them. With no
/// tests, it records that the base is green, and drops that task. Returns the task if it opens one.
#[derive(Clone)]
pub struct RecordKnownFailures<'a> {
    pub tests: &'a BTreeSet<String>,
}

impl Operation for RecordKnownFailures<'_> {
    type Output = Option<Card>;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Option<Card>> {
        let RecordKnownFailures { tests } = self;
        actor.require(board, Power::Speak, "record a red base")?;
        let earlier = board.health()?.red.clone();
        if tests.is_empty() {
            earlier.map_or(Ok(()), |red| close_mend(board, actor, red.mend))?;
            return Ok(None);
        }
        let mut opened = None;
        let mend = match &earlier {
            Some(red) if !needs_another_mend(board, red, tests)? => red.mend,
            _ => opened.insert(open_mend(board, tests)?).id,
        };
        let since = earlier.as_ref().map_or(actor.now, |red| red.since);
        let red = Some(RedBase { since, tests: tests.clone(), mend });
        if red != earlier {
            board.update_health(|health| health.red = red)?;
            board.records_mut().log_first(Verb::Red, Some(mend), listed(tests));
        }
        Ok(opened)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let what = "record a red base";
        match &diff.new.health()?.red {
            red if *red == diff.old.health()?.red => {}
            Some(red) => replay.attempt_at(red.since, what, Self::of(&red.tests)),
            None => replay.attempt(what, Self::of(&BTreeSet::new())),
        }
        Ok(())
    }
}

impl RecordKnownFailures<'_> {
    fn of(tests: &BTreeSet<String>) -> RecordKnownFailures<'_> {
        RecordKnownFailures { tests }
    }
}

/// A mend that was dropped is not opened again for the same tests.
fn needs_another_mend(board: &Board, red: &RedBase, tests: &BTreeSet<String>) -> Result<bool> {
    Ok(match board.card(red.mend)?.state {
        State::Merged => true,
        State::Dropped => !tests.is_subset(&red.tests),
        _ => false,
    })
}

fn open_mend(board: &mut Board, tests: &BTreeSet<String>) -> Result<Card> {
    let target = &board.config()?.target;
    let names: String = tests.iter().take(MOST_TESTS_NAMED).map(|it| format!("- {it}\n")).collect();
    let more = match tests.len().saturating_sub(MOST_TESTS_NAMED) {
        0 => String::new(),
        more => format!("- and {more} more\n"),
    };
    let card = Card {
        title: format!("Mend the tests that fail on {target}"),
        kind: TaskKind::Chore,
        priority: 0,
        body: format!(
            "These tests fail on {target} itself, so they guard nothing until they pass again:\n{names}{more}\n\
             Find the cause, and mend it. Do not skip, weaken or delete a test to get green.\n\
             If they pass again with no change, run `git artel submit`, which checks that and closes this task.\n\
             If the cause lies outside the repository, escalate this task.\n"
        ),
        ..new_card(board)?
    };
    board.record(Verb::Add, card, None)
}

/// Forgets the red base. Its mend is dropped, unless it is handed in: then it may still be of use.
fn close_mend(board: &mut Board, actor: Actor, mend: TaskId) -> Result<()> {
    board.update_health(|health| health.red = None)?;
    board.log(Verb::Green, None, "the known failures pass again");
    let mut card = board.card(mend)?;
    if card.state.is_finished() || card.state.is_handed_in() {
        return Ok(());
    }
    let reason = "its tests pass again";
    if let Some(holder) = card.holder.as_ref().filter(|holder| *holder != actor.name) {
        let letter = format!(
            "Task {mend} was dropped, since {reason}. Your branch and your tree are as you left them."
        );
        tell(board, actor, holder, letter)?;
    }
    card.remove_holder(State::Dropped, Some(reason));
    board.record(Verb::Drop, card, Some(reason)).map(drop)
}

/// Records that a run failed for an outage, and pauses its tasks. Returns whether the outage is new.
#[derive(Clone)]
pub struct RecordOutage<'a> {
    pub cause: Breakdown,
    pub base: &'a Oid,
    pub tasks: &'a [TaskId],
}

impl Operation for RecordOutage<'_> {
    type Output = bool;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<bool> {
        let RecordOutage { cause, base, tasks } = self;
        actor.require(board, Power::Speak, "record an outage")?;
        let (earlier, config, now) = (board.health()?.outage.clone(), board.config()?, actor.now);
        let last_task_before = board.ledger()?.last_id;
        let mut outage = earlier.clone().unwrap_or_else(|| Outage {
            since: now,
            cause,
            base: base.clone(),
            last_task_before,
            tries: 0,
            tried_at: now,
            retry_at: now,
            paused: Default::default(),
        });
        // A run that someone makes during the pause does not prolong it.
        if now >= outage.retry_at {
            (outage.tries, outage.tried_at) = (outage.tries.saturating_add(1), now);
            outage.retry_at = now.checked_add(rest(outage.tries, config.tick.0))?;
        }
        (outage.cause, outage.base) = (cause, base.clone());
        for &id in tasks {
            outage.paused.insert(id, board.card(id)?.round);
        }
        if earlier.as_ref() == Some(&outage) {
            return Ok(false);
        }
        board.update_health(|health| health.outage = Some(outage))?;
        board.log(Verb::Outage, None, format!("{} at {}: {cause}", config.target, base.short()));
        if let (None, Some(coordinator)) = (&earlier, &board.crew()?.coordinator) {
            let letter = format!(
                "No work can be tested, since {} itself is red: {cause}. Tasks that need a run are paused, and are tried again by themselves.\n\
                 See why with `git artel doctor`. If a commit broke it, add the mend: git artel add TITLE --priority 0. If it is the machine or a service, the owner has been told.",
                config.target
            );
            tell(board, actor, coordinator, letter)?;
        }
        Ok(earlier.is_none())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let old = &diff.old.health()?.outage;
        if let Some(new) =
            diff.new.health()?.outage.as_ref().filter(|new| Some(*new) != old.as_ref())
        {
            let is_known = |id, round| old.iter().any(|old| old.paused.get(id) == Some(round));
            let joined = new.paused.iter().filter(|(id, round)| !is_known(id, round));
            let tasks = &Vec::from_iter(joined.map(|(id, _)| *id));
            let record = RecordOutage { cause: new.cause, base: &new.base, tasks };
            replay.attempt_at(new.tried_at, "record an outage", record);
        }
        Ok(())
    }
}

/// Lets the paused tasks go on, because a run has worked again or the base has changed.
#[derive(Clone)]
pub struct EndOutage;

impl Operation for EndOutage {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        actor.require(board, Power::Speak, "end an outage")?;
        if board.update_health(|health| health.outage.take())?.is_some() {
            board.log(Verb::Unpause, None, "the paused tasks go on");
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if diff.old.health()?.outage.is_some() && diff.new.health()?.outage.is_none() {
            replay.attempt("end an outage", EndOutage);
        }
        Ok(())
    }
}

/// Records that these tests failed, and then passed on the same tree.
#[derive(Clone)]
pub struct RecordFlakes<'a> {
    pub tests: &'a BTreeSet<String>,
}

impl Operation for RecordFlakes<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        actor.require(board, Power::Speak, "record a flaky test")?;
        let tests = BTreeSet::from_iter(self.tests.iter().take(MOST_FLAKY));
        if tests.is_empty() {
            return Ok(());
        }
        board.update_health(|health| {
            for &test in &tests {
                let times = health.flaky.get(test).map_or(1, |flake| flake.times.saturating_add(1));
                health.flaky.insert(test.clone(), Flake { times, last_at: actor.now });
            }
            let others = health.flaky.iter().filter(|(name, _)| !tests.contains(name));
            let oldest_first =
                BTreeSet::from_iter(others.map(|(name, it)| (it.last_at, name.clone())));
            for (_, name) in oldest_first.iter().take(health.flaky.len().saturating_sub(MOST_FLAKY))
            {
                health.flaky.remove(name);
            }
        })?;
        board.log(Verb::Flaky, None, listed(tests));
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let (old, new) = (diff.old.health()?, diff.new.health()?);
        let tests = &new.flaked_since(&old);
        if let Some(flake) = tests.first().map(|test| &new.flaky[test]) {
            replay.attempt_at(flake.last_at, "record a flaky test", RecordFlakes { tests });
        }
        Ok(())
    }
}
