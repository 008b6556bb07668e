//! Compiles many breaks (deliberate faults) into one build, a technique known as mutant schemata.
//! Each break gets a copy of the code around it, and the variable `ARTEL_BREAK` selects the copy at
//! run time. This module only transforms text: `runs::warm` writes the files and runs the build.

mod blame;
mod diagnostics;
mod place;
mod recipe;
mod render;
#[cfg(test)]
mod tests;
mod variant;

use super::{breaks::Break, edit::Edit, syntax::Shape};
use recipe::Recipe;
use std::collections::BTreeMap;
use variant::{File, Variant};

/// The breaks that share one build, by file.
#[derive(Clone)]
pub(super) struct Switch {
    files: Vec<File>,
}

impl Switch {
    /// Puts as many of `breaks` as possible behind a switch. `None` if none can go there. Each
    /// break comes with the index by which the caller knows it.
    pub fn of(breaks: &[(usize, &Break)]) -> Option<Switch> {
        let mut by_path = BTreeMap::new();
        for &(index, broken) in breaks {
            if let [Edit::Lines { path, source, splices }] = &broken.edits[..] {
                let (_, edits) = by_path.entry(path).or_insert((source, Vec::new()));
                edits.push((index, place::narrowed(source, splices)));
            }
        }
        let mut files = Vec::new();
        for (number, (path, (source, edits))) in by_path.into_iter().enumerate() {
            let Some(recipe) = Recipe::for_file(path, source) else { continue };
            let Some(outline) = recipe.query.outline(source) else { continue };
            let variants = place::variants(&recipe.table, source, &outline, edits);
            if !variants.is_empty() {
                let (path, source, header_end) = (path.clone(), source.clone(), outline.header_end);
                files.push(File { path, number, source, recipe, header_end, variants });
            }
        }
        (!files.is_empty()).then_some(Switch { files })
    }

    pub fn has(&self, index: usize) -> bool {
        self.marker_of(index).is_some()
    }

    /// The number that a survey reports as `reached` when the code that is copied for this break
    /// is entered. It is the index of one of the breaks that [`Switch::of`] was given.
    pub fn marker_of(&self, index: usize) -> Option<usize> {
        self.variant(index).map(|variant| variant.marker)
    }

    /// Whether only a part of a function is copied for this break. The copy may then build although
    /// the break alone would not.
    pub fn has_in_part(&self, index: usize) -> bool {
        self.variant(index).is_some_and(|variant| variant.site.shape == Shape::Part)
    }

    fn variant(&self, index: usize) -> Option<&Variant> {
        self.files.iter().flat_map(|file| &file.variants).find(|variant| variant.index == index)
    }

    /// The path and the switched text of each file. A file whose breaks have all been left out is
    /// still listed, with its original text.
    pub fn files(&self) -> Vec<(String, String)> {
        self.files.iter().map(|file| (file.path.clone(), render::render(file).text)).collect()
    }

    /// Removes the breaks that caused a failed build of `files()`, given its output. Returns their
    /// indices, each with whether the break is certain not to build alone either. Empty if no break
    /// can be blamed.
    pub fn leave_out_failures(&mut self, output: &str) -> Vec<(usize, bool)> {
        let blamed = blame::blame(&self.files, &diagnostics::errors(output));
        for file in &mut self.files {
            file.variants.retain(|variant| !blamed.contains_key(&variant.index));
        }
        blamed.into_iter().collect()
    }

    /// The shell script that builds the switched code as the check would, and then becomes the
    /// warm runner. `None` if no break is left.
    pub fn script(&self, check: &str) -> Option<String> {
        self.files.iter().find(|file| !file.variants.is_empty())?;
        let has_java =
            self.files.iter().any(|file| [".java", ".kt"].iter().any(|it| file.path.ends_with(it)));
        let (check, has_java) = (shlex::try_quote(check).ok()?, if has_java { "1" } else { "" });
        Some(format!("check={check} has_java={has_java}\n{}", include_str!("build.sh")))
    }
}
