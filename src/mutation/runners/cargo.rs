//! The adapters for `cargo test` and nextest. Stable Rust has no structured form of their results,
//! so these parse the line that is printed for each test.

use super::{
    Results, Status,
    adapter::{Hooks, Output, Runner, count},
};
use crate::board::pattern::pattern;
use anyhow::Result;
use std::env;

/// Rust's own test harness.
pub(super) struct Libtest;
pub(super) struct Nextest;

/// Drops what cargo replays of failed tests' output, which may quote any runner or compiler.
pub(super) fn without_captured<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        at += 1;
        let Some(header) = pattern!(r"^---- (.+) stdout ----$").captures(line) else {
            kept.push(*line);
            continue;
        };
        // The replay ends at the list of failures that names this test.
        let mut list = None;
        let end = (at..lines.len()).find_map(|next| {
            match lines[next].strip_prefix("    ") {
                Some(name) if name == &header[1] && list.is_some() => return list,
                Some(_) => {}
                None => list = matches!(lines[next], "failures:" | "successes:").then_some(next),
            }
            None
        });
        match end {
            Some(end) => at = end,
            None => {
                kept.extend(&lines[at..]);
                break;
            }
        }
    }
    kept
}

impl Runner for Libtest {
    /// Turns off debug information, which takes much of a build's time, and which only a backtrace
    /// uses.
    fn hook_up(&self, hooks: &mut Hooks) -> Result<()> {
        const DEBUG: &str = "CARGO_PROFILE_DEV_DEBUG";
        if hooks.has_files(&["Cargo.toml"]) && env::var_os(DEBUG).is_none() {
            hooks.set(DEBUG, "false");
        }
        Ok(())
    }

    fn read(&self, output: &Output, results: &mut Results) {
        let test =
            pattern!(r"^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok$|ignored)");
        let (mut is_running, mut in_failures) = (false, false);
        let (mut passed, mut skipped) = (0, 0);
        for line in output.lines {
            if pattern!(r"^running \d+ tests?$").is_match(line) {
                if is_running {
                    results.add_crash(DIED);
                }
                (is_running, results.compiles, passed, skipped) = (true, true, 0, 0);
            } else if pattern!(r"^test result: (ok|FAILED)\. \d+ passed").is_match(line) {
                let unnamed = |word, named| count(line, word).saturating_sub(named);
                results.add_unnamed(unnamed("passed", passed), unnamed("ignored", skipped));
                is_running = false;
            } else if let Some(found) = test.captures(line).filter(|_| is_running) {
                let (status, seen) = match &found[2] {
                    "ok" => (Status::Passed, &mut passed),
                    _ => (Status::Skipped, &mut skipped),
                };
                *seen += 1;
                results.add(without_line(&found[1]), status);
            } else if let Some(name) =
                line.strip_prefix("    ").filter(|_| in_failures && is_running)
            {
                results.add(without_line(name), Status::Failed);
                continue;
            }
            in_failures = *line == "failures:";
        }
        if is_running {
            results.add_crash(DIED);
        }
    }
}

const DIED: &str = "(a test program, which stopped before its end)";

/// Removes the line number from a documentation test's name, since it changes when code moves.
fn without_line(name: &str) -> &str {
    name.rsplit_once(" (line ").map_or(name, |(name, _)| name)
}

impl Runner for Nextest {
    fn read(&self, output: &Output, results: &mut Results) {
        let test = pattern!(
            r"^ *(PASS|LEAK|FAIL|SIG[A-Z]+|ABORT|TIMEOUT) \[ *[\d.]+s\] (?:\( *\d+/\d+\) )?\S+ (.+)$"
        );
        let summary = pattern!(r"^ *Summary \[ *[\d.]+s\] .* run: ");
        // The failures are listed once more after the summary.
        let (mut passed, mut is_over) = (0, false);
        for line in output.lines {
            if summary.is_match(line) {
                let unnamed = count(line, "passed").saturating_sub(std::mem::take(&mut passed));
                results.add_unnamed(unnamed, count(line, "skipped"));
                (is_over, results.compiles) = (true, true);
            } else if pattern!(r"^ *Starting \d+ tests? across").is_match(line) {
                is_over = false;
            } else if let Some(found) = test.captures(line) {
                let has_passed = ["PASS", "LEAK"].contains(&&found[1]);
                passed += u64::from(has_passed);
                if !is_over || !results.tests.contains_key(&found[2]) {
                    results
                        .add(&found[2], if has_passed { Status::Passed } else { Status::Failed });
                }
            }
        }
    }
}
