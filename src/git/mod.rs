//! The only user of gix and of the `git` command.

pub mod batch;
mod blobs;
mod checkout;
mod command;
mod deflate;
pub mod diff;
pub mod history;
pub mod hooks;
mod incoming;
mod likeness;
pub mod network;
pub mod objects;
mod pack;
mod patches;
pub mod place;
pub mod refs;
mod repo;
mod settings;
pub mod signing;
pub mod stand_in;
mod step;
mod survey;
mod torn;
pub mod transplant;
mod unsaved;
pub mod worktree;

pub use command::Git;
pub use repo::Repo;
