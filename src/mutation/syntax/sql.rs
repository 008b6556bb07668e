//! Makes mutants of the comparisons and limits in SQL. It works on tokens, since the dialects
//! differ too much for one grammar.

use super::{
    Mutant,
    literals::{moved_boundary, shifted},
};
use crate::board::pattern::pattern;

pub fn sql_mutants(source: &str) -> Vec<Mutant> {
    let token = pattern!(
        r#"--.*|(?s:/\*.*?\*/)|'[^']*'|"[^"]*"|`[^`]*`|(?i:array|struct|map)<.*>|-?[0-9][\w.]*|[$:@?]?\w+|[-<>=!@#|&~]+|\S"#
    );
    let is_code = |token: &regex::Match| !pattern!(r"^(--|/\*)").is_match(token.as_str());
    let tokens: Vec<_> = token.find_iter(source).filter(is_code).collect();
    let mutant = |(at, token): (usize, &regex::Match)| {
        let back = |steps| {
            at.checked_sub(steps)
                .map_or(String::new(), |at: usize| tokens[at].as_str().to_lowercase())
        };
        // `BETWEEN` includes both ends, so each is moved inwards. Other numbers, such as sizes of
        // types and rows of data, are not boundaries and are left alone.
        let other = match (moved_boundary(token.as_str()), back(1).as_str()) {
            (Some(moved), _) => moved.into(),
            (_, "between" | "=" | "<>" | "!=" | "default" | "offset") => {
                shifted(token.as_str(), 1)?
            }
            (_, "limit" | "top") => shifted(token.as_str(), -1)?,
            (_, "and") if back(3) == "between" => shifted(token.as_str(), -1)?,
            _ => return None,
        };
        Some(Mutant::becoming(source, token.range(), other))
    };
    tokens.iter().enumerate().filter_map(mutant).collect()
}
