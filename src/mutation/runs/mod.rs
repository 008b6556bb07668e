//! Runs of the check, with and without a break, and what each of them shows.

pub mod checked;
pub mod checker;
mod cold_repeats;
pub(super) mod confirmation;
pub(super) mod controls;
pub(super) mod execution;
pub mod gate;
mod green_cache;
pub(super) mod history;
pub(super) mod progress;
pub(super) mod quick;
mod round;
mod secrets;
pub(super) mod warm;
pub(super) mod worker;
pub(super) mod worker_pool;
