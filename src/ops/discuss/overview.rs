//! `discuss show` and `discuss list` report where discussions stand. They reveal only what closed
//! phases produced, and never who wrote it.

use crate::{
    board::ids::{Name, TaskId},
    discussion::{
        candidate::{self, Candidate},
        decision::Decision,
        finding::Finding,
        holding::held_task,
        places::Expiry,
        state::{Block, Discussion, Phase},
    },
    ops::{Context, read::RowLimit},
};
use anyhow::Result;
use serde::Serialize;
use std::{cmp::Reverse, collections::BTreeMap};

/// Where a discussion stands.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub slug: Name,
    pub phase: Phase,
    /// For a second opinion, which round of audits it is in.
    pub round: Option<usize>,
    pub handed_in: usize,
    pub waits_on: Vec<Waiting>,
    /// Why the spec must change.
    pub stuck: Option<&'static str>,
    pub chosen: Option<String>,
    pub revisit_when: Option<String>,
    /// Why it was closed.
    pub closed: Option<String>,
    /// The task that it keeps from landing.
    pub holds: Option<TaskId>,
    pub command: String,
}

#[derive(Debug, Serialize)]
pub struct Waiting {
    /// `None` for a free place, which anyone may take.
    pub who: Option<Name>,
    pub angle: Option<Name>,
}

#[derive(Debug, Serialize)]
pub struct Overview {
    #[serde(flatten)]
    pub summary: Summary,
    pub angles: Vec<Name>,
    pub options: Vec<Choice>,
    pub decision: Option<Decision>,
}

/// One option of a discussion, with what the audits found.
#[derive(Debug, Serialize)]
pub struct Choice {
    pub name: String,
    pub title: String,
    pub group: Option<String>,
    pub candidate: Option<Candidate>,
    pub audits: BTreeMap<Name, Finding>,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Serialize)]
pub struct Discussions {
    pub discussions: Vec<Summary>,
    pub omitted: usize,
}

impl Summary {
    pub(super) fn of(cx: &Context, discussion: &Discussion) -> Result<Summary> {
        let (phase, expiry) =
            (discussion.phase, Expiry::at(&cx.store.board()?, cx.store.clock.now())?);
        let reserved =
            discussion.places.iter().filter(|place| place.seal.is_none() && expiry.keeps(place));
        let mut waits_on = Vec::from_iter(
            reserved
                .map(|place| Waiting { who: Some(place.by.clone()), angle: place.angle.clone() }),
        );
        let held = held_task(&cx.store.board()?, discussion)?;
        let decider = match phase {
            Phase::Revise if let Some(holder) = held.as_ref().and_then(|it| it.holder.clone()) => {
                waits_on.is_empty().then_some(holder)
            }
            Phase::Decide => Some(Name::owner()),
            Phase::Revise | Phase::Respec if waits_on.is_empty() => Some(discussion.by.clone()),
            _ => None,
        };
        match decider {
            Some(who) => waits_on.push(Waiting { who: Some(who), angle: None }),
            None => waits_on.extend(
                discussion.vacancies(expiry).into_iter().map(|angle| Waiting { who: None, angle }),
            ),
        }
        let decision = discussion.decision.as_ref().map(|paper| &paper.says);
        Ok(Summary {
            slug: discussion.slug.clone(),
            phase,
            round: discussion.subject.is_some().then(|| discussion.round()),
            handed_in: discussion.places.iter().filter(|place| place.seal.is_some()).count(),
            waits_on,
            stuck: (phase == Phase::Respec).then(|| discussion.dead_end()),
            chosen: decision.map(|says| candidate::name(says.chosen)),
            revisit_when: decision.map(|says| says.revisit_when.clone()),
            closed: (phase == Phase::Closed).then(|| discussion.why_closed().into()),
            holds: held.map(|card| card.id),
            command: discussion.next_command(),
        })
    }
}

impl Overview {
    pub(super) fn of(cx: &Context, discussion: &Discussion) -> Result<Overview> {
        let choice = |number: usize| {
            let candidate = discussion.candidates.get(number - 1).map(|paper| paper.says.clone());
            let direction = candidate.as_ref().map(|candidate| candidate.direction.clone());
            let group = discussion.groups().iter().find(|group| group.candidates.contains(&number));
            let findings = discussion.findings(number).into_iter();
            Choice {
                name: candidate::name(number),
                title: direction
                    .or(discussion.subject.as_ref().map(|subject| subject.title()))
                    .unwrap_or_default(),
                group: group.map(|group| group.name()),
                candidate,
                audits: findings
                    .map(|(angle, finding)| (angle.name.clone(), finding.clone()))
                    .collect(),
                blocks: discussion.blocks(number),
            }
        };
        Ok(Overview {
            summary: Summary::of(cx, discussion)?,
            angles: discussion.angles.iter().map(|angle| angle.name.clone()).collect(),
            options: (1..=discussion.options()).map(choice).collect(),
            decision: discussion.decision.as_ref().map(|paper| paper.says.clone()),
        })
    }
}

pub fn show(cx: &Context, slug: &Name) -> Result<Overview> {
    Overview::of(cx, &cx.store.board()?.discussions().get(slug)?)
}

/// Lists the open discussions before those that are over, each newest first.
pub fn list(cx: &Context, limit: RowLimit) -> Result<Discussions> {
    let board = cx.store.board()?;
    let mut found = board
        .discussions()
        .slugs()?
        .iter()
        .map(|slug| board.discussions().get(slug))
        .collect::<Result<Vec<_>>>()?;
    found.sort_by_key(|discussion| (discussion.phase.is_over(), Reverse(discussion.at)));
    let shown = found.iter().take(limit.rows()).map(|discussion| Summary::of(cx, discussion));
    let discussions = shown.collect::<Result<Vec<_>>>()?;
    Ok(Discussions { omitted: found.len() - discussions.len(), discussions })
}
