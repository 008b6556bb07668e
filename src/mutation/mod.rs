//! Breaks, and the runs that show whether the tests notice them.

mod bench;
pub mod breaks;
mod cases;
pub mod change;
pub mod checked;
pub mod checker;
mod confirm;
mod edit;
pub mod experiment;
mod findings;
mod hunks;
mod memory;
mod patch;
mod quick;
pub mod region;
mod replay;
mod rewrites;
pub mod runner;
mod secrets;
mod selection;
mod splice;
mod supplied;
pub mod syntax;

#[cfg(test)]
mod tests;
