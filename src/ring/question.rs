//! Questions that a session puts to a vote instead of waiting for the owner. Ballots stay sealed
//! (hidden) until the question closes. Two that agree decide it; otherwise the asker's default
//! stands.

use crate::{
    board::{
        Board,
        actor::{Actor, Power},
        card::Card,
        ids::{Name, TaskId, listed},
        sealed::Seal,
    },
    refuse,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const VOTERS: usize = 3;
pub(crate) const REGISTER: &str = "questions/open.yaml";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Standing {
    Open,
    /// Two ballots agreed.
    Decided,
    /// No two agreed, so the default stands.
    Default,
}

/// What the asker says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    pub text: String,
    pub options: Vec<String>,
    pub default: String,
    pub undo_cost: String,
    pub task: Option<TaskId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: u32,
    pub state: Standing,
    pub decision: Option<String>,
    #[serde(flatten)]
    pub asked: Asked,
    pub by: Name,
    pub at: Timestamp,
    pub closes_at: Timestamp,
    /// The agents that were launched just to vote on it. While there are any, no session is asked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub panel: Vec<Name>,
    /// Who has voted, with the seal of each ballot.
    pub seals: BTreeMap<Name, Seal>,
    /// Empty until the question closes.
    pub ballots: BTreeMap<Name, Ballot>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ballot {
    pub option: String,
    pub reason: String,
}

/// Says which questions are open, so that the closed ones need not be read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Register {
    pub last: u32,
    pub open: BTreeSet<u32>,
}

pub(crate) fn path(id: u32) -> String {
    format!("questions/{:03}/{id}.yaml", id / 100)
}

impl Asked {
    /// The option that a word means, whatever its case.
    pub fn option(&self, word: &str) -> Result<String> {
        match self.options.iter().find(|option| fold(option) == fold(word)) {
            Some(option) => Ok(option.clone()),
            None => {
                let options = listed(self.options.iter().map(|option| format!("{option:?}")));
                refuse!(Usage, "{word:?} is not an option", "give one of {options}")
            }
        }
    }
}

/// An option in the form used for comparing: lower case, without outer spaces.
pub(super) fn fold(option: &str) -> String {
    option.trim().to_lowercase()
}

impl Question {
    /// Whether `name` is asked to vote on this question, and has not voted yet.
    pub fn awaits(&self, name: &Name) -> bool {
        self.state == Standing::Open
            && self.by != *name
            && !self.seals.contains_key(name)
            && (self.panel.is_empty() || self.panel.contains(name))
    }

    /// The decision in a line, with the reasons of those who voted for it, if it is not the default.
    pub fn overturning(&self) -> Option<String> {
        let Asked { text, default, .. } = &self.asked;
        let decision = self.decision.as_ref().filter(|decision| *decision != default)?;
        let winners = self.ballots.iter().filter(|(_, ballot)| ballot.option == *decision);
        let reasons = winners.map(|(voter, ballot)| format!("{voter}: {}", ballot.reason));
        Some(format!(
            "the crew chose \"{decision}\", and not the default \"{default}\", on question {}: {text} ({})",
            self.id,
            Vec::from_iter(reasons).join("; ")
        ))
    }

    /// The decision, and how it came about.
    pub fn result(&self) -> String {
        let decision = self.decision.as_deref().unwrap_or_default();
        match self.state {
            Standing::Open => format!(
                "open, {} of {VOTERS} ballots in; default: {}",
                self.seals.len(),
                self.asked.default
            ),
            Standing::Decided => format!("decided by vote: {decision}"),
            Standing::Default => format!(
                "no two agreed, so the default stands: {decision}; to undo: {}",
                self.asked.undo_cost
            ),
        }
    }
}

/// Reads the board's questions.
#[derive(Clone, Copy)]
pub struct Questions<'a>(&'a Board);

impl Board {
    pub fn questions(&self) -> Questions<'_> {
        Questions(self)
    }
}

impl Questions<'_> {
    pub fn get(self, id: u32) -> Result<Question> {
        match self.0.get::<Question>(&path(id))? {
            Some(question) => Ok(Question::clone(&question)),
            None => refuse!(Usage, "there is no question {id}", "see them: git artel questions"),
        }
    }

    pub fn open(self) -> Result<Vec<Question>> {
        self.0.get_or_default::<Register>(REGISTER)?.open.iter().map(|id| self.get(*id)).collect()
    }

    /// The oldest open question about this task.
    pub fn open_on(self, task: TaskId) -> Result<Option<Question>> {
        Ok(self.open()?.into_iter().find(|question| question.asked.task == Some(task)))
    }

    /// A line for each decision on this task that overturned a default, oldest first.
    pub fn overturnings(self, card: &Card) -> Result<Vec<String>> {
        let lines = card.overturned.iter().map(|id| Ok(self.get(*id)?.overturning()));
        lines.filter_map(Result::transpose).collect()
    }

    /// Refuses if a vote has overturned a default of this task since the card was as in `seen`. The
    /// commit that is being submitted cannot have followed that decision.
    pub fn refuse_if_overturned_since(self, seen: &Card) -> Result<()> {
        let (id, decisions) = (seen.id, self.overturnings(&self.0.card(seen.id)?)?);
        if let Some(decision) = decisions.get(seen.overturned.len()) {
            refuse!(
                Refused,
                "while task {id} was being tested, {decision}",
                "make the work follow that decision, and submit again"
            );
        }
        Ok(())
    }

    /// Questions are numbered from 1 to this.
    pub fn last_id(self) -> Result<u32> {
        Ok(self.0.get_or_default::<Register>(REGISTER)?.last)
    }

    /// The open questions whose time is up.
    pub fn overdue(self, now: Timestamp) -> Result<Vec<Question>> {
        Ok(self.open()?.into_iter().filter(|question| question.closes_at <= now).collect())
    }

    /// The question, if the actor may vote on it.
    pub fn votable(self, actor: Actor, id: u32) -> Result<Question> {
        let (question, name) = (self.get(id)?, actor.name);
        let is_on_panel = question.panel.contains(name);
        if !is_on_panel {
            actor.require(self.0, Power::Speak, "vote")?;
        }
        let result = question.result();
        match question.state {
            _ if question.by == *name => refuse!(
                Refused,
                "{name} asked question {id}, and the asker does not vote",
                "go on with your work; the result comes by mail"
            ),
            _ if question.seals.contains_key(name) => refuse!(
                Refused,
                "{name} has already voted on question {id}",
                "a ballot cannot be changed; go on: git artel next"
            ),
            Standing::Open if !is_on_panel && !question.panel.is_empty() => refuse!(
                Refused,
                "three fresh voters have question {id}",
                "go on: git artel next; if they fail, it asks for your vote"
            ),
            Standing::Open => Ok(question),
            _ => refuse!(Refused, "question {id} is closed ({result})", "go on: git artel next"),
        }
    }
}
