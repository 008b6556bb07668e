//! The rule for handing in work: which files a task may change, and what proof it brings.

use super::{
    Board,
    card::{Card, State, Submission, TaskKind, Work},
    crew::{Actor, Power},
    ids::{Oid, TaskId, listed},
    limits,
    scope::Matcher,
};
use crate::refuse;
use anyhow::Result;

impl Board {
    /// The task that the actor may submit under this id.
    pub fn submittable(&self, actor: Actor, id: TaskId) -> Result<Card> {
        self.require(actor, Power::Execute, "submit")?;
        let card = self.unfinished(id)?;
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

    /// Splits changed paths into the task's own files and registry files.
    pub fn sort_files(
        &self,
        paths: Vec<String>,
        asks_for_registries: bool,
    ) -> Result<(Vec<String>, Vec<String>)> {
        let registries = Matcher::new(&self.config()?.registries)?;
        let (shared, own): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| registries.covers(path));
        if !shared.is_empty() && !asks_for_registries {
            let shared = listed(&shared);
            refuse!(
                Refused,
                "the change touches registry files: {shared}",
                "take them out, or ask the coordinator for them: git artel submit --registries"
            );
        }
        Ok((own, shared))
    }

    /// Puts the task in the observer's queue, and voids any verdict. `note` is the proof's blob.
    pub fn submit(
        &mut self,
        actor: Actor,
        id: TaskId,
        submission: &Submission,
        note: Option<&Oid>,
    ) -> Result<Card> {
        let mut card = self.submittable(actor, id)?;
        submission.guards.as_deref().map(|guards| limits::TEXT.filled(guards)).transpose()?;
        self.fit(&card, &submission.files)?;
        card.state = State::Submitted;
        card.void_verdict();
        card.reason = None;
        card.work = Some(Work {
            commit: submission.commit.clone(),
            base: Some(submission.base.clone()),
            by: actor.name.clone(),
            snapshot: None,
        });
        card.submission = Some(submission.clone());
        card.notes.extend(note.cloned());
        self.refuse_overlap(&card)?;
        self.record("submit", card, Some(submission.commit.short()))
    }

    /// Refuses files that the task's scope or kind rules out, and any from whoever eased its kind.
    pub fn fit(&self, card: &Card, files: &[String]) -> Result<()> {
        card.require_kind_by_another()?;
        let id = card.id;
        let outside = |globs| {
            Matcher::new(globs).map(|matcher| {
                files.iter().filter(|file| !matcher.covers(file)).collect::<Vec<_>>()
            })
        };
        if !card.scope.is_empty()
            && let strays @ [_, ..] = &outside(&card.scope)?[..]
        {
            let strays = listed(strays);
            refuse!(
                Refused,
                "outside the scope of task {id}: {strays}",
                "take them out, or widen it: git artel scope {id} --add GLOB"
            );
        }
        let config = self.config()?;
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
}
