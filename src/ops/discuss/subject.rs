//! Reads the subject of a second opinion from the repository: a design, a commit, or a task's work.

use crate::{
    board::{
        card::Card,
        ids::{Name, Oid, TaskId},
    },
    discussion::{
        state::Discussion,
        subject::{Code, Subject},
    },
    ops::Context,
    refuse,
};
use anyhow::Result;
use std::collections::BTreeSet;

pub enum Source {
    Design(String),
    Commit(String),
    Task(TaskId),
}

/// The subject of a new discussion, and its authors.
pub(super) fn initial(cx: &Context, source: Source) -> Result<(Subject, BTreeSet<Name>)> {
    match source {
        Source::Design(text) => Ok((Subject::design(&text)?, [cx.me.clone()].into())),
        Source::Commit(revision) => {
            let id = cx.git().commit(&revision)?;
            let commit = cx.store.repo.commit(&id)?;
            let code = code(cx, None, id, commit.parents.into_iter().next())?;
            let authors = commit.author.parse().into_iter().chain([cx.me.clone()]);
            Ok((Subject { text: String::new(), code: Some(code) }, authors.collect()))
        }
        Source::Task(id) => {
            let card = cx.store.board()?.card(id)?;
            let (commit, base) = work_of(cx, &card)?;
            let subject =
                Subject { text: brief_of(&card), code: Some(code(cx, Some(id), commit, base)?) };
            Ok((subject, card.holder.into_iter().collect()))
        }
    }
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

fn code(cx: &Context, task: Option<TaskId>, commit: Oid, base: Option<Oid>) -> Result<Code> {
    // The diff goes onto the board, and so to the remote of a shared one.
    cx.store.remote().require_publishable(&commit)?;
    cx.store.pins().keep(&cx.me, &commit)?;
    let patch = cx.git().patch_for_review(base.as_ref(), &commit)?;
    Code::of(task, commit, base, &patch)
}
