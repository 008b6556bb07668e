//! `ask`, `vote` and `questions`.

use crate::{
    board::{
        Board,
        ids::Name,
        limits,
        sealed::{Envelope, Seal},
    },
    ops::{Context, read::rows},
    ring::question::{Asked, Ballot, Question},
};
use anyhow::Result;
use serde::Serialize;

/// Newest first.
#[derive(Debug, Serialize)]
pub struct Questions {
    pub questions: Vec<Question>,
    pub omitted: usize,
}

impl Context {
    /// Stores a record on `author`'s ref under a subject that says only `what` it is.
    pub fn seal<T: Clone + Serialize + 'static>(
        &self,
        author: &Name,
        operation: &str,
        what: &str,
        content: T,
    ) -> Result<Seal> {
        let envelope = Envelope { salt: format!("{:032x}", fastrand::u128(..)), content };
        self.store.write_session(author, |records| {
            records.log(operation, None, what);
            records.put_sealed(envelope.clone())
        })
    }

    fn open_ballot(&self, voter: &Name, seal: &Seal) -> Result<Option<Ballot>> {
        self.store.session(voter)?.unseal(seal)
    }

    /// Writes nothing unless `board` has a question whose time is up.
    pub(super) fn close_overdue_questions(&self, board: &Board) -> Result<Vec<Question>> {
        if board.overdue(self.store.clock.now())?.is_empty() {
            return Ok(Vec::new());
        }
        self.act(|board, actor| {
            board.close_overdue(actor, &|voter, seal| self.open_ballot(voter, seal))
        })
    }
}

pub fn ask(cx: &Context, asked: &Asked) -> Result<Question> {
    match cx.launch_command() {
        Some(_) => super::panel::ask(cx, asked),
        None => cx.act(|board, actor| board.ask(actor, asked)),
    }
}

pub fn vote(cx: &Context, id: u32, option: &str, reason: &str) -> Result<Question> {
    cx.close_overdue_questions(&cx.store.board()?)?;
    let option = cx.preview(|board, actor| board.votable(actor, id))?.asked.option(option)?;
    limits::TEXT.filled(reason)?;
    let seal = cx.seal(
        &cx.me,
        "vote",
        &format!("a sealed ballot on question {id}"),
        Ballot { option, reason: reason.into() },
    )?;
    cx.act(|board, actor| board.vote(actor, id, &seal, &|voter, seal| cx.open_ballot(voter, seal)))
}

pub fn questions(cx: &Context, all: bool) -> Result<Questions> {
    // Reading must work where writing does not; the next tick closes them then.
    cx.close_overdue_questions(&cx.store.board()?).ok();
    let board = cx.store.board()?;
    let last = board.last_question()?;
    let questions: Vec<_> =
        (1..=last).rev().take(rows(all)).map(|id| board.question(id)).collect::<Result<_>>()?;
    Ok(Questions { omitted: last as usize - questions.len(), questions })
}
