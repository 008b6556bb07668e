//! Puts a question to a panel of three freshly launched agents, if `artel.launch` is set. The panel
//! runs in a detached process, the hidden verb `poll`, so that `ask` returns at once.

use super::vote::vote;
use crate::{
    board::span::Span,
    discussion::ballot,
    ops::{Context, participants::with_one_retry},
    process::job,
    refuse,
    ring::{
        question::{Asked, Question, VOTERS},
        voting::{Ask, DismissPanel},
    },
};
use anyhow::Result;
use std::cell::Cell;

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
    let board = cx.store.board()?;
    let question = board.questions().get(id)?;
    let asker = cx.participants().asker("vote", question.asked.task)?;
    let task = question.asked.task.map(|task| board.card(task)).transpose()?;
    let brief = ballot::brief(&question.asked, task.as_ref());
    let voters = question.panel.iter().filter(|voter| question.awaits(voter));
    let voters: Vec<_> = voters.map(|voter| (voter.clone(), ())).collect();
    // Stop the voters at nine tenths of the question's time, so that the crew can still vote before
    // the default applies.
    let window = question.closes_at.duration_since(question.at).unsigned_abs();
    let deadline = question.closes_at.checked_sub(window / 10)?;
    let results = cx.participants().run_in_parallel(&voters, |cx, ()| {
        let is_retry = Cell::new(false);
        with_one_retry(
            &brief,
            |brief| {
                // Two ballots can settle the question, and the third is then refused for no fault of its own.
                if is_retry.replace(true) && !cx.store.board()?.questions().get(id)?.awaits(&cx.me)
                {
                    refuse!(Nothing, "question {id} has closed", "see it: git artel questions");
                }
                asker.answer(cx, brief, Span::between(cx.store.clock.now(), deadline))
            },
            |answer| {
                let ballot = ballot::read(answer, &question.asked)?;
                vote(cx, id, &ballot.option, &ballot.reason).map(drop)
            },
        )
    });
    results.into_iter().collect()
}
