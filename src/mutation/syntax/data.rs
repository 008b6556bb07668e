//! Mutants of the boundaries in YAML, JSON and TOML.

use std::collections::{HashMap, HashSet};

use tree_sitter::Node;

use super::expressions::moved_boundary;
use super::file::{File, parts};
use super::mutant::{Edit, Operator};
use super::numbers::{Direction, is_arbitrary, named_limit, shift_edit};
use super::site::Site;
use crate::board::pattern::pattern;

const PAIRS: &[&str] = &["pair", "block_mapping_pair", "flow_pair"];
const STRINGS: &[&str] =
    &["string", "string_scalar", "double_quote_scalar", "single_quote_scalar", "block_scalar"];

pub(super) fn edits(file: &File) -> Vec<Edit> {
    // Each edit, with the id of the record (the mapping or table) that it is in.
    let mut found: Vec<(usize, Edit)> = Vec::new();
    let mut directions = HashMap::new();
    Site::walk(file, |site| {
        let is_key = site.parent().is_some_and(|pair| PAIRS.contains(&pair.kind()))
            && site.previous.is_none();
        if is_key
            || site.node.is_error()
            || (site.is(PAIRS) && is_prose_or_label(key(file, site.node)))
        {
            return false;
        }
        let mut outwards = site.outwards().skip_while(|node| !PAIRS.contains(&node.kind()));
        let (Some(pair), Some(record)) = (outwards.next(), outwards.next()) else {
            return true;
        };
        if site.is(STRINGS) {
            found.extend(comparisons(site).into_iter().map(|edit| (record.id(), edit)));
        } else if site.is(file.language.numbers) && !is_arbitrary(key(file, pair)) {
            let name = key(file, pair);
            let stated = *directions.entry(record.id()).or_insert_with(|| {
                let pairs = parts(record).into_iter().filter(|pair| pair.byte_range().len() < 80);
                pairs
                    .filter(|pair| PAIRS.contains(&pair.kind()))
                    .find_map(|pair| Direction::of_record(file.text(pair)))
            });
            let known = Direction::of_word(name).or(stated);
            let is_limit = named_limit(name).is_some() || (stated.is_some() && name == "value");
            let operator = if is_limit { Operator::ShiftLimit } else { Operator::ShiftNumber };
            let direction = known.or(named_limit(name)).unwrap_or(Direction::Down);
            let edit = shift_edit(
                operator,
                site.node.start_byte(),
                site.text(),
                direction,
                known.is_some(),
            );
            found.extend(edit.map(|edit| (record.id(), edit)));
        }
        !site.is(STRINGS)
    });
    // A rule is judged by its threshold, not by the numbers beside it.
    let is_threshold = |edit: &Edit| edit.operator != Operator::ShiftNumber;
    let rules: HashSet<usize> =
        found.iter().filter(|(_, edit)| is_threshold(edit)).map(|(record, _)| *record).collect();
    found.retain(|(record, edit)| is_threshold(edit) || !rules.contains(record));
    found.into_iter().map(|(_, edit)| edit).collect()
}

fn key<'a>(file: &File<'a>, pair: Node) -> &'a str {
    pair.named_child(0).map_or("", |key| file.text(key).trim_matches(['"', '\'']))
}

fn is_prose_or_label(key: &str) -> bool {
    pattern!(
        r"(?i)^(description|summary|title|message|msg|text|help|docs?|comment|notes?|name|alert|examples?|annotations|labels|metadata|info|run|scripts?|command|cmd|args|engines|openapi|swagger|python|.*version|.*dependencies|requires.*)$"
    )
    .is_match(key)
}

/// The comparisons with a number in an expression such as `rate(errors[5m]) > 0.05`.
fn comparisons(site: &Site) -> Vec<Edit> {
    let comparison = pattern!(
        r"(?m)(?:[\w)\]}]\s+|[a-zA-Z_)\]}]|^\W?)(>=|<=|==|!=|>|<) *(?:bool +)?(-?[0-9]+(?:\.[0-9]+)?)(\.[0-9*x])?"
    );
    let text = site.text();
    // The first line of a block of text holds only its style, such as `>2`.
    let from = if site.is(&["block_scalar"]) { text.find('\n').unwrap_or(text.len()) } else { 0 };
    let start = site.node.start_byte() + from;
    let found = comparison.captures_iter(&text[from..]).filter(|found| found.get(3).is_none());
    found
        .filter_map(|found| {
            let (sign, number) = (found.get(1)?, found.get(2)?);
            match moved_boundary(sign.as_str()) {
                Some(moved) => {
                    Some(Edit::swap(Operator::Boundary, start + sign.start(), sign.as_str(), moved))
                }
                None => shift_edit(
                    Operator::ShiftLimit,
                    start + number.start(),
                    number.as_str(),
                    Direction::Up,
                    true,
                ),
            }
        })
        .collect()
}
