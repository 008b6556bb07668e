//! The only spawner of child processes, and the file locks that outlive a killed parent.

pub mod alarm;
mod capture;
pub mod file;
pub mod guarded;
pub mod job;
pub mod keeper;
pub mod launch;
pub mod lock;
pub mod program;
pub mod sealed;
pub mod swept;
pub mod threads;
