//! Gets the result of each test, by name, out of a run of the check. Before the run, [`hook_up`]
//! sets variables that make any known test runner report, however deep inside the check it is
//! started. Afterwards, [`read`] collects those reports and parses the output. This folder also
//! holds the warm runners: the scripts in `hooks/`, and [`switch_runner`] for compiled code.

mod adapter;
mod cargo;
mod compilers;
mod dotnet;
mod events;
mod go;
mod javascript;
mod junit;
mod jvm;
pub mod lenient;
mod programs;
pub mod protocol;
mod python;
mod results;
mod ruby;
mod sites;
mod switch_job;
pub mod switch_runner;
mod tap;
#[cfg(test)]
mod tests;

pub use events::{JOB_EVENTS, runners_alone};
pub use results::{Results, Status, one_line_name};

use crate::{
    board::pattern::pattern,
    mutation::ansi::strip_escapes,
    worktree::reports::{Report, Request},
};
use adapter::{Hooks, Output, Runner};
use anyhow::Result;

const RUNNERS: [&dyn Runner; 13] = [
    &cargo::Libtest,
    &cargo::Nextest,
    &go::GoTest,
    &python::Pytest,
    &python::Unittest,
    &javascript::Jest,
    &javascript::Vitest,
    &javascript::Mocha,
    &ruby::RspecAndMinitest,
    &junit::PhpUnit,
    &junit::JunitXml,
    &dotnet::DotnetTest,
    &tap::Tap,
];

/// Makes every test runner that the project may use write its report into the request's folder.
pub fn hook_up(request: &mut Request) -> Result<()> {
    request.environment.push((events::INSIDE_A_RUNNER, None));
    RUNNERS.iter().try_for_each(|runner| runner.hook_up(&mut Hooks(request)))
}

/// Like [`hook_up`], for a [`lenient`] run.
pub fn hook_up_leniently(request: &mut Request) -> Result<()> {
    hook_up(request).and_then(|()| lenient::hook_up(request))
}

/// Parses a run's output and reports. The results of several suites and runners add up. Only the
/// names of tests are kept from the text, and `mask` is applied to each.
pub fn read(output: &str, reports: &[Report], mask: &dyn Fn(&str) -> String) -> Results {
    let plain = strip_escapes(output);
    let all: Vec<&str> = plain.lines().map(as_last_drawn).collect();
    let all = without_prefixes(all);
    let lines = python::without_captured(&cargo::without_captured(&all));
    let mut results = Results::default();
    events::read_job(reports, &mut results);
    if !results.has_runner {
        let output = Output { lines: &lines, reports };
        RUNNERS.iter().for_each(|runner| runner.read(&output, &mut results));
    }
    if results.failing().next().is_some() {
        results.sites = sites::read(&lines);
    }
    results.finish(mask);
    results.is_cut = all.iter().any(|line| pattern!(r"^\[\d+ bytes left out\]$").is_match(line));
    results.may_hide_failures |= all.iter().any(|line| tells_of_more(line));
    results.has_build_error |= compilers::has_build_error(&lines, results.ran() > 0);
    results.missing_names = compilers::missing_names(&all);
    results
}

/// Parses what a Rust or Go test program printed. Names are neither masked nor shortened.
fn read_test_program(output: &str) -> Results {
    let lines = cargo::without_captured(&Vec::from_iter(output.lines()));
    let (output, mut results) = (Output { lines: &lines, reports: &[] }, Results::default());
    cargo::Libtest.read(&output, &mut results);
    go::GoTest.read(&output, &mut results);
    results
}

/// Whether a runner says here that it gave up early, or that it objects to more than failed tests.
fn tells_of_more(line: &str) -> bool {
    pattern!(
        r"(?x) ^!+\ (stopping\ after|Interrupted|xdist\S*Interrupted) | ^Bail\ out!
        | ^(FAIL\ Required\ test\ coverage|ERROR:\ Coverage\ (for|failure)) | ^Jest:.*threshold"
    )
    .is_match(line)
}

/// What a terminal shows of a line that was redrawn after carriage returns.
fn as_last_drawn(line: &str) -> &str {
    let line = line.trim_end();
    line.rsplit('\r').next().unwrap_or(line)
}

/// Removes the task name that Turborepo, pnpm and Compose put before each line.
fn without_prefixes(lines: Vec<&str>) -> Vec<&str> {
    let prefix =
        pattern!(r"^(?:[@\w./#-]+:[a-zA-Z][\w:-]*:|[\w./-]+ test:|[\w.-]+[-_]\d+ +\|)(?: |$)");
    let is_task_runner = pattern!(
        r"^(• (Running|Packages in scope)| *Tasks: +\d+ successful|Scope: .*workspace projects|Attaching to )"
    );
    if !lines.iter().any(|line| is_task_runner.is_match(line)) {
        return lines;
    }
    lines.into_iter().map(|line| &line[prefix.find(line).map_or(0, |it| it.end())..]).collect()
}
