//! The data that the steps of a switched build share: each file, and the copy that each break
//! (deliberate fault) gets in it.

use super::recipe::Recipe;
use crate::mutation::{splice::Splice, syntax::Site};
use std::sync::Arc;

/// A source file with breaks behind the switch.
#[derive(Clone)]
pub(super) struct File {
    pub path: String,
    /// Makes the name of the file's generated helper unique.
    pub number: usize,
    pub source: Arc<str>,
    pub recipe: &'static Recipe,
    /// The byte offset at which an import can be inserted.
    pub header_end: usize,
    pub variants: Vec<Variant>,
}

/// A break behind the switch.
#[derive(Clone)]
pub(super) struct Variant {
    /// The caller's index of the break, which is also the value of `ARTEL_BREAK` that selects it.
    pub index: usize,
    /// The code that is copied for the break.
    pub site: Site,
    /// The site's coverage marker: the index of the first break that had this site.
    pub marker: usize,
    /// The break's edit, which lies inside the site.
    pub splice: Splice,
}
