//! Numbers shifted by one, in the direction that a test at the boundary notices.
//!
//! A test of `x > 5` at 5 fails when the limit falls to 4, and passes when it rises to 6. So a limit
//! moves down for `>` and `<=`, and up for `>=` and `<`.

use std::collections::HashMap;

use super::expressions::{is_ordering, operations};
use super::file::File;
use super::mutant::{Edit, Lines, Operator};
use super::site::Site;
use crate::board::pattern::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Down,
    Up,
}

impl Direction {
    /// For a limit on the right of this comparison.
    fn of_operator(operator: &str) -> Option<Self> {
        match operator {
            ">" | "<=" => Some(Self::Down),
            ">=" | "<" => Some(Self::Up),
            _ => None,
        }
    }

    fn reversed(self) -> Self {
        match self {
            Self::Down => Self::Up,
            Self::Up => Self::Down,
        }
    }

    /// From a comparison that a record holds as data, as in `op: ">="` or `Op::LessThan`.
    pub fn of_record(record: &str) -> Option<Self> {
        let named = pattern!(
            r#"(?ixm) (?:["']|:\ )(>=|<=|>|<)(?:["']|\s*$) | (?:[:.=,(]\s*|["'])
            (gte?|ge|lte?|le|(?:greater|less)(?:[_-]?than)?(?:[_-]?or[_-]?equal(?:[_-]?to)?)?(?:threshold)?|above|below|at[_-]?(?:least|most))
            (?:["']|\s*(?:[,)}]|$))"#
        );
        let found = named.captures(record)?;
        match found.get(1) {
            // YAML's `key: >` opens a block of text.
            Some(sign) if sign.as_str() == ">" && found[0].starts_with(':') => None,
            Some(sign) => Self::of_operator(sign.as_str()),
            None => Self::of_word(&found[2]),
        }
    }

    pub fn of_word(word: &str) -> Option<Self> {
        let word = word.to_lowercase().replace(['_', '-'], "");
        let or_equal = word.contains("orequal");
        Self::of_operator(match word.as_str() {
            "gte" | "ge" | "atleast" | "minimum" => ">=",
            "lte" | "le" | "atmost" | "maximum" => "<=",
            "gt" | "above" | "exclusiveminimum" => ">",
            "lt" | "below" | "exclusivemaximum" => "<",
            _ if word.starts_with("greater") => {
                if or_equal {
                    ">="
                } else {
                    ">"
                }
            }
            _ if word.starts_with("less") => {
                if or_equal {
                    "<="
                } else {
                    "<"
                }
            }
            _ => return None,
        })
    }
}

/// The words of `maxRetries` or `MAX_RETRIES`, in lower case and between spaces.
fn words(name: &str) -> String {
    let spaced = pattern!(r"([a-z])([A-Z])").replace_all(name, "$1 $2");
    format!(" {} ", spaced.to_lowercase().replace(['_', '-', '.'], " "))
}

/// Whether the name is that of a bound, and then the likelier direction for it.
pub(super) fn named_limit(name: &str) -> Option<Direction> {
    let words = words(name);
    Direction::of_word(name).or(if pattern!(r" (min|minimum|below|under|low|lower|floor) ").is_match(&words) {
        Some(Direction::Up)
    } else {
        pattern!(r" (max|maximum|above|over|high|upper|limits?|thresholds?|cap|ceiling|quota|warn|warning|crit|critical) ").is_match(&words).then_some(Direction::Down)
    })
}

/// Whether the name is that of a label or a tuning knob, whose neighbour would do as well.
pub(super) fn is_arbitrary(name: &str) -> bool {
    pattern!(r" (versions?|revision|edition|schema|id|uid|port|seed|year|timeout|delay|interval|sleep|capacity|buf|buffer|bufsize|chunk|cache|maxsize|stacklevel|stack trace) ").is_match(&words(name))
}

/// The literal, moved by one in its last digit. Only plain decimals move.
pub(super) fn shifted(literal: &str, direction: Direction) -> Option<String> {
    let found = pattern!(
        r"^(-?(?:0|[1-9][0-9_]*))(?:\.([0-9]+))?(_?[iuf](?:[0-9]+|size)|[uUlLfFdn]{0,3})$"
    )
    .captures(literal)?;
    let fraction = found.get(2).map_or("", |digits| digits.as_str());
    let value: i64 = format!("{}{fraction}", found[1].replace('_', "")).parse().ok()?;
    let value = value.checked_add(if direction == Direction::Up { 1 } else { -1 })?;
    let digits = format!("{:0width$}", value.unsigned_abs(), width = fraction.len() + 1);
    let (whole, fraction) = digits.split_at(digits.len() - fraction.len());
    let (sign, point) =
        (if value < 0 { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
    Some(format!("{sign}{whole}{point}{fraction}{}", &found[3]))
}

/// The shift of the literal at byte `at`. Unless the direction `is_certain`, it carries its opposite.
pub(super) fn shift_edit(
    operator: Operator,
    at: usize,
    literal: &str,
    direction: Direction,
    is_certain: bool,
) -> Option<Edit> {
    let mut edit = Edit::swap(operator, at, literal, &shifted(literal, direction)?);
    edit.opposite = shifted(literal, direction.reversed()).filter(|_| !is_certain);
    Some(edit)
}

/// How a file compares values with names.
#[derive(Default)]
pub(super) struct Limits {
    by_name: HashMap<String, Uses>,
}

#[derive(Default)]
struct Uses {
    down: bool,
    up: bool,
    /// One of the comparisons is on a changed line, and gets a mutant of its own.
    changed: bool,
}

impl Uses {
    fn direction(&self) -> Option<Direction> {
        (self.down != self.up).then_some(if self.down { Direction::Down } else { Direction::Up })
    }
}

/// Stands for every name that could be an entry of a table: `limit`, `LIMITS[kind]`.
const ANY_ENTRY: &str = "[]";

impl Limits {
    pub fn of(file: &File, lines: &Lines) -> Self {
        let name = pattern!(r#"^(?:[\w.:*&>-]*?(\w+)|[\w.]+\[["'](\w+)["']\]|[\w.]+\[[\w.]+\])$"#);
        let mut limits = Self::default();
        Site::walk(file, |site| {
            for [left, token, right] in operations(file, site.node) {
                let Some(direction) = Direction::of_operator(token.kind()) else {
                    continue;
                };
                for (side, direction) in [(right, direction), (left, direction.reversed())] {
                    let Some(found) = name.captures(file.text(side)) else {
                        continue;
                    };
                    let own = found.get(1).or(found.get(2)).map(|name| name.as_str());
                    let is_entry = own.map_or(side == right, |own| {
                        own.contains(char::is_lowercase) && named_limit(own).is_some()
                    });
                    for key in own.into_iter().chain(is_entry.then_some(ANY_ENTRY)) {
                        let uses = limits.by_name.entry(key.to_lowercase()).or_default();
                        uses.down |= direction == Direction::Down;
                        uses.up |= direction == Direction::Up;
                        uses.changed |= lines.is_changed(token.byte_range());
                    }
                }
            }
            true
        });
        limits
    }
}

pub(super) fn shift(site: &Site, limits: &Limits) -> Option<Edit> {
    let file = site.file;
    if !site.is(file.language.numbers) {
        return None;
    }
    // Within a comparison, the boundary's move stands for every number.
    let mut expression = site
        .outwards()
        .take_while(|node| !pattern!(r"(block|statement|_item|body)$").is_match(node.kind()));
    if expression.any(|node| is_ordering(file, node)) {
        return None;
    }
    let is_negative = site.parent().is_some_and(|parent| {
        parent.start_byte() + 1 == site.node.start_byte() && file.text(parent).starts_with('-')
    });
    let literal = file.source
        [site.node.start_byte() - usize::from(is_negative)..site.node.end_byte()]
        .trim_end();
    let at = site.node.start_byte() - usize::from(is_negative);
    let lead = site.lead().trim_end_matches('-');
    if pattern!(r"\b(make|malloc|calloc|setTimeout|Duration::from_\w+|Parse(Int|Uint|Float)|parseInt)\([^)]*$").is_match(lead) {
        return None;
    }
    let named = pattern!(r#"(?:^#\s*define (\w+)|(\w+)["']?\s*(?::\s*[\w<>]+\s*=|:=|:|=))\s*$"#)
        .captures(lead);
    let name = named
        .as_ref()
        .and_then(|found| found.get(1).or(found.get(2)))
        .map_or("", |name| name.as_str());
    let record = site.outwards().take(4).find(|node| pattern!(r"^(object|dictionary|tuple|list|array|token_tree|literal_value|arguments|(argument|(field_)?initializer)_list|(tuple|array)_expression)$").is_match(node.kind()));
    let is_computed = file.language.binaries.contains(&site.parent_kind());
    let record = record.filter(|_| !is_computed);
    let in_table = record.is_some() && site.outwards().take(8).any(|node| pattern!(r"^(object|dictionary|list|array|token_tree|literal_value|initializer_list|array_expression)$").is_match(node.kind()));
    let uses = limits.by_name.get(&name.to_lowercase());
    let is_constant = !name.is_empty()
        && record.is_none()
        && (!name.contains(char::is_lowercase)
            || named_limit(name).is_some()
            || lead.contains("const "));
    let uses = uses.filter(|_| is_constant || record.is_some());
    if is_constant && uses.is_some_and(|uses| uses.changed) {
        return None;
    }
    let known = record
        .filter(|record| record.byte_range().len() < 500)
        .and_then(|record| Direction::of_record(file.text(record)))
        .or_else(|| uses?.direction())
        .or_else(|| limits.by_name.get(ANY_ENTRY).filter(|_| in_table)?.direction());
    let assigned = pattern!(r"(\w+)\s*(?::[^=]*)?=[^=]").captures(lead);
    if uses.is_none()
        && (is_arbitrary(name) || assigned.is_some_and(|found| is_arbitrary(&found[1])))
    {
        return None;
    }
    match known.or(named_limit(name)) {
        Some(direction) if literal != "0" || known.is_some() => {
            shift_edit(Operator::ShiftLimit, at, literal, direction, known.is_some())
        }
        _ => {
            // One above the largest value of a type does not compile.
            let is_largest = matches!(literal, "127" | "255" | "32767" | "65535" | "2147483647");
            let direction = if is_largest { Direction::Down } else { Direction::Up };
            shift_edit(
                Operator::ShiftNumber,
                at,
                literal,
                direction,
                !is_constant && !in_table || literal == "0",
            )
        }
    }
}
