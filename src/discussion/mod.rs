//! Discussions: a procedure for a costly decision. Participants propose solutions without seeing
//! each other's, audit them from one angle (point of view) each, and the owner decides. These rules
//! build on `board`, and do no I/O.
//!
//! Each kind of file that is handed in has a module that reads and checks it. `taking_part`,
//! `steering` and `deciding` hold the operations that move a discussion from phase to phase,
//! `holding` keeps a task in step with its second opinion, and `brief` writes what a participant may read.

pub mod audit;
pub mod ballot;
pub mod brief;
pub mod candidate;
mod cite;
pub mod closing;
pub mod clustering;
pub mod deciding;
pub mod decision;
pub mod faults;
pub mod finding;
mod finding_reader;
mod form;
mod headings;
pub mod holding;
pub mod language;
mod markdown;
pub mod places;
pub mod reauditing;
pub mod report;
pub mod spec;
pub mod state;
pub mod steering;
pub mod subject;
pub mod taking_part;
mod words;

#[cfg(test)]
pub(crate) mod tests;
