//! The board and its rules. Nothing here does I/O or reads a clock.
//!
//! - Records: `card` (one task), `crew`, `config`, `ledger`, `evidence`, `goal`, `health`. [`Board`]
//!   stores them, and `index` finds them.
//! - Read-only views: `queues`, `order`.
//! - Changes: each is an [`operation::Operation`], in the file of its subject, such as `claiming`.

pub mod account;
pub mod actor;
pub mod card;
pub mod checks;
pub mod claiming;
pub mod config;
pub mod crew;
pub mod difference;
pub mod editing;
pub mod evidence;
pub mod format;
pub mod gate;
pub mod glob_list;
pub mod goal;
pub mod health;
pub(crate) mod held_files;
pub mod ids;
pub mod importing;
pub mod index;
pub mod journal;
pub mod judging;
pub mod landing;
pub mod landing_style;
pub mod ledger;
pub mod limits;
pub mod lock_files;
pub mod membership;
pub mod note;
pub mod numbering;
pub mod operation;
pub mod opinions;
pub mod order;
pub(crate) mod pattern;
pub mod planning;
pub mod pull_requests;
pub mod queues;
pub mod records;
pub mod ref_names;
pub mod refusal;
pub mod reimporting;
pub mod reopening;
pub mod review;
pub mod scope;
pub mod sealed;
pub mod settings;
pub mod sharing;
pub mod signers;
pub mod soundness;
pub mod span;
mod storage;
pub mod submitting;
pub mod suspension;
#[cfg(test)]
pub(crate) mod tests;
mod text_type;
pub mod verdict;
pub mod wanting;
pub mod yaml;
pub mod yaml_limits;

pub use storage::{Board, card_path};
