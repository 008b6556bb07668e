//! The instructions for a coordinator's `plan` job: what is in the way, and the ways out.

use crate::{
    board::{
        Board,
        card::{Card, State},
        goal::Goal,
        ids::{TaskId, listed, one_line},
        index::IndexGroup,
    },
    ring::{next::PlanningNeed, owner},
};
use anyhow::{Context, Result};

/// A list in a job's facts names at most this many tasks.
const MOST_LISTED: usize = 40;
/// A task has been cut anew before by the time that it reaches this round.
const MANY_ROUNDS: u32 = 12;
const ADD: &str = "add TITLE --scope GLOB --body TEXT";
const A_GOOD_TASK: &str = "\
a good task is small: one executor finishes it in half an hour
  its --body says what done means
  its --scope includes its tests, and overlaps no other's if that can be helped
  it has --after ID for each task whose code it needs
  in a project with no tests yet, the first brings some, and all others come after it";
const THREE_WAYS: &str = "\
do one of these:
  add all the tasks that are missing, as far as you can foresee them
  if the landed code meets the goal, and you have checked: git artel goal --met WHY
  if only the owner can move it on: git artel escalate TEXT";
const ADD_WHAT_IS_LEFT: &str = "\
some tasks are on the board already: git artel list
add only what they leave out, and then go on: git artel next";

/// The job in a line, its facts, and its command.
pub(super) fn instructions_for_planning(
    board: &Board,
    need: &PlanningNeed,
) -> Result<(String, Vec<String>, String)> {
    let titled = |id: &TaskId| anyhow::Ok(format!("task {id}: {}", board.card(*id)?.title));
    Ok(match need {
        PlanningNeed::Parked(card) => {
            let id = card.id;
            let mut facts = vec![
                format!("parked: {}", card.reason.as_deref().unwrap_or_default()),
                format!("cut it anew, or give it up with `git artel drop {id}`"),
            ];
            facts.extend((card.round >= MANY_ROUNDS).then(|| {
                format!("it has gone round many times; unless you see a new way, leave it to the owner: git artel escalate TEXT --task {id}")
            }));
            (titled(&id)?, facts, format!("edit {id} --body TEXT"))
        }
        PlanningNeed::Stranded { task, dropped } => {
            let card = board.card(*task)?;
            let kept = card.after.iter().filter(|id| *id != dropped);
            let kept: String = kept.map(|id| format!(" --after {id}")).collect();
            let fact = format!(
                "it waits for task {dropped}, which was dropped; free it, or give it up with `git artel drop {task}`"
            );
            let after = if kept.is_empty() { " --no-after" } else { &kept };
            (titled(task)?, vec![fact], format!("edit {task}{after}"))
        }
        PlanningNeed::Jammed { task, earlier } => {
            let fact = format!(
                "task {earlier} must land first, for a lower number, and needs its files; its commits are kept"
            );
            (titled(task)?, vec![fact], format!("release {task}"))
        }
        PlanningNeed::Circle { task, others } => {
            let fact = format!(
                "it is in a circle with task {}, in which each waits for the next; releasing it frees its files, and its commits are kept",
                listed(others)
            );
            (titled(task)?, vec![fact], format!("release {task}"))
        }
        PlanningNeed::InTheWay { task, mend } => {
            let fact = format!(
                "it is paused until the base is mended, and holds files that task {mend} needs; if that is the mend, release this one, whose commits are kept"
            );
            (titled(task)?, vec![fact], format!("release {task}"))
        }
        PlanningNeed::Standstill | PlanningNeed::NewGoal => for_the_goal(board, need)?,
        PlanningNeed::EmptyQueue => {
            let fact = "if the night's work is all on the board, wait with `git artel next --wait`";
            ("no task is open".into(), vec![fact.into()], "add TITLE --scope GLOB".into())
        }
    })
}

fn for_the_goal(board: &Board, need: &PlanningNeed) -> Result<(String, Vec<String>, String)> {
    let goal = board.goal()?.context("the board has no goal")?;
    let mut facts = vec!["the owner's goal:".to_owned()];
    facts.extend(goal.text.lines().map(|line| format!("> {line}")));
    let before = facts.len();
    facts.extend(listing("landed", finished_for(board, &goal, State::Merged)?));
    facts.extend(listing("dropped", finished_for(board, &goal, State::Dropped)?));
    let job = match need {
        PlanningNeed::Standstill if facts.len() > before => "no task can go on; is the goal met?",
        _ => "cut the goal into tasks",
    };
    let for_owner = owner::waiting(board)?.into_iter().filter_map(|item| item.task);
    facts.extend(listing(
        "waiting for the owner",
        for_owner.map(|id| board.card(id)).collect::<Result<_>>()?,
    ));
    if board.config()?.check.is_none() {
        facts.push("the board has no check yet: first name the command that will run the tests, with `git artel config check 'COMMAND'`, and let the first task bring some".into());
    }
    let choice = if *need == PlanningNeed::NewGoal { ADD_WHAT_IS_LEFT } else { THREE_WAYS };
    facts.extend(A_GOOD_TASK.lines().chain(choice.lines()).map(Into::into));
    Ok((job.into(), facts, ADD.into()))
}

/// The tasks in a finished state that were added since the goal was set, or that landed lately.
fn finished_for(board: &Board, goal: &Goal, state: State) -> Result<Vec<Card>> {
    let recent = &board.ledger()?.recent;
    let mut ids: Vec<TaskId> = board.index().ids(IndexGroup::In(state)).collect::<Result<_>>()?;
    let has_begun = board.ledger()?.last_id > goal.last_task_before;
    ids.retain(|id| id.0 > goal.last_task_before || (!has_begun && recent.contains(id)));
    ids.into_iter().map(|id| board.card(id)).collect()
}

/// A heading and a line for each of the newest cards. Nothing if there are none.
fn listing(heading: &str, cards: Vec<Card>) -> Vec<String> {
    let omitted = cards.len().saturating_sub(MOST_LISTED);
    let heading = match omitted {
        _ if cards.is_empty() => return Vec::new(),
        0 => format!("{heading}:"),
        _ => format!("{heading} (`git artel list --all` has {omitted} more):"),
    };
    let rows = cards[omitted..]
        .iter()
        .map(|card| format!("  task {}: {}", card.id, one_line(&card.title)));
    [heading].into_iter().chain(rows).collect()
}
