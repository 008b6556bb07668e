//! A file's functions and strings, by line.

use std::ops::Range;

use super::file::File;
use super::inert::has_no_effect;
use super::site::Site;
use crate::board::pattern::pattern;

/// Empty for an unknown language.
#[derive(Default)]
pub struct Outline<'a> {
    /// In the order of the text, with their 1-based lines. An anonymous one has no name.
    pub functions: Vec<(Option<&'a str>, Range<u32>)>,
    /// Strings and regular expressions, without their quotes, each with its first line.
    pub strings: Vec<(&'a str, u32)>,
}

impl<'a> Outline<'a> {
    pub fn of(path: &str, source: &'a str) -> Self {
        let mut outline = Outline::default();
        let Some(file) = File::parse(path, source) else { return outline };
        let function = pattern!(
            r"^((function|method|constructor)_(item|definition|declaration|expression)|arrow_function)$"
        );
        Site::walk(&file, |site| {
            let Site { node, .. } = *site;
            let line = node.start_position().row as u32 + 1;
            let is_string = pattern!(r"string(_literal)?$|^regex$").is_match(node.kind());
            if is_string {
                outline.strings.push((file.text(node).trim_matches(['"', '\'']), line));
            } else if function.is_match(node.kind()) {
                let of_variable = || site.parent()?.child_by_field_name("name");
                let of_c = || site.field("declarator")?.child_by_field_name("declarator");
                let name = site.field("name").or_else(of_c).or_else(of_variable);
                let lines = line..node.end_position().row as u32 + 2;
                outline.functions.push((name.map(|name| file.text(name)), lines));
            }
            !is_string && !has_no_effect(&file, node)
        });
        outline
    }

    /// The lines of the innermost function around `line`.
    pub fn function_at(&self, line: u32) -> Option<Range<u32>> {
        let mut functions = self.functions.iter().rev().map(|(_, lines)| lines);
        functions.find(|lines| lines.contains(&line)).cloned()
    }
}
