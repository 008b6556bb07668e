//! `ask`, `vote` and `questions`.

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

pub fn ask(cx: &Context, asked: &Asked) -> Result<Question> {
    match cx.participants().command() {
        Some(_) => panel::ask(cx, asked),
        None => cx.act(Ask { asked, panel: &[] }),
    }
}

pub fn questions(cx: &Context, limit: RowLimit) -> Result<Questions> {
    // Reading must work where writing does not; the next tick closes them then.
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
