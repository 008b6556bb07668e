//! `git artel`: a board, kept in git, for a crew of coding agents on one repository.
//!
//! `docs/glossary.md` defines the words that the code uses, such as card, break, lab and ring.
//! `docs/architecture.md` maps the modules. Imports point only from a layer to the ones below it.

pub mod board;
pub mod cli;
pub mod conformance;
pub mod discussion;
pub mod forge;
pub mod git;
pub mod harness;
pub mod import;
pub mod mcp;
pub mod mutation;
pub mod night;
pub mod ops;
pub mod process;
pub mod project;
pub mod ring;
pub mod store;
pub mod view;
pub mod worktree;
