//! The property: on boards that random operations have led to, a receiver accepts every change that
//! an operation makes, and refuses it from everyone once something forged is added.

mod forgeries;
mod operations;

use super::*;
use crate::board::{journal::Verb, soundness};
use fastrand::Rng;
use std::collections::BTreeSet;
use strum::VariantArray;

const SEEDS: u64 = 12;
const STEPS: usize = 900;

/// The verbs of sessions' own refs, and of commits that are no single step from one board to another.
const NOT_OPERATIONS: &[Verb] = &[
    Verb::Init,
    Verb::Upgrade,
    Verb::Recover,
    Verb::Nudge,
    Verb::Vacancy,
    Verb::Alarm,
    Verb::Stall,
    Verb::Up,
    Verb::Send,
    Verb::Ack,
    Verb::Unite,
    Verb::Sign,
    Verb::Beat,
    Verb::Pin,
    Verb::Start,
];

#[test]
fn a_receiver_accepts_what_the_rules_make_and_refuses_it_with_anything_forged() {
    let (mut verbs, mut forged) =
        (BTreeSet::from_iter(NOT_OPERATIONS.iter().copied()), BTreeSet::new());
    for seed in 0..SEEDS {
        let (mut player, mut rng) = (operations::Player::new(seed), Rng::with_seed(seed));
        for step in 0..STEPS {
            let old = player.scene.board.clone();
            // `Scene::act` panics unless the receiver accepts the change.
            let Some(by) = player.try_something() else { continue };
            verbs.extend(player.scene.events.iter().map(|event| event.verb));
            let mut new = player.scene.clone();
            let (what, forge) = rng.choice(forgeries::ALL).unwrap();
            if forge(&mut new, &mut rng).is_some() {
                forged.insert(what);
                let paths = new.board.changed_since(&old);
                for signer in [by, "owner", "lead", "eye"] {
                    let verdict = check(&old, &new.board, &name(signer), &paths);
                    let journal = new.journal();
                    assert!(
                        verdict.is_err(),
                        "seed {seed}, step {step}: {signer} {what}, with {journal:?}"
                    );
                }
            }
            if rng.u8(..10) == 0 {
                player.scene.reopen();
            }
        }
        player.scene.reopen();
        let files =
            player.scene.tree.0.iter().map(|(path, text)| (path.clone(), text.clone().into()));
        let faults = soundness::examine(&player.scene.board, &files.collect()).unwrap().faults;
        assert!(faults.is_empty(), "seed {seed}: {faults:?}");
    }
    let unseen = Vec::from_iter(Verb::VARIANTS.iter().filter(|verb| !verbs.contains(verb)));
    assert!(unseen.is_empty(), "no random operation logged {unseen:?}");
    assert_eq!(forged.len(), forgeries::ALL.len(), "only these were tried: {forged:?}");
}
