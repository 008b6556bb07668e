//! Questions that block no one: sealed ballots, a majority of two, and a default with its cost.

use crate::{
    board::{
        Board,
        crew::{Actor, Power},
        ids::{Name, TaskId, listed},
        limits,
        sealed::Seal,
    },
    refuse, word_enum,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const VOTERS: usize = 3;
const MAJORITY: usize = 2;
const MOST_OPTIONS: usize = 20;
pub(super) const REGISTER: &str = "questions/open.yaml";

word_enum! {
    Standing {
        Open = "open",
        /// Two ballots agreed.
        Decided = "decided",
        /// No two agreed, so the default stands.
        Default = "default",
    }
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
    /// The fresh processes that vote on it. While there are any, no session is asked.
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

/// Fetches a ballot from its voter's ref.
pub type Opener<'a> = &'a dyn Fn(&Name, &Seal) -> Result<Option<Ballot>>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Register {
    pub last: u32,
    pub open: BTreeSet<u32>,
}

pub(super) fn path(id: u32) -> String {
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

fn fold(option: &str) -> String {
    option.trim().to_lowercase()
}

pub(super) fn is_agreed(ballots: &BTreeMap<Name, Ballot>, option: &str) -> bool {
    ballots.values().filter(|ballot| ballot.option == option).count() >= MAJORITY
}

impl Question {
    pub fn awaits(&self, name: &Name) -> bool {
        self.state == Standing::Open
            && self.by != *name
            && !self.seals.contains_key(name)
            && (self.panel.is_empty() || self.panel.contains(name))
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

impl Board {
    pub fn ask(&mut self, actor: Actor, asked: &Asked) -> Result<Question> {
        self.require(actor, Power::Speak, "ask")?;
        [&asked.text, &asked.undo_cost]
            .into_iter()
            .try_for_each(|text| limits::TEXT.filled(text))?;
        asked.options.iter().try_for_each(|option| limits::OPTION.filled(option))?;
        let distinct =
            asked.options.iter().map(|option| fold(option)).collect::<BTreeSet<_>>().len();
        if distinct != asked.options.len() || !(2..=MOST_OPTIONS).contains(&distinct) {
            refuse!(
                Usage,
                "a question needs 2 to {MOST_OPTIONS} options that differ",
                "give each as --option TEXT"
            );
        }
        let asked = Asked { default: asked.option(&asked.default)?, ..asked.clone() };
        asked.task.map(|id| self.card(id)).transpose()?;
        let closes_at = self.closing_time(actor.now)?;
        let id = self.update(REGISTER, |register: &mut Register| {
            register.last += 1;
            register.open.insert(register.last);
            register.last
        })?;
        self.log("ask", asked.task, format!("question {id}: {}", asked.text));
        let question = Question {
            id,
            state: Standing::Open,
            decision: None,
            asked,
            by: actor.name.clone(),
            at: actor.now,
            closes_at,
            panel: Vec::new(),
            seals: BTreeMap::new(),
            ballots: BTreeMap::new(),
        };
        self.put(&path(id), question.clone());
        Ok(question)
    }

    fn closing_time(&self, now: Timestamp) -> Result<Timestamp> {
        let config = self.config()?;
        Ok(now.checked_add(config.vote_within.unwrap_or(config.tick).0)?)
    }

    /// As [`ask`](Board::ask), for these voters alone.
    pub fn ask_panel(&mut self, actor: Actor, asked: &Asked, panel: Vec<Name>) -> Result<Question> {
        let question = Question { panel, ..self.ask(actor, asked)? };
        self.put(&path(question.id), question.clone());
        Ok(question)
    }

    /// Puts a question that its panel could not settle to the crew, with the full time to vote.
    pub fn dismiss_panel(&mut self, actor: Actor, id: u32, why: &str) -> Result<Question> {
        let mut question = self.question(id)?;
        if question.state == Standing::Open && !question.panel.is_empty() {
            (question.panel, question.closes_at) = (Vec::new(), self.closing_time(actor.now)?);
            self.log("ask", question.asked.task, format!("question {id} goes to the crew: {why}"));
            self.put(&path(id), question.clone());
        }
        Ok(question)
    }

    pub fn question(&self, id: u32) -> Result<Question> {
        match self.get::<Question>(&path(id))? {
            Some(question) => Ok(Question::clone(&question)),
            None => refuse!(Usage, "there is no question {id}", "see them: git artel questions"),
        }
    }

    pub fn open_questions(&self) -> Result<Vec<Question>> {
        self.get_or_default::<Register>(REGISTER)?
            .open
            .iter()
            .map(|id| self.question(*id))
            .collect()
    }

    /// Questions are numbered from 1 to this.
    pub fn last_question(&self) -> Result<u32> {
        Ok(self.get_or_default::<Register>(REGISTER)?.last)
    }

    /// The question, if the actor may vote on it.
    pub fn votable(&self, actor: Actor, id: u32) -> Result<Question> {
        let (question, name) = (self.question(id)?, actor.name);
        let is_on_panel = question.panel.contains(name);
        if !is_on_panel {
            self.require(actor, Power::Speak, "vote")?;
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

    /// Records the seal of a ballot that is on the voter's ref, and closes the question if it can.
    pub fn vote(&mut self, actor: Actor, id: u32, seal: &Seal, open: Opener) -> Result<Question> {
        let mut question = self.votable(actor, id)?;
        question.seals.insert(actor.name.clone(), seal.clone());
        self.log("vote", question.asked.task, format!("a sealed ballot on question {id}"));
        self.count(actor, question, open)
    }

    /// Closes the questions whose time is up.
    pub fn close_overdue(&mut self, actor: Actor, open: Opener) -> Result<Vec<Question>> {
        self.overdue(actor.now)?
            .into_iter()
            .map(|question| self.count(actor, question, open))
            .collect()
    }

    pub fn overdue(&self, now: Timestamp) -> Result<Vec<Question>> {
        Ok(self
            .open_questions()?
            .into_iter()
            .filter(|question| question.closes_at <= now)
            .collect())
    }

    fn count(&mut self, actor: Actor, mut question: Question, open: Opener) -> Result<Question> {
        let mut ballots = BTreeMap::new();
        for (voter, seal) in &question.seals {
            ballots.extend(open(voter, seal)?.map(|ballot| (voter.clone(), ballot)));
        }
        let agreed =
            question.asked.options.iter().find(|option| is_agreed(&ballots, option)).cloned();
        if agreed.is_some() || question.seals.len() >= VOTERS || question.closes_at <= actor.now {
            question.state = if agreed.is_some() { Standing::Decided } else { Standing::Default };
            question.decision = agreed.or(Some(question.asked.default.clone()));
            question.ballots = ballots;
            let (id, result) = (question.id, question.result());
            self.update(REGISTER, |register: &mut Register| register.open.remove(&id))?;
            self.log_first("settle", question.asked.task, format!("question {id}: {result}"));
            let reasons: String = question
                .ballots
                .iter()
                .map(|(voter, ballot)| {
                    format!("\n{voter}, for {}: {}", ballot.option, ballot.reason)
                })
                .collect();
            self.tell(
                actor,
                &question.by,
                format!("Question {id}, {result}\nYou asked: {}{reasons}", question.asked.text),
            )?;
        }
        self.put(&path(question.id), question.clone());
        Ok(question)
    }
}
