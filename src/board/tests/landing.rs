//! What may merge, under which commands, and how the landed tip moves.

use super::{Kind::*, State::*, *};
use crate::board::{
    checks::gate_for,
    landing::{Blame, Land, Retarget, SendBack},
    order::Registries,
    submitting::Submit,
};
use strum::VariantArray;

fn land(scene: &mut Scene, landing: &Landing) -> Option<Vec<TaskId>> {
    scene.act("lead", Land { landing }).unwrap().map(ids)
}

fn bounce(scene: &mut Scene, gated: &Card) -> Option<Card> {
    scene.act("lead", SendBack { gated, reason: "a conflict", blame: Blame::Task }).unwrap()
}

fn tip(scene: &Scene) -> Option<Oid> {
    scene.board.ledger().unwrap().landed.clone()
}

#[test]
fn only_a_verified_task_merges() {
    for &state in State::VARIANTS.iter().filter(|state| **state != Verified) {
        let mut scene = Scene::new();
        let id = scene.task_in(state);
        let words = format!("task 1 is {state}, and only a verified task merges");
        refused(scene.board.order().mergeable(id, Registries::Granted, &[]), Refused, &words);
    }
}

#[test]
fn a_request_for_registry_files_stays_out_of_the_queue_until_it_is_granted() {
    let mut scene = Scene::new();
    let id = scene.task_in(Claimed);
    let request = Submission { registries: words(&["routes.ts"]), ..submission("one", &[]) };
    scene.act("one", Submit { id, submission: &request, note: None }).unwrap();
    scene.bring(id, Verified);
    assert_eq!(scene.board.queues().to_merge().unwrap(), []);
    refused(
        scene.board.order().mergeable(id, Registries::NotGranted, &[]),
        Refused,
        "change registry files: routes.ts",
    );
    assert_eq!(scene.board.order().mergeable(id, Registries::Granted, &[]).unwrap().id, id);
}

#[test]
fn a_batch_lands_most_urgent_first_and_each_card_names_the_tip_and_the_gate_s_note() {
    let mut scene = Scene::new();
    let plain = scene.task_in(Verified);
    let urgent = scene.add_with(Draft { priority: Some(1), ..Draft::default() });
    scene.bring(urgent, Verified);
    let landing = scene.landing(&ids(scene.board.queues().to_merge().unwrap()));
    refused(
        scene.act("one", Land { landing: &landing }),
        Refused,
        "only the coordinator may merge",
    );
    assert_eq!(land(&mut scene, &landing), Some(vec![urgent, plain]));
    assert_eq!(scene.journal(), ["merge 2: task 2", "merge 1: task 1"]);
    assert_eq!(tip(&scene), Some(landing.tip));
    let card = scene.card(plain);
    assert!(!card.is_held_by(&name("one")));
    assert_eq!((card.state, card.landed, card.notes), (Merged, tip(&scene), vec![landing.note]));
}

#[test]
fn a_merge_leaves_a_task_waiting_for_its_other_dependencies() {
    let mut scene = Scene::new();
    let (first, second) = (scene.task_in(Verified), scene.task_in(Open));
    let later = scene.add_after(&[first, second]);
    scene.land(&[first]);
    assert_eq!((scene.card(first).blocks, scene.card(later).waits_for), (vec![], vec![second]));
}

#[test]
fn a_gate_run_neither_lands_nor_bounces_a_task_that_was_submitted_again() {
    let mut scene = Scene::new();
    let id = scene.task_in(Verified);
    let landing = scene.landing(&[id]);
    scene.submit("one", id, &[]);
    for state in [Submitted, Verified] {
        scene.bring(id, state);
        assert_eq!(land(&mut scene, &landing), None);
        assert_eq!(bounce(&mut scene, &landing.tasks[0]), None);
    }
}

#[test]
fn a_gate_run_lands_nothing_once_the_landed_tip_has_moved() {
    let mut scene = Scene::new();
    let id = scene.task_in(Verified);
    let late = scene.landing(&[id]);
    let own = Landing { what: "the owner's commits".into(), ..scene.landing(&[]) };
    assert_eq!(land(&mut scene, &own), Some(vec![]));
    assert_eq!(scene.journal(), ["merge: the owner's commits"]);
    assert_eq!(land(&mut scene, &late), None);
}

#[test]
fn a_conflict_sends_a_task_to_rework_and_is_no_rejection() {
    let mut scene = Scene::new();
    let id = scene.task_in(Verified);
    let gated = scene.card(id);
    let card = bounce(&mut scene, &gated).unwrap();
    assert_eq!(scene.journal(), ["rework 1: task 1 (a conflict)"]);
    assert_eq!((card.state, card.rejections, card.reason), (Rework, 0, Some("a conflict".into())));
}

#[test]
fn the_gate_and_each_task_s_check_run_once() {
    let mut scene = Scene::new();
    let tasks = [None, Some("make e2e"), Some("make e2e")].map(|check| {
        let id = scene.add_with(Draft { check: check.map(Into::into), ..Draft::default() });
        scene.card(id)
    });
    assert_eq!(gate_for(&scene.board, &tasks).unwrap(), ["make test", "make e2e"]);
    scene.set("gate", &["make all"]);
    assert_eq!(gate_for(&scene.board, &[]).unwrap(), ["make all", "make test"]);
    assert_eq!(gate_for(&scene.board, &tasks).unwrap(), ["make all", "make test", "make e2e"]);
    scene.set("gate", &[]);
    scene.set("check", &[]);
    refused(gate_for(&scene.board, &[]), Refused, "the board has no gate and no check");
}

#[test]
fn the_owner_s_retarget_moves_the_landed_tip_if_there_is_one() {
    let mut scene = Scene::new();
    let retarget = |scene: &mut Scene, by| {
        let after = tip(scene);
        scene.act(by, Retarget { branch: "dev", tip: &oid(7), after: after.as_ref(), offer: None })
    };
    refused(retarget(&mut scene, "lead"), Refused, "only the owner may retarget");
    retarget(&mut scene, "owner").unwrap();
    assert_eq!(scene.journal(), ["retarget: dev at 0000000007"]);
    assert_eq!((&*scene.board.config().unwrap().target, tip(&scene)), ("dev", None));
    scene.task_in(Merged);
    retarget(&mut scene, "owner").unwrap();
    assert_eq!(tip(&scene), Some(oid(7)));
}

#[test]
fn the_last_reason_for_sending_work_back_outlasts_parking_and_a_new_submission() {
    let mut scene = Scene::new();
    let id = scene.task_in(Parked);
    scene.act("lead", crate::board::planning::EditTask { id, draft: &Draft::default() }).unwrap();
    scene.bring(id, Verified);
    let gated = &scene.card(id);
    scene.act("lead", SendBack { gated, reason: "it conflicts", blame: Blame::Nobody }).unwrap();
    let sent_back = scene.submit("one", id, &[]).sent_back.unwrap();
    assert_eq!((sent_back.times, sent_back.reason.as_str()), (4, "it conflicts"));
}
