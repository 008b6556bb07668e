//! The operations that steer a discussion as a whole: opening it, giving it a new subject, and starting
//! it again from a new spec.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    holding::{follow_phase, require_fit_to_hold},
    spec::{Angle, Spec},
    state,
    state::{Discussion, Hold, Phase, ROUNDS, lowercase},
    subject::Subject,
};
use crate::{
    board::{
        Board,
        actor::{Actor, Power},
        difference::{Changed, Difference},
        ids::{Name, TaskId},
        journal::Verb,
        operation::{Operation, Replay},
    },
    refuse,
    ring::{mail::tell, owner::queue_discussion},
};
use anyhow::Result;
use std::collections::BTreeSet;

const MOST_ANGLES: usize = 12;
/// An angle's name is part of a file's name and of a launched auditor's.
const ANGLE_BYTES: usize = 60;

#[derive(Clone, Debug)]
pub struct Opening {
    pub slug: Name,
    pub spec: Spec,
    pub rules: Option<String>,
    pub angles: Vec<Angle>,
    pub subject: Option<Subject>,
    /// Who wrote the subject.
    pub authors: BTreeSet<Name>,
    /// Set if it is to hold the task whose code is the subject.
    pub hold: Option<Hold>,
}

/// Opens a discussion. Anyone may, even without joining the crew.
#[derive(Clone)]
pub struct OpenDiscussion<'a> {
    pub opening: &'a Opening,
}

impl Operation for OpenDiscussion<'_> {
    type Output = Discussion;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Discussion> {
        let OpenDiscussion { opening } = self;
        let Opening { slug, spec, rules, angles, subject, authors, hold } = opening.clone();
        if slug.as_str().parse::<TaskId>().is_ok() {
            refuse!(
                Usage,
                "the slug {slug} would read as a task's id",
                "use a word, such as csv-import"
            );
        }
        if let Some(taken) =
            board.discussions().slugs()?.iter().find(|taken| lowercase(taken) == lowercase(&slug))
        {
            refuse!(
                Refused,
                "there is a discussion {taken} already",
                "choose another slug, or see it: git artel discuss show {taken}"
            );
        }
        let names: BTreeSet<String> = angles.iter().map(|angle| lowercase(&angle.name)).collect();
        if names.len() != angles.len()
            || names.len() > MOST_ANGLES
            || names.iter().any(|name| name.len() > ANGLE_BYTES)
        {
            refuse!(
                Usage,
                "a discussion takes up to {MOST_ANGLES} angles, with names that differ and have up to {ANGLE_BYTES} bytes",
                "give each once, as --angle NAME=CHECKLIST"
            );
        }
        let discussion = Discussion {
            slug,
            by: actor.name.clone(),
            at: actor.now,
            phase: first_phase(subject.as_ref()),
            stage: 0,
            spec,
            rules,
            angles,
            subject,
            authors,
            places: Vec::new(),
            outdated: BTreeSet::new(),
            candidates: Vec::new(),
            clustering: None,
            rounds: Vec::new(),
            decision: None,
            hold,
            closed: None,
        };
        require_fit_to_hold(board, &discussion)?;
        board.log(
            Verb::Discuss,
            None,
            format!("{}: open, to {}", discussion.slug, discussion.phase),
        );
        follow_phase(board, actor, &discussion)?;
        state::save(board, &discussion);
        Ok(discussion)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: None, new }) = state::changed(diff)? {
            let Discussion { slug, spec, rules, angles, subject, authors, at, hold, .. } =
                Discussion::clone(&new);
            let what = format!("open the discussion {slug}");
            let opening = &Opening { slug, spec, rules, angles, subject, authors, hold };
            replay.attempt_at(at, what, OpenDiscussion { opening });
        }
        Ok(())
    }
}

/// Replaces the subject of a second opinion, and opens the next round of audits.
#[derive(Clone)]
pub struct Revise<'a> {
    pub slug: &'a Name,
    /// The discussion's `stage` when the revision was begun.
    pub stage: u32,
    pub subject: &'a Subject,
}

impl Operation for Revise<'_> {
    type Output = Discussion;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Discussion> {
        let Revise { slug, stage, subject } = self;
        let mut discussion = revisable(board, actor, slug)?;
        if discussion.stage != stage || discussion.outdated.contains(actor.name) {
            refuse!(
                Refused,
                "{slug} has changed since this revision was begun",
                "take a new brief: git artel discuss brief {slug}"
            );
        }
        if discussion.subject.as_ref() == Some(subject) {
            refuse!(
                Refused,
                "the revision changes nothing, and would only spend a round",
                "make the smallest fixes that the audits name, or leave it to the owner"
            );
        }
        discussion.subject = Some(subject.clone());
        discussion.authors.insert(actor.name.clone());
        enter(board, actor, &mut discussion, Phase::Audit)?;
        board.records_mut().log_first(
            Verb::Revise,
            None,
            format!("{slug}: round {} of {ROUNDS}", discussion.round()),
        );
        state::save(board, &discussion);
        Ok(discussion)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: Some(old), new }) = state::changed(diff)?
            && let Some(subject) = new.subject.as_ref().filter(|_| old.subject != new.subject)
        {
            let slug = &old.slug;
            replay.attempt(format!("revise {slug}"), Revise { slug, stage: old.stage, subject });
        }
        Ok(())
    }
}

