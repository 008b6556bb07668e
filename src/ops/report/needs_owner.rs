//! Collects what needs the owner now, however long it has waited. `report` and `watch` both show
//! it. `ring::needs` finds what the board can tell, and this adds what only the clone knows.

use crate::{
    board::{
        Board,
        goal::is_done,
        ids::{Name, TaskId},
    },
    ops::{
        Context,
        discuss::attending::is_attended,
        read::ROWS,
        ring::mail::Inbox,
        setbacks::{FailingJob, failing_jobs},
        spend,
        target::Target,
        up::{StuckJob, stuck_jobs},
        waiting::with_facts,
    },
    ring::{
        budget::Halt,
        needs::{Needs, Root},
    },
};
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

const MOST_PARKED: usize = 100;

#[derive(Debug, Serialize)]
pub struct NeedsOwner {
    pub target: Target,
    /// Why no model starts, if the budget is the cause, and the goal is not met all the same.
    pub budget: Option<Halt>,
    pub stuck: Vec<StuckJob>,
    pub failing: Vec<FailingJob>,
    #[serde(flatten)]
    pub on_board: Needs,
    /// Parked tasks that were not escalated, and so are not in the owner's queue.
    pub parked: Vec<Parked>,
    pub parked_omitted: usize,
    /// The escalated tasks whose handed-in work resumes after a plain answer.
    #[serde(skip)]
    pub resuming: Vec<TaskId>,
    /// The owner's unread mail.
    pub mail: Inbox,
}

#[derive(Debug, Serialize)]
pub struct Parked {
    pub task: TaskId,
    pub title: String,
    pub reason: Option<String>,
    /// Whether the owner has undone it.
    pub undone: bool,
    /// Whether it is held back until the owner edits it.
    pub shelved: bool,
}

impl NeedsOwner {
    /// Tests that last flaked before `flaky_since` are left out.
    pub fn of(cx: &Context, board: &Board, flaky_since: Timestamp) -> Result<NeedsOwner> {
        let target = cx.target().status_with_push(board)?;
        let mut on_board =
            with_facts(cx, board, Some(&target), |facts| Needs::of(board, facts, flaky_since))?;
        on_board.holdups.retain(|holdup| match &holdup.root {
            Root::Opinion { discussion: Some(slug), .. } => !is_attended(cx, slug),
            _ => true,
        });
        let mut ids = on_board.holdups.iter().filter_map(|holdup| match holdup.root {
            Root::Parked { task } => Some(task),
            _ => None,
        });
        let mut parked = Vec::new();
        for task in ids.by_ref().take(MOST_PARKED) {
            let card = board.card(task)?;
            parked.push(Parked {
                task,
                title: card.title,
                reason: card.reason,
                undone: card.undone,
                shelved: card.shelved,
            });
        }
        let mut resuming = Vec::new();
        for id in on_board.items.iter().filter_map(|item| item.task) {
            resuming
                .extend(board.card(id)?.suspended.filter(|it| it.state.is_handed_in()).map(|_| id));
        }
        Ok(NeedsOwner {
            resuming,
            target,
            budget: match spend::halt(cx, board)? {
                Some(halt) if !is_done(board)? => Some(halt),
                _ => None,
            },
            stuck: stuck_jobs(cx, board)?,
            failing: failing_jobs(cx, board)?,
            parked,
            parked_omitted: ids.count(),
            on_board,
            mail: cx.mailbox().unread_by(&Name::owner(), board, ROWS)?,
        })
    }
}
