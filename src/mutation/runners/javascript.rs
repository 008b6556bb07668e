//! The adapters for Jest, Vitest and Mocha. Node loads our hook as it starts, which asks Jest and
//! Vitest for their JSON report and listens to Mocha's events. If the hook is not loaded, the names
//! of failed tests are parsed from the output.

use super::{
    Results, Status,
    adapter::{Hooks, Output, Runner, count},
    events,
};
use crate::board::pattern::pattern;
use anyhow::Result;
use serde::Deserialize;

pub(super) struct Jest;
pub(super) struct Vitest;
pub(super) struct Mocha;

const OUTSIDE_ANY_TEST: &str = "(an error outside any test)";

/// Jest's JSON report. Vitest writes the same.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonReport {
    test_results: Vec<TestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestFile {
    name: String,
    status: String,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    full_name: String,
    status: String,
}

/// Adds the JSON reports of this runner, and says whether there were any.
fn read_json(output: &Output, runner: &str, results: &mut Results) -> bool {
    let ending = format!(".{runner}.json");
    let reports = output.reports.iter().filter(|report| report.name.ends_with(&ending));
    let reports: Vec<JsonReport> =
        reports.filter_map(|report| serde_json::from_str(&report.text).ok()).collect();
    results.has_runner |= !reports.is_empty();
    for file in reports.iter().flat_map(|report| &report.test_results) {
        let tests = &file.assertion_results;
        for Test { full_name, status } in tests {
            let status = match status.as_str() {
                "passed" => Status::Passed,
                "failed" => Status::Failed,
                _ => Status::Skipped,
            };
            results.add(&format!("{} > {}", file.name, full_name.trim()), status);
        }
        match file.status == "failed" && tests.iter().all(|test| test.status != "failed") {
            true if tests.is_empty() => results.add_unloadable(&file.name),
            true => results.add(&format!("{} > (its set-up)", file.name), Status::Failed),
            false => {}
        }
    }
    !reports.is_empty()
}

impl Runner for Jest {
    fn hook_up(&self, hooks: &mut Hooks) -> Result<()> {
        if hooks.has_files(&["package.json", ".js", ".mjs", ".cjs", ".ts"]) {
            let folder = hooks.write(&[
                ("child.cjs", include_str!("hooks/child.cjs")),
                ("globals.cjs", include_str!("hooks/globals.cjs")),
                ("imports.cjs", include_str!("hooks/imports.cjs")),
                ("jest.cjs", include_str!("hooks/jest.cjs")),
                ("job.cjs", include_str!("hooks/job.cjs")),
                ("mocha.cjs", include_str!("hooks/mocha.cjs")),
                ("modules.cjs", include_str!("hooks/modules.cjs")),
                ("node.cjs", include_str!("hooks/node.cjs")),
                // No name here may look like a test file's, or `node --test` finds it under `.git`.
                ("node_builtin.cjs", include_str!("hooks/node_builtin.cjs")),
                ("subtests.cjs", include_str!("hooks/subtests.cjs")),
                ("supervisor.cjs", include_str!("hooks/supervisor.cjs")),
                ("tape.cjs", include_str!("hooks/tape.cjs")),
                ("vitest.cjs", include_str!("hooks/vitest.cjs")),
                ("vitest_worker.cjs", include_str!("hooks/vitest_worker.cjs")),
                ("warm.cjs", include_str!("hooks/warm.cjs")),
            ])?;
            let hook = folder.join("node.cjs");
            hooks.prepend(
                "NODE_OPTIONS",
                format!("--require {}", serde_json::to_string(&hook)?),
                " ",
            );
        }
        Ok(())
    }

    fn read(&self, output: &Output, results: &mut Results) {
        let death = pattern!(
            r"^  ●  process\.exit called|^    (A jest worker process|Jest worker encountered)"
        );
        if output.lines.iter().any(|line| death.is_match(line)) {
            results.add_crash(OUTSIDE_ANY_TEST);
        }
        if read_json(output, "jest", results) {
            return;
        }
        let closing = pattern!(r"^Tests: +(\d+ \w+, )*\d+ total$|^No tests found(,| related)");
        let closings: Vec<_> = output.lines.iter().filter(|line| closing.is_match(line)).collect();
        closings
            .iter()
            .for_each(|it| results.add_unnamed(count(it, "passed"), count(it, "skipped")));
        let has_failures = closings.iter().any(|line| count(line, "failed") > 0);
        let titles = output.lines.iter().filter_map(|line| line.strip_prefix("  ● "));
        for title in titles.filter(|_| !closings.is_empty()) {
            if title == "Test suite failed to run" {
                results.add_unloadable("a test file");
            } else if has_failures && title != "Console" && !results.tests.contains_key(title) {
                results.add(title, Status::Failed);
            }
        }
    }
}

impl Runner for Vitest {
    fn read(&self, output: &Output, results: &mut Results) {
        // Vitest's report leaves out errors outside a test, such as a worker's death.
        if output.lines.iter().any(|line| pattern!(r"^ +Errors  \d+ errors?$").is_match(line)) {
            results.add_crash(OUTSIDE_ANY_TEST);
        }
        if read_json(output, "vitest", results) {
            return;
        }
        let closing = pattern!(r"^ +Tests  (no tests|\d+ \w+.* \(\d+\))$|^No test files found");
        for line in output.lines {
            if closing.is_match(line) {
                results.add_unnamed(count(line, "passed"), count(line, "skipped"));
            } else if let Some(found) = pattern!(r"^ FAIL  (.+) \[ .+ \]$").captures(line) {
                results.add_unloadable(&found[1]);
            } else if let Some(found) = pattern!(r"^ FAIL  (.+ > .+)$").captures(line) {
                results.add(&found[1], Status::Failed);
            }
        }
    }
}

impl Runner for Mocha {
    fn read(&self, output: &Output, results: &mut Results) {
        if events::read(output.reports, "mocha", results) {
            return;
        }
        let mut has_failures = false;
        for (at, line) in output.lines.iter().enumerate() {
            if pattern!(r"^  \d+ passing \(\d+\w+\)$").is_match(line) {
                results.add_unnamed(count(line, "passing"), 0);
            } else if pattern!(r"^  \d+ failing$").is_match(line) {
                has_failures = true;
            } else if line.starts_with(" Exception during run:") {
                results.add_unloadable("a test file");
            } else if let Some(found) =
                pattern!(r"^  \d+\) (.+)$").captures(line).filter(|_| has_failures)
            {
                // The title goes on, a line for each enclosing suite, up to a colon.
                let mut title = found[1].to_owned();
                for part in output.lines[at + 1..].iter().take(8) {
                    if title.ends_with(':') {
                        break;
                    }
                    title = format!("{title} {part}");
                }
                results.add(title.trim_end_matches(':'), Status::Failed);
            }
        }
    }
}
