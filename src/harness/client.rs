//! Names the supported agent clients, and says how long their stop hook may wait.

use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The longest that the stop hook waits for a job: a whole night.
pub const STOP_WAIT: Duration = Duration::from_secs(12 * 3600);
/// Shortens that wait, for a client whose supervisor starts it again when there is work.
pub const STOP_WAIT_VARIABLE: &str = "ARTEL_STOP_WAIT";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive, const_into_str)]
pub enum Client {
    Claude,
    Codex,
    Gemini,
}
