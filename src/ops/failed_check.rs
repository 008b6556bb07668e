//! How a red run is told, by every operation that runs a check.

use crate::{board::refusal::Kind, mutation::runs::checked::Checked};
use anyhow::Error;

/// Why tests can be red in a lab and green at home.
pub(super) const LAB_HINT: &str = "a lab gets ignored files only through the settings `setup` and `copy`, and `git artel doctor` tells whether the sandbox is in the way";

/// The error for a run that is red on the base too, which is no task's fault.
pub(super) fn base_is_red(checked: &Checked) -> Error {
    Kind::Environment.because(
        format!(
            "the check is red on the base too, so the task is not to blame: {}",
            excerpt(checked)
        ),
        format!(
            "run this again once a task has mended the base, or the owner the machine; {LAB_HINT}"
        ),
    )
}

/// A red run for its reader: the summary, the end of the output, and where the rest is.
pub(super) fn excerpt(checked: &Checked) -> String {
    format!(
        "{}\n{}\nfull log: {}",
        checked.run.summary,
        checked.tail.trim_end(),
        checked.log.display()
    )
}
