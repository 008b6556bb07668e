//! The only spawner of child processes, and the file locks that outlive a killed parent.

pub mod alarm;
mod capture;
pub mod file;
pub mod guarded;
pub mod handle;
pub mod invocation;
pub mod job;
pub mod keeper;
pub mod launch;
pub mod lock;
mod process_tree;
pub mod program;
pub mod sandbox;
pub mod sealed;
pub mod series;
pub mod server;
pub mod temp_folder;
pub mod threads;
pub mod usage;
