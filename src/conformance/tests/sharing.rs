//! Who may change how the board is shared, and which of the owner's commits the crew builds on.

use super::*;
use crate::board::{
    gate::Allow,
    landing::Retarget,
    sharing::{self, CloneId, MoveName, Offer, Share, Withhold},
};

fn shared(scene: Scene) -> Scene {
    scene.allows_rule("owner", "owner", Share { clone: &CloneId("a".into()), offered: None })
}

#[test]
fn the_owner_shares_the_board_and_a_session_moves_only_its_own_name() {
    shared(Scene::new()).allows_rule("one", "one", MoveName { clone: &CloneId("b".into()) });
}

#[test]
fn only_the_owner_offers_a_commit_be_it_alone_with_an_allowance_or_with_a_retarget() {
    let (commit, other) = (&oid(7), &oid(8));
    let offer = Some(Offer { commit });
    for scene in [shared(Scene::new()), shared(with_task(Merged))] {
        let allow = Allow { commit, tree: commit, reason: "mine", offer: offer.clone() };
        scene.allows_rule("owner", "owner", allow);
        let offered = scene.allows_rule("owner", "owner", Offer { commit: other });
        let after = offered.board.ledger().unwrap().landed.clone();
        for offer in [None, offer.clone()] {
            let retarget = Retarget { branch: "main", tip: commit, after: after.as_ref(), offer };
            offered.allows_rule("owner", "owner", retarget);
        }
    }
}

#[test]
fn a_retarget_to_the_landed_tip_itself_is_recognised() {
    let scene = with_task(Merged);
    let tip = &scene.board.ledger().unwrap().landed.clone().unwrap();
    let retarget = Retarget { branch: "main", tip, after: Some(tip), offer: None };
    scene.allows_rule("owner", "owner", retarget);
}

#[test]
fn only_the_owner_withholds_commits() {
    let commits = &[oid(7)].into();
    let scene = Scene::new().allows_rule("owner", "owner", Withhold { commits });
    assert_eq!(*sharing::withheld(&scene.board).unwrap(), *commits);
}
