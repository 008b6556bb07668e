//! Renders the parts of a verification that `verify`, `show` and `probe` all print: the counts of
//! lines, the survivors with their diffs, and the unexamined lines.

use super::page::{Page, Tone};
use crate::{
    board::{
        account::{Line, Status},
        evidence::{Evidence, Trial},
        ids::listed,
    },
    ops::read::ROWS,
};

const DIFF_LINES: usize = 12;

/// Prints the counts of lines by status, the method of the verification, and its caveats.
pub(super) fn account(page: &mut Page, evidence: &Evidence) {
    evidence.lines.iter().for_each(|account| page.line(format!("lines: {}", account.tally())));
    evidence.method.iter().for_each(|method| page.line(format!("method: {method}")));
    evidence.caveats.iter().for_each(|caveat| page.line(format!("caveat: {caveat}")));
}

/// Prints each survivor with its diff, and then each place that is unexamined.
pub(super) fn list(page: &mut Page, evidence: Option<&Evidence>, survivors: &[Trial]) {
    let mut survivors = Vec::from_iter(survivors);
    survivors.sort_by_key(|trial| (&trial.file, trial.line));
    let places = Vec::from_iter(survivors.chunk_by(|a, b| (&a.file, a.line) == (&b.file, b.line)));
    for place in places.iter().take(ROWS) {
        for trial in *place {
            let Trial { id, file, line, kind, what, .. } = trial;
            let (label, tone) = match kind.is_about_tests() {
                true => ("finding", Tone::Plain),
                false => ("survived", Tone::Survivor),
            };
            let aside = if trial.off_task { ", outside the task" } else { "" };
            page.tone(tone).line(format!("{label} {id} {file}:{line} ({kind}: {what}){aside}"));
            let diff = short_diff(trial);
            diff.iter().for_each(|line| page.tone(Tone::of_diff(line)).block(line));
            if diff.iter().all(|line| line.starts_with('+')) {
                line_after_insertion(trial).into_iter().for_each(|line| page.block(line));
            }
        }
        if let Some(trial) = place.iter().find(|trial| !trial.run_by.is_empty()) {
            page.line(format!("  run by: {}", listed(&trial.run_by)));
        }
    }
    let unexamined = evidence.map(unexamined).unwrap_or_default();
    for lines in unexamined.iter().take(ROWS) {
        page.line(format!(
            "not examined {} {} ({})",
            listed(&lines.findings),
            lines.place(),
            lines.why
        ));
    }
    let more = places.len().saturating_sub(ROWS) + unexamined.len().saturating_sub(ROWS);
    if more > 0 {
        page.line(format!("… and {more} more places (--json)"));
    }
}

/// For each finding of unexamined lines that is not waived, the span from its first line to its
/// last.
pub(super) fn unexamined(evidence: &Evidence) -> Vec<Line> {
    let lines = Vec::from_iter(
        evidence.lines().filter(|it| it.blocks() && it.status == Status::Unexamined),
    );
    let span = |lines: &[&Line]| {
        let last = lines[lines.len() - 1].last();
        Line { through: (last > lines[0].line).then_some(last), ..lines[0].clone() }
    };
    lines.chunk_by(|a, b| a.findings == b.findings).map(span).collect()
}

/// Prints each break that was caught, with the tests that caught it.
pub(super) fn caught(page: &mut Page, trials: &[Trial]) {
    for Trial { id, file, line, kind, what, outcome, run, .. } in trials {
        page.line(format!("{outcome} {id} {file}:{line} ({kind}: {what})"));
        match run {
            Some(run) if !run.failing.is_empty() => {
                page.line(format!("  by: {}", run.failing_in_words()))
            }
            Some(run) => page.line(format!("  by: {}", run.summary)),
            None => {}
        }
    }
}

/// What a survivor means, in a sentence that stands alone.
pub(super) fn sentence(survivor: &Trial) -> String {
    match survivor.kind.is_about_tests() {
        true => format!("The tests have changed: {}", survivor.what),
        false => format!("The tests stay green under this break: {}", survivor.what),
    }
}

/// The removed and added lines of a break's patch, cut after `DIFF_LINES`.
pub(super) fn short_diff(trial: &Trial) -> Vec<String> {
    let lines = trial.patch.lines().filter(|line| {
        line.starts_with(['+', '-']) && !line.starts_with("+++ ") && !line.starts_with("--- ")
    });
    let more = lines.clone().count().saturating_sub(DIFF_LINES);
    let rest = (more > 0).then(|| format!("… and {more} more lines"));
    lines.take(DIFF_LINES).map(Into::into).chain(rest).collect()
}

/// The user's own line that follows the last added one. Without it, a break that only inserts
/// something, such as a trap, would show nothing that the user wrote.
fn line_after_insertion(trial: &Trial) -> Option<&str> {
    let after = trial.patch.rsplit_once("\n+")?.1;
    after.lines().nth(1).filter(|line| line.starts_with(' ') && !line.trim().is_empty())
}
