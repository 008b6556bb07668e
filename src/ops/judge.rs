//! `waive` accepts a verification's findings, and `reject` sends the task back to its holder. Both
//! record the observer's decision in a note, and run no tests.

use super::{Context, task::Detail};
use crate::board::{
    Board,
    card::{Card, SentBack},
    evidence::{BreakKind, Waiver},
    ids::{BreakId, TaskId},
    judging::{Reject, Waive, judgeable, rejectable},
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
    /// After `verify`, what the reviewer should know of the task's past.
    pub background: Vec<String>,
    /// Whether the verdict waits for the end of the observer's review.
    pub in_review: bool,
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
        let background = match step {
            Step::Verify if card.state.is_handed_in() => background(&cx.store.board()?, card)?,
            _ => Vec::new(),
        };
        let detail = cx.tasks().detail(card)?;
        Ok(Judged {
            detail,
            result,
            background,
            in_review: card.is_in_review(),
            step,
            shortfall,
            output: None,
        })
    }
}

/// What a reviewer must check beyond the tests: that the work answers the reason for which it was last
/// sent back, and follows each vote that overturned a default.
pub(super) fn background(board: &Board, card: &Card) -> Result<Vec<String>> {
    let round = |SentBack { times, reason }: &SentBack| {
        format!("this is round {} of its review; it was last sent back for: {reason}", times + 1)
    };
    let mut facts = Vec::from_iter(card.sent_back.as_ref().map(round));
    facts.extend(decisions(board, card, &facts)?);
    Ok(facts)
}

/// A fact for each vote that overturned a default of this task, unless one of `facts` has it.
pub(super) fn decisions(board: &Board, card: &Card, facts: &[String]) -> Result<Vec<String>> {
    let mut decisions = board.questions().overturnings(card)?;
    decisions.retain(|decision| !facts.iter().any(|fact| fact.contains(decision)));
    Ok(decisions.iter().map(|it| format!("the work must follow a vote: {it}")).collect())
}

/// Completes the beginnings of ids of breaks that observers supplied for this task.
pub fn supplied_break_ids(cx: &Context, id: TaskId, typed: &[BreakId]) -> Result<Vec<BreakId>> {
    let notes = cx.tasks().notes_of(&cx.store.board()?.card(id)?)?;
    let trials = notes.iter().flat_map(|note| &note.breaks);
    let known = trials.filter(|trial| trial.kind == BreakKind::Observer).map(|trial| &trial.id);
    typed.iter().map(|typed| typed.completed(known.clone())).collect()
}

pub fn waive(cx: &Context, id: TaskId, typed: &[BreakId], reason: &str) -> Result<Judged> {
    let seen = cx.inspect(|board, actor| judgeable(board, actor, id, "waive"))?;
    let note = note_on(cx, Step::Waive, &seen)?;
    let findings = || seen.verdict.iter().flat_map(|verdict| verdict.findings());
    let breaks: &Vec<_> =
        &typed.iter().map(|it| it.completed(findings())).collect::<Result<_>>()?;
    let waivers = breaks
        .iter()
        .map(|id| Waiver { id: id.clone(), by: cx.me.clone(), reason: reason.into() })
        .collect();
    let (card, result) =
        cx.act_noted(Note { waivers, ..note }, |note| Waive { seen: &seen, breaks, reason, note })?;
    Judged::new(cx, Step::Waive, &card, result)
}

pub fn reject(cx: &Context, id: TaskId, reason: &str) -> Result<Judged> {
    let seen = cx.inspect(|board, actor| rejectable(board, actor, id))?;
    let note = note_on(cx, Step::Reject, &seen)?;
    let (card, result) = cx.act_noted(note, |note| Reject { seen: &seen, reason, note })?;
    Judged::new(cx, Step::Reject, &card, result)
}

/// Starts a note on the task's submission.
fn note_on(cx: &Context, step: Step, card: &Card) -> Result<Note> {
    let submission = card.submitted()?;
    cx.tasks().new_note(step, vec![card.id], &submission.commit, &submission.base)
}
