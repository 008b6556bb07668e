//! The adapter for `go test`. It makes Go print a line for each test, and parses those lines, also
//! when they are wrapped in the output of `go test -json`. It does not set `-json` itself, since
//! `GOFLAGS` would pass that to `go vet` and `go list` too.

use super::{
    Results, Status,
    adapter::{Hooks, Output, Runner},
};
use crate::board::pattern::pattern;
use anyhow::Result;
use serde::Deserialize;
use std::borrow::Cow;

pub(super) struct GoTest;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    output: String,
}

impl Runner for GoTest {
    fn hook_up(&self, hooks: &mut Hooks) -> Result<()> {
        if hooks.has_files(&["go.mod"]) {
            hooks.prepend("GOFLAGS", "-test.v", " ");
        }
        Ok(())
    }

    fn read(&self, output: &Output, results: &mut Results) {
        let package = pattern!(r"^(ok  |FAIL|\?   )\t(\S+)[\t ](\d[\d.]*s|\(cached\)|\[[a-z ]+\])");
        let (mut has_passes, mut has_failures) = (false, false);
        let died = pattern!(r"^(panic: |fatal error: |exit status [02-9]|signal: )");
        for line in output.lines {
            let event = line.starts_with("{\"").then(|| serde_json::from_str::<Event>(line).ok());
            let line: Cow<str> = event.flatten().map_or((*line).into(), |it| it.output.into());
            if let Some(found) = pattern!(r"^ *--- (PASS|FAIL|SKIP): (\S+) \(").captures(&line) {
                let status = match &found[1] {
                    "PASS" => Status::Passed,
                    "FAIL" => Status::Failed,
                    _ => Status::Skipped,
                };
                has_passes |= status != Status::Failed;
                has_failures |= status == Status::Failed;
                results.add(&found[2], status);
            } else if has_failures && died.is_match(&line) {
                results.may_hide_failures = true;
            } else if let Some(found) = package.captures(&line) {
                (results.has_runner, results.compiles) = (true, true);
                match &found[1] {
                    _ if line.contains("[no test") => {}
                    _ if found[3].ends_with("failed]") => results.has_build_error = true,
                    "FAIL" if !has_failures => results.add_crash(&found[2]),
                    // Without `-v`, the package stands for its tests.
                    "ok  " if !has_passes => results.add_unnamed(1, 0),
                    _ => {}
                }
                (has_passes, has_failures) = (false, false);
            }
        }
    }
}
