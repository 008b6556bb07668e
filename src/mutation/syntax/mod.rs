//! Parses source files into one model for all languages, and generates their mutants. This module
//! and `languages` are the only users of tree-sitter.

mod equivalent;
mod inline_tests;
mod literals;
mod mutants;
mod parse;
mod roles;
mod sites;
mod source;
mod sql;
#[cfg(test)]
mod tests;

pub use inline_tests::{inline_tests, without_inline_tests};
pub use mutants::{Mutant, Subsumption, excerpt};
pub use parse::{are_grouped_alike, parses};
pub use roles::Role;
pub use sites::{Outline, Shape, Site, SiteQuery};
pub use source::{Class, ROOT, Source, Statement, Token};
pub use sql::sql_mutants;
