//! `ask` puts a question to a vote, and `questions` lists the questions with their results.

use super::{panel, vote::close_overdue_questions};
use crate::{
    ops::{Context, read::RowLimit},
    ring::{
        question::{Asked, Question},
        voting::Ask,
    },
};
use anyhow::Result;
use serde::Serialize;

/// Newest first.
#[derive(Debug, Serialize)]
pub struct Questions {
    pub questions: Vec<Question>,
    pub omitted: usize,
}

/// Asks a panel of launched agents if `artel.launch` is set, and otherwise the crew.
pub fn ask(cx: &Context, asked: &Asked) -> Result<Question> {
    match cx.participants().command() {
        Some(_) => panel::ask(cx, asked),
        None => cx.act(Ask { asked, panel: &[] }),
    }
}

pub fn questions(cx: &Context, limit: RowLimit) -> Result<Questions> {
    // Listing must work even where the board cannot be written. A later tick closes them then.
    close_overdue_questions(cx, &cx.store.board()?).ok();
    let board = cx.store.board()?;
    let last = board.questions().last_id()?;
    let questions: Vec<_> = (1..=last)
        .rev()
        .take(limit.rows())
        .map(|id| board.questions().get(id))
        .collect::<Result<_>>()?;
    Ok(Questions { omitted: last as usize - questions.len(), questions })
}
