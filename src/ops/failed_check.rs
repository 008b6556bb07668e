//! The messages for a check that failed, shared by every command that runs one.

use crate::{
    board::evidence::{Breakdown, Run},
    mutation::runs::checked::Checked,
};

/// Explains why tests can fail in a lab although they pass in the main checkout.
pub(super) const LAB_HINT: &str = "a lab gets ignored files only through the settings `setup` and `copy`, and `git artel doctor` tells whether the sandbox is in the way";

/// The message for a run that is red on the base too, which is no task's fault.
pub(super) fn base_is_red(checked: &Checked, why: Breakdown) -> String {
    let output = excerpt(checked);
    format!("the check is red on the base too ({why}), so the task is not to blame: {output}")
}

/// Describes a failed run: its summary, the tests that are the cause, the end of its output, and the
/// path of the full log.
pub(super) fn excerpt(checked: &Checked) -> String {
    let Checked { run, tail, log, .. } = checked;
    format!("{}\n{}\nfull log: {}", cause(run), tail.trim_end(), log.display())
}

/// A failed run's summary, with the tests that are the cause and those that were set aside.
pub(super) fn cause(run: &Run) -> String {
    match run.failing.is_empty() && run.known_failures.is_empty() {
        true => run.summary.clone(),
        false => run.brief(),
    }
}
