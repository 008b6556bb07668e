//! Mutants of operators, conditions, booleans and arguments.

use tree_sitter::Node;

use super::file::{File, bare, children, is_comment, parts, statements};
use super::language::Argument;
use super::mutant::{Edit, Operator};
use super::site::Site;
use crate::board::pattern::pattern;

pub(super) const NEGATED: &str = "negate the condition";

/// The comparison that differs from this one only where its two sides are equal.
pub(super) fn moved_boundary(operator: &str) -> Option<&'static str> {
    [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")]
        .into_iter()
        .find_map(|(old, new)| (old == operator).then_some(new))
}

/// Each operator of a binary node with its operands. Python's `a < b < c` has two.
pub(super) fn operations<'a>(file: &File, node: Node<'a>) -> Vec<[Node<'a>; 3]> {
    if !file.language.binaries.contains(&node.kind()) {
        return Vec::new();
    }
    let mut tokens = children(node);
    tokens.retain(|token| !is_comment(*token) && token.kind() != "line_continuation");
    tokens.windows(3).step_by(2).map(|three| [three[0], three[1], three[2]]).collect()
}

pub(super) fn is_ordering(file: &File, node: Node) -> bool {
    operations(file, node).iter().any(|[_, operator, _]| moved_boundary(operator.kind()).is_some())
}

pub(super) fn swap_operators(site: &Site) -> Vec<Edit> {
    let operations = operations(site.file, site.node);
    operations.into_iter().filter_map(|operation| swap(site, operation)).collect()
}

fn swap(site: &Site, [left, token, right]: [Node; 3]) -> Option<Edit> {
    let old = site.file.text(token);
    let (operator, new) = match old {
        "<" | "<=" | ">" | ">=" if !is_indifferent(site, left, right) => {
            (Operator::Boundary, moved_boundary(old)?)
        }
        "<" | "<=" => (Operator::Negate, ">"),
        ">" | ">=" => (Operator::Negate, "<="),
        "==" => (Operator::Negate, "!="),
        "!=" => (Operator::Negate, "=="),
        "===" => (Operator::Negate, "!=="),
        "!==" => (Operator::Negate, "==="),
        "is" => (Operator::Negate, "is not"),
        "is not" => (Operator::Negate, "is"),
        "in" if site.is(&["comparison_operator"]) => (Operator::Negate, "not in"),
        "not in" => (Operator::Negate, "in"),
        "&&" => (Operator::SwapLogic, "||"),
        "||" => (Operator::SwapLogic, "&&"),
        "and" => (Operator::SwapLogic, "or"),
        "or" => (Operator::SwapLogic, "and"),
        _ if !is_arithmetic(site, left, right) => return None,
        "+" => (Operator::SwapArithmetic, "-"),
        "-" => (Operator::SwapArithmetic, "+"),
        "*" => (Operator::SwapArithmetic, "/"),
        "/" | "//" | "%" => (Operator::SwapArithmetic, "*"),
        "&" => (Operator::SwapArithmetic, "|"),
        "|" | "^" => (Operator::SwapArithmetic, "&"),
        _ => return None,
    };
    let neutral = match old {
        "+" | "-" => "0",
        "*" | "/" => "1",
        _ => "",
    };
    if site.file.text(right).trim_end_matches(".0") == neutral {
        return None;
    }
    let mut edit = Edit::swap(operator, token.start_byte(), old, new);
    if site.file.source[token.end_byte()..].starts_with(['+', '-', '*', '/', '&']) {
        edit.replacement.push(' ');
    }
    if new == "<" && pattern!(r"\bas \w+$").is_match(site.file.text(left)) {
        // After a cast, `<` would open the type's arguments.
        edit.range.start = left.start_byte();
        edit.replacement = format!("({}) <", site.file.text(left));
    }
    let counts_a_loop = matches!(site.parent_kind(), "for_statement" | "for_clause");
    Some(edit.routine_if(counts_a_loop))
}

/// Whether the case of equal sides makes no difference: in a minimum, a maximum, a clamp, a
/// distance or an absolute value, or just after a test for equality.
fn is_indifferent(site: &Site, left: Node, right: Node) -> bool {
    let (left, right) = (site.file.text(left), site.file.text(right));
    if left.len() + right.len() > 200 {
        return false;
    }
    let before = site.before(200);
    if ["==", "!=", "===", "!=="].iter().any(|equals| {
        let test = format!("{left} {equals} {right}");
        before.match_indices(&test).any(|(at, _)| {
            !before[at + test.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '.')
        })
    }) {
        return true;
    }
    let Some(branch) = site.outwards().find(|node| bare(*node) != site.node) else {
        return false;
    };
    let taken = match branch.kind() {
        "conditional_expression" if site.file.language.not == "not " => {
            parts(branch).first().copied()
        }
        _ => branch.child_by_field_name("consequence"),
    };
    let [only] = taken.map(statements).unwrap_or_default()[..] else {
        return false;
    };
    let text = site.file.text(only).trim_end_matches(';');
    let text = text.strip_prefix("return ").unwrap_or(text);
    let is_absolute = right == "0"
        && [format!("-{left}"), format!("{left} = -{left}")].iter().any(|form| form == text);
    is_absolute
        || [
            left,
            right,
            &format!("{left} - {right}"),
            &format!("{left} = {right}"),
            &format!("{right} = {left}"),
        ]
        .contains(&text)
}

