//! What only Rust has: tests beside the code, results without `return`, match arms and `..base`.

use std::{borrow::Cow, ops::Range};

use regex::Captures;

use super::expressions::{binds, is_ordering};
use super::file::{File, children, is_comment, parts};
use super::mutant::{Edit, Operator};
use super::site::Site;
use crate::board::pattern::pattern;

/// The `#[cfg(test)]` items and test functions of a Rust file, with their attributes and doc
/// comments, as ascending byte ranges. A range is whole lines, unless other code shares a line.
pub fn inline_tests(path: &str, source: &str) -> Vec<Range<usize>> {
    let Some(file) = path.ends_with(".rs").then(|| File::parse(path, source)).flatten() else {
        return Vec::new();
    };
    let mut tests = Vec::new();
    let mut pending = vec![file.root()];
    while let Some(parent) = pending.pop() {
        let (mut start, mut is_test) = (None, false);
        for node in children(parent) {
            let text = file.text(node);
            if node.kind() == "inner_attribute_item" && marks_test(text) {
                let whole = parent.parent().map_or(0..source.len(), |item| item.byte_range());
                tests.push(whole_lines(source, whole));
            } else if node.kind() == "attribute_item"
                || (is_comment(node) && text.starts_with("///"))
            {
                start.get_or_insert(node.start_byte());
                is_test |= marks_test(text);
            } else if !is_comment(node) {
                let is_test_macro = node.kind() == "macro_invocation"
                    && pattern!(r"^(\w+::)?(proptest|quickcheck)!").is_match(text);
                let start = start.take().unwrap_or(node.start_byte());
                if std::mem::take(&mut is_test) || is_test_macro {
                    let comma = usize::from(source[node.end_byte()..].starts_with(','));
                    tests.push(whole_lines(source, start..node.end_byte() + comma));
                } else if node.child_count() > 0 && node.kind() != "token_tree" {
                    pending.push(node);
                }
            }
        }
    }
    tests.sort_by_key(|test| (test.start, std::cmp::Reverse(test.end)));
    tests.dedup_by(|inner, outer| inner.end <= outer.end);
    tests
}

/// What only rustdoc builds is no more part of the product than a test is.
fn marks_test(attribute: &str) -> bool {
    let attribute: String = attribute.split_whitespace().collect();
    pattern!(r"^#!?\[(cfg\((test|doc|all\(([^()]*,)?(test|doc)(,.*)?\))\)\]|(\w+::)*(\w+_test|test|rstest|test_case|bench|quickcheck|proptest)[\](])").is_match(&attribute)
}

fn whole_lines(source: &str, range: Range<usize>) -> Range<usize> {
    let before = source[..range.start].trim_end_matches([' ', '\t']);
    let starts_line = before.is_empty() || before.ends_with('\n');
    let rest = pattern!(r"^[ \t]*(//.*)?(\r?\n|$)").find(&source[range.end..]);
    (if starts_line { before.len() } else { range.start })
        ..range.end + rest.map_or(0, |rest| rest.len())
}

/// Makes a function return an empty value at once, where its type has an evident one.
pub(super) fn return_early(site: &Site) -> Option<Edit> {
    let function = site.ancestor(2).filter(|node| node.kind() == "function_item")?;
    site.parent().filter(|node| node.kind() == "block")?;
    if site.previous.is_some() {
        return None;
    }
    let (statement, what) = match function.child_by_field_name("return_type") {
        Some(of_type) => {
            let value = empty_value(site.file.text(of_type))?;
            (format!("return {value}; "), format!("return `{value}` at once"))
        }
        // A body of one statement loses that statement instead.
        None if site.text().ends_with(';') && site.parent()?.named_child_count() == 1 => {
            return None;
        }
        None => ("return; ".into(), "return at once".into()),
    };
    let is_literal = pattern!(
        r"^(true|false|[\d_.]+|None|Ok\(\(\)\)|Vec::new\(\)|vec!\[\]|String::new\(\)|\x22\x22|(todo|unimplemented)!.*)$"
    );
    let start = site.node.start_byte();
    (!is_literal.is_match(site.text()))
        .then(|| Edit::new(Operator::DropReturn, start..start, statement, what))
}

