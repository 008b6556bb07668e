//! Reads the subject of a second opinion from the repository: a design, a commit, or a task's work.

use crate::{
    board::{
        card::{Card, State, Work},
        ids::{Name, Oid, TaskId},
        index::IndexGroup,
        journal::Verb,
    },
    discussion::{
        state::{Discussion, Hold},
        steering::Opening,
        subject::{Code, Subject},
    },
    ops::Context,
    refuse,
    store::BOARD_REF,
};
use anyhow::Result;
use std::collections::BTreeSet;

pub enum Source {
    Design(String),
    Commit(String),
    Task(TaskId),
}

/// Gives an opening its subject, with the authors and the hold that follow from it.
pub(super) fn fill_in(cx: &Context, opening: &mut Opening, source: Source) -> Result<()> {
    let subject = match source {
        Source::Design(text) => {
            opening.authors.insert(cx.me.clone());
            Subject::design(&text)?
        }
        Source::Commit(revision) => {
            let id = cx.git().commit(&revision)?;
            let commit = cx.store.repo.commit(&id)?;
            opening.authors.extend(commit.author.parse().into_iter().chain([cx.me.clone()]));
            if let Some(card) = task_with(cx, &id)? {
                opening.authors.extend(authors_of(cx, &card)?);
                // Passing releases the whole task, so the whole task is audited.
                if !card.state.is_finished() && cx.git().contains(&work_of(cx, &card)?.0, &id)? {
                    return fill_in(cx, opening, Source::Task(card.id));
                }
            }
            let code = code(cx, None, id, commit.parents.into_iter().next())?;
            Subject { text: String::new(), code: Some(code) }
        }
        Source::Task(id) => {
            let card = cx.store.board()?.card(id)?;
            opening.authors.extend(authors_of(cx, &card)?);
            opening.hold = opening.hold.or((!card.state.is_finished()).then_some(Hold::Asked));
            of_task(cx, &card)?
        }
    };
    opening.subject = Some(subject);
    Ok(())
}

/// A task's whole change.
pub(super) fn of_task(cx: &Context, card: &Card) -> Result<Subject> {
    let (commit, base) = work_of(cx, card)?;
    Ok(Subject { text: brief_of(card), code: Some(code(cx, Some(card.id), commit, base)?) })
}

/// The task for which a commit was written.
fn task_with(cx: &Context, commit: &Oid) -> Result<Option<Card>> {
    let (board, repo) = (cx.store.board()?, &cx.store.repo);
    let landed = cx.target().status(&board)?.base;
    for card in board.cards(State::BY_INTEREST.into_iter().flat_map(IndexGroup::holding)) {
        let card = card?;
        let (tip, base) = match (&card.submission, &card.work) {
            _ if card.on_target.contains(commit) => return Ok(Some(card)),
            (Some(it), _) if card.state.is_finished() => (Some(it.commit.clone()), Some(&it.base)),
            (_, work) if card.state.is_held() || work.is_some() => {
                let saved = work.as_ref().map(|work| work.commit.clone());
                (cx.task_tip(&card)?.or(saved), landed.as_ref())
            }
            _ => continue,
        };
        let is_in = |tip: &Oid| repo.has(tip) && repo.contains(tip, commit).unwrap_or(false);
        if tip.as_ref().is_some_and(is_in) && !base.is_some_and(is_in) {
            return Ok(Some(card));
        }
    }
    Ok(None)
}

/// Each session that has worked on a task.
fn authors_of(cx: &Context, card: &Card) -> Result<BTreeSet<Name>> {
    let mut authors = BTreeSet::from_iter(card.holder.clone());
    authors.extend(card.work.as_ref().map(|work| work.by.clone()));
    for entry in cx.store.history(BOARD_REF)? {
        let entry = entry?;
        match entry.verb().filter(|_| entry.tasks.contains(&card.id)) {
            Some(Verb::Add) => break,
            Some(Verb::Claim | Verb::Submit) => authors.extend(entry.by.parse::<Name>()),
            _ => {}
        }
    }
    Ok(authors)
}

/// The subject after a revision. For code that is the whole change again, not just the fix.
pub(super) fn revised(
    cx: &Context,
    discussion: &Discussion,
    text: Option<&str>,
    commit: Option<&str>,
) -> Result<Subject> {
    let slug = &discussion.slug;
    let Some(old) = discussion.code() else {
        return match (text, commit) {
            (Some(text), None) => Subject::design(text),
            _ => refuse!(
                Usage,
                "{slug} is about a design",
                "give the whole new text: git artel discuss revise {slug} FILE"
            ),
        };
    };
    let card = old.task.map(|id| cx.store.board()?.card(id)).transpose()?;
    let (new, base) = match (commit, &card) {
        (Some(revision), _) => {
            let new = cx.git().commit(revision)?;
            let base = old.base.as_ref().map(|base| cx.git().merge_base(base, &new)).transpose()?;
            (new, base.flatten())
        }
        (None, Some(card)) => work_of(cx, card)?,
        (None, None) => (old.commit.clone(), old.base.clone()),
    };
    let note = text.map(|note| format!("A note on this revision:\n{note}"));
    if new == old.commit && note.is_none() {
        refuse!(
            Refused,
            "the code has not changed since the audits",
            "commit the fixes, then: git artel discuss revise {slug} --commit REV"
        );
    }
    let text = Vec::from_iter(card.as_ref().map(brief_of).into_iter().chain(note)).join("\n\n");
    Ok(Subject { text, code: Some(code(cx, old.task, new, base)?) })
}

fn brief_of(card: &Card) -> String {
    format!("The task: {}\n\n{}", card.title, card.body).trim_end().into()
}

/// The commit to review, and its base. That is the tip of the task's branch while the holder works
/// on it, and otherwise the submitted commit.
fn work_of(cx: &Context, card: &Card) -> Result<(Oid, Option<Oid>)> {
    let tip = cx.task_tip(card)?;
    let is_at_work = card.state.is_in_hand();
    match (&card.submission, tip.filter(|_| is_at_work)) {
        (_, Some(tip)) => {
            let target = cx.target().status(&cx.store.board()?)?;
            let tip = cx.removed().classify(&target, Some(card), &tip)?.own_tip()?;
            let base = target.fork_of(&cx.git(), &tip)?;
            Ok((tip, base))
        }
        (Some(submission), None) => Ok((submission.commit.clone(), Some(submission.base.clone()))),
        (None, None) if let Some(Work { commit, base: base @ Some(_), .. }) = &card.work => {
            Ok((commit.clone(), base.clone()))
        }
        (None, None) => {
            let id = card.id;
            refuse!(
                Refused,
                "task {id} has no commits to review",
                "wait for its submit, or give a plan with --design FILE"
            )
        }
    }
}

pub(super) fn code(
    cx: &Context,
    task: Option<TaskId>,
    commit: Oid,
    base: Option<Oid>,
) -> Result<Code> {
    // The diff goes onto the board, and so to the remote of a shared one.
    cx.store.remote().require_publishable(&commit)?;
    cx.store.pins().keep(&cx.me, &commit)?;
    let patch = cx.git().patch_for_review(base.as_ref(), &commit)?;
    Code::of(task, commit, base, &patch)
}
