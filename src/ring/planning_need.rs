//! What the coordinator has to plan: tasks that cannot go on as they are, and the goal.

use super::owner::unanswered_standstill;
use crate::board::{
    Board,
    card::{Card, State},
    ids::TaskId,
    wanting::{awaited, circle_through},
};
use anyhow::Result;

/// Why the coordinator has planning to do.
#[derive(Clone, Debug, PartialEq)]
pub enum PlanningNeed {
    Parked(Box<Card>),
    /// `task` is verified and cannot land before `earlier`, which needs the files that it holds.
    Jammed {
        task: TaskId,
        earlier: TaskId,
    },
    /// `task` holds files that one of `others` has asked for, in a circle in which each waits for the next.
    Circle {
        task: TaskId,
        others: Vec<TaskId>,
    },
    /// `task` is paused for an outage, and holds files of `mend`, which may end that.
    InTheWay {
        task: TaskId,
        mend: TaskId,
    },
    /// `task` waits for `dropped`, which will never merge.
    Stranded {
        task: TaskId,
        dropped: TaskId,
    },
    /// The goal is not met, and no task can go on without the owner.
    Standstill,
    /// No task has been added for the goal yet, but earlier ones go on, and may be all that it needs.
    NewGoal,
    /// There is no goal, and no task is open.
    EmptyQueue,
}

impl PlanningNeed {
    /// Whether work is held up until the coordinator acts. It is free to ignore any other need.
    pub fn holds_work_up(&self) -> bool {
        !matches!(self, PlanningNeed::NewGoal | PlanningNeed::EmptyQueue)
    }

    pub fn task(&self) -> Option<TaskId> {
        match self {
            PlanningNeed::Parked(card) => Some(card.id),
            PlanningNeed::Jammed { task, .. }
            | PlanningNeed::Circle { task, .. }
            | PlanningNeed::InTheWay { task, .. }
            | PlanningNeed::Stranded { task, .. } => Some(*task),
            PlanningNeed::Standstill | PlanningNeed::NewGoal | PlanningNeed::EmptyQueue => None,
        }
    }
}

/// Every need, the most urgent first.
pub fn all(board: &Board) -> Result<Vec<PlanningNeed>> {
    let parked = board.in_state(State::Parked)?.into_iter().filter(|card| !card.waits_for_owner());
    let mut needs = Vec::from_iter(parked.map(|card| PlanningNeed::Parked(Box::new(card))));
    for card in board.held()? {
        let task = card.id;
        needs.extend(match card.state {
            State::Verified => (board.order().would_shut_out(&card)?)
                .map(|earlier| PlanningNeed::Jammed { task, earlier }),
            _ => circle_through(board, &card)?.and_then(|circle| {
                let (&holder, rest) = circle.split_first()?;
                Some(PlanningNeed::Circle { task: holder, others: [rest, &[task]].concat() })
            }),
        });
    }
    if let Some(outage) = &board.health()?.outage {
        let unblocked = board.queues().unblocked().map(|id| board.card(id?));
        for mend in unblocked.chain(board.held()?.into_iter().map(Ok)) {
            let mend = mend?;
            let holders =
                if outage.may_be_mended_by(&mend) { awaited(board, &mend)? } else { Vec::new() };
            let paused = holders.iter().filter(|holder| outage.paused.contains_key(&holder.id));
            needs.extend(
                paused.map(|holder| PlanningNeed::InTheWay { task: holder.id, mend: mend.id }),
            );
        }
    }
    let stranded = board.queues().stranded()?.into_iter();
    needs.extend(stranded.map(|(card, dropped)| PlanningNeed::Stranded { task: card.id, dropped }));
    needs.extend(match board.goal()? {
        None => (board.count_of(State::Open)? == 0).then_some(PlanningNeed::EmptyQueue),
        Some(_) if unanswered_standstill(board)?.is_some() => Some(PlanningNeed::Standstill),
        Some(goal) => {
            let is_new = goal.met.is_none()
                && goal.escalation.is_none()
                && goal.last_task_before == board.ledger()?.last_id;
            is_new.then_some(PlanningNeed::NewGoal)
        }
    });
    Ok(needs)
}
