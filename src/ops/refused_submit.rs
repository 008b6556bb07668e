//! Looks into a `submit` that was refused for the files that it changes.

use super::{Context, wanting::want_if_held};
use crate::board::{
    card::Submission,
    ids::{TaskId, listed},
    refusal::Refusal,
    scope::Glob,
    submitting::Submit,
};
use anyhow::{Error, Result};

/// Takes any error of previewing or applying [`Submit`], and returns the error to fail with. If the
/// task has no scope and its files are held, it first makes the task wait for them or give way.
pub fn follow_up(cx: &Context, id: TaskId, submission: &Submission, error: Error) -> Error {
    if !error.is::<Refusal>() {
        return error;
    }
    if let Ok(Some(refusal)) = for_renormalised_files(cx, id, submission, &error) {
        return refusal;
    }
    match cx.store.board().and_then(|board| board.card(id)) {
        Ok(card) if card.scope.is_empty() && card.is_held_by(&cx.me) => {
            let files = Vec::from_iter(submission.files.iter().map(|file| Glob::file(file)));
            want_if_held(cx, id, &files, error)
        }
        _ => error,
    }
}

/// A better refusal, if all that is in the way are files that `git add` took in although nobody had
/// touched them.
fn for_renormalised_files(
    cx: &Context,
    id: TaskId,
    submission: &Submission,
    error: &Error,
) -> Result<Option<Error>> {
    let strays = cx.worktrees().own()?.only_renormalised(&submission.base, &submission.commit)?;
    let mut without = submission.clone();
    without.files.retain(|file| !strays.contains(file));
    if strays.is_empty() || cx.preview(Submit { id, submission: &without, note: None }).is_err() {
        return Ok(None);
    }
    let Refusal { kind, message, .. } = Refusal::of(error);
    let (base, paths) =
        (submission.base.short(), shlex::try_join(strays.iter().map(AsRef::as_ref))?);
    Ok(Some(kind.because(
        format!("{message}; `git add` changed only the line endings or filtering of {}", listed(&strays)),
        format!(
            "undo that, and submit again: `git restore --staged --source {base} -- {paths} && git commit -m 'Leave untouched files as they were'`; the lasting cure is a commit of `git add --renormalize .` on the target"
        ),
    )))
}
