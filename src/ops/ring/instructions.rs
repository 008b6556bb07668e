//! Turns the job that `ring::next` chose into instructions for an agent: a headline, the facts that
//! it needs, and the command to run.

use super::tick::Ticked;
use crate::{
    board::{
        Board,
        card::Card,
        checks::check_for,
        ids::{TaskId, listed},
        verdict::Shortfall,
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

/// The facts and the command for a job on one task.
fn instructions_for_task(
    cx: &Context,
    board: &Board,
    action: Action,
    card: &Card,
) -> Result<(Vec<String>, String)> {
    let id = card.id;
    let survivors = listed(
        card.verdict
            .iter()
            .flat_map(|verdict| verdict.survivors())
            .map(|row| format!("{} at {}:{}", row.id, row.file, row.line)),
    );
    let mut facts = Vec::from_iter(card.reason.as_ref().map(|reason| format!("reason: {reason}")));
    facts.extend(
        (!survivors.is_empty())
            .then(|| format!("survivors (`git artel show {id}` has the diffs): {survivors}")),
    );
    let command = match (action, card.verdict.as_ref().and_then(|verdict| card.shortfall(verdict)))
    {
        (Action::Verify, _) => format!("verify {id}"),
        (Action::Judge, Some(Shortfall::NoCatch)) => {
            facts.push(format!("no break was caught; try your own, or send it back with `git artel reject {id} --reason TEXT`"));
            format!("verify {id} --replace FILE OLD NEW")
        }
        (Action::Judge, _) if card.verdict.as_ref().is_some_and(|verdict| verdict.untried > 0) => {
            facts.push(
                "the last run ended before it had tried every break; this one goes on from there"
                    .into(),
            );
            format!("verify {id}")
        }
        (Action::Judge, Some(Shortfall::Unexamined(_))) => {
            facts.extend(card.verdict.as_ref().map(|verdict| verdict.objections()));
            facts.push(format!("break those lines yourself; if that cannot be done, `git artel show {id}` has the ids for `git artel waive {id} ID --reason TEXT`"));
            format!("verify {id} --replace FILE OLD NEW")
        }
        (Action::Judge, _) => {
            facts.push(format!("send it back; if no test could tell a survivor apart, run `git artel waive {id} BREAK_ID --reason TEXT`"));
            format!("reject {id} --reason TEXT")
        }
        (Action::Work, _) if cx.worktrees().own()?.branch()? == card.branch() => {
            facts.extend(
                (!card.scope.is_empty()).then(|| format!("scope: {}", listed(&card.scope))),
            );
            facts.extend(check_for(board, card).ok().map(|check| format!("check: {check}")));
            facts.extend(card.extra_check.iter().map(|check| format!("to land, also: {check}")));
            facts.push(format!(
                "commit in {}, then submit; the task's text: git artel show {id}",
                cx.worktrees().own()?.dir().display()
            ));
            "submit --guards TEXT".into()
        }
        // With no id, an executor that loses the race for this task gets the next.
        (Action::Claim, _) => "claim".into(),
        _ => format!("claim {id}"),
    };
    Ok((facts, command))
}
