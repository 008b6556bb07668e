//! The counts, the counters and the indexes must follow from the cards.

use super::*;
use crate::board::{evidence::Outcome::Caught, ledger::Ledger, numbering::IssueNumber};

impl Scene {
    #[track_caller]
    fn allows_ledger(&self, expected: &str, why: &str, edit: impl FnOnce(&mut Ledger)) {
        self.allows(expected, why, |it| {
            it.board.records_mut().update("ledger.yaml", edit).unwrap()
        });
    }

    #[track_caller]
    fn allows_number(&self, expected: &str, task: Option<TaskId>) -> Scene {
        self.allows_rule(expected, "lead", IssueNumber { counter: &name("db"), task, floor: 0 })
    }
}

#[test]
fn the_landed_tip_is_the_coordinators() {
    Scene::new().allows_ledger(LEADS, "may not merge", |it| it.landed = Some(oid(1)));
}

#[test]
fn nobody_miscounts_the_tasks_or_leaves_an_index_out_of_step() {
    let scene = with_task(Verified).allows(LEADS, "", |scene| scene.add(&[]));
    scene.allows_ledger(NOBODY, "change ledger.yaml", |ledger| ledger.last_id += 1);
    scene.allows_ledger(NOBODY, "change ledger.yaml", |ledger| ledger.counts.clear());
    let index = "index/verified/0000.yaml";
    scene.allows(NOBODY, index, |scene| scene.board.records_mut().remove(index));
}

#[test]
fn a_member_takes_the_next_number_for_no_task_or_for_its_own() {
    let mut scene = with_task(Claimed);
    let second = scene.add(&[]);
    let scene = scene.allows_number(HOLDING, Some(TASK)).allows_number(MEMBERS, None);
    scene.allows_number(LEADS, Some(second));
}

#[test]
fn a_counter_never_goes_back_and_its_order_never_changes() {
    let numbered = with_task(Claimed).allows_number(HOLDING, Some(TASK));
    for (last, waiting) in [(0, &[(1, 1)][..]), (1, &[]), (1, &[(1, 2)]), (2, &[(1, 1), (2, 1)])] {
        numbered.allows_ledger(NOBODY, "", |ledger| {
            let counter = ledger.counters.get_mut(&name("db")).unwrap();
            counter.last = last;
            counter.waiting = waiting.iter().map(|(number, id)| (*number, TaskId(*id))).collect();
        });
    }
    numbered.refuses_card("", |card| _ = card.numbers.insert(name("db"), 2));
}

#[test]
fn a_number_that_was_issued_is_not_given_to_a_task_later() {
    let issued = with_task(Claimed).allows_number(MEMBERS, None);
    issued.refuses_card("", |card| _ = card.numbers.insert(name("db"), 1));
    issued.allows_ledger(NOBODY, "", |ledger| {
        ledger.counters.get_mut(&name("db")).unwrap().waiting.insert(1, TASK);
    });
}

#[test]
fn tasks_land_in_the_order_of_their_numbers_however_many_land_at_once() {
    let mut scene = Scene::new();
    let mut ids = Vec::from_iter((0..25).map(|_| scene.add(&[])));
    ids.reverse();
    for &id in &ids {
        scene.act("lead", IssueNumber { counter: &name("db"), task: Some(id), floor: 0 }).unwrap();
        scene.bring(id, Submitted);
        scene.verify("eye", id, &[Caught]);
    }
    scene.allows(LEADS, "", |scene| scene.land(&ids));
    scene.allows(NOBODY, "merge in this way", |scene| {
        scene.forge_card(ids[1], |card| card.numbers.clear());
        scene.land(&ids[1..2]);
        scene.forge_card(ids[1], |card| _ = card.numbers.insert(name("db"), 2));
    });
}
