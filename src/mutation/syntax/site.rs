//! A node with its surroundings, and the places that mutants stay out of.

use std::ops::Range;

use tree_sitter::Node;

use super::file::{File, parts};
use super::inert::{has_no_effect, is_declaration};
use crate::board::pattern::pattern;

pub(super) struct Site<'a> {
    pub file: &'a File<'a>,
    pub node: Node<'a>,
    /// The named sibling before it, comments aside.
    pub previous: Option<Node<'a>>,
    /// From the root down to its parent. Asking tree-sitter for a parent costs a search.
    ancestors: &'a [Node<'a>],
}

impl<'a> Site<'a> {
    /// Visits the named nodes in the order of the text, and enters those for which `visit` is true.
    pub fn walk(file: &File, mut visit: impl FnMut(&Site) -> bool) {
        let mut ancestors = Vec::new();
        let mut pending = vec![(file.root(), None, 0)];
        while let Some((node, previous, depth)) = pending.pop() {
            ancestors.truncate(depth);
            if visit(&Site { file, node, previous, ancestors: &ancestors }) {
                ancestors.push(node);
                let parts = parts(node);
                let before = |at: usize| at.checked_sub(1).map(|at| parts[at]);
                pending.extend((0..parts.len()).rev().map(|at| (parts[at], before(at), depth + 1)));
            }
        }
    }

    /// A node just inside this one, seen with this one's ancestors.
    pub fn at(&self, node: Node<'a>) -> Self {
        Self { node, previous: None, ..*self }
    }

    pub fn text(&self) -> &'a str {
        self.file.text(self.node)
    }

    pub fn is(&self, kinds: &[&str]) -> bool {
        kinds.contains(&self.node.kind())
    }

    pub fn field(&self, name: &str) -> Option<Node<'a>> {
        self.node.child_by_field_name(name)
    }

    /// The nearest ancestors, from the parent outwards. No rule needs to look further.
    pub fn outwards(&self) -> impl Iterator<Item = Node<'a>> {
        self.ancestors.iter().rev().take(16).copied()
    }

    pub fn ancestor(&self, levels: usize) -> Option<Node<'a>> {
        self.outwards().nth(levels - 1)
    }

    pub fn parent(&self) -> Option<Node<'a>> {
        self.ancestor(1)
    }

    /// Whether the node is its parent's field of this name.
    pub fn fills(&self, name: &str) -> bool {
        self.parent().and_then(|parent| parent.child_by_field_name(name)) == Some(self.node)
    }

    pub fn parent_kind(&self) -> &str {
        self.parent().map_or("", |parent| parent.kind())
    }

    /// The text on this line before the node, up to 120 bytes of it.
    pub fn lead(&self) -> &'a str {
        let before = self.before(120);
        before.rsplit('\n').next().unwrap_or(before)
    }

    /// Its 1-based lines, if no other code shares them.
    pub fn own_lines(&self) -> Option<Range<u32>> {
        let rest = &self.file.source[self.node.end_byte()..];
        let is_alone =
            self.lead().trim().is_empty() && pattern!(r"^[ \t,;]*(//|#|\r?\n|$)").is_match(rest);
        let (first, last) = (self.node.start_position().row, self.node.end_position().row);
        is_alone.then_some(first as u32 + 1..last as u32 + 2)
    }

    pub fn before(&self, bytes: usize) -> &'a str {
        let (source, start) = (self.file.source, self.node.start_byte());
        &source[source.ceil_char_boundary(start.saturating_sub(bytes))..start]
    }

    /// Whether a fault here, or anywhere inside, is one that no test should have to notice.
    pub fn is_skipped(&self) -> bool {
        let language = self.file.language;
        // Assertions, messages of errors, and hints that change only speed.
        let call = pattern!(
            r"(?x)^( (debug_)?assert\w*!? | (console|Debug)\.assert | (panic|unreachable|todo|unimplemented|anyhow)!?
            | [\w:.]*(with_capacity|reserve|shrink_to_fit|Grow|ensureCapacity|[sS]leep) | free | errors\.New | fmt\.Errorf ) \s*[(\[{]"
        );
        let script = pattern!(
            r#"^if \(?(__name__ == |require\.main ===? module|(sys\.version_info|PY[23])\b)"#
        );
        self.node.is_error()
            || self.is(language.skipped)
            || has_no_effect(self.file, self.node)
            // Members of an interface or a struct may have bodies, which are code.
            || (is_declaration(self.file, self.node) && !self.is(&["struct_specifier"]) && !(self.is(&["interface_declaration"]) && language.live.contains(&"block")))
            || (self.is(language.calls) && call.is_match(self.text()))
            || (self.is(language.branches) && script.is_match(self.text()))
            || self.is_constant_by_rule()
            || self.is_needless_rewind()
    }

    /// It rewinds a JavaScript regular expression just before a method that does so itself.
    fn is_needless_rewind(&self) -> bool {
        let rewind = self.text().trim_end_matches(';').strip_suffix(".lastIndex = 0");
        let Some(regex) = rewind.filter(|_| self.is(&["expression_statement"])) else {
            return false;
        };
        let next = self.node.next_named_sibling().map_or("", |next| self.file.text(next));
        let uses = |method: &&str| next.contains(&format!(".{method}({regex}"));
        ["replace", "replaceAll", "match", "search", "split"].iter().any(uses)
    }

    /// A place where the compiler wants this very constant: a case label, a pattern, a length.
    fn is_constant_by_rule(&self) -> bool {
        match self.parent_kind() {
            "expression_case" | "case_statement" => self.fills("value"),
            "preproc_if" | "preproc_elif" => self.fills("condition"),
            "while_statement" => self.fills("condition") && self.node.child_count() == 0,
            "array_expression" => self.fills("length"),
            "field_expression" => self.fills("field"),
            "match_pattern" => !self.fills("condition"),
            _ => false,
        }
    }

    /// A Rust macro's arguments are tokens, not expressions. Those of `vec!` are data.
    pub fn is_opaque(&self) -> bool {
        self.is(&["macro_invocation"]) && !self.text().starts_with("vec!")
    }
}