/// False where the operator joins text, lists or types, or computes a size to allocate.
fn is_arithmetic(site: &Site, left: Node, right: Node) -> bool {
    let joins = pattern!(
        r#"["`]|'[^']{2,}'|^'|'$|^\[|^&|\b(to_string|to_owned|String|str|format!?|join|sizeof)\("#
    );
    let end = |text: &'_ str| text.ceil_char_boundary(text.len().saturating_sub(200));
    let sides = [left, right].map(|side| site.file.text(side));
    !sides.iter().any(|side| joins.is_match(&side[end(side)..]))
        && !pattern!(r"\b(make|malloc|calloc|realloc)\([^)]*$").is_match(site.lead())
}

/// Drops a `!`, or negates a condition that has no operator of its own to mutate.
pub(super) fn negate(site: &Site) -> Option<Edit> {
    let file = site.file;
    if is_negation(file, site.node) {
        let operand = parts(site.node).pop()?;
        let is_doubled = is_negation(file, operand)
            || site.parent().is_some_and(|parent| is_negation(file, parent));
        let range = site.node.start_byte()..operand.start_byte();
        // `return!x` needs its space.
        let space = if site.lead().ends_with(char::is_alphanumeric) { " " } else { "" };
        return (!is_doubled)
            .then(|| Edit::new(Operator::Negate, range, space, "drop the negation"));
    }
    let condition = bare(match site.node.kind() {
        _ if !site.is(file.language.branches) => return None,
        "if_clause" => parts(site.node).pop()?,
        "conditional_expression" if site.field("condition").is_none() => {
            *parts(site.node).get(1)?
        }
        _ => site.field("condition")?,
    });
    let has_operator = operations(file, condition)
        .iter()
        .any(|[_, token, _]| !matches!(token.kind(), "&" | "%" | "in" | "instanceof"));
    if has_operator || is_negation(file, condition) || binds(condition) {
        return None;
    }
    let negated = format!("{}({})", file.language.not, file.text(condition));
    Some(Edit::new(Operator::Negate, condition.byte_range(), negated, NEGATED))
}

fn is_negation(file: &File, node: Node) -> bool {
    node.kind() == "not_operator"
        || (node.kind() == "unary_expression" && file.text(node).starts_with('!'))
}

/// A condition that declares names, such as Rust's `if let`.
pub(super) fn binds(condition: Node) -> bool {
    matches!(condition.kind(), "let_condition" | "let_chain" | "declaration")
        || condition
            .child_by_field_name("name")
            .is_some_and(|_| condition.kind() == "instanceof_expression")
}

pub(super) fn flip_boolean(site: &Site) -> Option<Edit> {
    if !site.is(site.file.language.booleans) || pattern!(r"\bwhile ?\(?$").is_match(site.lead()) {
        return None;
    }
    let new = match site.text() {
        "true" => "false",
        "false" => "true",
        "True" => "False",
        "False" => "True",
        _ => return None,
    };
    let flip = Edit::swap(Operator::FlipBoolean, site.node.start_byte(), site.text(), new);
    // In JavaScript a missing key is as false as `key: false`, so only the flip can say anything.
    Some(match site.parent().filter(|parent| parent.kind() == "pair" && new == "true") {
        Some(pair) => flip.deleting(&site.at(pair)),
        None => flip,
    })
}

pub(super) fn drop_argument(site: &Site) -> Option<Edit> {
    let previous =
        site.previous.filter(|_| matches!(site.parent_kind(), "arguments" | "argument_list"))?;
    let is_optional = match site.file.language.optional_argument? {
        // A constant is mutated as such, and may only spell out the default.
        Argument::Keyword => {
            site.is(&["keyword_argument"])
                && !pattern!(r#"^\w+ ?= ?(True|False|None|[\d"'\[({-])"#).is_match(site.text())
        }
        Argument::Last => {
            let rest = &site.file.source[site.node.end_byte()..];
            site.is(&["identifier", "member_expression", "object"])
                && !pattern!(r"^\{\s*(\w+: (true|false)\s*)?\}$").is_match(site.text())
                && pattern!(r"^\s*,?\s*\)").is_match(rest)
        }
    };
    // An argument on a line of its own goes with the comma after it, so that only its line changes.
    let comma = site.file.source[site.node.end_byte()..].starts_with(',');
    let range = if comma {
        site.node.start_byte()..site.node.end_byte() + 1
    } else {
        previous.end_byte()..site.node.end_byte()
    };
    is_optional.then(|| Edit::new(Operator::DropArgument, range, "", "drop the argument"))
}