fn empty_value(of_type: &str) -> Option<String> {
    if let Some(found) =
        pattern!(r"^(?:\w+::)*Result(?:<(\(\)|[^,<]+(?:<.*>)?)(?:,.*)?>)?$").captures(of_type)
    {
        let inner = empty_value(found.get(1).map_or("()", |inner| inner.as_str()))?;
        return Some(format!("Ok({inner})"));
    }
    let value = match of_type {
        "()" => "()",
        "bool" => "false",
        _ if of_type.starts_with("Option<") => "None",
        _ if pattern!(r"^([iu](\d+|size))$").is_match(of_type) => "0",
        _ if pattern!(r"^&('\w+ )?str$").is_match(of_type) => "\"\"",
        _ if pattern!(r"^(f32|f64|String|PathBuf|Duration|&('\w+ )?\[[^;]*\]|(Vec|VecDeque|(Hash|BTree)(Map|Set))<.*)$").is_match(of_type) => "Default::default()",
        _ => return None,
    };
    Some(value.to_owned())
}

/// Deletes an arm of a match that ends in `_`, which then takes its cases.
pub(super) fn delete_arm(site: &Site) -> Option<Edit> {
    let arms = site.parent().filter(|_| site.node.kind() == "match_arm")?;
    let last = (0..arms.named_child_count())
        .rev()
        .filter_map(|at| arms.named_child(at as u32))
        .find(|arm| !is_comment(*arm))?;
    let field = |arm: tree_sitter::Node, name| Some(site.file.text(arm.child_by_field_name(name)?));
    let has_attribute = site.previous.is_some_and(|node| node.kind() == "attribute_item")
        || parts(site.node).len() > 2;
    (field(last, "pattern")? == "_"
        && field(last, "value") != field(site.node, "value")
        && !field(site.node, "pattern")?.contains(" if ")
        && !has_attribute)
        .then(|| {
            Edit::new(Operator::DeleteArm, site.node.byte_range(), "", "delete the match arm")
                .deleting(site)
        })
}

/// Deletes a field of a struct that ends in `..base`, which then supplies it.
pub(super) fn delete_field(site: &Site) -> Option<Edit> {
    let fields = site.parent().filter(|node| node.kind() == "field_initializer_list")?;
    let last = fields.named_child(fields.named_child_count() as u32 - 1)?;
    let rest = &site.file.source[site.node.end_byte()..];
    (last.kind() == "base_field_initializer" && rest.starts_with(',')).then(|| {
        let range = site.node.start_byte()..site.node.end_byte() + 1;
        Edit::new(Operator::DeleteAssignment, range, "", "delete the field").deleting(site)
    })
}

/// Makes the guard of a match arm always hold, and never hold.
pub(super) fn fix_guard(site: &Site) -> Vec<Edit> {
    let guard = site.field("condition").filter(|_| site.is(&["match_pattern"]));
    let Some(guard) = guard.filter(|guard| !binds(*guard) && !is_ordering(site.file, *guard))
    else {
        return Vec::new();
    };
    let edit = |start, what| {
        let fixed = format!("{start} ({})", site.file.text(guard));
        Edit::new(Operator::DeleteGuard, guard.byte_range(), fixed, what)
    };
    let arm = site.at(site.parent().unwrap_or(site.node));
    let never = edit("false &&", "the arm's guard never holds").deleting(&arm);
    vec![edit("true ||", "the arm's guard always holds"), never]
}

/// The tokens, with each `m!("{a:?}")` spelled as `m!("{:?}", a)`.
pub fn with_arguments_apart<'a>(tokens: &[&'a str]) -> Vec<Cow<'a, str>> {
    let (mut spelled, mut rest, mut is_in_macro) = (Vec::new(), tokens, false);
    while let [first, others @ ..] = rest {
        is_in_macro |= matches!(rest, ["!", "(", ..]);
        let ["\"", text, "\"", ")", after @ ..] = rest else {
            spelled.push(Cow::from(*first));
            rest = others;
            continue;
        };
        let mut arguments = Vec::new();
        let holes = pattern!(r"\{\{|\{([a-zA-Z_]\w*)([:}])");
        let text = holes.replace_all(text, |hole: &Captures| match hole.get(1) {
            Some(name) if is_in_macro => {
                arguments.extend([",".into(), name.as_str().to_owned().into()]);
                format!("{{{}", &hole[2])
            }
            _ => hole[0].to_owned(),
        });
        spelled.extend(["\"".into(), text, "\"".into()].into_iter().chain(arguments));
        spelled.push(")".into());
        rest = after;
    }
    spelled
}
