//! Recognises mutants that are not worth making: equivalent ones, which cannot change behaviour,
//! and those that would duplicate another mutant.

use super::{
    roles::Role,
    source::{ROOT, Source},
};
use crate::board::pattern::pattern;
use std::ops::Range;
use tree_sitter::Node;

/// The kind of statement that a `return`, a `continue` or a `break` leaves.
#[derive(PartialEq)]
enum JumpTarget {
    Function,
    Loop,
    Switch,
}

impl Source {
    /// Whether a statement jumps to where control would go anyway: a bare `return` that ends a
    /// function, a `continue` that ends a loop, or a `break` that ends a `switch`.
    pub(super) fn is_redundant_jump(&self, jump: &Range<usize>) -> bool {
        let target = match pattern!(r"^(?:(return)(?: None| undefined)?|(continue)|break);?$")
            .captures(&self.text[jump.clone()])
        {
            Some(found) if found.get(1).is_some() => JumpTarget::Function,
            Some(found) if found.get(2).is_some() => JumpTarget::Loop,
            Some(_) => JumpTarget::Switch,
            None => return false,
        };
        let jump = self.tokens_in(jump).first().map_or(ROOT, |token| token.statement);
        for inner in self.outwards(jump).take_while(|&it| it != ROOT) {
            let (statement, parent) = (&self.statements[inner], self.statements[inner].parent);
            let is_clause = |it: usize| {
                self.own_tokens(it).next().is_some_and(|it| {
                    pattern!("^(else|elif|except|catch)$").is_match(self.spelling(it))
                })
            };
            let mut later =
                self.statements[parent].children.iter().copied().filter(|&it| it > inner);
            if later.any(|it| self.statements[it].branch == statement.branch && !is_clause(it)) {
                return false;
            }
            let keyword =
                self.own_tokens(parent).map(|it| self.spelling(it)).find(|it| *it != "async");
            match keyword {
                _ if self.statements[parent].is_function => return target == JumpTarget::Function,
                Some("for" | "foreach" | "while" | "do" | "loop") => {
                    return target == JumpTarget::Loop;
                }
                Some("switch") if target == JumpTarget::Switch => return true,
                _ => {}
            }
        }
        false
    }

    /// Whether a comparison only chooses between its own two sides, as a minimum or a clamp does.
    /// Where the sides are equal, the choice then makes no difference.
    pub(super) fn only_picks_one(&self, comparison: Node, sides: &[Range<usize>; 2]) -> bool {
        let is_wider = |node: &Node| node.named_child_count() > 1;
        let choice = std::iter::successors(comparison.parent(), Node::parent).find(is_wider);
        let Some(choice) = choice.filter(|_| self.role_map.roles(comparison).has(Role::Condition))
        else {
            return false;
        };
        let mut rest = [
            &self.text[choice.start_byte()..comparison.start_byte()],
            &self.text[comparison.end_byte()..choice.end_byte()],
        ]
        .join(" ");
        let mut sides = sides.clone().map(|side| &self.text[side]);
        sides.sort_by_key(|side| std::cmp::Reverse(side.len()));
        let has_both = sides.iter().all(|side| {
            let has = rest.contains(side);
            rest = rest.replace(side, " ");
            has
        });
        has_both && pattern!(r"^(\s|if|else|return|then|end|[?:;={}()])*$").is_match(&rest)
    }

    /// Whether a number is an operand of `<`, `<=` or the like. Mutating that operator already
    /// tests the boundary, so the number is not shifted.
    pub(super) fn is_compared(&self, number: Node) -> bool {
        let is_ordering = |node: Node| {
            self.role_map.roles(node).has(Role::Operator)
                && pattern!(r"^([<>]=?|-[gl][te])$").is_match(&self.text[node.byte_range()])
        };
        [number.prev_sibling(), number.next_sibling()].into_iter().flatten().any(is_ordering)
    }
}
