//! A file's functions and strings.

use std::ops::Range;

use tree_sitter::Node;

use super::file::{File, parts, statements};
use super::inert::has_no_effect;
use super::site::Site;
use crate::board::pattern::pattern;

/// Empty for an unknown language.
#[derive(Default)]
pub struct Outline<'a> {
    /// In the order of the text, with their 1-based lines. An anonymous one has no name.
    pub functions: Vec<(Option<&'a str>, Range<u32>)>,
    /// The lines of those at the top of the file, which run only where they are named.
    pub free: Vec<Range<u32>>,
    /// Strings and regular expressions, without their quotes, each with its first line.
    pub strings: Vec<(&'a str, u32)>,
    /// Each function that ends by returning the result of a plain call, with that call's name.
    pub forwards: Vec<(&'a str, &'a str)>,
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
                let name = name.map(|name| file.text(name));
                if site.parent() == Some(file.root())
                    && !node.kind().starts_with("method")
                    && name != Some("init")
                {
                    outline.free.push(lines.clone());
                }
                outline.functions.push((name, lines));
                outline.forwards.extend(name.zip(last_callee(&file, node)));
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

/// The `g` of a function whose last statement is `return g(…)`, be it inside a `try`.
fn last_callee<'a>(file: &File<'a>, function: Node) -> Option<&'a str> {
    let mut last = function;
    while last == function || last.kind() == "try_statement" {
        last = statements(last.child_by_field_name("body")?).pop()?;
    }
    let call = if last.kind() == "return_statement" { parts(last).pop()? } else { last };
    let callee = call.child_by_field_name("function").or(call.child_by_field_name("name"))?;
    file.language.calls.contains(&call.kind()).then(|| file.text(callee))
}
