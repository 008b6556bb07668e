//! Which minutes are lost, and to which cause.

use super::*;
use crate::{
    board::{
        crew::Role, evidence::Breakdown, ids::listed, membership::Join, planning::Draft, tests::oid,
    },
    night::{Cause, Stall},
    ring::{
        health::{EndOutage, RecordOutage},
        owner::Escalate,
    },
};

fn stalls(night: &Night, gaps: &[Gap]) -> String {
    let stall = |Stall { from, to, cause, session }| {
        format!("{} {cause} {}", minutes(from, to), listed(session)).trim_end().to_owned()
    };
    listed(night.account(gaps).stalls.into_iter().map(stall))
}

#[test]
fn a_gap_that_reaches_the_rings_limit_is_lost_whole_if_work_waited_on_that_session() {
    for (state, gap, lost) in [
        (State::Verified, ("lead", 5, 15), "5-15 coordinator lead"),
        (State::Verified, ("lead", 5, 14), ""),
        (State::Submitted, ("eye", 5, 25), "5-25 observer eye"),
        (State::Submitted, ("eye", 5, 24), ""),
        (State::Claimed, ("one", 5, 25), "5-25 executor one"),
        (State::Rework, ("one", 40, 99), "40-60 executor one"),
        (State::Rework, ("one", 41, 99), ""),
        (State::Claimed, ("lead", 0, 60), ""),
        (State::Claimed, ("eye", 0, 60), ""),
        (State::Submitted, ("one", 0, 60), ""),
    ] {
        assert_eq!(stalls(&Night::with(&[state]), &[gap]), lost, "{state} {gap:?}");
    }
}

#[test]
fn a_closed_lid_is_silence_from_the_last_beat_though_nothing_else_marks_that_moment() {
    let gaps = SESSIONS.map(|session| [(session, 5, 20), (session, 20, 45)]).concat();
    assert_eq!(stalls(&Night::with(&[State::Claimed]), &gaps), "20-45 executor one");
}

#[test]
fn a_role_that_nobody_has_loses_every_minute_in_which_work_waits_on_it() {
    assert_eq!(
        stalls(&Night::with(&[State::Verified]).then(9, leave("lead")), &[]),
        "9-60 coordinator"
    );
    assert_eq!(
        stalls(&Night::with(&[State::Submitted]).then(9, leave("eye")), &[]),
        "9-60 observer"
    );
}

#[test]
fn a_stall_ends_with_the_takeover_and_the_stand_in_has_the_coordinators_limit() {
    let night = Night::with(&[State::Verified])
        .then(12, |scene| scene.board.update_crew(|crew| crew.coordinator = Some(name("eye"))));
    let lost = "2-12 coordinator lead, 12-20 coordinator eye";
    assert_eq!(stalls(&night, &[("lead", 2, 15), ("eye", 10, 20)]), lost);
}

#[test]
fn a_submission_waits_on_its_lease_or_else_on_any_observer() {
    let night = Night::with(&[State::Submitted])
        .then(0, |scene| scene.act("ear", Join { role: Some(Role::Observer), clone: None }))
        .then(10, |scene| scene.lease("eye", TASK));
    assert_eq!(stalls(&night, &[("eye", 0, 30)]), "10-30 observer eye");
}

#[test]
fn the_owner_is_never_silent_and_a_session_that_never_beat_always_is() {
    let night = Night::with(&[State::Submitted]).then(0, |scene| {
        scene.stale = vec!["eye"];
        scene.lease("owner", TASK)
    });
    assert_eq!(stalls(&night, &[]), "");
    assert_eq!(stalls(&Night::with(&[State::Claimed]), &[("one", -1, 99)]), "0-60 executor one");
}

#[test]
fn a_commit_on_the_board_is_a_sign_of_life() {
    let mut night = Night::with(&[State::Claimed]).then(15, |_| ());
    night.changes[1].by = name("one");
    assert_eq!(stalls(&night, &[("one", 0, 40)]), "15-40 executor one");
}

#[test]
fn once_work_has_begun_a_ready_task_waits_on_a_crew_whose_executors_are_all_silent() {
    let both = [("one", 10, 40), ("two", 20, 50)];
    let finish = |scene: &mut Scene| scene.bring(TASK, State::Merged);
    let begun = Night::with(&[State::Claimed, State::Open]).then(5, finish);
    assert_eq!(stalls(&begun, &both), "20-40 crew");
    assert_eq!(stalls(&begun.then(6, leave("one")).then(6, leave("two")), &both), "");
    assert_eq!(stalls(&Night::with(&[State::Open]), &both), "");
    let none_ready = Night::with(&[State::Claimed]).then(5, |scene| {
        scene.add_with(Draft { after: Some(vec![TASK]), ..Draft::default() });
        scene.bring(TASK, State::Dropped)
    });
    assert_eq!(stalls(&none_ready, &both), "");
}

#[test]
fn a_task_parked_for_the_owner_loses_the_minutes_in_which_no_other_is_held() {
    let night = Night::with(&[State::Open, State::Parked, State::Claimed])
        .then(5, |it| it.act("two", Escalate { text: "Go?", task: Some(TASK), work: None }))
        .then(20, |scene| scene.bring(TaskId(3), State::Merged))
        .then(50, |scene| scene.bring(TASK, State::Dropped));
    assert_eq!(stalls(&night, &[]), "20-50 owner");
}

#[test]
fn a_minute_goes_to_the_first_cause_that_applies_and_is_counted_once() {
    let night = Night::with(&[State::Verified, State::Submitted, State::Claimed]);
    let gaps = [("lead", 20, 30), ("eye", 15, 36), ("one", 8, 45)];
    assert_eq!(
        stalls(&night, &gaps),
        "8-15 executor one, 15-20 observer eye, 20-30 coordinator lead, 30-36 observer eye, 36-45 executor one"
    );
    let account = night.account(&gaps);
    assert_eq!(Vec::from_iter(account.minutes_lost.values().copied()), [0, 10, 11, 16, 0, 0]);
    assert_eq!(account.total_lost(), 37);
}

#[test]
fn the_sum_is_rounded_to_the_nearest_minute() {
    for (second, lost) in [(30, 60), (31, 59)] {
        let mut night = Night::with(&[State::Verified]).then(0, leave("lead"));
        night.changes[1].at = Timestamp::from_second(second).unwrap();
        assert_eq!(night.account(&[]).minutes_lost[&Cause::Coordinator], lost);
    }
}

#[test]
fn an_outage_takes_the_minutes_of_the_session_that_waits_for_it() {
    let outage = RecordOutage { cause: Breakdown::NoBuild, base: &oid(0), tasks: &[TASK] };
    let night = Night::with(&[State::Submitted])
        .then(10, |scene| scene.act("eye", outage).unwrap())
        .then(30, |scene| scene.act("eye", EndOutage).unwrap());
    assert_eq!(stalls(&night, &[("eye", 10, 35)]), "10-30 outage, 30-35 observer eye");
}
