//! The use cases. Each does the slow work outside any lock, applies a rule, and returns a typed result.

pub mod claim;
mod context;
pub mod demo;
pub mod discuss;
pub mod doctor;
pub mod gate;
mod handover;
pub mod hook;
pub mod identity;
pub mod import;
pub mod init;
pub mod join;
pub mod judge;
mod launching;
pub mod merge;
pub mod observe;
pub mod plan;
pub mod prime;
pub mod probe;
pub mod read;
pub mod replay;
pub mod ring;
pub mod run;
pub mod seat;
pub mod setup;
pub mod signers;
pub mod status;
pub mod submit;
pub mod sync;
pub mod target;
pub mod task;
pub mod trees;
pub mod up;
pub mod verify;
mod window;

pub use context::Context;
