//! The output of pytest and unittest.

use super::{Report, number, pattern};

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

pub(super) fn pytest(lines: &[&str]) -> Report {
    let closing = pattern!(
        r"^(?:=+ )?((?:no tests ran|\d+ (?:passed|failed|errors?|skipped|deselected|x\w+|warnings?)(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds))"
    );
    let failure =
        pattern!(r"^(?:FAILED|ERROR|SUBFAIL\S*) ([^ :]+::[^ \[]+(?:\[.*?\])?)(?: - .*)?$");
    let unloadable = pattern!(
        r"^(_+ ERROR collecting |ImportError while loading conftest|!+ Interrupted: \d+ errors? during collection)"
    );
    let mut report = Report::default();
    let mut unfinished = false;
    for line in lines {
        if let Some(found) = closing.captures(line) {
            unfinished = false;
            report.close(&found[1]);
        } else if let Some(found) = failure.captures(line) {
            report.fail(&found[1]);
        } else if unloadable.is_match(line) {
            report.unloadable = true;
        } else if pattern!(
            r"^(collecting \.\.\. )?collected [1-9]\d* items?|^  File .* in pytest_runtest_call$"
        )
        .is_match(line)
        {
            unfinished = true;
        }
    }
    if unfinished {
        report.ran = true;
        report.closing.push("pytest stopped before its end".into());
    }
    report
}

pub(super) fn unittest(lines: &[&str]) -> Report {
    let mut report = Report::default();
    let mut stand_ins = 0;
    for (at, line) in lines.iter().enumerate() {
        if let Some(found) = pattern!(r"^(?:FAIL|ERROR): (\w\S*) \(([\w.]+)\)").captures(line) {
            if at == 0 || !lines[at - 1].starts_with("=====") {
                continue;
            }
            let (name, place) = (&found[1], &found[2]);
            if place.starts_with("unittest.loader.") {
                // A module that cannot be imported is reported, and counted, as a failed test.
                report.unloadable = true;
                stand_ins += 1;
            } else if place.ends_with(&format!(".{name}")) {
                report.fail(place);
            } else {
                report.fail(&format!("{place}.{name}"));
            }
        } else if let Some(found) = pattern!(r"^Ran (\d+) tests? in [\d.]+s$").captures(line) {
            let mut next = lines[at + 1..].iter().take(2);
            let verdict = next.find(|line| !line.is_empty()).unwrap_or(&"");
            let skipped = pattern!(r"skipped=(\d+)").captures(verdict);
            let skipped = skipped.map_or(0, |found| number(&found[1]));
            report.ran |= number(&found[1]) > skipped + std::mem::take(&mut stand_ins);
            report.closing.push(format!("{line}: {verdict}"));
        }
    }
    report
}
