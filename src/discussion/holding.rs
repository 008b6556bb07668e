//! Keeps a task in step with the second opinion that holds it. Each change of the discussion's phase
//! passes through here, in the same commit.

use super::state::{Discussion, Hold, Phase, ROUNDS};
use crate::{
    board::{
        Board,
        actor::Actor,
        card::{Card, Interrupted, Opinion, State},
        ids::{Oid, listed},
        journal::Verb,
        opinions::unmet_angles,
        suspension::{overrule, resume, suspend},
    },
    refuse,
    ring::{mail::tell, owner},
};
use anyhow::Result;
use std::collections::BTreeSet;

/// The unfinished task that a discussion was opened to hold.
fn task_of(board: &Board, discussion: &Discussion) -> Result<Option<Card>> {
    let card = discussion.task().map(|id| board.card(id)).transpose()?;
    Ok(card.filter(|card| !card.state.is_finished()))
}

/// The task that a discussion holds now.
pub fn held_task(board: &Board, discussion: &Discussion) -> Result<Option<Card>> {
    Ok(task_of(board, discussion)?.filter(|card| card.opinions.contains_key(&discussion.slug)))
}

/// Refuses a hold on no unfinished task, and one for guarded paths that leaves out one of their angles.
pub(super) fn require_fit_to_hold(board: &Board, discussion: &Discussion) -> Result<()> {
    let Some(hold) = discussion.hold else { return Ok(()) };
    let Some(id) = discussion.task() else {
        refuse!(Usage, "only a second opinion on a task holds one", "open it with --task ID");
    };
    let card = board.unfinished(id)?;
    if hold == Hold::Guard {
        let angles = BTreeSet::from_iter(discussion.angles.iter().map(|it| it.name.clone()));
        if angles != unmet_angles(board, &card)? || guards(board, &card)? {
            refuse!(
                Held,
                "task {id} needs no further discussion with these angles for its guarded paths",
                "see where it stands: git artel show {id}"
            );
        }
    }
    Ok(())
}

