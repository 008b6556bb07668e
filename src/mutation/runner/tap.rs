//! TAP as tape, bats and node:test write it, and node:test's `spec` form, which has the same totals.

use super::{Report, number, pattern};

pub(super) fn tap(lines: &[&str]) -> Report {
    let mut report = Report::default();
    let speaks = pattern!(r"^(TAP version \d+|1\.\.\d+( #.*)?|ℹ tests \d+)$");
    if !lines.iter().any(|line| speaks.is_match(line)) {
        return report;
    }
    let point = pattern!(r"^ *(not )?ok\b(?: \d+)?(?: -)? ?(.*)$");
    let total = pattern!(r"^[#ℹ] (tests|pass|fail) +(\d+)$");
    let is_node = lines.iter().any(|line| pattern!(r"^[#ℹ] duration_ms ").is_match(line));
    let (mut tests, mut pass, mut fail) = (None, 0, 0);
    let (mut points, mut bad_points) = (0, 0);
    let mut planned = is_node;
    // tape names a test in a comment, and only its assertions in the points.
    let mut test = None;
    let mut failures = Vec::new();
    for line in lines {
        if let Some(found) = total.captures(line) {
            let n = number(&found[2]);
            match &found[1] {
                "tests" => *tests.get_or_insert(0) += n,
                "pass" => pass += n,
                _ => fail += n,
            }
        } else if let Some(found) = point.captures(line) {
            if pattern!(r"(?i)(^| )# (skip|todo)").is_match(&found[2]) {
                continue;
            }
            points += 1;
            if found.get(1).is_some() {
                bad_points += 1;
                failures.push(match test {
                    Some(test) => format!("{test}: {}", &found[2]),
                    None => found[2].to_owned(),
                });
            }
        } else if let Some(found) = pattern!(r"^ *✖ (.+) \([\d.]+ms\)$").captures(line) {
            failures.push(found[1].to_owned());
        } else if line.starts_with("1..") {
            planned = true;
        } else if let Some(name) = line.strip_prefix("# ").filter(|_| !is_node) {
            test = Some(name);
        }
    }
    for name in failures {
        if is_node && is_script(&name) && died_loading(lines) {
            report.unloadable = true;
        } else {
            report.fail(&name);
        }
    }
    if let Some(tests) = tests {
        report.ran |= pass > 0;
        report.closing.push(format!("tests {tests}, pass {pass}, fail {fail}"));
    } else if planned {
        report.ran |= points > 0;
        let pass = points - bad_points;
        report.closing.push(format!("tests {points}, pass {pass}, fail {bad_points}"));
    } else {
        report.ran |= points > 0;
        report.closing.push(format!("stopped after {points} assertions"));
        if let Some(test) = test {
            report.fail(test);
        }
    }
    report
}

/// node:test reports a file whose process died as a failed test with the file's name.
fn is_script(name: &str) -> bool {
    pattern!(r"^(/.*|\S+)\.[cm]?[jt]sx?$").is_match(name)
}

/// Whether Node printed an uncaught error other than a plain script's failed assertion.
fn died_loading(lines: &[&str]) -> bool {
    let has = |pattern: &regex::Regex| lines.iter().any(|line| pattern.is_match(line));
    has(pattern!(r"^(# )?Node\.js v\d")) && !has(pattern!(r"^(# )?AssertionError"))
}
