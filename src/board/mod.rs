//! The board and its rules: cards, roles, evidence and the gate. No I/O and no clock.

pub mod config;
pub mod evidence;
pub mod ids;
pub mod refusal;
pub mod scope;
pub mod span;
mod words;
pub mod yaml;
