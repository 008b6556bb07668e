//! Simulates whole nights on a virtual clock. Scripted sessions drive the real rules, and a referee
//! that shares no code with the rules checks every commit.

mod accounts;
mod night;
mod outcome;
mod planning;
mod referee;
mod script;
mod troubles;
mod watching;
mod working;

use crate::board::ids::listed;
use night::Night;
use script::{Outage, Script};

/// 00:49 and 06:21, in minutes from midnight.
const THE_QUESTION: u32 = 49;
const THE_OWNER_IS_BACK: u32 = 381;

fn the_coordinator_waits_for_the_owner(takeover: bool) -> Night {
    let mut script = Script { takeover, ..Script::reference_shift() };
    script.crew[0].outages.push(Outage { from: THE_QUESTION, until: THE_OWNER_IS_BACK });
    Night::play(script)
}

#[test]
fn a_coordinator_that_waits_for_the_owner_costs_at_most_a_quarter_of_an_hour() {
    let night = the_coordinator_waits_for_the_owner(true);
    println!("minutes lost with takeover: {}", night.minutes_lost);
    assert!((1..=15).contains(&night.minutes_lost), "{}", night.minutes_lost);
    assert_eq!(night.unmerged(), []);
}

#[test]
fn without_takeover_the_same_night_stalls_until_the_owner_is_back() {
    let night = the_coordinator_waits_for_the_owner(false);
    println!("minutes lost without takeover: {}", night.minutes_lost);
    assert!(night.minutes_lost > 300, "{}", night.minutes_lost);
    assert!(
        night.landings.iter().all(|minute| !(THE_QUESTION..THE_OWNER_IS_BACK).contains(minute))
    );
    assert_eq!(night.unmerged(), []);
}

#[test]
fn the_same_question_put_through_ask_costs_nothing() {
    let night = Night::play(Script { asks_at: Some(THE_QUESTION), ..Script::reference_shift() });
    assert!(night.board.questions().get(1).unwrap().decision.is_some());
    assert_eq!(
        (night.minutes_lost, night.landings),
        (0, Night::play(Script::reference_shift()).landings)
    );
}

/// `ARTEL_NIGHTS=10000 cargo test --release --lib seeded_nights -- --nocapture` plays more, and
/// `ARTEL_SEED` names the first.
#[test]
fn seeded_nights_keep_every_promise() {
    let nights = std::env::var("ARTEL_NIGHTS").map_or(40, |count| count.parse().unwrap());
    let mut operations = std::collections::BTreeMap::<String, u64>::new();
    let mut endings = std::collections::BTreeMap::new();
    let first = std::env::var("ARTEL_SEED").map_or(0, |seed| seed.parse().unwrap());
    for seed in first..first + nights {
        let night = Night::play(Script::seeded(seed));
        night.referee.operations.iter().for_each(|(operation, count)| {
            *operations.entry(operation.clone()).or_default() += count
        });
        *endings.entry(listed(night.ending())).or_insert(0) += 1;
    }
    println!("{nights} nights: {operations:?}\nendings: {endings:?}");
    let troubles = ["red", "green", "outage", "unpause", "flaky", "yield", "lock conflict", "met"];
    let others = ["takeover", "resume", "rescue", "escalate", "reject", "rework", "fenced"];
    for operation in troubles.into_iter().chain(others) {
        assert!(operations.contains_key(operation), "no night had a {operation}");
    }
    assert!(endings["done"] * 3 > nights, "{endings:?}");
}
