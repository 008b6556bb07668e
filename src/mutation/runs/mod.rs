//! Runs of the check, with and without a break, and what each of them shows.

pub(super) mod bench;
pub mod checked;
pub mod checker;
mod cold_repeats;
pub(super) mod controls;
pub(super) mod execution;
pub mod gate;
pub(super) mod history;
mod memory;
pub(super) mod progress;
pub(super) mod quick;
mod round;
pub(super) mod second_look;
mod secrets;
pub(super) mod station;
pub(super) mod warm;
