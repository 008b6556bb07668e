//! The sentences that a rule writes for people to read: letters, a card's reason, and a discussion's
//! item in the owner's queue. A replay must write them in the same places, but not in the same words.
//! So a later version can reword a message and still accept the commits of an earlier one.

use crate::{
    board::{Board, card::Card, card_path, difference::Difference, operation::ANY_WORDS},
    ring::{
        mail::{Letter, is_letter},
        owner::{self, Item, QUEUE, Queue},
    },
};
use anyhow::Result;

/// Replaces each sentence that the replay wrote by the one that the commit has in its place.
pub(super) fn adopt(replayed: &mut Board, diff: &Difference) -> Result<()> {
    for path in replayed.changed_since(diff.old) {
        if is_letter(&path)
            && let (Some(ours), Some(theirs)) =
                (replayed.get::<Letter>(&path)?, diff.new.get::<Letter>(&path)?)
        {
            replayed
                .records_mut()
                .put(&path, Letter { body: theirs.body.clone(), ..Letter::clone(&ours) });
        }
    }
    for card in &diff.changed {
        let ours = replayed.card(card.old.id)?;
        let is_written = |reason: &String| {
            Some(reason) != card.old.reason.as_ref() || reason.contains(ANY_WORDS)
        };
        if ours.reason.as_ref().is_some_and(is_written) && card.new.reason.is_some() {
            let path = card_path(ours.id);
            replayed.records_mut().put(&path, Card { reason: card.new.reason.clone(), ..ours });
        }
    }
    if let Some(Item { id, text, discussion: Some(_), .. }) = owner::added_item(diff)? {
        replayed.records_mut().update(QUEUE, |queue: &mut Queue| {
            queue.items.last_mut().filter(|ours| ours.id == id).map(|ours| ours.text = text)
        })?;
    }
    Ok(())
}
