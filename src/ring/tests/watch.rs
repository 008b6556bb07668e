//! What silence costs, and who acts on it. The ring is lead, one, eye, two.

use super::*;
use crate::{
    board::config::Config,
    ring::watch::{Duty, Watch, beat_interval, look_interval},
};
use jiff::Timestamp;

fn at(seconds: u64) -> Timestamp {
    Timestamp::from_second(seconds as i64).unwrap()
}

/// The duties of a watcher that looks every minute, each after the minute in which it arises.
/// The others beat every minute, but those in `silent` for the last time in the minute given.
fn duties(scene: &Scene, me: &str, silent: &[(&str, u64)], minutes: u64) -> Vec<String> {
    let (config, crew) = (scene.board.config().unwrap(), scene.board.crew().unwrap());
    let (mut watch, mut lines, mut before) = (Watch::default(), Vec::new(), Vec::new());
    for minute in 0..=minutes {
        let last_beat = |name: &str| match silent.iter().find(|(silent, _)| *silent == name) {
            Some((_, last)) => minute.min(*last),
            // A watcher needs no beat to know that it is alive.
            None if name == me => 0,
            None => minute,
        };
        let names = crew.members.iter().map(|member| member.name.clone());
        let beats = names.map(|name| (name.clone(), Some(oid(last_beat(name.as_str())))));
        watch.look(&config, at(minute * 60), beats);
        let describe = |duty| {
            let (what, Silence { name, beat, length }) = match duty {
                Duty::Nudge { silence, is_first: true } => ("mail and wake".into(), silence),
                Duty::Nudge { silence, .. } => ("wake".into(), silence),
                Duty::Release { silence, task } => (format!("release {task} of"), silence),
                Duty::HandOver { silence, heir } => (format!("{heir} replaces"), silence),
                Duty::Vacancy { silence } => ("nobody replaces".into(), silence),
            };
            let last = last_beat(name.as_str());
            assert_eq!((beat, length), (Some(oid(last)), Span::minutes(minute - last)));
            format!("{what} {name}")
        };
        let now = scene.view(me, |board, actor| watch.duties(board, actor)).unwrap();
        let now = Vec::from_iter(now.into_iter().map(describe));
        let new = now.iter().filter(|duty| !before.contains(*duty));
        lines.extend(new.map(|duty| format!("{minute}: {duty}")));
        before = now;
    }
    lines
}

#[test]
fn a_neighbour_is_woken_at_stale_after_and_loses_its_tasks_two_ticks_later() {
    let mut scene = with_task(State::Submitted);
    scene.task_in(State::Rework);
    let anothers = scene.add(&[]);
    scene.claim("two", anothers);
    assert_eq!(
        duties(&scene, "lead", &[("one", 0)], 36),
        ["20: mail and wake one", "25: wake one", "30: release 2 of one", "35: wake one"]
    );
}

#[test]
fn anyone_releases_the_tasks_one_tick_after_the_neighbour_should_have() {
    let scene = with_task(State::Claimed);
    assert_eq!(duties(&scene, "two", &[("one", 1)], 36), ["36: release 1 of one"]);
    assert_eq!(duties(&scene, "one", &[], 36), [""; 0]);
}

#[test]
fn a_session_watches_the_next_live_one_and_those_between_and_the_owner_watches_all() {
    for (me, silent, woken) in [
        ("two", &["lead", "one"][..], &["lead", "one"][..]),
        ("one", &["eye", "lead"], &["eye"]),
        ("eye", &["one"], &[]),
        ("owner", &["one", "two"], &["one", "two"]),
    ] {
        let silent = Vec::from_iter(silent.iter().map(|name| (*name, 0)));
        let woken = Vec::from_iter(woken.iter().map(|name| format!("20: mail and wake {name}")));
        assert_eq!(duties(&Scene::new(), me, &silent, 20), woken, "{me}");
    }
}

#[test]
fn a_coordinator_is_replaced_after_two_ticks_if_work_waits_on_it() {
    let (waiting, busy) = (with_task(State::Verified), with_task(State::Claimed));
    for me in ["one", "eye", "two"] {
        assert_eq!(duties(&waiting, me, &[("lead", 0)], 12), ["10: eye replaces lead"]);
    }
    assert_eq!(duties(&waiting, "lead", &[], 12), [""; 0]);
    assert_eq!(duties(&busy, "two", &[("lead", 0)], 12), [""; 0]);
}

#[test]
fn with_no_live_observer_the_coordinators_neighbour_raises_the_alarm() {
    let (mut scene, both) = (with_task(State::Verified), [("lead", 0), ("eye", 0)]);
    let alarms = ["10: nobody replaces lead", "15: nobody replaces lead"];
    assert_eq!(duties(&scene, "two", &both, 19), alarms);
    assert_eq!(duties(&scene, "one", &both, 19), [""; 0]);
    assert_eq!(duties(&scene, "two", &[("lead", 0), ("eye", 1)], 10), ["10: eye replaces lead"]);
    scene.stale = vec!["eye"];
    assert_eq!(duties(&scene, "two", &[("lead", 0)], 19), alarms);
    assert_eq!(duties(&scene, "eye", &[("lead", 0)], 10), ["10: eye replaces lead"]);
}

#[test]
fn the_heir_is_the_coordinator_if_it_is_back_or_else_the_observer_heard_last() {
    let mut scene = with_task(State::Verified);
    scene.add_an_observer();
    for me in ["two", "ear"] {
        assert_eq!(duties(&scene, me, &[("lead", 0), ("eye", 9)], 10), ["10: ear replaces lead"]);
    }
    scene.let_the_observer_stand_in();
    assert_eq!(duties(&scene, "ear", &[("eye", 0), ("lead", 5)], 10), ["10: lead replaces eye"]);
}

#[test]
fn an_unwatched_session_is_live_while_its_last_beat_is_within_stale_after_either_way() {
    for (beat, is_live) in [(0, false), (1, true), (2399, true), (2400, false)] {
        let (config, now, beat) = (Config::default(), at(1200), Some(at(beat)));
        assert_eq!(Watch::default().is_live(&config, now, &name("one"), beat), is_live);
    }
}

#[test]
fn a_beat_that_was_seen_to_arrive_counts_whatever_its_clock_says_while_the_watcher_looks() {
    let config = Config::default();
    for (arrives, last_look, since_then, is_live) in [
        (true, 1, 300, true),
        (true, 1, 301, false),
        (true, 20, 0, true),
        (true, 21, 0, false),
        (false, 1, 0, false),
    ] {
        let mut watch = Watch::default();
        for minute in 0..=last_look {
            let beat = oid(u64::from(arrives && minute > 0));
            watch.look(&config, at(minute * 60), [(name("one"), Some(beat))]);
        }
        let (now, stamp) = (at(last_look * 60 + since_then), Some(at(99_999)));
        assert_eq!(watch.is_live(&config, now, &name("one"), stamp), is_live, "{now}");
    }
}

#[test]
fn there_are_five_looks_and_three_beats_to_a_tick_or_to_a_shorter_stale_after() {
    for (stale_after, seconds) in [(20, [60, 100]), (1, [12, 20])] {
        let config = Config { stale_after: Span::minutes(stale_after), ..Config::default() };
        assert_eq!([look_interval(&config).as_secs(), beat_interval(&config).as_secs()], seconds);
    }
}