/// Whether a discussion on its guarded paths holds the task.
pub fn guards(board: &Board, card: &Card) -> Result<bool> {
    for slug in card.opinions.keys() {
        if board.discussions().get(slug)?.hold == Some(Hold::Guard) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The commit that a task has handed in, even if it is parked for now.
fn handed_in(card: &Card) -> Option<&Oid> {
    let submission = card.submission.as_ref().filter(|_| card.state.is_handed_in());
    let suspended = card.suspended.as_ref().filter(|it| it.state.is_handed_in());
    submission.or(suspended.map(|it| &it.submission)).map(|submission| &submission.commit)
}

/// Whether the task has handed in another commit than the one that was audited.
fn has_moved_on(card: &Card, discussion: &Discussion) -> bool {
    handed_in(card).zip(discussion.code()).is_some_and(|(commit, code)| *commit != code.commit)
}

/// The phase that follows a round of audits, where `next` would follow if no task were held.
pub(super) fn after_audits(board: &Board, discussion: &Discussion, next: Phase) -> Result<Phase> {
    let Some(card) = held_task(board, discussion)? else { return Ok(next) };
    Ok(if has_moved_on(&card, discussion) && discussion.rounds.len() < ROUNDS {
        Phase::Revise
    } else if discussion.hold == Some(Hold::Guard) && !discussion.objects() {
        // The owner asked for the audit once and for all, and has nothing to decide.
        Phase::Closed
    } else {
        next
    })
}

/// Changes the task as the phase that the discussion has just entered calls for.
pub(super) fn follow_phase(board: &mut Board, actor: Actor, discussion: &Discussion) -> Result<()> {
    let Some(mut card) = task_of(board, discussion)? else { return Ok(()) };
    let (before, slug) = (card.clone(), &discussion.slug);
    let opinion = card.opinions.remove(slug);
    let is_current = !has_moved_on(&card, discussion);
    let is_passed = !discussion.objects() && is_current;
    let mut news = None;
    match discussion.phase {
        Phase::Revise if discussion.objects() && is_current => {
            let (state, reason) = (card.state, objection(discussion));
            overrule(board, &mut card, &reason)?;
            let sent_back =
                state.is_handed_in().then_some(Interrupted { state, round: card.round });
            card.opinions.insert(slug.clone(), Opinion::Against { sent_back });
            // `next` tells the holder of its rework, but not of findings on work that is in hand.
            news = sent_back.is_none().then_some(reason);
        }
        Phase::Decide if !is_passed => {
            card.opinions.insert(slug.clone(), Opinion::WithOwner);
            let reason = format!("after {ROUNDS} rounds, {}", objection(discussion));
            if !card.state.is_in_hand() {
                suspend(board, &mut card, &reason)?;
            }
            news = Some(format!("it waits for the owner, since {reason}"));
        }
        // The discussion has released the task before.
        Phase::Decided | Phase::Closed if opinion.is_none() => {}
        Phase::Closed if discussion.objects() => {
            let why = discussion.closed.as_deref().unwrap_or_default();
            let reason = format!("the owner closed {slug}, whose audits it did not pass: {why}");
            card.remove_holder(State::Parked, None);
            card.shelve(&reason);
            card.escalated &= is_asked_about(board, &card)?;
            news = Some(format!("it is parked, since {reason}"));
        }
        Phase::Decide | Phase::Decided | Phase::Closed => {
            release(board, &mut card, discussion, opinion)?;
            news = opinion.is_some_and(Opinion::objects).then(|| match card.state.is_in_hand() {
                true => format!("{slug} no longer holds it, so you may submit it as it is"),
                false => format!("{slug} no longer holds it, so it needs no rework"),
            });
        }
        Phase::Propose | Phase::Cluster | Phase::Audit | Phase::Revise | Phase::Respec => {
            card.opinions.insert(slug.clone(), Opinion::Awaited);
            if opinion == Some(Opinion::WithOwner) {
                end_wait_for_owner(board, &mut card)?;
            }
        }
    }
    if let (Some(news), Some(holder)) = (news, before.holder.as_ref().or(card.holder.as_ref()))
        && board.crew()?.member(holder).is_some()
    {
        tell(board, actor, holder, format!("Task {}: {news}", card.id))?;
    }
    if card.state != before.state {
        let verb = if card.state == State::Rework { Verb::Rework } else { Verb::Edit };
        board.log(verb, Some(card.id), format!("{} after the second opinion {slug}", card.state));
    }
    if card == before { Ok(()) } else { board.save(&card) }
}

/// Lets the task go on from where the discussion stopped it.
fn release(
    board: &Board,
    card: &mut Card,
    discussion: &Discussion,
    opinion: Option<Opinion>,
) -> Result<()> {
    if discussion.hold == Some(Hold::Guard) {
        card.cleared = discussion.code().map(|code| code.commit.clone());
    }
    match opinion {
        Some(Opinion::WithOwner) => end_wait_for_owner(board, card)?,
        Some(Opinion::Against { sent_back: Some(Interrupted { state, round }) })
            if (card.state, card.round) == (State::Rework, round)
                && !card.opinions.values().any(|other| other.objects()) =>
        {
            (card.state, card.reason) = (state, None);
        }
        _ => {}
    }
    Ok(())
}

fn end_wait_for_owner(board: &Board, card: &mut Card) -> Result<()> {
    let is_also_held = card.opinions.values().any(|other| *other == Opinion::WithOwner);
    if card.escalated && !is_also_held && !is_asked_about(board, card)? {
        resume(board, card, "it was overruled while it was parked; its notes say why")?;
    }
    Ok(())
}

/// Whether a question about the task is in the owner's queue.
fn is_asked_about(board: &Board, card: &Card) -> Result<bool> {
    Ok(owner::waiting(board)?.iter().any(|item| item.task == Some(card.id)))
}

/// What the audits hold against the change, for whoever reworks it.
fn objection(discussion: &Discussion) -> String {
    let (slug, blocks) = (&discussion.slug, discussion.blocks(1));
    let mut text = match blocks.is_empty() {
        true => format!("the second opinion {slug} asks for a revision"),
        false => format!("the second opinion {slug} has a hard block ({})", listed(&blocks)),
    };
    for (angle, finding) in discussion.findings(1) {
        let (angle, score, reasons) = (&angle.name, finding.score, finding.reasons.join(" "));
        text += &format!("\n{angle}, {score} of 10: {reasons}");
        finding.fixes.iter().for_each(|fix| text += &format!("\nfix: {fix}"));
    }
    text
}
