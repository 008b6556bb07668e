//! Breaks, and the runs that show whether the tests notice them.

mod bench;
pub mod breaks;
mod cases;
pub mod change;
pub mod checked;
mod confirm;
mod edit;
pub mod experiment;
mod findings;
mod furnish;
mod hunks;
mod isolation;
pub mod lab;
pub mod manifest;
mod memory;
mod patch;
mod quick;
mod replay;
mod rewrites;
pub mod runner;
pub mod scratch;
mod selection;
mod slate;
mod splice;
mod supplied;
pub mod syntax;
pub mod workshop;

#[cfg(test)]
mod tests;
