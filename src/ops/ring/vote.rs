//! `vote` casts a sealed ballot on a question. The ballot stays on the voter's own ref, and the board
//! holds only its hash until the question closes.

use crate::{
    board::{
        Board,
        ids::Name,
        journal::Verb,
        limits,
        sealed::{Envelope, Seal},
    },
    ops::Context,
    ring::{
        question::{Ballot, Question},
        voting::{CloseOverdue, Vote},
    },
};
use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};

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

/// Stores `content` on `author`'s ref, and returns its seal for the board. The commit's subject is
/// only `what`, so that the journal does not reveal the content.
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

/// Closes the questions whose time is up, and returns them. If `board` has none, nothing is
/// written.
pub(super) fn close_overdue_questions(cx: &Context, board: &Board) -> Result<Vec<Question>> {
    if board.questions().overdue(cx.store.clock.now())?.is_empty() {
        return Ok(Vec::new());
    }
    cx.act(CloseOverdue { open: &|voter, seal| open_ballot(cx, voter, seal) })
}
