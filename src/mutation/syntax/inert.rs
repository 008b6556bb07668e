//! Text that no test could be asked to guard: comments, imports, types and logging.

use std::ops::Range;

use tree_sitter::Node;

use super::file::{File, bytes_of, children, is_comment, parts, statements};
use super::language::extension;
use super::scaffolding::{is_scaffolding, touches_entry_point};
use crate::mutation::pattern::pattern;

/// Whether these lines (1-based, half-open) hold only blanks, comments, docstrings, imports, type
/// declarations or logging. Without a grammar, only blanks and certain whole-line comments count.
/// So do all the lines of packaging, tools' settings and benchmarks.
pub fn is_inert(path: &str, source: &str, lines: Range<u32>) -> bool {
    let bytes = bytes_of(source, &lines);
    if is_scaffolding(path) {
        return !touches_entry_point(path, source, &bytes);
    }
    let Some(file) = File::parse(path, source) else {
        return is_blank_or_comment(path, source, bytes);
    };
    let overlaps = |node: &Node| node.start_byte() < bytes.end && bytes.start < node.end_byte();
    let is_blank = |gap: Range<usize>| {
        let gap = source.get(gap.start.max(bytes.start)..gap.end.min(bytes.end));
        gap.unwrap_or_default().trim().is_empty()
    };
    let mut pending = vec![(file.root(), false)];
    while let Some((node, declared)) = pending.pop() {
        if has_no_effect(&file, node) {
            continue;
        }
        let declared =
            is_declaration(&file, node) || (declared && !file.language.live.contains(&node.kind()));
        let children = children(node);
        if !declared {
            // Some grammars give a string's own text no node.
            let starts = children.iter().map(Node::start_byte).chain([node.end_byte()]);
            let ends = [node.start_byte()].into_iter().chain(children.iter().map(Node::end_byte));
            let is_token = children.is_empty()
                && node != file.root()
                && node.kind() != ";"
                && !node.kind().trim().is_empty();
            let is_text = node.kind() == "block_scalar" && node.start_byte() < bytes.start;
            if is_token
                || is_text
                || (node.kind() != ";"
                    && !ends.zip(starts).all(|(end, start)| is_blank(end..start)))
            {
                return false;
            }
        }
        pending.extend(children.into_iter().filter(overlaps).map(|child| (child, declared)));
    }
    true
}

fn is_blank_or_comment(path: &str, source: &str, bytes: Range<usize>) -> bool {
    let marker = match extension(path, source).as_str() {
        // In a here-document, such a line is data.
        "sh" | "bash" | "zsh" | "rb" | "pl" if !in_here_document(&source[..bytes.start]) => {
            Some("#")
        }
        "makefile" | "mk" | "dockerfile" | "gitignore" | "ini" | "cfg" | "properties" | "tf" => {
            Some("#")
        }
        "sql" | "lua" => Some("--"),
        "kt" | "kts" | "swift" | "cs" | "scala" | "dart" | "proto" | "gradle" | "php" => Some("//"),
        _ => None,
    };
    let is_comment =
        |line: &str| marker.is_some_and(|marker| line.starts_with(marker)) && !is_directive(line);
    source[bytes].lines().map(str::trim).all(|line| line.is_empty() || is_comment(line))
}

fn in_here_document(before: &str) -> bool {
    let mut end: Option<&str> = None;
    for line in before.lines() {
        end = match end {
            Some(word) => (line.trim() != word).then_some(word),
            None => pattern!(r#"(?:^|[^<])<<[-~]? ?['"\\]?([A-Za-z_]\w*)"#)
                .captures(line)
                .and_then(|found| Some(found.get(1)?.as_str())),
        };
    }
    end.is_some()
}

/// A comment that a tool obeys.
fn is_directive(comment: &str) -> bool {
    pattern!(r"^(#!|//go:(build|embed)|-- ?(\+goose|\+migrate|migrate:))").is_match(comment)
}

pub(super) fn is_declaration(file: &File, node: Node) -> bool {
    let text = file.text(node);
    node.is_named()
        && match node.kind() {
            "mod_item" => node.child_by_field_name("body").is_none(),
            "export_statement" => match node.child_by_field_name("declaration") {
                Some(inner) => file.language.declarations.contains(&inner.kind()),
                None => node.child_by_field_name("value").is_none(),
            },
            "struct_specifier" => node.child_by_field_name("body").is_some(),
            "lexical_declaration" | "variable_declaration" => {
                pattern!(r#"^\w+ [\w\s{},:$]+= *require\(['"][^'"]+['"]\)(\.\w+)*;?$"#)
                    .is_match(text)
            }
            kind => file.language.declarations.contains(&kind),
        }
}

/// Comments, docstrings, logging and hints to tools, with all that is inside them.
pub(super) fn has_no_effect(file: &File, node: Node) -> bool {
    let text = file.text(node);
    match node.kind() {
        _ if is_comment(node) => !is_directive(text),
        "attribute_item" | "inner_attribute_item" => {
            pattern!(r"^#!?\[(derive|doc|allow|expect|warn|deny|forbid|must_use|inline|cold|deprecated|non_exhaustive|(tracing::)?instrument)\b").is_match(text)
        }
        "expression_statement" => match parts(node)[..] {
            [only] if only.kind() == "string" => true,
            [only] if only.kind() == "assignment" => {
                only.child_by_field_name("right").is_none() || pattern!(r"^(__\w+__\b|\w+ = (\w+\.)?(TypeVar|ParamSpec|NewType|getLogger)\()").is_match(text)
            }
            [only] => is_logging(file, only),
            _ => false,
        },
        "decorated_definition" => pattern!(r"^@(\w+\.)?overload\s").is_match(text),
        "if_statement" | "if_expression" => {
            pattern!(r"^if (\w+\.)?TYPE_CHECKING:").is_match(text) || only_logs(file, node)
        }
        _ => is_logging(file, node),
    }
}

/// An `if` that decides nothing but whether to log. Its condition calls nothing that could act.
fn only_logs(file: &File, node: Node) -> bool {
    let field = |name| node.child_by_field_name(name);
    let (Some(condition), Some(body)) = (field("condition"), field("consequence")) else {
        return false;
    };
    let statements = statements(body);
    let logs = |statement: &Node| {
        is_logging(file, *statement)
            || matches!(parts(*statement)[..], [only] if statement.kind() == "expression_statement" && is_logging(file, only))
    };
    field("alternative").or(field("initializer")).is_none()
        && !statements.is_empty()
        && statements.iter().all(logs)
        && (!pattern!(r"\w\(").is_match(file.text(condition))
            || file.text(condition).contains("Enabled"))
}

fn is_logging(file: &File, node: Node) -> bool {
    let call = pattern!(
        r"(?x)^(
          ((log|tracing)::)?(trace|debug|info|warn|error)! | (dbg|eprintln|eprint)!
        | ([\w$]+(\.|->))*(?i: console | _*s?log | \w*logger | logging | glog | klog | spdlog )(\(\))?(\.|::|->)
          (?i: trace | debug | info | warn(ing)? | error | exception | critical | log | print | fine | severe )(f|ln|w|Context)?\(
        | (debug|debuglog|syslog|printk|(?i:log_?(trace|debug|info|warn|warning|error)))\(
        | System\.err\.print | fprintf\(stderr\b
        )"
    );
    file.language.calls.contains(&node.kind()) && call.is_match(file.text(node))
}
