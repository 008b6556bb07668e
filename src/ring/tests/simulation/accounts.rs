//! Tests the report's count of lost minutes against simulated nights, in which it is known who was
//! really working.

use super::{Night, Outage, Script, the_coordinator_waits_for_the_owner};
use crate::night::{Activity, Cause};

/// Beats are two minutes apart here, so each end of an outage is known to within a minute.
const SLACK: u64 = 2;

#[track_caller]
fn assert_matches(night: &Night) {
    let (told, truth) = (night.account().minutes_lost[&Cause::Coordinator], night.minutes_lost);
    println!("the report tells {told} minutes, of {truth}");
    assert!((0..=SLACK).any(|slack| told == u64::from(truth) + slack), "{told}, not {truth}");
}

#[test]
fn the_minutes_lost_to_a_coordinator_are_those_that_the_simulation_counted() {
    for takeover in [true, false] {
        let night = the_coordinator_waits_for_the_owner(takeover);
        assert_matches(&night);
        let account = night.account();
        assert_eq!(account.total_lost(), account.minutes_lost[&Cause::Coordinator]);
    }
    for from in 23..27 {
        let mut script = Script::reference_shift();
        script.tasks.truncate(9);
        script.crew[0].outages.push(Outage { from, until: from + 30 });
        assert_matches(&Night::play(script));
    }
}

#[test]
fn a_night_with_no_outage_loses_nothing_and_shows_no_silence() {
    let account = Night::play(Script::reference_shift()).account();
    assert_eq!((account.stalls, account.lanes.len()), (Vec::new(), 5));
    let mut stretches = account.lanes.iter().flat_map(|lane| &lane.stretches);
    assert!(stretches.all(|stretch| stretch.activity != Activity::Silence));
}

#[test]
fn a_minute_in_which_two_executors_are_silent_is_lost_once() {
    let mut script = Script::reference_shift();
    script.tasks.truncate(3);
    (1..=2).for_each(|nth| script.crew[nth].outages.push(Outage { from: 5, until: 28 }));
    // Their last beats were in minute 4.
    let account = Night::play(script).account();
    assert_eq!((account.minutes_lost[&Cause::Executor], account.total_lost()), (24, 24));
}
