//! The adapter for TAP, in the output or in a file, as node:test, tape, bats and many others write
//! it. It also parses node:test's `spec` format, which newer versions of Node print instead.

use super::{
    Results, Status,
    adapter::{Output, Runner, number},
    events,
};
use crate::board::pattern::pattern;

pub(super) struct Tap;

impl Runner for Tap {
    fn read(&self, output: &Output, results: &mut Results) {
        events::read(output.reports, "tap", results);
        read_lines(output.lines, results);
        for report in output.reports.iter().filter(|report| report.name.ends_with(".tap")) {
            read_lines(&Vec::from_iter(report.text.lines().map(str::trim_end)), results);
        }
    }
}

fn read_lines(lines: &[&str], results: &mut Results) {
    let has = |pattern: &regex::Regex| lines.iter().any(|line| pattern.is_match(line));
    if !has(pattern!(r"^(TAP version \d+|1\.\.\d+( #.*)?|ℹ tests \d+)$")) {
        return;
    }
    results.has_runner = true;
    let point = pattern!(r"^ *(not )?ok\b(?: (\d+))?(?: -)? ?(.*?)( ?# (?i:skip|todo).*)?$");
    let spec = pattern!(r"^ *([✔✖﹣]) (.+) \([\d.]+ms\)( # .*)?$");
    let is_node = has(pattern!(r"^[#ℹ] duration_ms |^# Subtest: "));
    // Whether Node printed an uncaught error other than a plain script's failed assertion.
    let died_loading =
        has(pattern!(r"^(# )?Node\.js v\d")) && !has(pattern!(r"^(# )?AssertionError"));
    // tape puts a test's name in a comment, and each `ok` line is only one assertion.
    let is_tape = !is_node && has(pattern!(r"^TAP version 13$"));
    let (mut test, mut is_planned, mut is_repeating) = (None, false, false);
    let mut has_passed = false;
    for line in lines {
        let (name, has_failed, is_skipped) = if let Some(found) = point.captures(line) {
            let name = test.or(found.get(3).map(|it| it.as_str())).filter(|it| !it.is_empty());
            let number = || format!("test {}", found.get(2).map_or("", |it| it.as_str()));
            (name.map_or_else(number, Into::into), found.get(1).is_some(), found.get(4).is_some())
        } else if let Some(found) = spec.captures(line).filter(|_| !is_repeating) {
            (found[2].to_owned(), &found[1] == "✖", found.get(3).is_some())
        } else {
            if line.starts_with("TAP version ") {
                (test, is_planned) = (None, false);
            } else if let Some(name) = line.strip_prefix("# ").filter(|_| is_tape && !is_planned) {
                (test, has_passed) = (Some(name), false);
            }
            is_planned |= line.starts_with("1..");
            is_repeating |= *line == "✖ failing tests:";
            continue;
        };
        // node:test reports a file whose process died as a failed test with the file's name.
        let is_file = is_node && pattern!(r"^\S+\.[cm]?[jt]sx?$").is_match(&name);
        match (has_failed, is_skipped) {
            (_, true) => results.add(&name, Status::Skipped),
            (true, _) if is_file && died_loading => results.add_unloadable(&name),
            (true, _) if is_file && !has(pattern!("AssertionError")) => results.add_crash(&name),
            (true, _) => results.add(&name, Status::Failed),
            _ if test.is_some() && std::mem::replace(&mut has_passed, true) => {}
            _ => results.add(&name, Status::Passed),
        }
    }
    let plan = pattern!(r"^1\.\.(\d+)");
    let plans = Vec::from_iter(lines.iter().filter_map(|it| Some(number(&plan.captures(it)?[1]))));
    let points =
        lines.iter().filter(|line| pattern!(r"^(not )?ok\b").is_match(line)).count() as u64;
    results.may_hide_failures |= points < plans.iter().sum() || plans.is_empty() && points > 0;
    if let Some(unfinished) = test.filter(|_| !is_planned) {
        results.add_crash(unfinished);
    }
}
