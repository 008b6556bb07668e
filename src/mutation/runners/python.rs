//! The adapters for pytest and unittest. Python loads our `sitecustomize` as it starts, which hooks
//! into either. If it is not loaded, as in a container, the names of failed tests are parsed from
//! the output.

use super::{
    Results, Status,
    adapter::{Hooks, Output, Runner, count, number},
    events,
};
use crate::board::pattern::pattern;
use anyhow::Result;

pub(super) struct Pytest;
pub(super) struct Unittest;

/// Drops what pytest replays of tests' output, which may quote any runner or compiler.
pub(super) fn without_captured<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut captured = false;
    let outside = lines.iter().copied().filter(|line| {
        if pattern!(r"^-+ Captured \w+( \w+)? -+$").is_match(line) {
            captured = true;
        } else if pattern!(r"^(_+ .+ _+|=+ .+ =+|\d+ \w+(, \d+ \w+)* in [\d.]+s.*)$").is_match(line)
        {
            captured = false;
        }
        !captured
    });
    outside.collect()
}

impl Runner for Pytest {
    fn hook_up(&self, hooks: &mut Hooks) -> Result<()> {
        if !hooks.has_files(&[".py"]) {
            return Ok(());
        }
        let folder = hooks.write(&[
            ("sitecustomize.py", include_str!("hooks/sitecustomize.py")),
            ("artel_hook.py", include_str!("hooks/artel_hook.py")),
            ("artel_jobs.py", include_str!("hooks/artel_jobs.py")),
            ("artel_reach.py", include_str!("hooks/artel_reach.py")),
            ("artel_swap.py", include_str!("hooks/artel_swap.py")),
            ("artel_warm.py", include_str!("hooks/artel_warm.py")),
        ])?;
        hooks.prepend("PYTHONPATH", folder, ":");
        // tox passes on only the variables that it is told to, and a check may set its own path.
        hooks.prepend("TOX_OVERRIDE", "testenv.pass_env+=PYTHONPATH", ";");
        let script = &mut hooks.0.script;
        let ours = r#"${0}"$$ARTEL_RESULTS/hooks":"#;
        *script = pattern!(r"(^|[;&(] *|\bexport )PYTHONPATH=").replace_all(script, ours).into();
        Ok(())
    }

    fn read(&self, output: &Output, results: &mut Results) {
        if events::read(output.reports, "pytest", results) {
            return;
        }
        let closing = pattern!(
            r"^(?:=+ )?(?:no tests ran|\d+ (?:passed|failed|errors?|skipped|deselected|x\w+|warnings?)(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)"
        );
        let failure =
            pattern!(r"^(?:FAILED|ERROR|SUBFAIL\S*) ([^ :]+::[^ \[]+(?:\[.*?\])?)(?: - .*)?$");
        let unloadable =
            pattern!(r"^(?:_+ ERROR collecting|ImportError while loading conftest) (\S+)");
        for line in output.lines {
            if closing.is_match(line) {
                let passed = ["passed", "xfailed", "xpassed"].map(|word| count(line, word));
                results.add_unnamed(passed.iter().sum(), count(line, "skipped"));
            } else if let Some(found) = failure.captures(line) {
                results.add(&found[1], Status::Failed);
            } else if let Some(found) = unloadable.captures(line) {
                results.add_unloadable(&found[1]);
            }
        }
    }
}

impl Runner for Unittest {
    fn read(&self, output: &Output, results: &mut Results) {
        if events::read(output.reports, "unittest", results) {
            return;
        }
        let (lines, mut not_passed) = (output.lines, 0);
        for (at, line) in lines.iter().enumerate() {
            let failure = pattern!(r"^(?:FAIL|ERROR): (\w\S*) \(([\w.]+)\)").captures(line);
            if let Some(found) = failure.filter(|_| at > 0 && lines[at - 1].starts_with("=====")) {
                let (name, place) = (&found[1], &found[2]);
                let class = place.strip_suffix(&format!(".{name}")).unwrap_or(place);
                not_passed += 1;
                // A module that cannot be imported is reported, and counted, as a failed test.
                match place.starts_with("unittest.loader.") {
                    true => results.add_unloadable(name),
                    false => results.add(&format!("{class}.{name}"), Status::Failed),
                }
            } else if let Some(found) = pattern!(r"^Ran (\d+) tests? in [\d.]+s$").captures(line) {
                let mut verdict = lines[at + 1..].iter().take(2);
                let skipped = verdict.find_map(|it| pattern!(r"skipped=(\d+)").captures(it));
                let skipped = skipped.map_or(0, |found| number(&found[1]));
                let others = skipped + std::mem::take(&mut not_passed);
                results.add_unnamed(number(&found[1]).saturating_sub(others), skipped);
            }
        }
    }
}
