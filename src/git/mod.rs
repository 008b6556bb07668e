//! The only user of gix and of the `git` command.

mod checkout;
mod command;
pub mod diff;
pub mod history;
pub mod worktree;

pub use command::Git;
