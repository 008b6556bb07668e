//! Mutants of the boundaries in SQL. Its dialects differ too much for a grammar; tokens are enough.

use super::expressions::moved_boundary;
use super::mutant::{Edit, Operator};
use super::numbers::{Direction, shift_edit};
use crate::board::pattern::pattern;

pub(super) fn edits(source: &str) -> Vec<Edit> {
    let token = pattern!(
        r#"--.*|(?s:/\*.*?\*/)|'[^']*'|"[^"]*"|`[^`]*`|(?i:array|struct|map)<.*>|-?[0-9][\w.]*|[$:@?]?\w+|[-<>=!@#|&~]+|\S"#
    );
    let tokens: Vec<_> = token
        .find_iter(source)
        .filter(|token| !token.as_str().starts_with("--") && !token.as_str().starts_with("/*"))
        .collect();
    let edit = |(at, token): (usize, &regex::Match)| {
        let back = |steps| {
            at.checked_sub(steps)
                .map_or(String::new(), |at: usize| tokens[at].as_str().to_lowercase())
        };
        if let Some(moved) = moved_boundary(token.as_str()) {
            return Some(Edit::swap(Operator::Boundary, token.start(), token.as_str(), moved));
        }
        // Both ends of a range belong to it, so each moves inwards. Sizes of types and rows of
        // data are no boundaries.
        let (operator, direction) = match back(1).as_str() {
            "between" => (Operator::ShiftLimit, Direction::Up),
            "and" if back(3) == "between" => (Operator::ShiftLimit, Direction::Down),
            "limit" | "top" => (Operator::ShiftLimit, Direction::Down),
            "=" | "<>" | "!=" if !back(2).contains("version") => {
                (Operator::ShiftNumber, Direction::Up)
            }
            "default" | "offset" => (Operator::ShiftNumber, Direction::Up),
            _ => return None,
        };
        shift_edit(operator, token.start(), token.as_str(), direction, true)
    };
    tokens.iter().enumerate().filter_map(edit).collect()
}
