//! The values of the setting `landing`.

use serde::{Deserialize, Serialize};

/// How a verified task's commits reach the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum LandingStyle {
    /// As they are, with a merge commit if the target has moved.
    #[default]
    Merge,
    /// As one new commit.
    Squash,
    /// One by one, on top of the target.
    Rebase,
}
