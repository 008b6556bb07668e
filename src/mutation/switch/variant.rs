//! x

use super::recipe::Recipe;
use crate::mutation::{splice::Splice, syntax::Site};
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct File {
    pub path: String,
    /// Keeps the name of its helper apart from those of other files.
    pub number: usize,
    pub source: Arc<str>,
    pub recipe: &'static Recipe,
    pub header_end: usize,
    pub variants: Vec<Variant>,
}

/// A break behind the switch.
#[derive(Clone)]
pub(super) struct Variant {
    pub index: usize,
    /// The code that is copied for it.
    pub site: Site,
    /// The index of the first break that had this site.
    pub marker: usize,
    /// It lies inside the site.
    pub splice: Splice,
}
