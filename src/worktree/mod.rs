//! The worktrees that artel makes: one for each session, and the labs: scratch worktrees in which
//! checks and breaks (deliberate faults) run.
//!
//! [`pool::Pool`] creates, provisions and removes both kinds. [`lab::Lab`] runs commands in a lab,
//! in the sandbox that [`sandbox::Sandbox`] chooses, and repairs the lab afterwards.

mod ignored_files;
mod inventory;
pub mod isolation;
pub mod lab;
mod lab_dirs;
mod lab_files;
mod labs;
mod links;
pub mod logs;
mod moved;
pub mod pool;
mod prepared_run;
mod provision;
pub mod reports;
mod reset;
pub mod sandbox;
pub mod scratch;
mod users_hooks;
pub mod warm;
mod warm_runner;
mod write_access;

#[cfg(test)]
pub(crate) mod tests;
