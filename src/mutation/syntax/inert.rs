//! Text that no test could be asked to guard: comments, imports, types and logging.

use std::ops::Range;

use tree_sitter::Node;

use super::file::{File, bytes_of, children, is_comment, parts, statements};
use super::language::extension;
use super::scaffolding::{is_scaffolding, touches_entry_point};
use crate::board::pattern::pattern;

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
    live_tokens(&file, bytes).iter().all(|token| *token == END)
}

/// What these lines hold besides what is inert, type annotations and layout (line breaks, quotes,
/// trailing commas). A hunk whose two sides give the same could fail no test. `None` if unknown.
pub fn live_code<'a>(path: &str, source: &'a str, lines: &[Range<u32>]) -> Option<Vec<&'a str>> {
    let file = File::parse(path, source).filter(|file| !file.root().has_error())?;
    Some(lines.iter().flat_map(|lines| live_tokens(&file, bytes_of(source, lines))).collect())
}

/// Stands for the end of a statement or a block, which may be only a line break or an indent.
pub const END: &str = "";

/// The tokens that overlap `bytes` and can have an effect, in order.
fn live_tokens<'a>(file: &File<'a>, bytes: Range<usize>) -> Vec<&'a str> {
    enum Step<'a, 'tree> {
        Enter(Node<'tree>, bool),
        Token(&'a str),
    }
    let overlaps = |range: &Range<usize>| range.start < bytes.end && bytes.start < range.end;
    let mut tokens = Vec::new();
    let mut pending = vec![Step::Enter(file.root(), false)];
    while let Some(step) = pending.pop() {
        let (node, declared) = match step {
            Step::Enter(node, _) if has_no_effect(file, node) => continue,
            Step::Enter(node, declared) => (node, declared),
            Step::Token(token) => {
                while token == "}" && tokens.pop_if(|last| *last == END).is_some() {}
                tokens.push(token);
                continue;
            }
        };
        let kind = node.kind();
        let declared =
            is_declaration(file, node) || (declared && !file.language.live.contains(&kind));
        let is_text = kind.contains("string") && kind != "concatenated_string"
            || kind.ends_with("_scalar")
            || (node.child_count() == 0 && node.is_named() && node != file.root());
        // What no child covers is the node's own text: all of a token, or parts of a string.
        let own = |gap: Range<usize>| {
            let text = file.source.get(gap.clone()).filter(|_| !declared && overlaps(&gap))?;
            let text = if is_text {
                text
            } else {
                text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
            };
            (!text.is_empty()).then(|| Step::Token(spelling(file, kind, text)))
        };
        let children = children(node);
        let (mut steps, mut at) = (Vec::new(), node.start_byte());
        for (index, child) in children.iter().enumerate() {
            steps.extend(own(at..child.start_byte()));
            at = child.end_byte();
            if overlaps(&child.byte_range())
                && !is_layout(file, node, *child, &children[index + 1..])
            {
                steps.push(Step::Enter(core(node, *child), declared));
            }
        }
        steps.extend(own(at..node.end_byte()));
        // Where a brace ends a statement further down, how deep these lines lie in it is no matter.
        let ends_below = kind.ends_with("_statement")
            && node.end_byte() > bytes.end
            && file.text(node).ends_with('}');
        if !declared
            && !ends_below
            && pattern!(r"_statement$|^block(_mapping|_sequence)?$").is_match(kind)
        {
            steps.push(Step::Token(END));
        }
        pending.extend(steps.into_iter().rev());
    }
    tokens
}

/// One spelling for tokens that differ only in style or in type.
fn spelling<'a>(file: &File, kind: &str, text: &'a str) -> &'a str {
    match (kind, text) {
        ("'" | "string_start" | "string_end", "'") if !file.language.is_data => "\"",
        ("var" | "let" | "const", _) if file.language.extensions != ["rs"] => "var",
        ("integer_literal", _) => {
            pattern!(r"_?[iu](\d+|size)$").find(text).map_or(text, |suffix| &text[..suffix.start()])
        }
        _ => text,
    }
}

/// A node without what only wraps it: the type arguments of a Python base class, parentheses
/// around a name, or the braces around the one expression of a Rust match arm or closure.
fn core<'tree>(parent: Node, node: Node<'tree>) -> Node<'tree> {
    let is_in_class = || parent.parent().is_some_and(|it| it.kind() == "class_definition");
    match (parent.kind(), node.kind()) {
        ("argument_list", "subscript") if is_in_class() => parts(node)[0],
        (_, "parenthesized_expression") => match parts(node)[..] {
            [only] if only.kind() == "identifier" => only,
            _ => node,
        },
        ("match_arm" | "closure_expression", "block") => match parts(node)[..] {
            [only] if only.kind() == "expression_statement" => parts(only)[0],
            [only] => only,
            _ => node,
        },
        _ => node,
    }
}

/// Punctuation that a formatter adds or drops or that only introduces a type; what only Rust's
/// compiler checks; and the base that every Python class has.
fn is_layout(file: &File, parent: Node, token: Node, rest: &[Node]) -> bool {
    let next = rest.iter().find(|node| !is_comment(**node)).map(Node::kind);
    match token.kind() {
        "visibility_modifier" => true,
        "mutable_specifier" => parent.kind() == "let_declaration",
        "type_parameters" | "type_arguments" => {
            pattern!(r"^<[\s,]*('\w+[\s,]*)+>$").is_match(file.text(token))
        }
        "lifetime" => parent.kind().starts_with("type_") || parent.kind() == "reference_type",
        "," if parent.kind().starts_with("type_")
            && token.prev_sibling().is_some_and(|before| before.kind() == "lifetime") =>
        {
            true
        }
        "argument_list" => parent.kind() == "class_definition" && file.text(token) == "(object)",
        ";" => next.is_none() || parent.kind() == "block",
        // `(a,)` is a tuple, and `(a)` is not.
        "," => {
            matches!(next, None | Some(")" | "]" | "}"))
                && (parent.named_child_count() > 2
                    || !pattern!(r"tuple|subscript|(expression|pattern)_list")
                        .is_match(parent.kind()))
        }
        ":" | "->" => next == Some("type"),
        _ => false,
    }
}

fn is_blank_or_comment(path: &str, source: &str, bytes: Range<usize>) -> bool {
    let marker = match extension(path, source).as_str() {
        // In a here-document, such a line is data.
        "sh" | "bash" | "zsh" | "rb" | "pl" if !in_here_document(&source[..bytes.start]) => {
            Some("#")
        }
        "makefile" | "mk" | "dockerfile" | "gitignore" | "ini" | "cfg" | "properties" | "tf"
        | "po" | "pot" => Some("#"),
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
            pattern!(r"^#!?\[(derive|doc|allow|expect|warn|deny|forbid|must_use|inline|cold|deprecated|non_exhaustive|no_std|cfg\(((not|all|any)\(\s*)*target_\w+|cfg_attr\(.*\b(no_std|docsrs)|(tracing::)?instrument)\b").is_match(text)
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
