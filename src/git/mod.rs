//! The only user of gix and of the `git` command.

pub mod batch;
mod blobs;
mod checkout;
mod command;
mod deflate;
pub mod diff;
pub mod history;
pub mod hooks;
mod intent_log;
mod interrupted_checkout;
pub mod network;
pub mod objects;
mod pack;
mod patch_ids;
mod patches;
pub mod place;
mod quarantine;
pub mod refs;
mod repo;
pub mod sandbox_git_dir;
mod settings;
pub mod signing;
pub mod transplant;
mod unsaved;
mod untrusted_tree;
pub mod worktree;

pub use checkout::LocalChanges;
pub use command::Git;
pub use repo::Repo;
