//! The ring's rules, one at a time. The simulation plays them together.

mod budget;
mod goal;
mod health;
mod mail;
mod next;
mod owner;
mod pacing;
mod questions;
mod simulation;
mod takeover;
mod waits;
mod watch;

use super::{
    owner::Escalate,
    question::{Asked, Ballot, Question},
    voting::{Ask, CloseOverdue, Vote},
    watch::Silence,
};
use crate::board::{
    card::{State, Work},
    crew::Role,
    ids::TaskId,
    membership::Join,
    planning::Draft,
    records::Records,
    refusal::Kind,
    sealed::Envelope,
    span::Span,
    tests::{Scene, name, oid, refused, words},
};
use anyhow::Result;

pub(crate) const TASK: TaskId = TaskId(1);

/// The usual crew, with [`TASK`] in this state.
pub(crate) fn with_task(state: State) -> Scene {
    let mut scene = Scene::new();
    scene.task_in(state);
    scene
}

pub(crate) fn asked() -> Asked {
    Asked {
        text: "Which?".into(),
        options: words(&["a", "b", "c"]),
        default: "a".into(),
        undo_cost: "one commit".into(),
        task: None,
    }
}

/// Half an hour since beat 7.
fn silence(of: &str) -> Silence {
    Silence { name: name(of), beat: Some(oid(7)), length: Span::minutes(30) }
}

fn work() -> Work {
    Work { commit: oid(9), base: None, by: name("one"), snapshot: None }
}

/// Every ballot that a test can cast, as its voter's ref would hold it.
fn ballots() -> Records {
    let mut records = Records::default();
    asked().options.iter().for_each(|option| drop(records.put_sealed(envelope(option))));
    records
}

fn envelope(option: &str) -> Envelope<Ballot> {
    let content = Ballot { option: option.into(), reason: format!("{option} is best") };
    Envelope { salt: String::new(), content }
}

impl Scene {
    pub(crate) fn ask(&mut self, by: &str) -> Question {
        self.act(by, Ask { asked: &asked(), panel: &[] }).unwrap()
    }

    /// Votes on question 1.
    pub(crate) fn vote(&mut self, by: &str, option: &str) -> Result<Question> {
        let (seal, ballots) = (envelope(option).seal()?, ballots());
        self.act(by, Vote { id: 1, seal: &seal, open: &|_, seal| ballots.unseal(seal) })
    }

    /// `two` asks about [`TASK`] with the default `a`, and two voters choose `option`.
    fn decide_on_the_task(&mut self, option: &str) {
        self.act("two", Ask { asked: &Asked { task: Some(TASK), ..asked() }, panel: &[] }).unwrap();
        self.vote("eye", option).unwrap();
        self.vote("lead", option).unwrap();
    }

    pub(crate) fn close_overdue(&mut self, by: &str) -> Vec<Question> {
        let ballots = ballots();
        self.act(by, CloseOverdue { open: &|_, seal| ballots.unseal(seal) }).unwrap()
    }

    pub(crate) fn ask_the_owner(&mut self, by: &str, task: Option<TaskId>) -> Result<u32> {
        Ok(self.act(by, Escalate { text: "Deploy?", task, work: None })?.id)
    }

    /// What rules have mailed to `to`.
    fn letters(&self, to: &str) -> Vec<String> {
        let numbers = 1..=self.board.posted(&name(to)).unwrap();
        numbers.map(|number| self.board.letter(&name(to), number).unwrap().body).collect()
    }

    /// `ear` joins.
    fn add_an_observer(&mut self) {
        self.act("ear", Join { role: Some(Role::Observer), clone: None }).unwrap();
    }

    fn let_the_observer_stand_in(&mut self) {
        self.board.update_crew(|crew| crew.coordinator = Some(name("eye"))).unwrap();
    }
}
