//! The board and its rules: cards, roles, evidence and the gate. No I/O and no clock.
//!
//! A rule is a method of [`Board`]: given the state, the command and an [`crew::Actor`], it makes
//! its changes in memory or refuses.

pub mod account;
mod bar;
pub mod card;
mod claiming;
pub mod config;
pub mod crew;
mod editing;
pub mod evidence;
pub mod format;
pub mod gate;
pub mod ids;
pub mod importing;
pub mod index;
pub mod journal;
pub mod landing;
pub mod limits;
pub mod note;
pub mod numbering;
pub(crate) mod pattern;
pub mod planning;
pub mod records;
pub mod refusal;
pub mod scope;
pub mod sealed;
pub mod sharing;
pub mod signers;
pub mod soundness;
pub mod span;
mod state;
mod submitting;
#[cfg(test)]
pub(crate) mod tests;
pub mod verdict;
mod words;
pub mod yaml;
pub mod yaml_limits;

pub use state::{Board, Ledger, card_path};
