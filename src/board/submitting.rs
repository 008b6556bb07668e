//! The operation by which a holder hands in its work, and the checks on which files that work may change.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    card::{Card, State, Submission, TaskKind, Work},
    difference::Difference,
    format::Format,
    held_files::refuse_overlap,
    ids::{Oid, TaskId, listed},
    journal::Verb,
    limits,
    lock_files::is_free_for_all,
    operation::{Operation, Replay},
    scope::Matcher,
};
use crate::refuse;
use anyhow::Result;

/// Puts the actor's task in the observers' queue, and voids any earlier verdict.
#[derive(Clone)]
pub struct Submit<'a> {
    pub id: TaskId,
    pub submission: &'a Submission,
    /// The blob of the note that holds the executor's proof.
    pub note: Option<Oid>,
}

impl Operation for Submit<'_> {
    type Output = Card;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Card> {
        let Submit { id, submission, note } = self;
        let mut card = submittable(board, actor, id)?;
        actor.require_own_name(&submission.proof.by)?;
        submission.guards.as_deref().map(|guards| limits::TEXT.filled(guards)).transpose()?;
        require_allowed_files(board, &card, &submission.files)?;
        card.state = State::Submitted;
        card.void_verdict();
        card.reason = None;
        card.wants.clear();
        card.work = Some(Work {
            commit: submission.commit.clone(),
            // Format 1 did not record the base.
            base: (board.format()? > Format::FIRST).then(|| submission.base.clone()),
            by: actor.name.clone(),
            snapshot: None,
        });
        card.submission = Some(submission.clone());
        card.notes.extend(note);
        refuse_overlap(board, &card)?;
        board.record(Verb::Submit, card, Some(submission.commit.short()))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let is_new = |old: &Card, new: &Card| {
            old.submission != new.submission
                || (new.state == State::Submitted
                    && old.is_held_by(diff.by)
                    && old.scope == new.scope)
        };
        if let Some(card) = diff.card(is_new)
            && let Some(submission) = &card.new.submission
        {
            let id = card.old.id;
            replay.attempt(
                format!("submit task {id}"),
                Submit { id, submission, note: card.added_note() },
            );
        }
        Ok(())
    }
}

/// The task that the actor may submit under this id.
pub fn submittable(board: &Board, actor: Actor, id: TaskId) -> Result<Card> {
    actor.require(board, Power::Execute, "submit")?;
    let card = board.unfinished(id)?;
    let (state, name) = (card.state, actor.name);
    let why = card.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    match &card.holder {
        Some(holder) if holder == name => Ok(card),
        Some(holder) => refuse!(
            Held,
            "task {id} is now held by {holder}{why}",
            "your commits stay on your branch; take another task: git artel claim"
        ),
        None => refuse!(
            Refused,
            "task {id} is {state}, and {name} no longer holds it{why}",
            "your commits stay on your branch; run: git artel claim"
        ),
    }
}

/// Whether a change to registry files is meant: the caller gave `--registries`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegistryFiles {
    AskedFor,
    Unwanted,
}

/// Splits changed paths into the task's own files and registry files.
pub fn sort_files(
    board: &Board,
    paths: Vec<String>,
    registries: RegistryFiles,
) -> Result<(Vec<String>, Vec<String>)> {
    let is_registry = Matcher::new(&board.config()?.registries)?;
    let (shared, own): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| is_registry.covers(path));
    if !shared.is_empty() && registries == RegistryFiles::Unwanted {
        let shared = listed(&shared);
        refuse!(
            Refused,
            "the change touches registry files: {shared}",
            "take them out, or ask the coordinator for them: git artel submit --registries"
        );
    }
    Ok((own, shared))
}

/// Refuses files that the task's scope or kind rules out; no scope rules out a lock file. Refuses any
/// file if the holder itself chose a kind that needs less proof.
pub fn require_allowed_files(board: &Board, card: &Card, files: &[String]) -> Result<()> {
    card.require_kind_by_another()?;
    let id = card.id;
    let outside = |globs| {
        Matcher::new(globs)
            .map(|matcher| files.iter().filter(|file| !matcher.covers(file)).collect::<Vec<_>>())
    };
    let format = board.format()?;
    let mut strays = if card.scope.is_empty() { Vec::new() } else { outside(&card.scope)? };
    strays.retain(|file| !is_free_for_all(file, format));
    if !strays.is_empty() {
        let strays = listed(strays);
        refuse!(
            Refused,
            "outside the scope of task {id}: {strays}",
            "take them out, or widen it: git artel scope {id} --add GLOB"
        );
    }
    let config = board.config()?;
    if card.kind == TaskKind::Docs
        && let strays @ [_, ..] = &outside(&config.docs)?[..]
    {
        let strays = listed(strays);
        refuse!(
            Refused,
            "task {id} is a docs task, and these are not docs: {strays}",
            "take them out, or have the coordinator run: git artel edit {id} --kind feature"
        );
    }
    Ok(())
}
