//! Mutates the text of numbers, strings, regular expressions and comparison operators. These
//! functions need no syntax tree, and serve all languages.

use crate::board::pattern::pattern;
use std::ops::Range;

/// The comparison that differs from this one only where both sides are equal.
pub(super) fn moved_boundary(operator: &str) -> Option<&'static str> {
    match operator {
        ">" => Some(">="),
        ">=" => Some(">"),
        "<" => Some("<="),
        "<=" => Some("<"),
        _ => None,
    }
}

/// The number, moved by `step` in its last digit.
pub(super) fn shifted(literal: &str, step: i128) -> Option<String> {
    if let Some(found) =
        pattern!(r"^0([xob])([0-9a-fA-F_]+?)_?([iu]\d+|[iu]size|[uUlL]*)$").captures(literal)
    {
        let radix = [("x", 16), ("o", 8), ("b", 2)].iter().find(|it| it.0 == &found[1])?.1;
        let value =
            i128::from_str_radix(&found[2].replace('_', ""), radix).ok()?.checked_add(step)?;
        let digits = match radix {
            16 => format!("{value:x}"),
            8 => format!("{value:o}"),
            _ => format!("{value:b}"),
        };
        return (value >= 0).then(|| format!("0{}{digits}{}", &found[1], &found[3]));
    }
    let decimal = pattern!(
        r"^(-?(?:0|[1-9][0-9_]*))(?:\.([0-9]+))?((?:[eE][-+]?\d+)?(?:_?[iuf](?:[0-9]+|size)|[uUlLfFdmn]{0,3}))$"
    );
    let found = decimal.captures(literal)?;
    let fraction = found.get(2).map_or("", |digits| digits.as_str());
    let value: i128 = format!("{}{fraction}", found[1].replace('_', "")).parse().ok()?;
    let value = value.checked_add(step)?;
    let digits = format!("{:0width$}", value.unsigned_abs(), width = fraction.len() + 1);
    let (whole, fraction) = digits.split_at(digits.len() - fraction.len());
    let (sign, point) =
        (if value < 0 { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
    Some(format!("{sign}{whole}{point}{fraction}{}", &found[3]))
}

/// The bytes between a string's quotes, or between a regular expression's slashes.
fn contents(literal: &str) -> Option<Range<usize>> {
    let opening = pattern!(r#"^[a-zA-Z@$]*#*("{3}|'{3}|["'`/])"#).captures(literal)?;
    let (start, quote) = (opening[0].len(), &opening[1]);
    Some(start..start + literal[start..].rfind(quote)?)
}

/// The literal with other contents. A string with placeholders keeps them, so that it still builds.
pub(super) fn mutated_string(literal: &str) -> Option<String> {
    let Range { start, end } = contents(literal)?;
    let text = &literal[start..end];
    let rest = if text.contains(['{', '%', '$', '\n']) || text == "XX" { start } else { end };
    let start = start + pattern!(r"^\\?\r?\n").find(text).map_or(0, |it| it.len());
    Some(format!("{}XX{}", &literal[..start], &literal[rest.max(start)..]))
}

/// Mutants of a regular expression, each changed in one respect and paired with its description.
pub(super) fn mutated_patterns(literal: &str) -> Vec<(String, String)> {
    let Some(Range { start, end }) = contents(literal) else { return Vec::new() };
    let piece =
        pattern!(r"(?s)\\\\?[dswDSW]|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?|[*+?]\??|\{\d+,?\d*\}|.");
    let mut others = Vec::new();
    for found in piece.find_iter(&literal[start..end]) {
        let piece = found.as_str();
        let other = match piece {
            "^" | "$" | "+" | "*" | "?" | "+?" | "*?" => String::new(),
            _ if piece.len() > 2 && piece.starts_with('{') => String::new(),
            _ if piece.starts_with("[^") => piece.replacen("[^", "[", 1),
            _ if piece.len() > 2 && piece.starts_with('[') => piece.replacen('[', "[^", 1),
            _ if piece.starts_with('\\') && piece.ends_with(['d', 's', 'w']) => {
                piece.to_uppercase()
            }
            _ if piece.starts_with('\\') && piece.ends_with(['D', 'S', 'W']) => {
                piece.to_lowercase()
            }
            _ => continue,
        };
        let what = match other.is_empty() {
            true => format!("the pattern loses `{piece}`"),
            false => format!("`{piece}` becomes `{other}` in the pattern"),
        };
        let (before, after) = (&literal[..start + found.start()], &literal[start + found.end()..]);
        others.push((format!("{before}{other}{after}"), what));
    }
    if others.is_empty() {
        let other = format!("{}XX{}", &literal[..start], &literal[start..]);
        others.push((other, "the pattern matches other text".into()));
    }
    others
}

/// Finds each comparison with a number in a setting such as `rate(errors[5m]) > 0.05`, and returns
/// the smallest edit that changes it.
pub(super) fn moved_comparisons(text: &str) -> Vec<(Range<usize>, String)> {
    let comparison = pattern!(
        r"(?m)(?:[\w)\]}]\s+|[a-zA-Z_)\]}]|^['\x22])(>=|<=|==|!=|>|<) *(?:bool +)?(-?[0-9]+(?:\.[0-9]+)?)(\.[0-9*x])?"
    );
    // A number with a third part, such as `1.2.3`, is a version.
    let found = comparison.captures_iter(text).filter(|found| found.get(3).is_none());
    let moved = found.filter_map(|found| {
        let (sign, number) = (found.get(1)?, found.get(2)?);
        match moved_boundary(sign.as_str()) {
            Some(moved) => Some((sign.range(), moved.into())),
            None => Some((number.range(), shifted(number.as_str(), 1)?)),
        }
    });
    moved.collect()
}
