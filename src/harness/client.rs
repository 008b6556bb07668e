//! Names the supported agent clients, and says how long their stop hook may wait.

use crate::word_enum;
use std::time::Duration;

/// The longest that the stop hook waits for a job: a whole night.
pub const STOP_WAIT: Duration = Duration::from_secs(12 * 3600);
/// Shortens that wait, for a client whose supervisor starts it again when there is work.
pub const STOP_WAIT_VARIABLE: &str = "ARTEL_STOP_WAIT";

word_enum! {
    Client {
        Claude = "claude",
        Codex = "codex",
        Gemini = "gemini",
    }
}
