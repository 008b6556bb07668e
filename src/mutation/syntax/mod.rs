//! What source text means, as far as breaks need to know. The only user of tree-sitter.

mod data;
mod expressions;
mod file;
mod generated;
mod grouping;
mod inert;
mod language;
mod mutant;
mod numbers;
mod outline;
mod rust;
mod scaffolding;
mod site;
mod sql;
mod statements;
#[cfg(test)]
mod tests;

pub use generated::is_generated;
pub use grouping::Ungrouped;
pub use inert::{END, is_inert, live_code};
pub use mutant::{Mutant, mutants};
pub use outline::Outline;
pub use rust::{inline_tests, with_arguments_apart};
pub use statements::acts;

use file::File;

/// Whether `source` is free of syntax errors; true for an unknown language or an oversized file.
///
/// A grammar also stumbles on some valid files (C macros, templated YAML). A `false` therefore
/// condemns a break only where the unbroken file gets `true`.
pub fn parses(path: &str, source: &str) -> bool {
    File::parse(path, source).is_none_or(|file| !file.root().has_error())
}
