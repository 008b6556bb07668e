//! Starts, confines, measures and ends child processes. No other module spawns one.
//!
//! It also has the file locks and atomic file writes by which concurrent artel processes keep out
//! of each other's way, even when one of them is killed.

pub mod alarm;
mod capture;
pub mod checksummed;
pub mod client_shell;
mod exit;
pub mod file;
pub mod handle;
pub mod invocation;
pub mod job;
pub mod keeper;
pub mod launch;
pub mod lock;
pub mod own_command;
pub mod peer;
mod process_tree;
pub mod program;
pub mod sandbox;
pub mod series;
pub mod server;
pub mod shell_run;
pub mod temp_folder;
pub mod threads;
pub mod usage;
