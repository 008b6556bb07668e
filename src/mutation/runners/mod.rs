//! Test runners: how each is made to give its results by name, wherever in a check it is started.

mod cargo;
mod compilers;
mod dotnet;
mod events;
mod go;
mod javascript;
mod junit;
mod jvm;
mod programs;
pub mod protocol;
mod python;
pub mod resident;
mod results;
mod ruby;
mod switched;
mod tap;
#[cfg(test)]
mod tests;

pub use results::{Results, Status, one_line_name};

use crate::{
    board::pattern::pattern,
    process::guarded::Environment,
    worktree::reports::{Report, Request},
};
use anyhow::Result;
use std::{env, ffi::OsString, fs, path::PathBuf};

/// The name of the report that holds the events of a warm runner's job.
pub const JOB_EVENTS: &str = "job";

/// An adapter for a runner, or for a format that several write.
trait Runner: Sync {
    /// Arranges for the runner to report, should the check start it. This goes through variables
    /// alone, since those pass through `npm test`, make and the like.
    fn hook_up(&self, _hooks: &mut Hooks) -> Result<()> {
        Ok(())
    }

    /// Adds what it reported, which is nothing if it did not run.
    fn read(&self, output: &Output, results: &mut Results);
}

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

/// A run that is about to start, for adapters to add to.
struct Hooks<'a, 'run>(&'a mut Request<'run>);

/// All that a run left behind.
struct Output<'a> {
    /// Standard output and error, as a terminal shows them.
    lines: &'a [&'a str],
    reports: &'a [Report],
}

/// Makes every runner that the project may have report into the request's folder.
pub fn hook_up(request: &mut Request) -> Result<()> {
    request.environment.push((events::INSIDE_A_RUNNER, None));
    RUNNERS.iter().try_for_each(|runner| runner.hook_up(&mut Hooks(request)))
}

impl Hooks<'_, '_> {
    fn has_files(&self, endings: &[&str]) -> bool {
        self.0.tracked.iter().any(|file| endings.iter().any(|ending| file.ends_with(ending)))
    }

    /// Writes programs for a runner to load, and gives their folder. They report into the one above.
    fn write(&self, files: &[(&str, &str)]) -> Result<PathBuf> {
        let folder = self.0.folder.join("hooks");
        fs::create_dir_all(&folder)?;
        files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        Ok(folder)
    }

    fn set(&mut self, key: &'static str, value: impl Into<OsString>) {
        self.0.environment.push((key, Some(value.into())));
    }

    /// Puts an item in front of those that a variable would have had.
    fn prepend(&mut self, key: &'static str, item: impl Into<OsString>, separator: &str) {
        let mut value = item.into();
        if let Some(rest) = value_of(&self.0.environment, key).filter(|rest| !rest.is_empty()) {
            value.extend([separator.into(), rest]);
        }
        self.set(key, value);
    }
}

fn value_of(environment: &Environment, key: &str) -> Option<OsString> {
    match environment.iter().rfind(|(name, _)| *name == key) {
        Some((_, value)) => value.clone(),
        None => env::var_os(key),
    }
}

/// Reads a run's output and reports. Several suites and runners add up. Of their text only the
/// names of tests are kept, after `mask` has been over them.
pub fn read(output: &str, reports: &[Report], mask: &dyn Fn(&str) -> String) -> Results {
    let escapes = pattern!(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\([A-Z])");
    let plain = escapes.replace_all(output, "");
    let all: Vec<&str> = plain.lines().map(as_last_drawn).collect();
    let all = without_prefixes(all);
    let lines = python::without_captured(&cargo::without_captured(&all));
    let mut results = Results::default();
    events::read_job(reports, &mut results);
    if !results.has_runner {
        let output = Output { lines: &lines, reports };
        RUNNERS.iter().for_each(|runner| runner.read(&output, &mut results));
    }
    results.finish(mask);
    results.is_cut = all.iter().any(|line| pattern!(r"^\[\d+ bytes left out\]$").is_match(line));
    results.has_build_error |= compilers::has_build_error(&lines, results.ran() > 0);
    results.missing_names = compilers::missing_names(&all);
    results
}

/// Reads what one of Rust's or Go's test programs printed. Names are left whole.
fn read_test_program(output: &str) -> Results {
    let lines = cargo::without_captured(&Vec::from_iter(output.lines()));
    let (output, mut results) = (Output { lines: &lines, reports: &[] }, Results::default());
    cargo::Libtest.read(&output, &mut results);
    go::GoTest.read(&output, &mut results);
    results
}

/// The command that starts the runners of a finished run again, with nothing around them.
pub fn runners_alone(reports: &[Report], lab: &str) -> Option<String> {
    events::runners_alone(reports, lab)
}

/// What a terminal shows of a line that was redrawn after carriage returns.
fn as_last_drawn(line: &str) -> &str {
    let line = line.trim_end();
    line.rsplit('\r').next().unwrap_or(line)
}

/// Turborepo, pnpm and Compose put the name of a task before each of its lines.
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

/// The number before `word`, as in `3 passed`; 0 when there is none.
fn count(line: &str, word: &str) -> u64 {
    let words: Vec<&str> = line.split([' ', ',', ';']).collect();
    words.windows(2).find(|pair| pair[1] == word).map_or(0, |pair| number(pair[0]))
}

/// 0 unless it is small enough for any sum of such numbers to fit.
fn number(text: &str) -> u64 {
    text.parse::<u32>().map_or(0, u64::from)
}
