//! Turns the job that `ring::next` chose into instructions for an agent: a headline, the facts that
//! it needs, and the command to run.

use super::{task_instructions::instructions_for_task, tick::Ticked};
use crate::{
    board::{
        Board,
        card::Card,
        ids::{TaskId, listed},
    },
    ops::Context,
    ring::{
        next::{Action, Job, PlanningNeed},
        pacing::Subject,
    },
};
use anyhow::Result;
use serde::Serialize;

/// The one thing that a session should do now.
#[derive(Debug, Serialize)]
pub struct Next {
    pub action: Action,
    pub task: Option<TaskId>,
    pub question: Option<u32>,
    /// The job in a line.
    pub job: String,
    /// What the session needs to know to do the job.
    pub facts: Vec<String>,
    /// The command that does the job. The session fills in the words in capitals.
    pub command: String,
    /// What the ticks did while the job was being chosen.
    pub ring: Ticked,
    /// What the job is about, by which a keeper counts its attempts.
    #[serde(skip)]
    pub subject: Subject,
}

impl Next {
    pub fn headline(&self) -> String {
        format!("{}: {}", self.action, self.job)
    }
}

pub(super) fn describe(cx: &Context, board: &Board, job: &Job) -> Result<Next> {
    let next = |action, task: Option<TaskId>, job: String, facts, command: String| Next {
        action,
        task,
        question: None,
        job,
        facts,
        command: format!("git artel {command}"),
        ring: Ticked::default(),
        subject: task.map_or(Subject::Queue, Subject::Task),
    };
    let titled = |card: &Card| format!("task {}: {}", card.id, card.title);
    Ok(match job {
        Job::Read => {
            let inbox = cx.mailbox().unread(board, 1)?;
            let first = inbox.messages.iter().map(|message| {
                format!(
                    "{}: {}",
                    message.id,
                    message.letter.body.lines().next().unwrap_or_default()
                )
            });
            let oldest = listed(inbox.messages.iter().map(|message| &message.id));
            let job = format!("{} unread", inbox.messages.len() + inbox.omitted);
            Next {
                subject: Subject::Message(oldest),
                ..next(Action::Read, None, job, first.collect(), "inbox".into())
            }
        }
        Job::Vote(question) => {
            let (id, asked) = (question.id, &question.asked);
            let facts = vec![
                format!("options: {}", asked.options.join(" | ")),
                format!("default: {}; to undo: {}", asked.default, asked.undo_cost),
            ];
            let job = format!("question {id}, from {}: {}", question.by, asked.text);
            Next {
                question: Some(id),
                subject: Subject::Question(id),
                ..next(
                    Action::Vote,
                    asked.task,
                    job,
                    facts,
                    format!("vote {id} OPTION --reason TEXT"),
                )
            }
        }
        Job::On(action, card) => {
            let (facts, command) = instructions_for_task(cx, board, *action, card)?;
            next(*action, Some(card.id), titled(card), facts, command)
        }
        Job::Merge(cards) => next(
            Action::Merge,
            cards.first().map(|card| card.id),
            format!(
                "verified and ready to land: task {}",
                listed(cards.iter().map(|card| card.id))
            ),
            vec![],
            "merge".into(),
        ),
        Job::Grant(card) => {
            let submission = card.submitted()?;
            let read = format!(
                "it asks for {}; read that first: git diff {} {}",
                listed(&submission.registries),
                submission.base.short(),
                submission.commit.short()
            );
            let refuse = format!(
                "to refuse, run `git artel note {0} WHY` and `git artel release {0}`",
                card.id
            );
            next(
                Action::Merge,
                Some(card.id),
                titled(card),
                vec![read, refuse],
                format!("merge {} --registries", card.id),
            )
        }
        Job::Plan(PlanningNeed::Parked(card)) => {
            let facts = vec![
                format!("parked: {}", card.reason.as_deref().unwrap_or_default()),
                format!("cut it anew, or give it up with `git artel drop {}`", card.id),
            ];
            next(
                Action::Plan,
                Some(card.id),
                titled(card),
                facts,
                format!("edit {} --body TEXT", card.id),
            )
        }
        Job::Plan(PlanningNeed::Stranded { task, dropped }) => {
            let card = board.card(*task)?;
            let kept: String = card
                .after
                .iter()
                .filter(|id| *id != dropped)
                .map(|id| format!(" --after {id}"))
                .collect();
            let facts = vec![format!(
                "it waits for task {dropped}, which was dropped; free it, or give it up with `git artel drop {task}`"
            )];
            next(
                Action::Plan,
                Some(*task),
                titled(&card),
                facts,
                format!("edit {task}{}", if kept.is_empty() { " --no-after" } else { &kept }),
            )
        }
        Job::Plan(PlanningNeed::Jammed { task, earlier }) => {
            let facts = vec![format!(
                "task {earlier} must land first, for a lower number, and needs its files; its commits are kept"
            )];
            next(
                Action::Plan,
                Some(*task),
                titled(&board.card(*task)?),
                facts,
                format!("release {task}"),
            )
        }
        Job::Plan(PlanningNeed::EmptyQueue) => {
            let facts = vec![
                "if the night's work is all on the board, wait with `git artel next --wait`".into(),
            ];
            next(
                Action::Plan,
                None,
                "no task is open".into(),
                facts,
                "add TITLE --scope GLOB".into(),
            )
        }
        Job::Idle => next(Action::Idle, None, "nothing to do".into(), vec![], "next --wait".into()),
    })
}
