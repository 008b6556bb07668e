//! The counts, the counters and the indexes must follow from the cards.

use super::*;
use crate::board::Ledger;

impl Scene {
    #[track_caller]
    fn allows_ledger(&self, signers: &str, why: &str, edit: impl FnOnce(&mut Ledger)) {
        self.allows(signers, why, |scene| scene.board.update("ledger.yaml", edit).unwrap());
    }

    #[track_caller]
    fn allows_number(&self, signers: &str, task: Option<TaskId>) -> Scene {
        self.allows_rule(signers, "lead", |board, actor| board.number(actor, &name("db"), task, 0))
    }
}

#[test]
fn the_landed_tip_is_the_coordinators() {
    Scene::new().allows_ledger(LEADS, "move the landed tip", |it| it.landed = Some(oid(1)));
}

#[test]
fn nobody_miscounts_the_tasks_or_leaves_an_index_out_of_step() {
    let scene = with_task(Verified).allows(LEADS, "", |scene| scene.add(&[]));
    scene.allows_ledger(NOBODY, "miscount the tasks", |ledger| ledger.last_id += 1);
    scene.allows_ledger(NOBODY, "miscount the tasks", |ledger| ledger.counts.clear());
    scene.allows(NOBODY, "out of step", |scene| scene.board.remove("index/verified/0000.yaml"));
}

#[test]
fn a_member_takes_the_next_number_and_a_counter_that_stays_concerns_nobody() {
    let mut scene = with_task(Claimed);
    let second = scene.add(&[]);
    let scene = scene.allows_number(HOLDING, Some(TASK)).allows_number(MEMBERS, None);
    let scene = scene.allows_number(LEADS, Some(second));
    scene.allows_rule("owner new", "new", |board, actor| board.join(Some(actor.name), None));
}

#[test]
fn a_counter_never_goes_back_and_its_order_never_changes() {
    let why = "reorder the counter db";
    let numbered = with_task(Claimed).allows_number(HOLDING, Some(TASK));
    for (last, waiting) in [(0, &[(1, 1)][..]), (1, &[]), (1, &[(1, 2)]), (2, &[(1, 1), (2, 1)])] {
        numbered.allows_ledger(NOBODY, why, |ledger| {
            let counter = ledger.counters.get_mut(&name("db")).unwrap();
            counter.last = last;
            counter.waiting = waiting.iter().map(|(number, id)| (*number, TaskId(*id))).collect();
        });
    }
}

#[test]
fn a_number_that_was_issued_is_not_given_to_a_task_later() {
    let issued = with_task(Claimed).allows_number(MEMBERS, None);
    let named = issued.allows_card(HOLDING, "", |card| _ = card.numbers.insert(name("db"), 1));
    named.allows_ledger(NOBODY, "reorder the counter db", |ledger| {
        ledger.counters.get_mut(&name("db")).unwrap().waiting.insert(1, TASK);
    });
}
