//! Runs the project's tests in labs (scratch worktrees), with and without a break (a deliberate
//! fault), and decides what each run shows. From the bottom up: [`checker`] makes one run in one
//! lab, [`blame`] explains a red run of unbroken code, `worker_pool` holds several labs, `execution`
//! tracks the outcome of every break, and `agenda` says what each lab does next. `warm` is the fast
//! path through a test runner that stays alive.

pub(super) mod agenda;
pub mod blame;
pub mod checked;
pub mod checker;
mod choice;
mod cold_repeats;
mod confirmation;
pub(super) mod controls;
pub(super) mod dispatch;
pub(super) mod execution;
pub mod gate;
mod green_cache;
pub(super) mod history;
pub(super) mod jobs;
mod lab_reader;
pub(super) mod progress;
pub(super) mod quick;
mod secrets;
mod steadiness;
mod trapping;
mod unreliable;
pub(super) mod warm;
pub(super) mod worker;
pub(super) mod worker_pool;
