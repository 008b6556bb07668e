//! The property: on boards that random operations have led to, a receiver accepts every change that
//! an operation makes, and refuses it from everyone once something forged is added.

mod forgeries;
mod operations;

use super::*;
use crate::board::{journal::Verb, soundness};
use fastrand::Rng;
use std::collections::BTreeSet;
use strum::VariantArray;

/// `ARTEL_BOARDS` asks for more.
const BOARDS: u64 = 4;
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
    Verb::Spend,
    Verb::Send,
    Verb::Ack,
    Verb::Unite,
    Verb::Sign,
    Verb::Beat,
    Verb::Pin,
    Verb::Start,
];

/// A random board hardly ever gets to these. `Scene::act` checks them in the tests of their rules.
const TOO_RARE: &[Verb] = &[Verb::Met, Verb::Yield];

#[test]
fn a_receiver_accepts_what_the_rules_make_and_refuses_it_with_anything_forged() {
    let (mut verbs, mut forged) =
        (BTreeSet::from_iter(NOT_OPERATIONS.iter().chain(TOO_RARE).copied()), BTreeSet::new());
    let mut garbled = 0;
    let boards = std::env::var("ARTEL_BOARDS").map_or(BOARDS, |count| count.parse().unwrap());
    for seed in 0..boards {
        let (mut player, mut rng) = (operations::Player::new(seed), Rng::with_seed(seed));
        for step in 0..STEPS {
            let old = player.scene.board.clone();
            // `Scene::act` panics unless the receiver accepts the change.
            let Some(by) = player.try_something() else { continue };
            verbs.extend(player.scene.events.iter().map(|event| event.verb));
            let mut new = player.scene.clone();
            let (what, forge) = rng.choice(forgeries::ALL).unwrap();
            if rng.bool() && forge(&mut new, &mut rng).is_some() {
                forged.insert(what);
                let paths = new.board.changed_since(&old);
                for signer in [by, rng.choice(["owner", "lead", "eye"]).unwrap()] {
                    let verdict = check(&old, &new.board, &name(signer), &paths);
                    let journal = new.journal();
                    assert!(
                        verdict.is_err(),
                        "seed {seed}, step {step}: {signer} {what}, with {journal:?}"
                    );
                }
            }
            if rng.u8(..10) == 0 {
                let paths = player.scene.board.changed_since(&old);
                player.scene.reopen();
                garbled +=
                    usize::from(is_refused_if_garbled(&old, &player.scene, by, &paths, &mut rng));
            }
        }
        player.scene.reopen();
        assert_eq!(faults(&player.scene), [""; 0], "seed {seed}");
    }
    assert!(garbled > 30, "only {garbled} garbled commits were refused");
    let unseen = Vec::from_iter(Verb::VARIANTS.iter().filter(|verb| !verbs.contains(verb)));
    assert!(unseen.is_empty(), "no random operation logged {unseen:?}");
    assert_eq!(forged.len(), forgeries::ALL.len(), "only these were tried: {forged:?}");
}

/// Changes one digit in a file that the last operation wrote. The result may be another honest
/// commit, such as one with a different title, but then the board must still be sound.
fn is_refused_if_garbled(
    old: &Board,
    new: &Scene,
    by: &str,
    paths: &[String],
    rng: &mut Rng,
) -> bool {
    let mut new = new.clone();
    let Some(text) = rng.choice(paths).and_then(|path| new.tree.0.get_mut(path)) else {
        return false;
    };
    let digits = Vec::from_iter(text.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at));
    let Some(at) = rng.choice(digits) else { return false };
    text.replace_range(at..=at, &rng.digit(10).to_string());
    new.reopen();
    let is_refused = check(old, &new.board, &name(by), paths).is_err();
    assert!(is_refused || faults(&new).is_empty(), "{:?}", faults(&new));
    is_refused
}

/// What `fsck` finds on a board that has just been reopened.
fn faults(scene: &Scene) -> Vec<String> {
    let files = scene.tree.0.iter().map(|(path, text)| (path.clone(), text.clone().into()));
    soundness::examine(&scene.board, &files.collect()).unwrap().faults
}
