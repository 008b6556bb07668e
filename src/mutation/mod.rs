//! The verifier: from a diff to a plan of breaks, to their runs, to an account of each changed line.

mod ansi;
mod baseline;
pub mod breaks;
pub mod change;
mod edit;
mod exemptions;
pub mod experiment;
pub mod findings;
mod hunks;
pub mod languages;
mod patch;
mod plan;
pub mod region;
mod replay;
mod report;
mod request;
pub mod runners;
pub mod runs;
mod splice;
mod supplied;
mod switch;
pub mod syntax;

#[cfg(test)]
mod tests;
