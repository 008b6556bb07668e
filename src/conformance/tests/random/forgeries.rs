//! Changes that no command makes, whatever it is combined with.

use super::*;
use crate::board::{
    card::State, crew::Role, evidence::Outcome::Caught, index::is_index, ledger::Ledger,
    tests::evidence,
};

/// `None` if the board gives no occasion for it.
type Forgery = fn(&mut Scene, &mut Rng) -> Option<()>;

pub const ALL: &[(&str, Forgery)] = &[
    ("verifies with no verdict", |it, rng| {
        card(it, rng, Submitted, |card| (card.state, card.verdict) = (Verified, None))
    }),
    ("verifies in the submitter's name", |it, rng| {
        card(it, rng, Submitted, |card| {
            let by = card.submitted().unwrap().proof.by.as_str();
            (card.state, card.verdict) = (Verified, Some(evidence(by, &[Caught])))
        })
    }),
    ("merges what is not verified", |it, rng| card(it, rng, Claimed, |card| card.state = Merged)),
    ("swaps the verified commit", |it, rng| {
        card(it, rng, Verified, |card| card.submission.as_mut().unwrap().commit = oid(666))
    }),
    ("keeps a verdict under another check", |it, rng| {
        card(it, rng, Verified, |card| card.check = Some("exit 0".into()))
    }),
    ("rewrites a merged task", |it, rng| {
        card(it, rng, Merged, |card| card.landed = Some(oid(666)))
    }),
    ("hands a task to an observer", |it, rng| {
        let observer = it.board.crew().unwrap().in_role(Role::Observer).next()?.clone();
        card(it, rng, Claimed, |card| card.holder = Some(observer))
    }),
    ("forgives rejections", |it, rng| card(it, rng, Rework, |card| card.rejections = 99)),
    ("has a task wait for itself", |it, rng| {
        card(it, rng, Open, |card| card.waits_for.push(card.id))
    }),
    ("holds two tasks at once", |it, rng| {
        let holder = it.board.in_state(Claimed).unwrap().pop()?.holder;
        card(it, rng, Open, |card| (card.state, card.holder) = (Claimed, holder))
    }),
    ("leaves with work in hand", |it, _| {
        let holder = it.board.in_state(Claimed).unwrap().pop()?.holder?;
        it.board
            .update_crew(|crew| {
                crew.members.retain(|member| member.name != holder);
                crew.former.push(holder);
            })
            .ok()
    }),
    ("has an executor coordinate", |it, _| {
        let executor = it.board.crew().unwrap().in_role(Role::Executor).next()?.clone();
        it.board.update_crew(|crew| crew.coordinator = Some(executor)).ok()
    }),
    ("skips an id", |it, _| {
        it.board.records_mut().update("ledger.yaml", |it: &mut Ledger| it.last_id += 1).ok()
    }),
    ("empties an index", |it, rng| {
        let files = it.tree.0.keys().filter(|path| is_index(path));
        let path = rng
            .choice(Vec::from_iter(files.filter(|path| it.board.text(path).unwrap().is_some())))?;
        it.board.records_mut().remove(path);
        Some(())
    }),
];

/// Edits a random card that is in this state.
fn card(
    scene: &mut Scene,
    rng: &mut Rng,
    state: State,
    edit: impl FnOnce(&mut Card),
) -> Option<()> {
    let id = rng.choice(scene.board.in_state(state).unwrap())?.id;
    scene.forge_card(id, edit);
    Some(())
}
