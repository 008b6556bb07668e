//! A night's accounts: what each session was doing, and the minutes lost, by cause. Pure: it works
//! on a list of the board's changes and each session's beats.

mod account;
mod change;
mod silence;
pub mod since;

pub use account::{Account, Activity, Cause, Lane, Stall, Stretch};
pub use change::{Change, Position};
pub use silence::Pulses;

#[cfg(test)]
mod tests;
