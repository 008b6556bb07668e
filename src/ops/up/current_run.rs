//! The run of an agent that a keeper (a session's supervisor process) has under way. Its file lets the
//! agent's own commands know what the run is for, and lets its usage be counted if the keeper is killed.

use super::state::{CrewOptions, KeeperFiles};
use crate::{
    board::{
        Board,
        ids::{Name, Oid, TaskId},
        journal::Verb,
    },
    harness::launch::{Agent, usage},
    ops::Context,
    process::{
        file::{modified, read_if_there, remove, replace},
        lock::Lock,
    },
    ring::{
        automatic::Automatic,
        next::{Action, Job},
        spend::{AgentRun, Usage},
    },
    store::{BOARD_REF, Entry},
};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{
    fs::File,
    io::{BufReader, Seek, SeekFrom},
};

#[derive(Debug, Serialize, Deserialize)]
pub struct CurrentRun {
    pub session: Name,
    pub agent: Agent,
    pub model: Option<String>,
    pub action: Action,
    pub task: Option<TaskId>,
    pub began: Timestamp,
    /// The board's commit at the start.
    pub tip: Option<Oid>,
    /// Where its output begins in the keeper's log.
    pub log_offset: u64,
}

impl CurrentRun {
    /// The run that this session's agent is in, if a keeper has launched one.
    pub fn of(cx: &Context) -> Result<Option<CurrentRun>> {
        match CurrentRun::last_of(cx, &cx.me)? {
            Some(run) if run.is_under_way(cx)? => Ok(Some(run)),
            _ => Ok(None),
        }
    }

    /// A session's run that is not closed. It is under way, or its keeper was killed.
    pub fn last_of(cx: &Context, name: &Name) -> Result<Option<CurrentRun>> {
        let bytes = read_if_there(&KeeperFiles::of(cx, name).run.record)?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    pub fn is_under_way(&self, cx: &Context) -> Result<bool> {
        Lock::is_held(&self.files(cx).lock)
    }

    pub(super) fn open(&self, cx: &Context) -> Result<()> {
        let files = self.files(cx).run;
        remove(&files.folder)?;
        replace(&files.record, serde_json::to_vec(self)?)
    }

    /// Puts the run's spend on the session's ref, and only then removes its files.
    pub(super) fn close(&self, cx: &Context, spent: &AgentRun) -> Result<()> {
        cx.store.sessions().write(&self.session, |records| spent.record(records))?;
        remove(&self.files(cx).run.folder)
    }

    /// The record of what it has used up to now, as a run that was cut short.
    pub fn spent(&self, cx: &Context) -> Result<AgentRun> {
        let files = self.files(cx);
        let ended =
            modified(&files.log).and_then(|time| time.try_into().ok()).unwrap_or(self.began);
        // A run that was started for one ready task may have got another, or none.
        let task = match self.action {
            Action::Claim => self.claims(cx)?.pop().and_then(|claim| claim.tasks.first().copied()),
            _ => self.task,
        };
        let from_client = self.agent.client().and_then(|client| {
            let mut log = File::open(&files.log).ok()?;
            log.seek(SeekFrom::Start(self.log_offset)).ok()?;
            Some(usage::in_output(client, BufReader::new(log)))
        });
        let from_files = [&files.run.protocol_usage, &files.run.usage]
            .map(|file| usage::in_file(file).unwrap_or_default());
        Ok(AgentRun {
            session: self.session.clone(),
            agent: self.agent.label(),
            job: self.action.to_string(),
            task,
            began: self.began,
            ended: ended.max(self.began),
            usage: from_files.into_iter().fold(from_client.unwrap_or_default(), Usage::or),
            cut_short: true,
        })
    }

    /// Whether `next` may give this job to the agent. A run is for one task, so that its spend is that
    /// task's, and the budget is looked at before the next. What needs no model is the keeper's.
    pub fn covers(&self, cx: &Context, board: &Board, job: &Job) -> Result<bool> {
        let Job::On(action, card) = job else {
            // Planning that can wait would keep the keeper from merging.
            let can_wait = job.is_optional() && self.action != Action::Plan;
            return Ok(!can_wait && Automatic::for_job(job, &*board.config()?).is_none());
        };
        Ok(match (self.action, action) {
            (Action::Claim, Action::Claim) => self.claims(cx)?.is_empty(),
            (Action::Claim, Action::Work) => true,
            (_, Action::Verify) => {
                self.is_review_of(card.id)
                    && card.is_in_review()
                    && !self.files(cx).run.reviewed.exists()
            }
            (_, Action::Judge) => {
                self.task == Some(card.id) && Automatic::for_job(job, &*board.config()?).is_none()
            }
            _ => self.task == Some(card.id),
        })
    }

    /// The task that it is to review or judge.
    pub fn reviewed_task(&self) -> Option<TaskId> {
        self.task.filter(|_| matches!(self.action, Action::Verify | Action::Judge))
    }

    fn is_review_of(&self, id: TaskId) -> bool {
        self.reviewed_task() == Some(id)
    }

    /// Notes that the agent has run `verify` on this task, so that `next` asks it to no longer.
    pub fn note_review(&self, cx: &Context, id: TaskId) -> Result<()> {
        if self.is_review_of(id) { replace(&self.files(cx).run.reviewed, "") } else { Ok(()) }
    }

    /// Whether the keeper runs the agent's slow commands, outside its client's shell and sandbox.
    pub fn serves_jobs(&self, cx: &Context) -> bool {
        cx.caller.is_agent || !matches!(self.agent, Agent::Command(_))
    }

    /// The session's claims since the run began, newest first.
    fn claims(&self, cx: &Context) -> Result<Vec<Entry>> {
        let history = cx.store.history(BOARD_REF)?.map_while(Result::ok);
        let since = history.take_while(|entry| Some(&entry.commit) != self.tip.as_ref());
        let is_claim =
            |it: &Entry| it.by == self.session.as_str() && it.verb() == Some(Verb::Claim);
        Ok(since.filter(is_claim).collect())
    }

    fn files(&self, cx: &Context) -> KeeperFiles {
        KeeperFiles::of(cx, &self.session)
    }
}

/// Whether a keeper runs this command, and has a model for its session. A verdict then waits for a review.
/// A job may outlast `down`, which removes the options, and then the review is left for the next `up`.
pub fn has_kept_model(cx: &Context) -> Result<bool> {
    if !cx.caller.is_under_keeper() && CurrentRun::of(cx)?.is_none() {
        return Ok(false);
    }
    let role = cx.store.board()?.crew()?.role_of(&cx.me)?;
    Ok(CrewOptions::read(cx)?.is_none_or(|options| options.agents.contains_key(&role)))
}
