//! Turns the job that `ring::next` chose into instructions for an agent: a headline, the facts that
//! it needs, and the command to run.

use super::{
    planning_instructions::instructions_for_planning, task_instructions::instructions_for_task,
    tick::Ticked,
};
use crate::{
    board::{
        Board,
        card::{Card, State},
        ids::{TaskId, listed, one_line},
        span::Span,
        wanting::awaited,
    },
    ops::{Context, setbacks},
    ring::{
        next::{Action, Job},
        owner::last_answer,
        pacing::Subject,
        setbacks::JobKey,
    },
};
use anyhow::Result;
use serde::Serialize;

/// The one thing that a session should do now.
#[derive(Clone, Debug, Serialize)]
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
    #[serde(skip)]
    pub key: JobKey,
    /// The job as the rules gave it.
    #[serde(skip)]
    pub source: Job,
}

impl Next {
    /// Has a slow command give up waiting before a client's shell would cut it off.
    pub fn limit_wait(&mut self, longest: Span) {
        let verb = self.command.split(' ').nth(2).unwrap_or_default();
        if ["submit", "verify", "merge"].contains(&verb) {
            self.command += &format!(" --timeout {longest}");
        }
    }

    pub fn headline(&self) -> String {
        format!("{}: {}", self.action, self.job)
    }

    /// The headline and the facts, a line each, cut to about `bytes` in all. If anything is left out, a
    /// last line says so.
    pub fn lines_within(&self, bytes: usize) -> Vec<String> {
        let (mut lines, mut left) = (Vec::new(), bytes);
        for line in [&self.headline()].into_iter().chain(&self.facts).map(|line| one_line(line)) {
            let Some(rest) = left.checked_sub(line.len() + 1) else {
                lines.push(format!("{}…", &line[..line.floor_char_boundary(left)]));
                lines.push("read all of it first: git artel next".into());
                break;
            };
            lines.push(line);
            left = rest;
        }
        lines
    }
}

pub(super) fn describe(cx: &Context, board: &Board, job: &Job) -> Result<Next> {
    let (key, source) = (job.key(), job);
    let next = |action, task: Option<TaskId>, job: String, facts, command: String| Next {
        action,
        task,
        question: None,
        job,
        facts,
        command: format!("git artel {command}"),
        ring: Ticked::default(),
        subject: task.map_or(Subject::Queue, Subject::Task),
        key,
        source: source.clone(),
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
            answers(cards),
            "merge".into(),
        ),
        Job::MergeAlone(card) => next(
            Action::Merge,
            Some(card.id),
            titled(card),
            answers(std::slice::from_ref(card)),
            format!("merge {}", card.id),
        ),
        Job::SubmitAgain(card) => {
            let handed_in = card.submitted()?.commit.short();
            let facts = vec![
                format!(
                    "its branch has changed since you submitted {handed_in}, and only that commit would land"
                ),
                "if the change is not meant for this task, leave the branch: git switch -c NAME"
                    .into(),
            ];
            next(Action::Work, Some(card.id), titled(card), facts, "submit --guards TEXT".into())
        }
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
        Job::Plan(need) => {
            let (job, facts, command) = instructions_for_planning(board, need)?;
            next(Action::Plan, need.task(), job, facts, command)
        }
        Job::Done => {
            let why = board.goal()?.and_then(|goal| Some(goal.met.as_ref()?.why.clone()));
            let facts = why.iter().flat_map(|why| why.lines()).map(Into::into);
            let facts = facts.chain(["the night is over: end your turn, and do not wait".into()]);
            next(Action::Done, None, "the goal is met".into(), facts.collect(), "report".into())
        }
        Job::Idle => next(
            Action::Idle,
            None,
            "nothing to do".into(),
            reasons_to_wait(cx, board)?,
            format!("next --wait --timeout {}", cx.caller.safe_wait()),
        ),
    })
}

/// Why work that would be this session's is not given to it now.
fn reasons_to_wait(cx: &Context, board: &Board) -> Result<Vec<String>> {
    let (config, now, mut reasons) = (board.config()?, cx.store.clock.now(), Vec::new());
    if let Some(outage) = board.health()?.outage.as_ref().filter(|it| it.retry_at > now) {
        let (target, cause, paused) = (&config.target, outage.cause, listed(outage.paused.keys()));
        let rest = Span::between(now, outage.retry_at);
        reasons.push(format!(
            "{target} itself is red ({cause}), so task {paused} is paused for {rest}"
        ));
    }
    for card in board.queues().in_hand_of(&cx.me)? {
        let (id, holders) = (card.id, listed(awaited(board, &card)?.iter().map(|other| other.id)));
        reasons.extend((!holders.is_empty()).then(|| {
            format!("task {id} waits for {}, which task {holders} holds; to go on without: git artel claim {id}", listed(&card.wants))
        }));
    }
    let coordinates = board.crew()?.coordinates(&cx.me);
    for card in board.in_state(State::Verified)? {
        let slugs = card.opinions.keys().filter(|_| coordinates || card.is_held_by(&cx.me));
        reasons.extend(slugs.map(|slug| {
            format!("task {} waits for a second opinion: git artel discuss show {slug}", card.id)
        }));
    }
    let setbacks = setbacks::load(cx, &cx.me);
    let resting =
        setbacks.all().iter().filter(|it| setbacks.is_resting(it.job, now, config.tick.0));
    reasons.extend(
        resting.map(|it| format!("{} failed, and comes back after a pause: {}", it.job, it.why)),
    );
    Ok(reasons)
}

/// What the owner has said about these tasks. An answer lets verified work go on, whatever it says.
fn answers(cards: &[Card]) -> Vec<String> {
    let answer = |card: &Card| {
        let id = card.id;
        Some(format!(
            "{}; if that speaks against it, first run: git artel release {id}",
            last_answer(card)?
        ))
    };
    cards.iter().filter_map(answer).collect()
}
