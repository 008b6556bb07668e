//! A simulated coordinator's planning: it cuts the goal into the script's tasks, a batch at a time.

use super::Night;
use crate::{
    board::{
        card::State,
        claiming::Release,
        goal::MeetGoal,
        numbering::IssueNumber,
        planning::{AddTask, Draft, DropTask, EditTask},
        scope::Glob,
    },
    ring::{next::PlanningNeed, owner::Escalate},
};

/// The coordinator gives up on a task that is parked in this round or a later one.
pub const LAST_ROUND: u32 = 12;

pub fn file(number: u32) -> Glob {
    Glob::file(&format!("{number}/code"))
}

impl Night {
    /// `None` ends the session's minute.
    pub fn plan(&mut self, nth: usize, need: PlanningNeed) -> Option<()> {
        let ask = |task| Escalate { text: "What now?", task, work: None };
        match need {
            PlanningNeed::EmptyQueue | PlanningNeed::NewGoal => None,
            PlanningNeed::Parked(card) if card.round >= LAST_ROUND => {
                self.act(nth, ask(Some(card.id))).map(drop)
            }
            PlanningNeed::Parked(card) => {
                self.act(nth, EditTask { id: card.id, draft: &Draft::default() }).map(drop)
            }
            PlanningNeed::Circle { task, .. }
            | PlanningNeed::InTheWay { task, .. }
            | PlanningNeed::Jammed { task, .. } => {
                self.act(nth, Release { id: task, work: None }).map(drop)
            }
            PlanningNeed::Stranded { task, .. } => {
                self.act(nth, DropTask { id: task, reason: None, work: None }).map(drop)
            }
            PlanningNeed::Standstill if self.script.ids.len() < self.script.tasks.len() => {
                self.add_tasks(nth, self.script.tasks.len().div_ceil(2))
            }
            PlanningNeed::Standstill => {
                let has_landed = |id: &_| self.board.card(*id).unwrap().state == State::Merged;
                match self.script.ids.iter().all(has_landed) {
                    true => self.act(nth, MeetGoal { why: "all of it landed" }).map(drop),
                    false => self.act(nth, ask(None)).map(drop),
                }
            }
        }
    }

    /// Adds the script's next tasks, at most `count` of them.
    pub fn add_tasks(&mut self, nth: usize, count: usize) -> Option<()> {
        for place in (self.script.ids.len()..self.script.tasks.len()).take(count) {
            let task = &self.script.tasks[place];
            let lock = task.changes_the_lock.then(|| Glob::file("package-lock.json"));
            let draft = &Draft {
                title: Some(format!("part {place}")),
                scope: Some(task.files.iter().copied().map(file).chain(lock).collect()),
                after: Some(task.after.iter().map(|earlier| self.script.ids[*earlier]).collect()),
                ..Draft::default()
            };
            let is_numbered = task.is_numbered;
            let id = self.act(nth, AddTask { draft, numbers: &[] })?.id;
            self.script.ids.push(id);
            if is_numbered {
                let counter = &"migration".parse().unwrap();
                self.act(nth, IssueNumber { counter, task: Some(id), floor: 0 });
            }
        }
        Some(())
    }
}
