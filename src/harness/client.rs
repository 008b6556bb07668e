//! Names the supported agent clients, and says how to tell them and how long each may be kept waiting.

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

impl Client {
    /// The environment variables that the client sets in the shells that it runs.
    pub fn markers(self) -> &'static [&'static str] {
        match self {
            Client::Claude => &["CLAUDECODE"],
            Client::Codex => &["CODEX_THREAD_ID", "CODEX_SANDBOX"],
            Client::Gemini => &["GEMINI_CLI"],
        }
    }

    /// How long a command may block in the client's shell, with no risk of being cut off.
    pub fn safe_wait(self) -> Duration {
        Duration::from_secs(match self {
            Client::Claude => 100,
            Client::Codex => 25,
            Client::Gemini => 240,
        })
    }
}
