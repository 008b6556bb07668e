//! The commands that plan work by creating and changing cards (the tasks' records): `add`, `edit`,
//! `drop`, `assign`, `scope`, `number` and `note`.

use super::{Context, claim::warn_if_behind, task::Task, wanting::want_if_held};
use crate::{
    board::{
        Board,
        card::Card,
        claiming::{Assign, WidenScope},
        ids::{Name, TaskId},
        numbering::{self, Highest, IssueNumber, counter_pattern},
        planning::{AddRemark, AddTask, Draft, DropTask, EditTask},
        scope::Glob,
    },
    discussion::report,
};
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;

/// A task as `add`, `edit` or `scope` has stored it.
#[derive(Debug, Serialize)]
pub struct Stored {
    #[serde(flatten)]
    pub task: Task,
    /// The task's own check commands.
    pub checks: Vec<String>,
    /// The globs that were given and that match no file of the base.
    pub unmatched: Vec<Glob>,
}

impl Stored {
    fn new(cx: &Context, card: &Card, given: Option<&[Glob]>) -> Stored {
        // The task is stored by now, so the command must not fail for want of a hint.
        let unmatched = cx.typed_globs().unmatched(given.unwrap_or_default()).unwrap_or_default();
        Stored { task: card.into(), checks: card.own_checks().cloned().collect(), unmatched }
    }
}

#[derive(Debug, Serialize)]
pub struct Added {
    #[serde(flatten)]
    pub stored: Stored,
    pub numbers: BTreeMap<Name, u64>,
    /// Recently merged tasks that changed files in its scope.
    pub related: Vec<Related>,
}

#[derive(Debug, Serialize)]
pub struct Related {
    pub id: TaskId,
    pub title: String,
}

#[derive(Debug, Serialize)]
pub struct Dropped {
    #[serde(flatten)]
    pub task: Task,
    /// The tasks that depend on the dropped one, and now cannot start.
    pub strands: Vec<TaskId>,
}

#[derive(Debug, Serialize)]
pub struct Numbered {
    pub number: u64,
    /// The number, padded with zeros like those in the counter's existing files.
    pub text: String,
    pub task: Option<TaskId>,
}

/// The highest number of a counter among the files on the target and at the landed tip.
fn highest(cx: &Context, board: &Board, counter: &Name) -> Result<Highest> {
    let (pattern, target) = (counter_pattern(board, counter)?, cx.target().status(board)?);
    let mut files = Vec::new();
    for commit in target.tip.iter().chain(target.landed.iter().filter(|it| cx.store.repo.has(it))) {
        files.extend(cx.git().files(commit, pattern.fixed_folder())?);
    }
    numbering::highest(&pattern, files.iter().map(|(path, _)| path.as_str()))
}

/// What `add --from` copies into a new task's body.
#[derive(Clone, Debug)]
pub enum Source {
    /// That task's survivors, including the waived ones.
    Task(TaskId),
    /// The design that this discussion chose, and what must not break.
    Discussion(Name),
}

impl std::str::FromStr for Source {
    type Err = anyhow::Error;
    fn from_str(text: &str) -> Result<Source> {
        text.parse().map(Source::Task).or_else(|_| text.parse().map(Source::Discussion))
    }
}

pub fn add(
    cx: &Context,
    mut draft: Draft,
    counters: &[Name],
    from: Option<&Source>,
) -> Result<Added> {
    if from.is_some() || !counters.is_empty() {
        cx.store.remote().refresh()?;
    }
    if let Some(from) = from {
        let carried = match from {
            Source::Task(id) => carried_over(cx, &cx.store.board()?.card(*id)?)?,
            Source::Discussion(slug) => {
                report::carried_over(&cx.store.board()?.discussions().get(slug)?)?
            }
        };
        draft.body = Some(
            format!("{}\n\n{carried}", draft.body.unwrap_or_default().trim_end())
                .trim_start()
                .into(),
        );
    }
    let board = cx.store.board()?;
    let floor = |counter: &Name| Ok((counter.clone(), highest(cx, &board, counter)?.number));
    let numbers: Vec<_> = counters.iter().map(floor).collect::<Result<_>>()?;
    let card = cx.act(AddTask { draft: &draft, numbers: &numbers })?;
    let related = board.queues().recently_merged_in(&card.scope)?;
    let related = related.into_iter().map(|card| Related { id: card.id, title: card.title });
    let stored = Stored::new(cx, &card, Some(&card.scope));
    Ok(Added { stored, numbers: card.numbers, related: related.collect() })
}

fn carried_over(cx: &Context, card: &Card) -> Result<String> {
    let mut text = format!("From task {}: {}\n", card.id, card.title);
    for trial in cx.tasks().survivors(card)? {
        text += &format!(
            "\nUnguarded at {}:{} ({}, {}):\n{}",
            trial.file, trial.line, trial.id, trial.what, trial.patch
        );
    }
    Ok(text)
}

pub fn edit(cx: &Context, id: TaskId, draft: &Draft) -> Result<Stored> {
    Ok(Stored::new(cx, &cx.act(EditTask { id, draft })?, draft.scope.as_deref()))
}

pub fn drop(cx: &Context, id: TaskId, reason: Option<&str>) -> Result<Dropped> {
    let card = cx.handover().act_keeping_work(id, |work| Ok(DropTask { id, reason, work }))?;
    Ok(Dropped { task: (&card).into(), strands: card.blocks })
}

pub fn assign(cx: &Context, id: TaskId, name: &Name) -> Result<Task> {
    Ok((&cx.handover().act_keeping_work(id, |work| Ok(Assign { id, name, work }))?).into())
}

/// Adds globs to a task's scope. If another task holds those files, it fails, and the task waits for
/// them or gives way.
pub fn widen(cx: &Context, id: TaskId, globs: &[String]) -> Result<Stored> {
    let globs = cx.typed_globs().parse(globs)?;
    let widened = cx.act(WidenScope { id, globs: &globs });
    let card = widened.map_err(|error| want_if_held(cx, id, &globs, error))?;
    if card.is_held_by(&cx.me) && card.state.is_in_hand() {
        warn_if_behind(cx, &card, &globs);
    }
    Ok(Stored::new(cx, &card, Some(&globs)))
}

pub fn note(cx: &Context, id: TaskId, text: &str) -> Result<Task> {
    Ok((&cx.act(AddRemark { id, text })?).into())
}

/// Issues a counter's next number. With no task given, it is for the task that the session has
/// claimed, if any.
pub fn number(cx: &Context, counter: &Name, task: Option<TaskId>) -> Result<Numbered> {
    let board = cx.store.board()?;
    let highest = highest(cx, &board, counter)?;
    let task = task.or(board.queues().claimed_by(&cx.me)?.map(|card| card.id));
    let number = cx.act(IssueNumber { counter, task, floor: highest.number })?;
    Ok(Numbered { number, text: format!("{number:0width$}", width = highest.digits), task })
}
