//! What the demo prints: scene titles, narration, and commands with their output.

use serde::Serialize;

/// One piece of the demo's output.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "cue", rename_all = "snake_case")]
pub enum TranscriptEntry {
    Scene { number: usize, title: String },
    Narration { text: String },
    Command { by: String, command: String, exit: i32, output: String },
}
