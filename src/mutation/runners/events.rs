//! Reads the event files that our hook scripts write from inside a test runner. Each process writes
//! one file, with a JSON object on each line.

use super::{Results, Status};
use crate::{board::pattern::pattern, worktree::reports::Report};
use serde::Deserialize;
use std::collections::BTreeMap;

/// The name of the report that holds the events of a warm runner's job.
pub const JOB_EVENTS: &str = "job";

/// The variable that a hook sets, so that a nested runner, started by a test, reports nothing.
pub(super) const INSIDE_A_RUNNER: &str = "ARTEL_INSIDE_A_RUNNER";

#[derive(Deserialize)]
#[serde(untagged)]
enum Event {
    Start(Start),
    Began { began: String },
    Ended { test: String, status: Status },
    Unloadable { unloadable: String },
}

/// The first line of a file: how the runner was started.
#[derive(Deserialize)]
struct Start {
    runner: String,
    /// The command line. Empty if it is not known.
    argv: Vec<String>,
    cwd: String,
    env: BTreeMap<String, String>,
}

/// The events of each process, in the order in which they began.
fn processes(reports: &[Report]) -> impl Iterator<Item = (Start, impl Iterator<Item = Event>)> {
    reports.iter().filter(|report| report.name.ends_with(".events")).filter_map(|report| {
        let mut events = report.text.lines().filter_map(|line| serde_json::from_str(line).ok());
        let Event::Start(start) = events.next()? else { return None };
        Some((start, events))
    })
}

/// Adds what this runner's hook reported, and says whether there was one.
pub(super) fn read(reports: &[Report], runner: &str, results: &mut Results) -> bool {
    let mut is_hooked = false;
    for (_, events) in processes(reports).filter(|(start, _)| start.runner == runner) {
        (is_hooked, results.has_runner) = (true, true);
        add(events, results);
    }
    is_hooked
}

/// Adds what a warm runner reported during a job.
pub(super) fn read_job(reports: &[Report], results: &mut Results) {
    let lines = reports.iter().filter(|it| it.name == JOB_EVENTS).flat_map(|it| it.text.lines());
    add(lines.filter_map(|line| serde_json::from_str(line).ok()), results);
}

fn add(events: impl Iterator<Item = Event>, results: &mut Results) {
    let mut running: Vec<String> = Vec::new();
    for event in events {
        match event {
            Event::Began { began } => running.push(began),
            Event::Ended { test, status } => {
                running.retain(|name| *name != test);
                results.add(&test, status);
            }
            Event::Unloadable { unloadable } => results.add_unloadable(&unloadable),
            Event::Start(_) => {}
        }
    }
    // A test that began and never ended has failed: its process died or was stopped.
    running.iter().for_each(|name| results.add_crash(name));
}

/// Builds a shell command that starts each test runner of a finished run again, without the check's
/// other steps. `lab` is the folder of that run; the command works in any lab.
pub fn runners_alone(reports: &[Report], lab: &str) -> Option<String> {
    let word = |word: &str| {
        let parts = word.split(lab).map(|part| Some(shlex::try_quote(part).ok()?.into_owned()));
        Some(parts.collect::<Option<Vec<_>>>()?.join("\"$lab\""))
    };
    let of_each_run = pattern!(
        r"^(ARTEL_.*|XDG_.*|COMPOSE_PROJECT_NAME|TMPDIR|HOME|PWD|OLDPWD|SHLVL|_|NODE_OPTIONS|RUBYOPT)$"
    );
    let command = |Start { argv, cwd, env, .. }: Start| {
        let is_added = |(key, value): &(&String, &String)| {
            !of_each_run.is_match(key) && std::env::var(key).ok().as_ref() != Some(value)
        };
        let added = env.iter().filter(is_added).map(|(key, value)| format!("{key}={value}"));
        let words: Option<Vec<String>> = added.chain(argv.clone()).map(|it| word(&it)).collect();
        argv.first()?;
        Some(format!("(cd {} && env {})", word(&cwd)?, words?.join(" ")))
    };
    let commands: Vec<String> =
        processes(reports).map(|it| command(it.0)).collect::<Option<_>>()?;
    (!commands.is_empty()).then(|| format!("lab=$(pwd -P); {}", commands.join("; ")))
}
