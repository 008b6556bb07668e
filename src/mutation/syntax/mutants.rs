//! The mutation operators. For each role that a language's queries give to a node, such as
//! condition or number, this module makes the small faults that fit it. `docs/languages.md` lists
//! them for users.

use super::{
    literals,
    roles::Role,
    source::{Class, Source},
};
use crate::{
    board::{ids::one_line, pattern::pattern},
    mutation::splice::Splice,
};
use std::ops::Range;
use tree_sitter::Node;

/// What operators and called names become in most languages.
const SWAPS: &[(&str, &str)] = &[
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("&&", "||"),
    ("||", "&&"),
    ("+", "-"),
    ("-", "+"),
    ("*", "/"),
    ("/", "*"),
    ("%", "/"),
    ("&", "|"),
    ("|", "&"),
    ("^", "|"),
    ("<<", ">>"),
    (">>", "<<"),
    ("+=", "-="),
    ("-=", "+="),
    ("*=", "/="),
    ("/=", "*="),
    ("|=", "&="),
    ("&=", "|="),
    ("^=", "|="),
    ("++", "--"),
    ("--", "++"),
    ("||=", "="),
    ("??=", "="),
    ("min", "max"),
    ("max", "min"),
    ("any", "all"),
    ("all", "any"),
    ("some", "every"),
    ("every", "some"),
    ("floor", "ceil"),
    ("ceil", "floor"),
    ("startsWith", "endsWith"),
    ("endsWith", "startsWith"),
];

/// Operators that choose between their operands, so that either can go.
const LOGICAL: &[&str] = &["&&", "||", "and", "or", "??", "?:"];

/// A small fault in one place.
#[derive(Clone, Debug, PartialEq)]
pub struct Mutant {
    pub range: Range<usize>,
    pub replacement: String,
    /// The part of `range` that the mutant really removes or changes.
    pub focus: Range<usize>,
    pub what: String,
    /// For a shifted number, the shift the other way.
    pub opposite: Option<Box<Mutant>>,
    pub subsumption: Subsumption,
}

/// Whether a mutant subsumes the smaller mutants inside it. If it does and survives, they are not
/// reported separately.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subsumption {
    Nothing,
    /// The mutant removes all of its range, and so subsumes everything in it.
    All,
    /// The mutant forces a condition to one value. It subsumes the others only together with the
    /// mutant that forces the opposite value.
    Half,
}

impl Mutant {
    fn new(range: Range<usize>, replacement: impl Into<String>, what: impl Into<String>) -> Mutant {
        let (replacement, what) = (replacement.into(), what.into());
        Mutant {
            focus: range.clone(),
            range,
            replacement,
            what,
            opposite: None,
            subsumption: Subsumption::Nothing,
        }
    }

    pub(super) fn becoming(text: &str, range: Range<usize>, other: String) -> Mutant {
        let what = format!("`{}` becomes `{}`", excerpt(&text[range.clone()]), excerpt(&other));
        Mutant::new(range, other, what)
    }
}

