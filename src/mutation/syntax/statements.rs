//! Mutants that take out a call, an assignment, a guard clause or a returned value.

use std::{collections::HashSet, ops::Range};

use tree_sitter::Node;

use super::expressions::{binds, is_ordering};
use super::file::{File, bare, bytes_of, is_block, parts, statements};
use super::language::Deletion;
use super::mutant::{Edit, Operator};
use super::site::Site;
use crate::board::pattern::pattern;

/// The variables that are declared without a value, where the compiler then needs the assignment
/// or the program would read garbage without it.
pub(super) fn unset_names(file: &File) -> HashSet<String> {
    let mut names = HashSet::new();
    Site::walk(file, |site| {
        let name = match site.node.kind() {
            "let_declaration" if site.field("value").is_none() => site.field("pattern"),
            "variable_declarator" if site.field("value").is_none() => {
                let is_final = site
                    .parent()
                    .is_some_and(|parent| pattern!(r"^[\w ]*\bfinal ").is_match(file.text(parent)));
                site.field("name")
                    .filter(|_| is_final || site.parent_kind() == "local_variable_declaration")
            }
            "identifier" if site.parent_kind() == "declaration" => Some(site.node),
            _ => None,
        };
        names.extend(name.map(|name| file.text(name).to_owned()));
        true
    });
    names
}

pub(super) fn delete(site: &Site, unset: &HashSet<String>) -> Option<Edit> {
    let (file, language) = (site.file, site.file.language);
    let mut action = match site.node.kind() {
        "expression_statement" | "defer_statement" | "go_statement" => *parts(site.node).first()?,
        "let_declaration" if site.text().starts_with("let _ =") => site.field("value")?,
        kind if kind.ends_with("_statement") && site.is(language.assignments) => site.node,
        _ => return None,
    };
    while matches!(action.kind(), "await" | "await_expression" | "try_expression") {
        action = *parts(action).first()?;
    }
    let text = site.text();
    let is_header = pattern!(r"^(for_clause|for_statement|if_statement|\w+_switch_statement|communication_case|init_statement)$").is_match(site.parent_kind())
        && !site.fills("consequence") && !site.fills("body");
    let is_item = matches!(
        site.parent_kind(),
        "source_file" | "declaration_list" | "translation_unit" | "switch_rule"
    );
    if is_header || is_item || site.at(action).is_skipped() {
        return None;
    }
    if language.calls.contains(&action.kind()) {
        let is_needed = pattern!(r"^(super\(|\(|Object\.defineProperty\(exports\b)").is_match(text)
            && !text.starts_with("super().");
        // Deleting a call that takes a whole function body says no more than a revert.
        if is_needed || never_returns(text) || text.lines().nth(15).is_some() {
            return None;
        }
        let tidies =
            pattern!(r"(?i)^(defer |drop\(|[\w.]*\.(close|flush|unlock)\(\))").is_match(text);
        return Some(without(site, Operator::DeleteCall, "delete the call").routine_if(tidies));
    }
    if !language.assignments.contains(&action.kind()) {
        return None;
    }
    let target = action.child_by_field_name("left");
    let is_plain = action.child_by_field_name("operator").is_none_or(|token| token.kind() == "=")
        && action.kind() != "augmented_assignment";
    let is_unset = is_plain
        && target
            .is_some_and(|target| unset.contains(file.text(target).trim_start_matches("this.")));
    let defines = pattern!(
        r"^((module\.)?exports\b|_ =|[^=]*= *(undefined\b|void 0|(async +)?function\b|class\b))"
    )
    .is_match(text);
    let tunes = target.is_some_and(|target| file.text(target) == "Error.stackTraceLimit");
    (!is_unset && !tunes && !defines && !declares(site, action))
        .then(|| without(site, Operator::DeleteAssignment, "delete the assignment"))
}

/// Whether a Python assignment seems to be the one that brings its name into being. Deleting that
/// fails on the name's next use, which says nothing of the tests.
fn declares(site: &Site, assignment: Node) -> bool {
    let Some(target) =
        assignment.child_by_field_name("left").filter(|_| assignment.kind() == "assignment")
    else {
        return false;
    };
    match target.kind() {
        "attribute" | "subscript" => false,
        "identifier" => {
            let Some(function) = site.outwards().find(|node| node.kind() == "function_definition")
            else {
                return true;
            };
            let before = site.before((site.node.start_byte() - function.start_byte()).min(4000));
            !before
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == site.file.text(target))
        }
        _ => true,
    }
}

