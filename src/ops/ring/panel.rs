//! Puts a question to a panel of three freshly launched agents, if `artel.launch` is set. The panel
//! runs in a detached process, the hidden verb `poll`, so that `ask` returns at once.

use super::vote::vote;
use crate::{
    board::span::Span,
    discussion::ballot,
    ops::{Context, participants::with_one_retry},
    process::job,
    ring::{
        question::{Asked, Question, VOTERS},
        voting::{Ask, DismissPanel},
    },
};
use anyhow::Result;

pub(super) fn ask(cx: &Context, asked: &Asked) -> Result<Question> {
    let panel = (1..=VOTERS)
        .map(|nth| cx.participants().name_for(&format!("voter-{nth}")))
        .collect::<Result<Vec<_>>>()?;
    let question = cx.act(Ask { asked, panel: &panel })?;
    let args = ["poll", &question.id.to_string(), "--as", cx.me.as_str()];
    match job::detach(&cx.store.repo.home(), &args) {
        Ok(()) => Ok(question),
        Err(error) => dismiss(cx, question.id, Some(error)),
    }
}

/// Launches the voters and collects their ballots. If they do not settle the question, for whatever
/// reason, it goes to the crew.
pub fn poll(cx: &Context, id: u32) -> Result<Question> {
    dismiss(cx, id, collect(cx, id).err())
}

fn dismiss(cx: &Context, id: u32, trouble: Option<anyhow::Error>) -> Result<Question> {
    // Only the first line goes on the board, since later ones may quote a sealed ballot.
    let why = trouble.map(|error| format!("{error:#}")).unwrap_or_default();
    let why = why.lines().next().unwrap_or("its voters did not settle it");
    cx.act(DismissPanel { id, why })
}

fn collect(cx: &Context, id: u32) -> Result<()> {
    let (launcher, board) = (cx.participants().launcher()?, cx.store.board()?);
    let question = board.questions().get(id)?;
    let task = question.asked.task.map(|task| board.card(task)).transpose()?;
    let brief = ballot::brief(&question.asked, task.as_ref());
    let voters = question.panel.iter().filter(|voter| question.awaits(voter));
    let voters: Vec<_> = voters.map(|voter| (voter.clone(), ())).collect();
    // Stop the voters at nine tenths of the question's time, so that the crew can still vote before
    // the default applies.
    let window = question.closes_at.duration_since(question.at).unsigned_abs();
    let deadline = question.closes_at.checked_sub(window / 10)?;
    let results = cx.participants().run_in_parallel(&voters, |cx, ()| {
        with_one_retry(
            &brief,
            |brief| launcher.answer(brief, Span::between(cx.store.clock.now(), deadline)),
            |answer| {
                let ballot = ballot::read(answer, &question.asked)?;
                vote(cx, id, &ballot.option, &ballot.reason).map(drop)
            },
        )
    });
    results.into_iter().collect()
}
