//! Breaks, and the runs that show whether the tests notice them.

pub mod manifest;
mod pattern;
pub mod runner;
pub mod syntax;
