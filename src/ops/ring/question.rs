//! `ask`, `vote` and `questions`.

use crate::{
    board::{
        Board,
        ids::Name,
        journal::Verb,
        limits,
        sealed::{Envelope, Seal},
    },
    ops::{Context, read::rows},
    ring::{
        question::{Asked, Ballot, Question},
        voting::{Ask, CloseOverdue, Vote},
    },
};
use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};

/// Newest first.
#[derive(Debug, Serialize)]
pub struct Questions {
    pub questions: Vec<Question>,
    pub omitted: usize,
}

/// Stores a record on `author`'s ref under a subject that says only `what` it is.
pub fn seal<T: Clone + Serialize + DeserializeOwned + 'static>(
    cx: &Context,
    author: &Name,
    verb: Verb,
    what: &str,
    content: T,
) -> Result<Seal> {
    let envelope = Envelope { salt: format!("{:032x}", fastrand::u128(..)), content };
    cx.store.sessions().write(author, |records| {
        records.log(verb, None, what);
        records.put_sealed(envelope.clone())
    })
}

fn open_ballot(cx: &Context, voter: &Name, seal: &Seal) -> Result<Option<Ballot>> {
    cx.store.sessions().records(voter)?.unseal(seal)
}

/// Writes nothing unless `board` has a question whose time is up.
pub(super) fn close_overdue_questions(cx: &Context, board: &Board) -> Result<Vec<Question>> {
    if board.questions().overdue(cx.store.clock.now())?.is_empty() {
        return Ok(Vec::new());
    }
    cx.act(CloseOverdue { open: &|voter, seal| open_ballot(cx, voter, seal) })
}

pub fn ask(cx: &Context, asked: &Asked) -> Result<Question> {
    match cx.participants().command() {
        Some(_) => super::panel::ask(cx, asked),
        None => cx.act(Ask { asked, panel: &[] }),
    }
}

pub fn vote(cx: &Context, id: u32, option: &str, reason: &str) -> Result<Question> {
    close_overdue_questions(cx, &cx.store.board()?)?;
    let option =
        cx.inspect(|board, actor| board.questions().votable(actor, id))?.asked.option(option)?;
    limits::TEXT.filled(reason)?;
    let seal = seal(
        cx,
        &cx.me,
        Verb::Vote,
        &format!("a sealed ballot on question {id}"),
        Ballot { option, reason: reason.into() },
    )?;
    cx.act(Vote { id, seal: &seal, open: &|voter, seal| open_ballot(cx, voter, seal) })
}

pub fn questions(cx: &Context, all: bool) -> Result<Questions> {
    // Reading must work where writing does not; the next tick closes them then.
    close_overdue_questions(cx, &cx.store.board()?).ok();
    let board = cx.store.board()?;
    let last = board.questions().last_id()?;
    let questions: Vec<_> = (1..=last)
        .rev()
        .take(rows(all))
        .map(|id| board.questions().get(id))
        .collect::<Result<_>>()?;
    Ok(Questions { omitted: last as usize - questions.len(), questions })
}
