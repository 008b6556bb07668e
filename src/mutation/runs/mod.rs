//! Runs of the check, with and without a break, and what each of them shows.

pub(super) mod bench;
pub mod checked;
pub mod checker;
pub(super) mod controls;
pub(super) mod execution;
mod memory;
pub(super) mod quick;
mod secrets;
