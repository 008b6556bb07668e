//! Chooses the site, which is the code that is copied for a break (a deliberate fault).
//!
//! A copy of a whole function body builds exactly when the break would build alone, so bodies are
//! preferred. In a long function such copies cost the square of its length, so there a statement or
//! a block is copied where possible.

use super::{recipe::Table, variant::Variant};
use crate::{
    board::pattern::pattern,
    mutation::{
        splice::{Splice, spliced},
        syntax::{Outline, Shape, Site},
    },
};
use std::collections::HashMap;

/// A body of up to this many bytes is copied whole.
const SHORT: usize = 1500;

/// Merges the splices into one, and trims the unchanged words at both ends.
pub(super) fn narrowed(source: &str, splices: &[Splice]) -> Splice {
    let result = spliced(source, splices);
    let (start, tail) =
        (splices[0].range.start, source.len() - splices[splices.len() - 1].range.end);
    let words = |text| pattern!(r"(?s)\w+|.").find_iter(text).map(|word| word.as_str()).collect();
    let [old, new]: [Vec<&str>; 2] = [source, &result].map(|it| words(&it[start..it.len() - tail]));
    let before = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let ends = old[before..].iter().rev().zip(new[before..].iter().rev());
    let after = ends.take_while(|(a, b)| a == b).count();
    let end_of = |words: &[&str]| start + words.concat().len();
    Splice {
        range: end_of(&old[..before])..end_of(&old[..old.len() - after]),
        text: new[before..new.len() - after].concat(),
    }
}

/// Chooses a site for each of a file's breaks. Those that have none are left out.
pub(super) fn variants(
    table: &Table,
    source: &str,
    outline: &Outline,
    edits: Vec<(usize, Splice)>,
) -> Vec<Variant> {
    let mut variants: Vec<Variant> = (edits.into_iter())
        .filter_map(|(index, splice)| {
            let site = site_for(table, source, outline, &splice)?.clone();
            Some(Variant { index, site, marker: index, splice })
        })
        .collect();
    // If the copies would make a function too large, the largest are left out.
    variants.sort_by_key(|variant| variant.site.range.len());
    let (mut added, mut markers) = (HashMap::new(), HashMap::new());
    variants.retain_mut(|Variant { site, marker, .. }| {
        *marker = *markers.entry(site.range.clone()).or_insert(*marker);
        let bytes = added.entry(site.extent.start).or_insert(0);
        *bytes += site.range.len();
        *bytes <= table.most_bytes
    });
    variants
}

fn site_for<'a>(
    table: &Table,
    source: &str,
    outline: &'a Outline,
    splice: &Splice,
) -> Option<&'a Site> {
    let (old, new) = (&source[splice.range.clone()], &splice.text);
    let mut sites = outline.sites_for(splice);
    // Inside the body, a parameter would hide a type or a package of the same name.
    sites.retain(|site| {
        !names(&site.result).any(|name| site.parameters.iter().any(|it| it == name))
    });
    // An error in the copy of an expression seldom proves that the break is unviable, so
    // expressions are used only where no body can be.
    if sites.iter().any(|site| site.shape != Shape::Part) {
        sites.retain(|site| !site.is_value);
    }
    let mut bodies = sites.iter().copied().filter(|site| site.shape != Shape::Part);
    let uses = |text, name| names(text).filter(|it| *it == name).count();
    let lost = Vec::from_iter(names(old).filter(|name| uses(new, *name) < uses(old, *name)));
    if table.minds_unused && !lost.is_empty() {
        return bodies.next().filter(|_| !leaves_an_import_unused(table, source, splice, &lost));
    }
    if table.flow.is_in(old) || table.flow.is_in(new) {
        return bodies.next_back();
    }
    bodies.find(|body| body.range.len() <= SHORT).or(sites.last().copied())
}

/// Whether the break removes the last use of an import, in a language where that is an error.
/// Behind a switch the original code would still use the import, so the copy would build although
/// the break does not.
fn leaves_an_import_unused(table: &Table, source: &str, splice: &Splice, lost: &[&str]) -> bool {
    let Some(imports) = &table.imports.0 else { return false };
    let imports: String = imports.find_iter(source).map(|it| it.as_str()).collect();
    let is_used = |name: &str| {
        let result = spliced(source, std::slice::from_ref(splice));
        let words = pattern!(r#"(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\n])*"|`[^`]*`|\.?\w+\.?"#);
        words.find_iter(&result).any(|word| word.as_str().strip_suffix('.') == Some(name))
    };
    lost.iter().any(|name| names(&imports).any(|it| it == *name) && !is_used(name))
}

pub(super) fn names(code: &str) -> impl Iterator<Item = &str> {
    let words = pattern!(r"\b[^\W\d]\w*").find_iter(code).map(|word| word.as_str());
    words.filter(|word| !["true", "false"].contains(word))
}
