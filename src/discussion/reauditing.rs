//! The operation by which a second opinion turns to the next change that its task hands in.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    holding::held_task,
    state::{self, Discussion, Phase, ROUNDS},
    steering::enter,
    subject::{Code, Subject},
};
use crate::{
    board::{
        Board,
        actor::Actor,
        card::Submission,
        difference::{Changed, Difference},
        ids::Name,
        journal::Verb,
        operation::{Operation, Replay},
    },
    refuse,
};
use anyhow::Result;

/// Has a second opinion audit what its task has handed in since, in place of the earlier change. Anyone
/// may. If the audits of the earlier change were not all in, they are void, and no round is spent.
#[derive(Clone)]
pub struct Reaudit<'a> {
    pub slug: &'a Name,
    pub subject: &'a Subject,
}

impl Operation for Reaudit<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let Reaudit { slug, subject } = self;
        let mut discussion = board.discussions().get(slug)?;
        let (Some(card), Some(old), Some(new)) =
            (held_task(board, &discussion)?, discussion.code(), &subject.code)
        else {
            return Ok(());
        };
        let is_handed_in = |it: &&Submission| card.state.is_handed_in() && it.commit == new.commit;
        let Some(submission) = card.submission.as_ref().filter(is_handed_in) else { return Ok(()) };
        if !matches!(discussion.phase, Phase::Audit | Phase::Revise)
            || old.task != new.task
            || old.commit == new.commit
        {
            return Ok(());
        }
        discussion.require_another_change(new)?;
        discussion.subject = Some(subject.clone());
        discussion.authors.insert(submission.proof.by.clone());
        enter(board, actor, &mut discussion, Phase::Audit)?;
        let round = format!("{slug}: round {} of {ROUNDS}", discussion.round());
        board.records_mut().log_first(Verb::Revise, None, round);
        state::save(board, &discussion);
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: Some(old), new }) = state::changed(diff)?
            && let Some(subject) = new.subject.as_ref().filter(|_| old.subject != new.subject)
            && old.hold.is_some()
        {
            let slug = &old.slug;
            replay.attempt(format!("have {slug} audit again"), Reaudit { slug, subject });
        }
        Ok(())
    }
}

impl Discussion {
    /// Refuses the change that the last round spoke against, whichever commit carries it.
    pub fn require_another_change(&self, new: &Code) -> Result<()> {
        let (slug, is_same) = (&self.slug, self.code().is_some_and(|it| it.listing == new.listing));
        if is_same && self.objects() && matches!(self.phase, Phase::Revise | Phase::Decide) {
            refuse!(
                Refused,
                "this is the same change that the second opinion {slug} turned down",
                "make the fixes that it names, commit, and submit again; read them: git artel discuss show {slug}"
            );
        }
        Ok(())
    }
}
