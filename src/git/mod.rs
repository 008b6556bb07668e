//! All access to git. No other module uses gix or runs the `git` command.
//!
//! [`Repo`] is an open repository, whose objects are read and written in this process through gix.
//! [`Git`] runs the `git` command in one directory, and does everything that moves a ref, touches a
//! worktree or uses the network. Most files here add the methods for one topic to these two types.

pub mod batch;
mod blobs;
mod checkout;
mod command;
mod deflate;
pub mod diff;
pub mod git_dirs;
pub mod history;
pub mod hooks;
mod intent_log;
mod interrupted_checkout;
pub mod network;
pub mod objects;
mod pack;
mod patch_ids;
mod patches;
mod placeholders;
pub mod project_commit;
mod quarantine;
pub mod rebase;
mod recognition;
pub mod refs;
mod repo;
pub mod sandbox_git_dir;
mod settings;
pub mod signing;
pub mod submodules;
mod unsaved;
mod untouched;
mod untrusted_tree;
pub mod worktree;

pub use checkout::LocalChanges;
pub use command::Git;
pub use repo::Repo;
