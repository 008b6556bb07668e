//! What a quiet night costs: waiting, waking and heartbeats.

use crate::{
    scratch::{Scratch, binary},
    timing::percentile,
};
use std::{
    fs,
    process::Stdio,
    thread::sleep,
    time::{Duration, Instant},
};

const CREW: [(&str, &str); 5] = [
    ("lead", "coordinator"),
    ("one", "executor"),
    ("two", "executor"),
    ("three", "executor"),
    ("eye", "observer"),
];

fn crew() -> (Scratch, [Scratch; 5]) {
    let owner = Scratch::repository();
    owner.artel(&["init", "--check", "true"]);
    let sessions = CREW.map(|(name, role)| owner.join(name, role));
    (owner, sessions)
}

pub fn wait() {
    let (_owner, [lead, one, ..]) = crew();
    let wait = || one.command(binary(), &["next", "--wait"]).stdout(Stdio::null()).spawn().unwrap();
    let wake_up = |round: u64| {
        let mut waiting = wait();
        sleep(Duration::from_millis(200 + round * 7));
        lead.artel(&["add", &format!("Task {round}")]);
        let added = Instant::now();
        assert!(waiting.wait().unwrap().success());
        let millis = added.elapsed().as_secs_f64() * 1000.0;
        lead.artel(&["drop", &round.to_string()]);
        millis
    };
    let mut millis: Vec<f64> = (1..=21).map(wake_up).collect();
    println!(
        "wakes after: median {:.0} ms, slowest {:.0} ms",
        percentile(&mut millis, 50),
        percentile(&mut millis, 100)
    );

    // Long enough for a look round the ring and a beat.
    let (mut waiting, idle) = (wait(), Duration::from_secs(130));
    sleep(idle);
    let schedule =
        fs::read_to_string(format!("/proc/{}/schedstat", waiting.id())).unwrap_or_default();
    match schedule.split(' ').next().and_then(|nanos| nanos.parse::<f64>().ok()) {
        Some(nanos) => println!("idle: {:.2}% of a core", nanos / 1e9 / idle.as_secs_f64() * 100.0),
        None => println!("idle: not measured, since there is no /proc"),
    }
    waiting.kill().unwrap();
    waiting.wait().unwrap();
}

/// Eight hours on the tool's clock, in which every session is active whenever a beat is due.
pub fn beats() {
    let (owner, sessions) = crew();
    let clock = owner.beside("clock");
    let count = |key: &str| {
        owner
            .run("git", &["count-objects", "-v"])
            .lines()
            .find_map(|line| line.strip_prefix(key)?.parse::<u64>().ok())
            .unwrap()
    };
    let mut most_loose = 0;
    for seconds in (0..8 * 3600).step_by(100) {
        fs::write(&clock, seconds.to_string()).unwrap();
        sessions.iter().for_each(|session| {
            assert!(
                session
                    .command(binary(), &["tick"])
                    .env("ARTEL_CLOCK", &clock)
                    .status()
                    .unwrap()
                    .success()
            )
        });
        most_loose = most_loose.max(count("count: "));
    }
    let beats = owner.run("git", &["rev-list", "--count", "--glob=refs/artel/beats"]);
    println!("{} beats; at most {most_loose} loose objects", beats.trim());
    owner.run("git", &["repack", "-adq"]);
    println!("the whole repository, packed: {} KiB", count("size-pack: "));
}
