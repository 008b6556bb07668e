//! The sentences that a rule writes for people to read: letters, a card's reasons, the board's own notes
//! on a card, and a discussion's item in the owner's queue. A replay must write them in the same places,
//! but not in the same words. So a later version can reword a message and still accept the commits of an
//! earlier one.

use crate::{
    board::{
        Board,
        card::Card,
        card_path,
        difference::{ChangedCard, Difference},
        ids::Name,
        operation::ANY_WORDS,
    },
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
        let reworded = reworded(ours.clone(), card);
        if reworded != ours {
            replayed.records_mut().put(&card_path(ours.id), reworded);
        }
    }
    if let Some(Item { id, text, discussion: Some(_), .. }) = owner::added_item(diff)? {
        replayed.records_mut().update(QUEUE, |queue: &mut Queue| {
            queue.items.last_mut().filter(|ours| ours.id == id).map(|ours| ours.text = text)
        })?;
    }
    Ok(())
}

/// The replay's card, with the commit's words in each place that the replay wrote.
fn reworded(mut ours: Card, ChangedCard { old, new }: &ChangedCard) -> Card {
    let is_written =
        |reason: &String| Some(reason) != old.reason.as_ref() || reason.contains(ANY_WORDS);
    if ours.reason.as_ref().is_some_and(is_written) && new.reason.is_some() {
        ours.reason = new.reason.clone();
    }
    if ours.sent_back != old.sent_back
        && let (Some(ours), Some(theirs)) = (&mut ours.sent_back, &new.sent_back)
    {
        ours.reason = theirs.reason.clone();
    }
    for (ours, theirs) in ours.remarks.iter_mut().zip(&new.remarks).skip(old.remarks.len()) {
        if ours.by == Name::board() {
            ours.text = theirs.text.clone();
        }
    }
    ours
}
