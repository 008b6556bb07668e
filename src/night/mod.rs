//! Works out, for `git artel report`, what each session was doing during a night and how many
//! minutes were lost to each cause. It does no I/O: its input is a list of the board's changes and
//! each session's heartbeats.

mod account;
mod change;
mod silence;
pub mod since;

pub use account::{Account, Activity, Cause, Lane, Stall, Stretch};
pub use change::{Change, Position};
pub use silence::ActivityLog;

#[cfg(test)]
mod tests;

/// Enough to reach from an early evening to a late morning.
pub const LONGEST_NIGHT: jiff::SignedDuration = jiff::SignedDuration::from_hours(16);