/// Whether these lines do more than compute: they hold a call as a statement, an assignment, an
/// annotation, a link of a chain, or a way out that refuses. True for configuration, and for an unknown language.
pub fn acts(path: &str, source: &str, lines: &Range<u32>) -> bool {
    let Some(file) = File::parse(path, source).filter(|file| !file.language.is_data) else {
        return true;
    };
    let refuses = pattern!(
        r"(?m)\b(throw|raise|assert\w*|panic|bail|ensure|Err|err|error|continue|break)\b|\)\?|^\s*(\.|@|#\[)|\breturn\s*($|[;}]|(?i:none|null|nil|undefined|false)\b|-\d)"
    );
    let (bytes, mut acts) = (bytes_of(source, lines), false);
    Site::walk(&file, |site| {
        let Range { start, end } = site.node.byte_range();
        acts |= bytes.contains(&start)
            && (site.is(file.language.assignments) || delete(site, &HashSet::new()).is_some());
        start < bytes.end && bytes.start < end
    });
    acts || refuses.is_match(&source[bytes])
}

fn never_returns(statement: &str) -> bool {
    pattern!(r"^((return|throw|raise|break|continue|goto)\b|[\w:.]*\b(panic|bail|refuse|unreachable|[eE]xit|abort|Fatal\w*)!?\()").is_match(statement)
}

fn without(site: &Site, operator: Operator, what: &str) -> Edit {
    let in_list = site.parent().is_some_and(is_block)
        || matches!(site.parent_kind(), "program" | "switch_case");
    let rest = site.file.source[site.node.end_byte()..].trim_start();
    let replacement = match site.file.language.deletion {
        Deletion::Replace(statement) => statement.to_owned(),
        // Without braces of its own, the new `if` would take a following `else`.
        Deletion::Disable(never) if rest.starts_with("else") => {
            format!("{{ {never} {{ {} }} }}", site.text())
        }
        Deletion::Disable(never) => format!("{never} {{ {} }}", site.text()),
        Deletion::Remove if !in_list => "{}".to_owned(),
        // Where semicolons are optional, the two neighbours could join.
        Deletion::Remove if rest.starts_with(['(', '[', '`', '+', '-']) => ";".to_owned(),
        Deletion::Remove => String::new(),
    };
    Edit::new(operator, site.node.byte_range(), replacement, what).deleting(site)
}

/// Takes out an `if` without `else` whose body leaves.
pub(super) fn delete_guard(site: &Site) -> Option<Edit> {
    let file = site.file;
    if !site.is(&["if_statement", "if_expression"]) || site.field("alternative").is_some() {
        return None;
    }
    let condition = bare(site.field("condition")?);
    let last = statements(site.field("consequence")?).pop()?;
    if !never_returns(file.text(last)) {
        return None;
    }
    // A threshold is judged by its boundary alone.
    if is_ordering(file, condition) {
        return None;
    }
    let what = "delete the guard clause";
    let edit = match file.language.deletion {
        Deletion::Disable(_) if !binds(condition) => Edit::new(
            Operator::DeleteGuard,
            condition.byte_range(),
            format!("false && ({})", file.text(condition)),
            what,
        ),
        _ => without(site, Operator::DeleteGuard, what),
    };
    Some(edit.deleting(site).routine_if(file.text(condition) == "err != nil"))
}

/// Returns nothing in place of a value: `None`, `undefined`, Java's `null`, Go's `nil` error.
pub(super) fn drop_return(site: &Site) -> Option<Edit> {
    let file = site.file;
    let mut value = parts(site.is(&["return_statement"]).then_some(site.node)?).pop()?;
    let nothing = if value.kind() == "expression_list" && file.language.nothing.is_none() {
        value = parts(value).pop().filter(|last| file.text(*last) == "err")?;
        "nil"
    } else if let Some(nothing) = file.language.nothing {
        nothing
    } else {
        let method = site
            .outwards()
            .find(|node| matches!(node.kind(), "method_declaration" | "lambda_expression"))?;
        method.child_by_field_name("type").filter(|kind| {
            matches!(kind.kind(), "type_identifier" | "generic_type" | "array_type")
        })?;
        "null"
    };
    let is_empty = pattern!(
        r#"^(?i:none|null|undefined|void 0|true|false|NotImplemented|0|''|""|\[\]|\{\})$"#
    )
    .is_match(file.text(value));
    (!is_empty && !is_ordering(file, bare(value))).then(|| {
        let space = if file.source[..value.start_byte()].ends_with("return") { " " } else { "" };
        Edit::new(
            Operator::DropReturn,
            value.byte_range(),
            format!("{space}{nothing}"),
            "drop the returned value",
        )
        .routine_if(nothing == "nil")
    })
}