/// Starts a discussion again from a new spec. Only the owner may throw away work that could still
/// be decided on.
#[derive(Clone)]
pub struct Respec<'a> {
    pub slug: &'a Name,
    pub spec: &'a Spec,
}

impl Operation for Respec<'_> {
    type Output = Discussion;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Discussion> {
        let Respec { slug, spec } = self;
        let mut discussion = board.discussions().get(slug)?;
        let is_untouched = discussion.candidates.is_empty()
            && discussion.rounds.is_empty()
            && discussion.places.iter().all(|place| place.seal.is_none());
        match discussion.phase {
            phase @ (Phase::Decided | Phase::Closed) => refuse!(
                Refused,
                "{slug} is {phase}",
                "open a new one: git artel discuss open SLUG --spec FILE"
            ),
            _ if discussion.hold == Some(Hold::Guard) => {
                actor.require(board, Power::Own, "change the spec for guarded paths")?;
            }
            phase if phase != Phase::Respec && !is_untouched => {
                actor.require(
                    board,
                    Power::Own,
                    "change the spec of a discussion that is under way",
                )?;
            }
            _ if *actor.name != discussion.by => {
                actor.require(board, Power::Coordinate, "change another's spec")?
            }
            _ => {}
        }
        let mut spec = spec.clone();
        for line in &mut spec.lines {
            line.forbids |=
                discussion.spec.lines.iter().any(|old| old.forbids && old.text == line.text);
        }
        if spec.lines == discussion.spec.lines {
            refuse!(
                Refused,
                "the new spec says the same as the old",
                "change the lines that led here: git artel discuss show {slug}"
            );
        }
        (discussion.spec, discussion.clustering) = (spec, None);
        discussion.candidates.clear();
        discussion.rounds.clear();
        let phase = first_phase(discussion.subject.as_ref());
        if phase == Phase::Propose {
            discussion.authors.clear();
        }
        board.log(Verb::Respec, None, format!("{slug}: a new spec, to {phase}"));
        enter(board, actor, &mut discussion, phase)?;
        state::save(board, &discussion);
        Ok(discussion)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: Some(old), new }) = state::changed(diff)?
            && old.spec != new.spec
        {
            let slug = &old.slug;
            replay.attempt(format!("change the spec of {slug}"), Respec { slug, spec: &new.spec });
        }
        Ok(())
    }
}

/// The discussion, if the actor may revise its subject now.
pub fn revisable(board: &Board, actor: Actor, slug: &Name) -> Result<Discussion> {
    let discussion = board.discussions().get(slug)?;
    if discussion.subject.is_none() {
        let next = discussion.next_command();
        refuse!(
            Refused,
            "{slug} weighs several directions, and a candidate is never revised",
            "it waits for: {next}"
        );
    }
    // A subject that has passed its audits may still be revised, while a round is left.
    if discussion.phase != Phase::Decide || discussion.rounds.len() >= ROUNDS {
        discussion.expect(Phase::Revise)?;
    }
    discussion.check_eligible(actor.name, Phase::Revise)?;
    Ok(discussion)
}

/// Moves a discussion to a phase, updates the owner's queue and the task that it holds, and mails the
/// news to whoever opened it.
pub(super) fn enter(
    board: &mut Board,
    actor: Actor,
    discussion: &mut Discussion,
    phase: Phase,
) -> Result<()> {
    let briefed = discussion.places.drain(..).filter(|place| place.seal.is_none());
    discussion.outdated.extend(briefed.map(|place| place.by).filter(|name| name != actor.name));
    if phase == Phase::Decide || phase == Phase::Closed {
        discussion.outdated.clear();
    }
    (discussion.phase, discussion.stage) = (phase, discussion.stage + 1);
    let (slug, next) = (&discussion.slug, discussion.next_command());
    let news = match phase {
        Phase::Decide if let Some(task) = discussion.task().filter(|_| discussion.objects()) => {
            Some(format!(
                "still objects to task {task} after {ROUNDS} rounds, and waits for the owner's decision"
            ))
        }
        // The task's holder hears of it, and nobody else has anything to do.
        Phase::Revise if discussion.hold.is_some() => None,
        Phase::Decided | Phase::Closed if discussion.hold == Some(Hold::Guard) => None,
        Phase::Closed => Some("is closed".into()),
        Phase::Decide => Some("waits for the owner's decision".into()),
        Phase::Respec => Some(format!("is stuck: {}", discussion.dead_end())),
        Phase::Revise => Some("needs a revision".into()),
        Phase::Decided => Some("is decided".into()),
        Phase::Propose | Phase::Cluster | Phase::Audit => None,
    };
    let news = news.map(|news: String| {
        format!("Discussion {slug} {news}.\nRead: git artel discuss show {slug}\nThen: {next}")
    });
    let is_owners = matches!(phase, Phase::Decide | Phase::Respec);
    queue_discussion(board, actor, slug, news.as_deref().filter(|_| is_owners))?;
    follow_phase(board, actor, discussion)?;
    match news {
        Some(news) if phase != Phase::Decide && board.crew()?.member(&discussion.by).is_some() => {
            tell(board, actor, &discussion.by, news)
        }
        _ => Ok(()),
    }
}

fn first_phase(subject: Option<&Subject>) -> Phase {
    if subject.is_some() { Phase::Audit } else { Phase::Propose }
}