impl Source {
    /// The mutants of every node that overlaps a line for which `is_wanted` holds, in the file's order.
    pub fn mutants(&self, is_wanted: impl Fn(Range<u32>) -> bool) -> Vec<Mutant> {
        let (mut mutants, mut cursor) = (Vec::new(), self.tree.walk());
        loop {
            let node = cursor.node();
            let lines = self.lines_of(&node.byte_range());
            if is_wanted(*lines.start()..lines.end() + 1) {
                let tokens = self.tokens_in(&node.byte_range());
                if tokens.iter().any(|token| token.class == Class::Code) {
                    self.mutate(node, &mut mutants);
                    if cursor.goto_first_child() {
                        continue;
                    }
                }
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    mutants.retain(|it| self.text[it.range.clone()] != it.replacement);
                    return mutants;
                }
            }
        }
    }

    fn mutate(&self, node: Node, mutants: &mut Vec<Mutant>) {
        let (roles, table, range) =
            (self.role_map.roles(node), &self.language.table, self.bytes_of(node));
        let Some(text) = self.text.get(range.clone()) else { return };
        let filled = |template: &Option<String>, what: &str, subsumption: Subsumption| {
            let what = what.replace("{}", &excerpt(text));
            Some(Mutant {
                subsumption,
                ..Mutant::new(range.clone(), template.as_ref()?.replace("{}", text), what)
            })
        };
        let becoming = |other: String| Mutant::becoming(&self.text, range.clone(), other);
        let is_literal = roles.has_any(&[Role::Number, Role::Boolean, Role::String, Role::Regex]);
        let is_empty = table.empty.as_ref().is_some_and(|empty| empty.is_match(text));

        if roles.has(Role::Removable) {
            mutants.extend(filled(&Some(String::new()), "delete `{}`", Subsumption::All));
        } else if roles.has(Role::Effect)
            && self.stands_alone(node)
            && !self.is_redundant_jump(&range)
        {
            mutants.extend(filled(&Some(table.delete.clone()), "delete `{}`", Subsumption::All));
        }
        if roles.has(Role::Condition) {
            mutants.extend(filled(&table.always, "`{}` always holds", Subsumption::Half));
            mutants.extend(filled(&table.never, "`{}` never holds", Subsumption::Half));
        }
        if roles.has(Role::Loop) {
            mutants.extend(filled(&table.never, "`{}` never holds", Subsumption::All));
        }
        if roles.has(Role::Iterable) {
            mutants.extend(filled(
                &table.no_items,
                "the loop over `{}` never runs",
                Subsumption::All,
            ));
        }
        if roles.has(Role::Value) && !roles.has(Role::Condition) && !is_literal && !is_empty {
            mutants.extend(filled(&table.nothing, "`{}` gives nothing", Subsumption::All));
        }
        if roles.has_any(&[Role::Operator, Role::Callee]) {
            mutants.extend(self.operator(node));
        }
        if roles.has(Role::Negation) {
            let operand = node.named_child(node.named_child_count().saturating_sub(1) as u32);
            mutants.extend(operand.map(|it| becoming(self.text[it.byte_range()].into())));
        }
        if roles.has(Role::Boolean) {
            let pairs = [("true", "false"), ("True", "False"), ("TRUE", "FALSE")];
            let flips = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
            mutants.extend(flips.filter(|it| it.0 == text).map(|it| becoming(it.1.into())));
        }
        // Rust's `pair.0` has a number for a field.
        let is_field = || pattern!(r"(^|[^.])\.$").is_match(self.lead(range.start));
        if roles.has(Role::Number) && !self.is_compared(node) && !is_field() {
            let mut shifts = [1, -1].into_iter().filter_map(|step| literals::shifted(text, step));
            if let Some(up) = shifts.next().map(becoming) {
                mutants.push(Mutant { opposite: shifts.next().map(becoming).map(Box::new), ..up });
            }
        }
        if roles.has(Role::Regex) {
            let others = literals::mutated_patterns(text).into_iter();
            mutants.extend(others.map(|(other, what)| Mutant::new(range.clone(), other, what)));
        } else if roles.has(Role::String) {
            mutants.extend(literals::mutated_string(text).map(becoming));
        }
        if roles.has(Role::Expression) {
            mutants.extend(literals::moved_comparisons(text).into_iter().map(|(at, other)| {
                Mutant::becoming(&self.text, range.start + at.start..range.start + at.end, other)
            }));
        }
        if roles.has(Role::Optional) {
            mutants.push(self.without(&range, format!("drop the argument `{}`", excerpt(text))));
        }
        if roles.has(Role::Entry) && !table.data && !self.has_other_mutants(node) {
            mutants.push(self.without(&range, format!("delete `{}`", excerpt(text))));
        }
        if roles.has(Role::Argument) {
            mutants.extend(self.other_variable(&range).map(|other| becoming(other.into())));
        }
        for replacement in self.role_map.replacements.get(&node.id()).into_iter().flatten() {
            let mutant = becoming(replacement.template.replace("{}", text));
            mutants
                .push(Mutant { what: replacement.what.clone().unwrap_or(mutant.what), ..mutant });
        }
    }

    /// A node's bytes, without the white space and comments that some grammars count into its end.
    fn bytes_of(&self, node: Node) -> Range<usize> {
        let last = self.tokens_in(&node.byte_range()).last();
        node.start_byte()..last.map_or(node.end_byte(), |it| it.range.end.min(node.end_byte()))
    }

    /// Whether an entry holds a literal, or a value that can be emptied.
    fn has_other_mutants(&self, entry: Node) -> bool {
        let literals = [Role::Number, Role::Boolean, Role::String, Role::Regex];
        self.tokens_in(&entry.byte_range()).iter().any(|token| token.roles.has_any(&literals))
            || entry.children(&mut entry.walk()).any(|it| self.role_map.roles(it).has(Role::Value))
    }

    /// Whether a node can be deleted by itself: it is a statement, or the language's `delete`
    /// template keeps the old code. A command inside a shell pipeline cannot.
    fn stands_alone(&self, node: Node) -> bool {
        self.role_map.roles(node).has(Role::Statement) || self.language.table.delete.contains("{}")
    }

    fn operator(&self, node: Node) -> Vec<Mutant> {
        let (range, operator) = (node.byte_range(), &self.text[node.byte_range()]);
        let becoming = |other: &str| Mutant::becoming(&self.text, range.clone(), other.into());
        if let Some(other) = self.language.table.swaps.get(operator) {
            return vec![becoming(other)];
        }
        let parent = node.parent().filter(|parent| parent.named_child_count() >= 2);
        let operands = parent.and_then(|parent| {
            let last = parent.named_child(parent.named_child_count() as u32 - 1)?;
            Some((parent, [parent.named_child(0)?.byte_range(), last.byte_range()]))
        });
        let is_binary = |(parent, [left, right]): &(Node, [Range<usize>; 2])| {
            parent.byte_range() == (left.start..right.end)
        };
        match (operands.filter(is_binary), literals::moved_boundary(operator)) {
            (Some((parent, [left, right])), _) if LOGICAL.contains(&operator) => {
                let drop = |gone: &Range<usize>, kept: &Range<usize>| {
                    let what = format!("drop the operand `{}`", excerpt(&self.text[gone.clone()]));
                    let mutant = Mutant::new(parent.byte_range(), &self.text[kept.clone()], what);
                    Mutant { focus: gone.clone(), ..mutant }
                };
                let is_empty = |it: &regex::Regex| it.is_match(&self.text[right.clone()]);
                let is_fallback_empty = self.language.table.empty.as_ref().is_some_and(is_empty);
                let first = (!is_fallback_empty).then(|| drop(&right, &left));
                first.into_iter().chain([drop(&left, &right)]).collect()
            }
            (Some((parent, operands)), Some(_)) if self.only_picks_one(parent, &operands) => {
                Vec::new()
            }
            (_, Some(moved)) => vec![becoming(moved)],
            _ => SWAPS.iter().filter(|it| it.0 == operator).map(|it| becoming(it.1)).collect(),
        }
    }

    /// If `argument` is the first local variable that its statement passes to a call, another
    /// variable in scope that the statement does not use.
    fn other_variable(&self, argument: &Range<usize>) -> Option<&str> {
        let [token] = self.tokens_in(argument) else { return None };
        let is_function = |&statement: &usize| self.statements[statement].is_function;
        let function =
            &self.statements[self.outwards(token.statement).filter(is_function).last()?];
        let statement = &self.statements[token.statement];
        let is_in_scope = |other: usize| {
            let owner = &self.statements[other];
            let holder = if owner.children.is_empty() { owner.parent } else { other };
            self.outwards(token.statement).any(|around| around == holder)
        };
        let before = self.tokens_in(&(function.range.start..statement.range.start));
        let variables = before.iter().filter(|it| {
            let is_variable = it.roles.has(Role::Parameter)
                || it.roles.has(Role::Name) && self.statements[it.statement].children.is_empty();
            is_variable && is_in_scope(it.statement)
        });
        let mut variables = variables.map(|it| self.spelling(it));
        let used = self.own_tokens(token.statement);
        let first = used.clone().find(|it| {
            it.roles.has(Role::Argument) && variables.clone().any(|name| name == self.spelling(it))
        });
        let is_other = |name: &&str| {
            !["self", "cls", "_"].contains(name)
                && used.clone().all(|it| self.spelling(it) != *name)
        };
        variables.rfind(is_other).filter(|_| first.is_some_and(|it| it.range == token.range))
    }

    /// Takes an item out of a list, with the comma that goes with it.
    fn without(&self, item: &Range<usize>, what: String) -> Mutant {
        let span = self.token_span(item);
        let comma = |at: Option<usize>| self.tokens.get(at?).filter(|it| self.spelling(it) == ",");
        let range = match (comma(Some(span.end)), comma(span.start.checked_sub(1))) {
            (Some(after), _) => item.start..after.range.end,
            (_, Some(before)) => before.range.start..item.end,
            _ => item.clone(),
        };
        Mutant {
            focus: item.clone(),
            subsumption: Subsumption::All,
            ..Mutant::new(range, "", what)
        }
    }

    /// The mutant that takes an entry out of its list or table.
    pub fn without_entry(&self, statement: usize) -> Option<Mutant> {
        let entry = Some(&self.statements[statement]).filter(|it| it.roles.has(Role::Entry))?;
        let what = format!("delete `{}`", excerpt(&self.text[entry.range.clone()]));
        Some(self.without(&entry.range, what))
    }

    /// A trap: the mutant that fails as soon as the statement is reached.
    pub fn trap(&self, index: usize) -> Option<Mutant> {
        let (statement, table) = (&self.statements[index], &self.language.table);
        let what = format!("fail at `{}`", excerpt(&self.text[statement.range.clone()]));
        if !statement.is_in_block {
            let mut values = self.mutable_values(&statement.range);
            let (range, template) = (values.next()?, table.trap_value.as_ref()?);
            return Some(Mutant::new(
                range.clone(),
                template.replace("{}", &self.text[range]),
                what,
            ));
        }
        let Splice { range, text } = self.put_before(index, table.trap.as_ref()?);
        Some(Mutant::new(range, text, what))
    }

    /// Inserts another statement before one that stands directly in a block.
    pub(in crate::mutation) fn put_before(&self, statement: usize, other: &str) -> Splice {
        let at = self.statements[statement].range.start;
        let text = match self.lead(at) {
            indent if indent.trim().is_empty() => format!("{other}\n{indent}"),
            _ => format!("{other} "),
        };
        Splice { range: at..at, text }
    }

    /// The values that are direct parts of the node with these bytes.
    fn mutable_values(&self, bytes: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let node = self.tree.root_node().descendant_for_byte_range(bytes.start, bytes.end);
        let last =
            node.and_then(|it| it.named_child(it.named_child_count().checked_sub(1)? as u32));
        let values = [last, last.and_then(|it| it.named_child(0))].into_iter().flatten();
        values.filter(|it| self.role_map.roles(*it).has(Role::Value)).map(|it| it.byte_range())
    }
}

/// The start of some code, on one line.
pub fn excerpt(code: &str) -> String {
    const LONGEST: usize = 50;
    let line = code.trim().lines().next().unwrap_or_default().trim_end();
    let is_cut = line.chars().nth(LONGEST).is_some() || code.trim().contains('\n');
    one_line(&line.chars().take(LONGEST).collect::<String>()) + if is_cut { "…" } else { "" }
}
