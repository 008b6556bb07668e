//! The `discuss` commands that change a discussion: opening it, reserving a place and getting its
//! brief (the participant's instructions), handing in an answer, revising and deciding. The rules
//! are in `crate::discussion`.

pub mod attending;
pub mod export;
pub mod held_tasks;
pub mod overview;
pub mod run;
pub mod subject;

use super::{
    Context,
    ring::{
        alarm::{Alarm, run_alarm},
        vote::seal,
    },
};
use crate::{
    board::{ids::Name, span::Span},
    discussion::{
        audit, brief,
        candidate::Candidate,
        closing::Revealed,
        clustering,
        deciding::{Close, Decide},
        places::Ticket,
        spec::{Angle, Clause, Spec},
        state::{Contribution, Discussion, Phase},
        steering::{OpenDiscussion, Opening, Respec, Revise, revisable},
        taking_part::{HandIn, Reserve, ticket_for},
    },
};
use anyhow::Result;
use overview::{Overview, Summary};
use serde::{Serialize, de::DeserializeOwned};
use subject::Source;

/// The result of `open` and `respec`, with the lines of the spec that audits will cite.
#[derive(Debug, Serialize)]
pub struct Opened {
    #[serde(flatten)]
    pub summary: Summary,
    pub spec: Vec<Clause>,
    pub angles: Vec<Angle>,
}

#[derive(Debug, Serialize)]
pub struct Brief {
    pub slug: Name,
    pub phase: Phase,
    pub angle: Option<Name>,
    pub brief: String,
    /// How long the participant's place stays reserved; `None` if none was reserved.
    pub reserved_for: Option<Span>,
    /// The command that hands the answer in.
    pub command: String,
}

#[derive(Debug, Serialize)]
pub struct HandedIn {
    #[serde(flatten)]
    pub summary: Summary,
    /// Whether the phase is still open, so that nobody can read the answer yet.
    pub sealed: bool,
}

/// Opens a discussion. With a `source`, it is a second opinion on that design or code.
pub fn open(cx: &Context, mut opening: Opening, source: Option<Source>) -> Result<Opened> {
    if let Some(source) = source {
        cx.store.remote().refresh()?;
        subject::fill_in(cx, &mut opening, source)?;
    }
    opened(cx, cx.act(OpenDiscussion { opening: &opening })?)
}

pub fn respec(cx: &Context, slug: &Name, spec: &Spec) -> Result<Opened> {
    opened(cx, cx.act(Respec { slug, spec })?)
}

fn opened(cx: &Context, discussion: Discussion) -> Result<Opened> {
    let summary = Summary::of(cx, &discussion)?;
    Ok(Opened { summary, spec: discussion.spec.lines, angles: discussion.angles })
}

/// Returns the brief for the present phase, and reserves a place in it for a session.
pub fn brief(cx: &Context, slug: &Name, angle: Option<&Name>) -> Result<Brief> {
    let ticket = cx.act(Reserve { slug, angle })?;
    let (phase, is_reserved) = (ticket.discussion.phase, !cx.me.is_owner());
    let option = match (&ticket.angle, ticket.discussion.code()) {
        (Some(angle), _) => format!(" --angle {angle}"),
        (None, Some(_)) => " --commit REV".into(),
        (None, None) => String::new(),
    };
    let name = if is_reserved { cx.me.as_str() } else { "NAME" };
    Ok(Brief {
        slug: slug.clone(),
        phase,
        brief: brief::of(&ticket)?,
        angle: ticket.angle,
        reserved_for: is_reserved.then_some(cx.store.board()?.config()?.stale_after),
        command: format!("git artel discuss {phase} {slug}{option} FILE --as {name}"),
    })
}

/// Checks a candidate, a clustering or an audit, seals it on its author's ref, and fills its place.
pub fn hand_in(
    cx: &Context,
    slug: &Name,
    phase: Phase,
    angle: Option<&Name>,
    text: &str,
) -> Result<HandedIn> {
    let ticket = cx.inspect(|board, actor| ticket_for(board, actor, slug, phase, angle))?;
    let discussion = &ticket.discussion;
    let after = match &ticket.angle {
        Some(angle) => seal_and_hand_in(
            cx,
            &ticket,
            text,
            audit::read(text, discussion, discussion.angle(angle)?)?,
        ),
        None if phase == Phase::Propose => {
            seal_and_hand_in(cx, &ticket, text, Candidate::read(text, &cx.me)?)
        }
        None => {
            let groups = clustering::read(text, discussion.candidates.len(), &cx.me)?;
            seal_and_hand_in(cx, &ticket, text, groups)
        }
    }?;
    if matches!(after.phase, Phase::Decide | Phase::Respec) {
        let notice =
            format!("the discussion {slug} waits for the owner: git artel discuss show {slug}");
        run_alarm(cx, Alarm::Notify, "discussion", &after.by, &notice)?
            .inspect(|trouble| tracing::warn!("{trouble}"));
    }
    Ok(HandedIn { sealed: after.phase == phase, summary: Summary::of(cx, &after)? })
}

fn seal_and_hand_in<T: Clone + Serialize + DeserializeOwned + 'static>(
    cx: &Context,
    ticket: &Ticket,
    text: &str,
    says: T,
) -> Result<Discussion> {
    let paper = Contribution { by: cx.me.clone(), text: text.into(), says };
    let seal = seal(cx, &cx.me, ticket.verb(), &ticket.subject(), paper)?;
    cx.act(HandIn {
        ticket,
        seal: &seal,
        reveal: &|full| Revealed::from_refs(full, &|name| cx.store.sessions().records(name)),
    })
}

/// Hands in a revision after the audits. `text` is the new design, or a note on the code, and
/// `commit` is the new code.
pub fn revise(
    cx: &Context,
    slug: &Name,
    text: Option<&str>,
    commit: Option<&str>,
) -> Result<HandedIn> {
    let before = cx.inspect(|board, actor| revisable(board, actor, slug))?;
    let subject = subject::revised(cx, &before, text, commit)?;
    let after = cx.act(Revise { slug, stage: before.stage, subject: &subject })?;
    Ok(HandedIn { sealed: false, summary: Summary::of(cx, &after)? })
}

/// Records the owner's decision, which ends the discussion.
pub fn decide(cx: &Context, decision: Decide) -> Result<Overview> {
    Overview::of(cx, &cx.act(decision)?)
}

/// Ends a discussion with nothing chosen.
pub fn close(cx: &Context, slug: &Name, reason: &str) -> Result<Overview> {
    Overview::of(cx, &cx.act(Close { slug, reason })?)
}
