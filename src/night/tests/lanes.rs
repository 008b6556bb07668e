//! What each session was doing.

use super::*;
use crate::{
    board::{crew::Role, ids::listed, membership::Join},
    night::Stretch,
};
use std::time::Duration;

fn lane(account: &Account, session: &str) -> String {
    let lane = account.lanes.iter().find(|lane| lane.session.as_str() == session).unwrap();
    let stretch = |Stretch { from, to, activity, task }: &Stretch| {
        format!("{} {activity} {}", minutes(*from, *to), listed(task)).trim_end().to_owned()
    };
    listed(lane.stretches.iter().map(stretch))
}

#[test]
fn work_is_writing_a_task_verifying_it_or_running_its_gate_and_the_rest_is_waiting() {
    let mut night = Night::with(&[State::Open])
        .then(5, |scene| scene.claim("one", TASK))
        .then(20, |scene| scene.submit("one", TASK, &[]))
        .then(22, |scene| scene.lease("eye", TASK))
        .then(30, |scene| scene.bring(TASK, State::Verified))
        .then(40, |scene| scene.land(&[TASK]));
    let merge = night.changes.last_mut().unwrap();
    (merge.by, merge.gate) = (name("lead"), Duration::from_mins(4));
    let account = night.account(&[]);
    assert_eq!(
        ["one", "eye", "lead", "two"].map(|session| lane(&account, session)),
        [
            "0-5 waiting, 5-20 work 1, 20-60 waiting",
            "0-22 waiting, 22-30 work 1, 30-60 waiting",
            "0-36 waiting, 36-40 work 1, 40-60 waiting",
            "0-60 waiting"
        ]
    );
}

#[test]
fn silence_names_the_task_that_it_held_up() {
    let account = Night::with(&[State::Claimed]).account(&[("one", 10, 30), ("two", 0, 20)]);
    assert_eq!(lane(&account, "one"), "0-10 work 1, 10-30 silence 1, 30-60 work 1");
    assert_eq!(lane(&account, "two"), "0-20 silence, 20-60 waiting");
}

#[test]
fn a_coordinator_that_has_lost_its_role_is_still_silent_after_two_ticks() {
    let night = Night::with(&[])
        .then(0, |scene| scene.board.update_crew(|crew| crew.coordinator = Some(name("eye"))));
    assert_eq!(lane(&night.account(&[("lead", 0, 10)]), "lead"), "0-10 silence, 10-60 waiting");
}

#[test]
fn a_lane_is_empty_while_its_session_is_not_on_the_crew() {
    let join =
        |scene: &mut Scene| scene.act("ear", Join { role: Some(Role::Observer), clone: None });
    let account =
        Night::with(&[]).then(10, join).then(20, leave("ear")).then(30, join).account(&[]);
    assert_eq!(lane(&account, "ear"), "10-20 waiting, 30-60 waiting");
    assert_eq!((account.lanes.len(), account.lanes[4].role), (5, Role::Observer));
}

#[test]
fn time_spent_verifying_is_that_of_each_lease_less_its_holders_silence() {
    let night = Night::with(&[State::Submitted])
        .then(5, |scene| scene.lease("eye", TASK))
        .then(45, |scene| scene.reject("eye", TASK));
    assert_eq!(night.account(&[("eye", 10, 35)]).seconds_verifying, 15 * 60);
}
