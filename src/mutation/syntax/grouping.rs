//! Tells parentheses that a formatter moved from those that change what is computed.

use super::file::{File, bytes_of, parts};
use crate::board::pattern::pattern;
use std::ops::Range;

/// Lines of code without what a formatter may move: parentheses, and the breaks in a line or a string.
#[derive(PartialEq)]
pub struct Ungrouped {
    text: String,
    /// The operations and their operands in prefix order, which needs no parentheses.
    nesting: Vec<u16>,
}

impl Ungrouped {
    /// `tokens` are the [live code](super::live_code) of these lines.
    pub fn of(path: &str, source: &str, lines: &[Range<u32>], tokens: &[&str]) -> Option<Self> {
        let file = File::parse(path, source)?;
        let nesting = lines.iter().flat_map(|lines| nesting(&file, bytes_of(source, lines)));
        Some(Ungrouped { text: text(tokens), nesting: nesting.collect() })
    }
}

fn text(tokens: &[&str]) -> String {
    let is_quote = |token: &str| pattern!(r#"^[rb]?["']$"#).is_match(token);
    let mut tokens =
        tokens.iter().filter(|it| !pattern!(r"^([()]|\\\s*)$").is_match(it)).peekable();
    let (mut text, mut is_in_string) = (String::new(), false);
    while let Some(token) = tokens.next() {
        let is_break =
            is_in_string && is_quote(token) && tokens.next_if(|it| is_quote(it)).is_some();
        if !is_break {
            is_in_string ^= is_quote(token);
            text += token;
        }
    }
    text
}

/// The kinds of the nodes that count, of those that start in `bytes`.
fn nesting(file: &File, bytes: Range<usize>) -> Vec<u16> {
    let counts = pattern!(
        r"_operator$|^(binary|unary|ternary|conditional|await|member|field|selector|subscript|index|assignment|pointer|reference|(type_)?cast|try)_expression$|^(attribute|await|subscript|field_access|identifier|integer|float|number)$|_literal$"
    );
    let (mut kinds, mut pending) = (Vec::new(), vec![file.root()]);
    while let Some(node) = pending.pop() {
        let kind = node.kind();
        if kind.contains("string") {
            continue;
        }
        if bytes.contains(&node.start_byte())
            && (counts.is_match(kind) || file.language.calls.contains(&kind))
        {
            kinds.push(node.kind_id());
        }
        let inside = parts(node).into_iter().rev();
        pending
            .extend(inside.filter(|it| it.start_byte() < bytes.end && bytes.start < it.end_byte()));
    }
    kinds
}
