//! Tasks that wait for files which other tasks hold, and the circles that such waits can form.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::{Card, State, Work},
    difference::Difference,
    held_files::{HeldFiles, holders_of},
    ids::{TaskId, listed},
    journal::Verb,
    limits,
    operation::{Operation, Replay},
    scope::Glob,
};
use crate::refuse;
use anyhow::Result;
use std::collections::HashSet;

/// Records that a task's holder was refused some files. If the tasks that hold them wait for this one
/// in turn, it gives way: it opens with those files in its scope, and so is ready once they are free.
#[derive(Clone)]
pub struct WantFiles<'a> {
    pub id: TaskId,
    pub globs: &'a [Glob],
    /// What the holder has done so far, already pinned. It is recorded only if the task gives way.
    pub work: Option<Work>,
}

/// What came of wanting files.
#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    /// The task waits for these tasks. There are none if the files are free by now.
    Waits(Vec<TaskId>),
    /// The task has given way to these, with which it formed a circle.
    GaveWay(Vec<TaskId>),
    /// The task waits in a circle with these. Giving way would not break it, because one of them must
    /// land after this one, so the coordinator has to take the files from their holders.
    Stuck(Vec<TaskId>),
}

impl Operation for WantFiles<'_> {
    type Output = Wanted;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Wanted> {
        let WantFiles { id, globs, work } = self;
        let old = board.unfinished(id)?;
        if !old.is_held_by(actor.name) {
            actor.require(board, Power::Coordinate, "ask for files for another session's task")?;
        }
        let state = old.state;
        if !state.is_in_hand() {
            refuse!(
                Refused,
                "task {id} is {state}, and only a task that is being worked on waits for files",
                "see where it stands: git artel show {id}"
            );
        }
        let held = HeldFiles::of(board.held()?);
        let is_held = |glob: &&Glob| held.clash(id, std::slice::from_ref(glob)).is_some();
        let wants = globs.iter().filter(is_held).take(limits::SCOPE_GLOBS).cloned().collect();
        let card = Card { wants, ..old.clone() };
        let holders = Vec::from_iter(awaited(board, &card)?.iter().map(|other| other.id));
        if holders.is_empty() {
            return Ok(Wanted::Waits(holders));
        }
        let from = format!("from task {}", listed(&holders));
        let wanted = match circle_through(board, &card)? {
            None => Wanted::Waits(holders),
            Some(circle) => {
                let mut open = giving_way(&old, globs, &circle)?;
                open.work = work.or(open.work);
                let mut after = board.clone();
                after.save(&open)?;
                if circle_through(&after, &open)?.is_none() {
                    board.record(
                        Verb::Yield,
                        open,
                        Some(&format!("to task {}", listed(&circle))),
                    )?;
                    return Ok(Wanted::GaveWay(circle));
                }
                Wanted::Stuck(circle)
            }
        };
        if card != old {
            board.record(Verb::Want, card, Some(&from))?;
        }
        Ok(wanted)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let wants_more = |old: &Card, new: &Card| !new.wants.is_empty() && old.wants != new.wants;
        if let Some(card) = diff.card(wants_more) {
            let (id, globs) = (card.old.id, &card.new.wants);
            replay.attempt(
                format!("ask for files for task {id}"),
                WantFiles { id, globs, work: None },
            );
        }
        let gave_way = |old: &Card, new: &Card| {
            old.state.is_in_hand() && new.state == State::Open && old.scope != new.scope
        };
        if let Some(card) = diff.card(gave_way) {
            let (id, held) = (card.old.id, card.old.holds());
            let globs =
                &Vec::from_iter(card.new.scope.iter().filter(|glob| !held.contains(glob)).cloned());
            let want = WantFiles { id, globs, work: card.saved_work() };
            replay.attempt(format!("make task {id} give way"), want);
        }
        Ok(())
    }
}

/// The card once it has given way to `others`: open, with all the files that it needs in its scope.
fn giving_way(old: &Card, globs: &[Glob], others: &[TaskId]) -> Result<Card> {
    let mut card = Card { scope: old.holds(), ..old.clone() };
    card.widen(globs)?;
    let reason = format!(
        "it gave way to task {}, since each needed the other's files; rebase its work onto what has landed since",
        listed(others)
    );
    card.remove_holder(State::Open, Some(&reason));
    Ok(card)
}

/// The tasks that hold files which this one needs in order to go on: those of its scope if it is open,
/// and those that it wants if it is in hand.
pub fn awaited(board: &Board, card: &Card) -> Result<Vec<Card>> {
    match card.state {
        State::Open => holders_of(board, card.id, &card.scope),
        state if state.is_in_hand() => holders_of(board, card.id, &card.wants),
        _ => Ok(Vec::new()),
    }
}

/// The other tasks of a circle in which `start` waits for files, and each task waits for the next.
pub fn circle_through(board: &Board, start: &Card) -> Result<Option<Vec<TaskId>>> {
    let mut seen = HashSet::new();
    let mut todo =
        Vec::from_iter(awaited(board, start)?.into_iter().map(|card| (card, Vec::new())));
    while let Some((card, mut path)) = todo.pop() {
        if card.id == start.id {
            return Ok(Some(path));
        }
        if seen.insert(card.id) {
            path.push(card.id);
            let next = [awaited(board, &card)?, board.order().landing_before(&card)?].concat();
            todo.extend(next.into_iter().map(|card| (card, path.clone())));
        }
    }
    Ok(None)
}
