//! Runs the project's tests in labs (scratch worktrees), with and without a break (a deliberate
//! fault), and decides what each run shows. From the bottom up: [`checker`] makes one run in one
//! lab, [`blame`] explains a red run of unbroken code, `worker_pool` spreads jobs over several labs,
//! and `execution` tracks the outcome of every break. `warm` is the fast path through a test runner
//! that stays alive.

pub mod blame;
pub mod checked;
pub mod checker;
mod cold_repeats;
pub(super) mod confirmation;
pub(super) mod controls;
pub(super) mod execution;
pub mod gate;
mod green_cache;
pub(super) mod history;
mod lab_reader;
pub(super) mod progress;
pub(super) mod quick;
mod round;
mod secrets;
mod steadiness;
pub(super) mod warm;
pub(super) mod worker;
pub(super) mod worker_pool;
