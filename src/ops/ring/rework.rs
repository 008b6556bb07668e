//! Tells a session of its tasks that wait in rework. `next` and the agents' hooks both do so. It is
//! not mail, since mail would come before the rework itself in `next`.

use crate::board::{
    Board,
    card::{Card, State},
    ids::Name,
    wanting::awaited,
};
use anyhow::Result;

/// The tasks that wait in rework for this session, apart from those that wait for files.
pub fn waiting_for(board: &Board, name: &Name) -> Result<Vec<Card>> {
    let mut cards = Vec::new();
    for card in board.in_state(State::Rework)? {
        if card.is_held_by(name) && awaited(board, &card)?.is_empty() {
            cards.push(card);
        }
    }
    Ok(cards)
}

/// One line about such a task. The reason comes last, since a long line may be cut.
pub fn notice(card: &Card) -> String {
    let (id, reason) = (card.id, card.reason.as_deref().unwrap_or_default());
    format!(
        "task {id} waits in rework for you (`git artel claim {id}`, once you have no other in hand): {reason}"
    )
}
