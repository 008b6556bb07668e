//! The operations that end a discussion: the owner chooses a candidate, or it is closed with none.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    candidate,
    clustering::resolve,
    decision::Decision,
    holding::held_task,
    state::{self, Contribution, Discussion, Phase},
    steering::enter,
};
use crate::{
    board::{
        Board,
        actor::{Actor, Power},
        difference::{Changed, Difference},
        ids::{Name, listed},
        journal::Verb,
        limits,
        operation::{Operation, Replay},
    },
    refuse,
};
use anyhow::Result;

/// Records the owner's decision. A hard-blocked candidate cannot be chosen, but the owner may accept
/// the blocks on the subject of a second opinion.
#[derive(Clone)]
pub struct Decide<'a> {
    pub slug: &'a Name,
    /// The decision's file.
    pub text: &'a str,
    pub choice: Option<&'a str>,
    pub accepts_risk: bool,
}

impl Operation for Decide<'_> {
    type Output = Discussion;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Discussion> {
        let Decide { slug, text, choice, accepts_risk } = self;
        let name = actor.name;
        if !name.is_owner() {
            refuse!(
                Refused,
                "only the owner may decide, not {name}",
                "it waits in the owner's queue and blocks no one; go on with other work"
            );
        }
        let mut discussion = board.discussions().get(slug)?;
        let (phase, next) = (discussion.phase, discussion.next_command());
        match phase {
            Phase::Decide | Phase::Revise => {}
            Phase::Decided | Phase::Closed => {
                refuse!(Refused, "{slug} is {phase}", "see it: git artel discuss show {slug}")
            }
            Phase::Respec => {
                let why = discussion.dead_end();
                refuse!(Refused, "nothing can be chosen in {slug}: {why}", "run: {next}")
            }
            _ => refuse!(
                Refused,
                "{slug} is at \"{phase}\", and the audits come first",
                "it waits for: {next}"
            ),
        }
        let chosen = discussion.chosen(choice)?;
        let risks: Vec<String> =
            discussion.blocks(chosen).iter().map(ToString::to_string).collect();
        let (option, blocks) = (candidate::name(chosen), risks.join("; "));
        match discussion.subject {
            _ if risks.is_empty() => {}
            None => refuse!(
                Refused,
                "{option} is hard-blocked, and cannot be chosen ({blocks})",
                "choose another; or, if the line is wrong: git artel discuss respec {slug} FILE"
            ),
            Some(_) if !accepts_risk => refuse!(
                Refused,
                "{option} is hard-blocked ({blocks})",
                "to take it as it is, with the risk on the record, add --accept-risk; to refuse it: git artel discuss close {slug} --reason TEXT"
            ),
            Some(_) => {}
        }
        let says = Decision::read(text, chosen, risks)?;
        board.log(Verb::Decide, None, format!("{slug}: {option}: {}", says.decision));
        discussion.decision = Some(Contribution { by: name.clone(), text: text.into(), says });
        enter(board, actor, &mut discussion, Phase::Decided)?;
        state::save(board, &discussion);
        Ok(discussion)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: Some(old), new }) = state::changed(diff)?
            && new.phase == Phase::Decided
        {
            let (slug, document) = (&old.slug, new.decision.as_ref());
            let choice = document.map(|document| document.says.chosen.to_string());
            let (text, choice) =
                (document.map_or("", |document| &document.text), choice.as_deref());
            replay.attempt(
                format!("decide {slug}"),
                Decide { slug, text, choice, accepts_risk: true },
            );
        }
        Ok(())
    }
}

/// Ends a discussion with nothing chosen. Whoever opened it may, and so may the coordinator, unless it
/// holds a task.
#[derive(Clone)]
pub struct Close<'a> {
    pub slug: &'a Name,
    pub reason: &'a str,
}

impl Operation for Close<'_> {
    type Output = Discussion;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Discussion> {
        let Close { slug, reason } = self;
        let mut discussion = board.discussions().get(slug)?;
        let phase = discussion.phase;
        if phase.is_over() {
            refuse!(Refused, "{slug} is {phase}", "see it: git artel discuss show {slug}");
        }
        if let Some(card) = held_task(board, &discussion)? {
            actor.require(
                board,
                Power::Own,
                &format!("close {slug}, which holds task {}", card.id),
            )?;
        } else if *actor.name != discussion.by {
            actor.require(board, Power::Coordinate, "close another's discussion")?;
        }
        limits::TEXT.filled(reason)?;
        discussion.closed = Some(reason.into());
        board.log(Verb::Close, None, format!("{slug}: {reason}"));
        enter(board, actor, &mut discussion, Phase::Closed)?;
        state::save(board, &discussion);
        Ok(discussion)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: Some(old), new }) = state::changed(diff)?
            && let Some(reason) = new.closed.as_deref().filter(|_| old.closed.is_none())
        {
            replay.attempt(format!("close {}", old.slug), Close { slug: &old.slug, reason });
        }
        Ok(())
    }
}

impl Discussion {
    /// The number of the candidate that `choice` means. It may give a candidate's name or number,
    /// or the name of a group with one candidate.
    fn chosen(&self, choice: Option<&str>) -> Result<usize> {
        let (options, text) = (1..=self.options(), choice.unwrap_or_default());
        let numbers = text
            .trim()
            .parse()
            .map(|number| vec![number])
            .ok()
            .or_else(|| resolve(text, self.groups()));
        match numbers.as_deref() {
            Some([number]) if options.contains(number) => Ok(*number),
            None if self.subject.is_some() => Ok(1),
            _ => {
                let options = listed(options.map(candidate::name));
                refuse!(Usage, "--choose must name exactly one candidate", "give one of {options}")
            }
        }
    }
}
