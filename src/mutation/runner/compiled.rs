//! The output of cargo, nextest, go test and Maven's Surefire.

use super::{Report, count, pattern};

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

pub(super) fn cargo(lines: &[&str]) -> Report {
    let mut report = Report::default();
    let mut results = Vec::new();
    let mut unfinished = false;
    let mut in_failures = false;
    for line in lines {
        if let Some(found) = pattern!(r"^running (\d+) tests?$").captures(line) {
            report.ran |= unfinished;
            unfinished = &found[1] != "0";
        } else if pattern!(r"^test result: (ok|FAILED)\. \d+ passed").is_match(line) {
            unfinished = false;
            results.push(*line);
        } else if let Some(found) =
            pattern!(r"^test (.+?)( - should panic)? \.\.\. FAILED$").captures(line)
        {
            report.fail(&found[1]);
        } else if let Some(name) = line.strip_prefix("    ").filter(|_| in_failures && unfinished) {
            report.fail(name);
            continue;
        }
        in_failures = *line == "failures:";
    }
    if !results.is_empty() {
        let total = |word| results.iter().map(|line| count(line, word)).sum::<u64>();
        let (passed, failed, ignored) = (total("passed"), total("failed"), total("ignored"));
        let verdict = if failed > 0 || unfinished { "FAILED" } else { "ok" };
        report.close(&format!(
            "test result: {verdict}. {passed} passed; {failed} failed; {ignored} ignored"
        ));
    }
    if unfinished {
        report.ran = true;
        report.closing.push("a test program stopped before its end".into());
    }
    report
}

pub(super) fn nextest(lines: &[&str]) -> Report {
    let failure =
        pattern!(r"^ *(FAIL|SIG[A-Z]+|ABORT|TIMEOUT) \[ *[\d.]+s\] (\( *\d+/\d+\) )?\S+ (.+)$");
    let mut report = Report::default();
    for line in lines {
        if let Some(found) = pattern!(r"^ *Summary \[ *[\d.]+s\] (.* run: .*)$").captures(line) {
            report.close(&found[1]);
        } else if let Some(found) = failure.captures(line) {
            report.fail(&found[3]);
        }
    }
    report
}

pub(super) fn go(lines: &[&str]) -> Report {
    let package = pattern!(r"^(ok  |FAIL|\?   )\t\S+[\t ](\d[\d.]*s|\(cached\)|\[[a-z ]+\])");
    let mut report = Report::default();
    let mut packages = Vec::new();
    for line in lines {
        if let Some(found) = pattern!(r"^ *--- FAIL: (\S+) \(").captures(line) {
            report.fail(&found[1]);
        } else if package.is_match(line) {
            let state = if line.ends_with("[build failed]") || line.ends_with("[setup failed]") {
                report.unloadable = true;
                "not built"
            } else if line.contains("[no test") {
                "without tests"
            } else if line.starts_with("ok") {
                report.ran = true;
                "ok"
            } else {
                (report.ran, report.failed) = (true, true);
                "failed"
            };
            packages.push(state);
        }
    }
    if !packages.is_empty() {
        let counts =
            ["ok", "failed", "not built", "without tests"].into_iter().filter_map(|state| {
                let n = packages.iter().filter(|package| **package == state).count();
                (n > 0).then(|| format!("{n} {state}"))
            });
        let (all, counts) = (packages.len(), counts.collect::<Vec<_>>().join(", "));
        report.closing.push(format!("{all} package{}: {counts}", if all == 1 { "" } else { "s" }));
    }
    report
}

pub(super) fn surefire(lines: &[&str]) -> Report {
    let total = pattern!(
        r"^(?:\[\w+\] )?(Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+))$"
    );
    let failure = pattern!(r"^(?:\[ERROR\] )?(\S+) +(-- )?Time elapsed: .*<<< (FAILURE|ERROR)!$");
    let mut report = Report::default();
    for line in lines {
        if let Some(found) = total.captures(line) {
            report.ran |= found[2] != found[5];
            report.failed |= &found[3] != "0" || &found[4] != "0";
            report.closing.push(found[1].to_owned());
        } else if let Some(found) = failure.captures(line) {
            report.fail(&found[1]);
        }
    }
    report
}
