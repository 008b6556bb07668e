//! The only spawner of child processes, and the file locks that outlive a killed parent.

pub mod lock;
pub mod program;
