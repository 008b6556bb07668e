//! The output of Jest, Vitest and Mocha.

use super::{Report, pattern};

pub(super) fn jest(lines: &[&str]) -> Report {
    let mut report = Report::default();
    for line in lines {
        if pattern!(r"^Tests: +(\d+ \w+, )*\d+ total$|^No tests found(,| related)").is_match(line) {
            report.close(line);
        } else if pattern!(
            r"^  ●  process\.exit called|^    (A jest worker process|Jest worker encountered)"
        )
        .is_match(line)
        {
            (report.ran, report.failed) = (true, true);
        }
    }
    if report.closing.is_empty() {
        return report;
    }
    for title in lines.iter().filter_map(|line| line.strip_prefix("  ● ")) {
        if title == "Test suite failed to run" {
            report.unloadable = true;
        } else if report.failed && title != "Console" {
            report.fail(title);
        }
    }
    report
}

pub(super) fn vitest(lines: &[&str]) -> Report {
    let mut report = Report::default();
    for line in lines {
        if pattern!(r"^ +Tests  (no tests|\d+ \w+.* \(\d+\))$|^No test files found").is_match(line)
        {
            report.close(line);
        } else if pattern!(r"^ FAIL  .+ \[ .+ \]$").is_match(line) {
            report.unloadable = true;
        } else if let Some(found) = pattern!(r"^ FAIL  (.+ > .+)$").captures(line) {
            report.fail(&found[1]);
        } else if pattern!(r"^ +Errors  \d+ errors?$").is_match(line) {
            // Thrown while tests ran, but outside any of them; a worker's death is one.
            (report.ran, report.failed) = (true, true);
            report.closing.push((*line).to_owned());
        }
    }
    report
}

pub(super) fn mocha(lines: &[&str]) -> Report {
    let mut report = Report::default();
    for (at, line) in lines.iter().enumerate() {
        if pattern!(r"^  \d+ (passing \(\d+\w+\)|failing)$").is_match(line) {
            report.close(line);
        } else if line.starts_with(" Exception during run:") {
            report.unloadable = true;
        } else if let Some(found) =
            pattern!(r"^  \d+\) (.+)$").captures(line).filter(|_| report.failed)
        {
            // The title goes on, a line for each enclosing suite, up to a colon.
            let mut title = found[1].to_owned();
            for part in lines[at + 1..].iter().take(8) {
                if title.ends_with(':') {
                    break;
                }
                title = format!("{title} {part}");
            }
            report.fail(title.trim_end_matches(':'));
        }
    }
    report
}
