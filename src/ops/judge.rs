//! `waive` accepts a verification's findings, and `reject` sends the task back to its holder. Both
//! record the observer's decision in a note, and run no tests.

use super::{Context, task::Detail};
use crate::board::{
    card::Card,
    evidence::Waiver,
    ids::{BreakId, TaskId},
    judging::{Reject, Waive, judgeable},
    note::{Note, Step},
    verdict::Shortfall,
};
use anyhow::Result;
use serde::Serialize;

/// A task after `verify`, `waive` or `reject`.
#[derive(Debug, Serialize)]
pub struct Judged {
    #[serde(flatten)]
    pub detail: Detail,
    /// The outcome, in one line.
    pub result: String,
    #[serde(skip)]
    pub step: Step,
    #[serde(skip)]
    pub shortfall: Option<Shortfall>,
    /// The end of a red check's output, which stays off the board.
    #[serde(skip)]
    pub output: Option<String>,
}

impl Judged {
    pub(super) fn new(cx: &Context, step: Step, card: &Card, result: String) -> Result<Judged> {
        let shortfall = card.verdict.as_ref().and_then(|verdict| card.shortfall(verdict));
        Ok(Judged { detail: cx.tasks().detail(card)?, result, step, shortfall, output: None })
    }
}

pub fn waive(cx: &Context, id: TaskId, breaks: &[BreakId], reason: &str) -> Result<Judged> {
    let (seen, note) = begin(cx, Step::Waive, id)?;
    let waivers = breaks
        .iter()
        .map(|id| Waiver { id: id.clone(), by: cx.me.clone(), reason: reason.into() })
        .collect();
    let (card, result) =
        cx.act_noted(Note { waivers, ..note }, |note| Waive { seen: &seen, breaks, reason, note })?;
    Judged::new(cx, Step::Waive, &card, result)
}

pub fn reject(cx: &Context, id: TaskId, reason: &str) -> Result<Judged> {
    let (seen, note) = begin(cx, Step::Reject, id)?;
    let (card, result) = cx.act_noted(note, |note| Reject { seen: &seen, reason, note })?;
    Judged::new(cx, Step::Reject, &card, result)
}

/// Checks that this session may judge the task, and starts a note on its submission.
fn begin(cx: &Context, step: Step, id: TaskId) -> Result<(Card, Note)> {
    let card = cx.inspect(|board, actor| judgeable(board, actor, id, step.into_str()))?;
    let submission = card.submitted()?;
    let note = cx.tasks().new_note(step, vec![id], &submission.commit, &submission.base)?;
    Ok((card, note))
}
