//! Traces the compiler errors of a switched build back to the breaks (deliberate faults) that
//! caused them, so that the build can be repeated without those.

use super::{
    diagnostics::Diagnostic,
    place::names,
    render::{Origin, Rendered, render},
    variant::{File, Variant},
};
use crate::{board::pattern::pattern, mutation::syntax::Shape};
use std::collections::BTreeMap;

/// For each break that is blamed, whether it is certain that it would not build alone.
type Blamed = BTreeMap<usize, bool>;

struct Built<'a> {
    file: &'a File,
    rendered: Rendered<'a>,
}

/// A line that an error names.
struct Place<'a> {
    file: &'a File,
    origin: Origin<'a>,
    /// Whether the path may also mean another file.
    is_doubtful: bool,
}

pub(super) fn blame(files: &[File], errors: &[Diagnostic]) -> Blamed {
    let built = Vec::from_iter(files.iter().map(|file| Built { file, rendered: render(file) }));
    let (mut blamed, mut elsewhere) = (Blamed::new(), Vec::new());
    let mut complaints = Vec::new();
    for error in errors {
        let places = Vec::from_iter(error.places.iter().map(|it| find(&built, error, it)));
        if let Some(Place { file, origin: Origin::Copy(variant), is_doubtful }) = places[0] {
            let is_certain = variant.site.shape != Shape::Part
                || file.recipe.table.certain_in_part.is_in(&error.message);
            *blamed.entry(variant.index).or_default() |= is_certain && !is_doubtful;
            complaints.push((variant.index, &error.message));
        } else {
            elsewhere.push((error, places));
        }
    }
    // If the same error is also reported outside the copies, another copy may have caused it, so
    // the blame is not certain.
    complaints.retain(|(_, message)| elsewhere.iter().any(|(error, _)| error.message == **message));
    blamed.extend(complaints.iter().map(|(index, _)| (*index, false)));
    let in_copies = blamed.clone();
    for (error, places) in elsewhere {
        let quoted = places.iter().flatten().filter_map(|place| match place.origin {
            Origin::Copy(variant) => Some(variant),
            _ => None,
        });
        let mut suspects = outermost(&Vec::from_iter(quoted));
        if let (Some(place), true) = (&places[0], suspects.is_empty()) {
            suspects = suspects_at(place, error, &in_copies);
        }
        blamed.extend(suspects.iter().map(|variant| (variant.index, false)));
    }
    blamed
}

/// Keeps only the variants of the outermost sites. An error about a site's type quotes its whole
/// original, which includes the copies of the sites inside it.
fn outermost<'a>(quoted: &[&'a Variant]) -> Vec<&'a Variant> {
    let is_inner = |it: &Variant| quoted.iter().any(|outer| outer.site.is_around(&it.site));
    quoted.iter().copied().filter(|it| !is_inner(it)).collect()
}

/// The fewest breaks that may explain an error outside all copies. If they do not, the next build
/// fails too, and more are suspected.
fn suspects_at<'a>(place: &Place<'a>, error: &Diagnostic, in_copies: &Blamed) -> Vec<&'a Variant> {
    let File { variants, source, .. } = place.file;
    let Origin::Source(byte) = place.origin else { return variants.iter().collect() };
    // A function's first line begins before the function does.
    let line_end = source[byte..].find('\n').map_or(source.len(), |end| byte + end);
    let is_near = |it: &Variant| it.site.extent.start <= line_end && byte < it.site.extent.end;
    let is_blamed = |it: &Variant| in_copies.contains_key(&it.index);
    let named = pattern!(r"(?:`|variable )(\w+)").captures(&error.message);
    let changes_the_name = |Variant { splice, .. }: &Variant| {
        let mut changed = names(&source[splice.range.clone()]).chain(names(&splice.text));
        changed.any(|name| named.as_ref().is_some_and(|named| *name == named[1]))
    };
    let suspect_sets: [&dyn Fn(&Variant) -> bool; 6] = [
        &|it| is_near(it) && is_blamed(it),
        &|it| is_near(it) && changes_the_name(it),
        &|it| is_near(it) && it.site.shape == Shape::Part,
        &is_near,
        &is_blamed,
        &|_| true,
    ];
    let mut suspect_sets =
        suspect_sets.iter().map(|is_in| Vec::from_iter(variants.iter().filter(|it| is_in(it))));
    suspect_sets.find(|suspects| !suspects.is_empty()).unwrap_or_default()
}

/// Finds the origin of a line that an error names. Paths are matched by their endings, since a
/// compiler may print them in full, or relative to a folder that is not known here.
fn find<'a>(
    built: &[Built<'a>],
    error: &Diagnostic,
    (path, line): &(String, usize),
) -> Option<Place<'a>> {
    let (printed, line) = (components(path), line.checked_sub(1)?);
    let may_be_meant = |it: &&Built| {
        let own = components(&it.file.path);
        own.ends_with(&printed) || path.starts_with('/') && printed.ends_with(&own)
    };
    let mut candidates = Vec::from_iter(built.iter().filter(may_be_meant));
    let is_quoted = |it: &&Built| {
        let code = it.rendered.text.lines().nth(line).unwrap_or_default().trim();
        !code.is_empty() && error.details.contains(code)
    };
    if candidates.len() > 1 && candidates.iter().any(is_quoted) {
        candidates.retain(is_quoted);
    }
    let closest = candidates.iter().min_by_key(|it| it.file.path.len().abs_diff(path.len()))?;
    let origin = *closest.rendered.origins.get(line)?;
    Some(Place { file: closest.file, origin, is_doubtful: candidates.len() > 1 })
}

fn components(path: &str) -> Vec<&str> {
    let mut components = Vec::new();
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()),
            name => components.push(name),
        }
    }
    components
}
