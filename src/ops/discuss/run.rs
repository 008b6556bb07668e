//! `discuss run` launches a fresh agent for each free place in a discussion, phase after phase,
//! until the discussion needs its author or the owner.
//!
//! All progress is on the board, so if the command is killed, running it again goes on from there.

use super::overview::Overview;
use crate::{
    board::{
        ids::{Name, listed, sha256},
        limits,
        refusal::Refusal,
    },
    discussion::{
        faults,
        places::Expiry,
        state::{Discussion, PROPOSERS, Phase},
        taking_part::Vacate,
    },
    ops::{
        Context,
        participants::{Asker, with_one_retry},
    },
    process::lock::Lock,
    refuse,
};
use anyhow::Result;
use std::{cell::Cell, path::PathBuf};

/// A participant, with its angle if it audits.
type Participant = (Name, Option<Name>);

/// The lock that is held while a discussion is being run.
pub(super) fn lock_path(cx: &Context, slug: &Name) -> PathBuf {
    cx.store.local().join("locks").join(format!("discuss-{}", &sha256(slug.as_str())[..16]))
}

/// Runs the discussion, and passes `show` a line as each phase starts.
pub fn run(cx: &Context, slug: &Name, show: impl Fn(&str)) -> Result<Overview> {
    let Some(_running) = Lock::try_take(&lock_path(cx, slug))? else {
        refuse!(
            Held,
            "{slug} is being run already",
            "see how far it is: git artel discuss show {slug}"
        );
    };
    cx.heartbeat().during(|| {
        loop {
            let discussion = cx.store.board()?.discussions().get(slug)?;
            let phase = discussion.phase;
            let needs_its_author = phase == Phase::Revise && discussion.code().is_some();
            if needs_its_author || phase.is_over() || matches!(phase, Phase::Respec | Phase::Decide)
            {
                return Overview::of(cx, &discussion);
            }
            let asker = cx.participants().asker("discuss", discussion.task())?;
            let expiry = Expiry::at(&cx.store.board()?, cx.store.clock.now())?;
            let participants = participants_needed(cx, &discussion, expiry)?;
            if participants.is_empty() {
                let holders = listed(
                    discussion
                        .places
                        .iter()
                        .filter(|place| place.seal.is_none())
                        .map(|place| &place.by),
                );
                refuse!(
                    Held,
                    "{slug} waits for {holders} to {phase}",
                    "run it again when they are in; a place reopens after stale_after"
                );
            }
            show(&format!("{phase}: launching {}", participants.len()));
            let results = cx.participants().run_in_parallel(&participants, |cx, angle| {
                run_participant(cx, &asker, slug, angle.as_ref()).or_else(|error| {
                    cx.act(Vacate { slug })?;
                    Err(error)
                })
            });
            if let Some(error) = results.into_iter().find_map(Result::err) {
                return Err(redacted_error(slug, phase, &error));
            }
        }
    })
}

/// The participants to launch for the free places of the present phase.
pub(super) fn participants_needed(
    cx: &Context,
    discussion: &Discussion,
    expiry: Expiry,
) -> Result<Vec<Participant>> {
    let roles: Vec<(String, Option<Name>)> = match discussion.phase {
        Phase::Propose => (1..=PROPOSERS).map(|nth| (format!("proposer-{nth}"), None)).collect(),
        Phase::Cluster => vec![("clusterer".into(), None)],
        Phase::Audit => {
            let angles = discussion.angles.iter().map(|angle| &angle.name);
            angles.map(|angle| (format!("auditor-{angle}"), Some(angle.clone()))).collect()
        }
        _ => vec![("reviser".into(), None)],
    };
    let mut participants = roles
        .into_iter()
        .map(|(role, angle)| Ok((cx.participants().name_for(&role)?, angle)))
        .collect::<Result<Vec<Participant>>>()?;
    let free = discussion
        .vacancies_for(expiry, |holder| participants.iter().any(|(name, _)| name == holder));
    participants.retain(|(name, angle)| free.contains(angle) && !discussion.has_handed_in(name));
    // If there are fewer places than participants, prefer those that already hold a place.
    participants.sort_by_key(|(name, _)| !discussion.places.iter().any(|place| place.by == *name));
    participants.truncate(free.len());
    Ok(participants)
}

/// Launches one participant, and hands in its answer. Its time limit is the length of its
/// reservation, which is renewed before the retry.
fn run_participant(cx: &Context, asker: &Asker, slug: &Name, angle: Option<&Name>) -> Result<()> {
    let brief = super::brief(cx, slug, angle)?;
    let (limit, is_retry) = (cx.store.board()?.config()?.stale_after, Cell::new(false));
    let ask = |text: &str| {
        if is_retry.replace(true) && super::brief(cx, slug, angle)?.brief != brief.brief {
            refuse!(Held, "{slug} changed while a participant was at work", "run it again");
        }
        asker.answer(cx, text, limit)
    };
    with_one_retry(&brief.brief, ask, |answer| match brief.phase {
        Phase::Revise => super::revise(cx, slug, Some(answer), None).map(drop),
        phase => {
            limits::DISCUSSION_FILE.filled(answer)?;
            super::hand_in(cx, slug, phase, angle, answer).map(drop)
        }
    })
}

/// The error that ends the run. Quotations from the answer are removed, since the answer must stay
/// sealed while the phase is open.
fn redacted_error(slug: &Name, phase: Phase, error: &anyhow::Error) -> anyhow::Error {
    let Refusal { kind, message, hint } = Refusal::of(error);
    let again = format!(
        "what was handed in is kept, and this goes on from there: git artel discuss run {slug}"
    );
    match faults::without_quotations(&message) {
        Some(faults) => {
            kind.because(format!("{slug} stopped at {phase}: after its retry, {faults}"), again)
        }
        None => kind
            .because(format!("{slug} stopped at {phase}: {message}"), format!("{hint}\n{again}")),
    }
}
