//! The verifier: a mutation tester for the lines that one change touches. [`change`] reads the
//! diff, `plan` makes the breaks (deliberate faults), [`runs`] tries them against the project's
//! tests, and [`findings`] looks for weakened tests. Start at [`experiment::run`], which drives
//! these steps and returns a status for each changed line.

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
pub mod runners;
pub mod runs;
mod spec;
mod splice;
mod supplied;
mod switch;
pub mod syntax;

#[cfg(test)]
mod tests;
