//! Work that was handed in, and then escalated. The task is parked like any other, with no holder and
//! no submission, so that its files are free. What it had is kept aside until the owner answers.

use super::{
    Board,
    card::{Card, State, Suspended, Terms},
    claiming::send_back,
    crew::Role,
    format::Format,
    held_files::holders_of,
    ids::listed,
    sharing,
    submitting::require_allowed_files,
};
use anyhow::Result;

/// Parks a task until the owner answers.
pub fn suspend(board: &Board, card: &mut Card, reason: &str) -> Result<()> {
    let suspended = match (card.holder.clone(), card.submission.clone()) {
        // Format 1 kept nothing.
        (Some(holder), Some(submission))
            if card.state.is_handed_in() && board.format()? > Format::FIRST =>
        {
            Some(Suspended { state: card.state, holder, submission, terms: terms(board, card)? })
        }
        _ => card.suspended.take(),
    };
    card.remove_holder(State::Parked, Some(reason));
    (card.escalated, card.suspended) = (true, suspended);
    Ok(())
}

/// Ends a task's wait for the owner. Suspended work returns to its holder, as it was if that is still
/// safe, and any other task opens. `objection` is the reason to give if the work was overruled.
/// Returns why the work is not as it was, if that has another cause.
pub fn resume(board: &Board, card: &mut Card, objection: &str) -> Result<Option<String>> {
    (card.escalated, card.reason) = (false, None);
    let Some(Suspended { state, holder, submission, terms: earlier }) = card.suspended.take()
    else {
        card.reopen_if_parked();
        return Ok(None);
    };
    let resumed =
        Card { state, holder: Some(holder), submission: Some(submission), ..card.clone() };
    if let Some(obstacle) = obstacle(board, &resumed)? {
        let why = format!("its submission has lapsed, since {obstacle}; its commits are kept");
        card.reason = Some(if state == State::Rework { objection.into() } else { why.clone() });
        card.reopen_if_parked();
        return Ok(Some(why));
    }
    *card = resumed;
    if state == State::Rework {
        send_back(board, card, objection)?;
    } else if let Err(refusal) = require_allowed_files(board, card, &card.submitted()?.files) {
        send_back(board, card, &refusal.to_string())?;
        return Ok(Some(refusal.to_string()));
    } else if terms(board, card)? != earlier {
        card.void_verdict();
        return Ok(Some("its check, kind or scope has changed, so it needs a new verdict".into()));
    }
    Ok(None)
}

/// Sends handed-in work back because of a decision that is no review, and so counts no rejection.
/// Suspended work goes back when it resumes. Any other task stays as it is.
pub fn overrule(board: &Board, card: &mut Card, reason: &str) -> Result<()> {
    if let Some(suspended) = &mut card.suspended {
        suspended.state = State::Rework;
    }
    if card.state.is_handed_in() { send_back(board, card, reason) } else { Ok(()) }
}

fn terms(board: &Board, card: &Card) -> Result<Terms> {
    Ok(Terms {
        check: card.check.clone().or(board.config()?.check.clone()),
        extra_check: card.extra_check.clone(),
        kind: card.kind,
        scope: card.scope.clone(),
    })
}

/// Why the task cannot be held again as `resumed` has it.
fn obstacle(board: &Board, resumed: &Card) -> Result<Option<String>> {
    let (crew, commit) = (board.crew()?, &resumed.submitted()?.commit);
    let holder = resumed.holder.as_ref().and_then(|holder| crew.member(holder));
    let rivals = holders_of(board, resumed.id, &resumed.holds())?;
    Ok(Some(if holder.is_none_or(|member| member.role == Role::Observer) {
        format!("{} has left", listed(&resumed.holder))
    } else if !rivals.is_empty() {
        format!("task {} has taken its files", listed(rivals.iter().map(|card| card.id)))
    } else if !resumed.waits_for.is_empty() {
        format!("it now waits for task {}", listed(&resumed.waits_for))
    } else if resumed.work.as_ref().is_some_and(|work| work.commit != *commit) {
        "its branch changed after it was submitted".into()
    } else if sharing::withheld(board)?.contains(commit) {
        "it builds on commits that the owner has removed".into()
    } else {
        return Ok(None);
    }))
}
