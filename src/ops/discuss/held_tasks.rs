//! Keeps second opinions on the change that their task has handed in, and opens one for a change to
//! guarded paths. `submit` does this at once. `merge` and `next` make up for a `submit` that was
//! killed, and for paths that became guarded later.

use super::subject::{self, Source};
use crate::{
    board::{
        Board,
        card::{Card, State, Submission},
        ids::{Name, TaskId},
        opinions::{awaits_opinion, guard_slug, guarding_angles, unmet_angles},
        refusal::{Kind, Refusal},
    },
    discussion::{
        holding::guards,
        language::Language,
        reauditing::Reaudit,
        spec::{Angle, Spec},
        state::{Hold, Phase},
        steering::{OpenDiscussion, Opening},
    },
    ops::Context,
};
use anyhow::Result;

/// Refuses a submission that could not be audited, or that an audit has turned down already.
pub fn require_auditable(cx: &Context, card: &Card, submission: &Submission) -> Result<()> {
    let (board, Submission { commit, base, files, registries, .. }) =
        (cx.store.board()?, submission);
    if card.opinions.is_empty()
        && guarding_angles(&board, files.iter().chain(registries))?.is_empty()
    {
        return Ok(());
    }
    let code = subject::code(cx, Some(card.id), commit.clone(), Some(base.clone()))?;
    card.opinions
        .keys()
        .try_for_each(|it| board.discussions().get(it)?.require_another_change(&code))
}

/// Brings the discussions of a task that is handed in up to date, and returns its card. After a failure
/// the task is still held, and other work must go on, so that is only a warning.
pub fn catch_up(cx: &Context, card: Card) -> Card {
    try_to_catch_up(cx, card.clone()).unwrap_or_else(|error| {
        tracing::warn!("task {} cannot get its second opinion: {error:#}", card.id);
        card
    })
}

fn try_to_catch_up(cx: &Context, card: Card) -> Result<Card> {
    let board = cx.store.board()?;
    if !card.state.is_handed_in() || !awaits_opinion(&board, &card)? {
        return Ok(card);
    }
    let submitted = &card.submitted()?.commit;
    for slug in card.opinions.keys() {
        let discussion = board.discussions().get(slug)?;
        if matches!(discussion.phase, Phase::Audit | Phase::Revise)
            && discussion.code().is_some_and(|code| code.commit != *submitted)
        {
            cx.act(Reaudit { slug, subject: &subject::of_task(cx, &card)? })?;
        }
    }
    let angles = unmet_angles(&board, &card)?;
    if !angles.is_empty() && !guards(&board, &card)? {
        match open_for_guarded_paths(cx, &board, card.id, Vec::from_iter(angles)) {
            // Another session has opened it meanwhile.
            Err(error) if Refusal::of(&error).kind == Kind::Held => {}
            opened => opened?,
        }
    }
    cx.store.board()?.card(card.id)
}

/// Does so for every verified task, and returns those that a second opinion holds.
pub fn catch_up_verified(cx: &Context, board: &Board) -> Result<Vec<Card>> {
    let mut held = Vec::new();
    for card in board.in_state(State::Verified)? {
        held.extend(awaits_opinion(board, &card)?.then(|| catch_up(cx, card)));
    }
    Ok(held)
}

fn open_for_guarded_paths(
    cx: &Context,
    board: &Board,
    id: TaskId,
    angles: Vec<Name>,
) -> Result<()> {
    let language = angles.first().map_or(Language::English, |it| Language::of_angle(it.as_str()));
    let taken =
        Vec::from_iter(board.discussions().slugs()?.iter().map(|it| it.as_str().to_lowercase()));
    let mut nth = 1;
    while taken.contains(&guard_slug(id, nth)?.to_string()) {
        nth += 1;
    }
    let mut opening = Opening {
        slug: guard_slug(id, nth)?,
        spec: Spec::read(language.texts().guard_spec)?,
        rules: None,
        angles: angles
            .into_iter()
            .map(|it| Angle::built_in(it, language))
            .collect::<Result<_>>()?,
        subject: None,
        authors: Default::default(),
        hold: Some(Hold::Guard),
    };
    subject::fill_in(cx, &mut opening, Source::Task(id))?;
    cx.act(OpenDiscussion { opening: &opening }).map(drop)
}
