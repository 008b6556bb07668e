//! The use cases: one function for each command, which the front ends (`cli`, `mcp`) call.
//!
//! Each takes a [`Context`], does its slow work (git, tests) outside the board's lock, applies a
//! rule from `board`, `ring` or `discussion`, and returns a typed result for `view` to render. The
//! private modules are helpers that several commands share.

pub mod claim;
mod client_trial;
mod context;
pub mod demo;
pub mod diff;
pub mod discuss;
pub mod doctor;
mod failed_check;
pub mod first_run;
pub mod gate;
pub mod goal;
mod handover;
pub mod health;
mod heartbeat;
pub mod hook;
pub mod identity;
pub mod import;
pub mod import_differences;
pub mod init;
pub mod job_inputs;
pub mod join;
pub mod judge;
mod late_commits;
mod liveness;
pub mod merge;
pub mod observe;
mod participants;
pub mod plan;
pub mod prime;
pub mod probe;
pub mod publish;
pub mod read;
pub mod refused_submit;
mod removed_commits;
pub mod replay;
pub mod report;
pub mod retarget;
pub mod ring;
pub mod run;
mod sandbox_config;
pub mod sandbox_settings;
mod saved_files;
pub mod setbacks;
pub mod setup;
pub mod signers;
pub mod spend;
pub mod status;
pub mod submit;
pub mod sync;
pub mod target;
pub mod task;
mod task_branches;
mod typed_globs;
pub mod undo;
pub mod uninstall;
pub mod up;
mod verdict_notes;
pub mod verify;
mod waiting;
mod wanting;
pub mod watch;
pub mod whoami;
mod window;
mod worktrees;

pub use context::Context;
