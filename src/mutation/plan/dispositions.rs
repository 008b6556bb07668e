//! Decides what to do with each deleted statement. By default a break puts it back, and a test must
//! notice. The statement is exempt if it was dead code, has only moved, or was replaced by new
//! code.

use super::{
    break_plan::{BreakPlan, Purpose},
    comparison::Comparison,
    deletions::Deletions,
    names::module_name,
};
use crate::{
    board::pattern::pattern,
    mutation::{
        exemptions::Rule,
        syntax::{Class, ROOT, Role, Source, Token},
    },
};
use std::collections::HashSet;

/// How a deleted statement is judged.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Disposition {
    Exempt(Rule),
    /// The item that puts it back, if there is one.
    PutBack(Option<usize>),
}

impl Deletions<'_> {
    /// Whether neither the statement nor anything inside it has a counterpart in the new version.
    fn is_all_gone(&self, index: usize) -> bool {
        (index..self.statement(index).end).all(|inner| self.file.old.counterparts[inner].is_none())
    }

    /// Whether an old statement and everything inside it count as one deletion. A mere container,
    /// such as Rust's `impl`, does not: each statement in it is judged by itself.
    fn is_deleted_whole(&self, index: usize) -> bool {
        let source = &self.file.old.source;
        self.is_all_gone(index)
            && (source.own_tokens(index).any(|token| source.is_code_word(token))
                || self.statement(index).roles.has(Role::Entry))
    }

    /// The disposition of each old statement, or `None` for one that was not deleted. The breaks
    /// that put statements back are added to `plan`.
    pub fn dispositions(&self, plan: &mut BreakPlan) -> Vec<Option<Disposition>> {
        let (source, count) = (&self.file.old.source, self.file.old.counterparts.len());
        if self.file.pair.new.is_none() && self.is_dead_file() {
            return vec![Some(Disposition::Exempt(Rule::DeadCode)); count];
        }
        let (mut dispositions, mut to_put_back, mut index) =
            (vec![None; count], Vec::new(), ROOT + 1);
        while index < count {
            let is_code = |token: &Token| source.is_code_word(token);
            let is_whole = self.is_deleted_whole(index);
            let end = if is_whole { self.statement(index).end } else { index + 1 };
            if self.file.old.counterparts[index].is_none() {
                let has_code = source.own_tokens(index).any(is_code) || is_whole;
                let rule = if has_code { self.rule_for(index) } else { Some(Rule::Replaced) };
                dispositions[index..end].fill(rule.map(Disposition::Exempt));
                to_put_back.extend(rule.is_none().then_some((index..end, is_whole)));
            }
            index = end;
        }
        // A deleted file can only come back whole.
        if self.file.pair.new.is_none() && !to_put_back.is_empty() {
            let broken = self.put_back(ROOT, &self.with_what_it_needs(ROOT));
            let disposition = Some(Disposition::PutBack(plan.add_revert(broken, Purpose::Primary)));
            to_put_back
                .drain(..)
                .for_each(|(statements, _)| dispositions[statements].fill(disposition));
        }
        // Go backwards, so that a deleted variable is put back by the same break as the statement
        // that uses it.
        for (statements, is_whole) in to_put_back.into_iter().rev() {
            if dispositions[statements.start].is_some() {
                continue;
            }
            let needed = if is_whole {
                self.with_what_it_needs(statements.start)
            } else {
                Default::default()
            };
            let broken =
                self.put_back(statements.start, &needed).or_else(|| self.revert(statements.start));
            let disposition = Some(Disposition::PutBack(plan.add_revert(broken, Purpose::Primary)));
            dispositions[statements.clone()].fill(disposition);
            for &(_, other) in
                needed.iter().filter(|it| it.0 == self.index && it.1 < statements.start)
            {
                if dispositions[other].is_none() && self.is_all_gone(other) {
                    dispositions[other..self.statement(other).end].fill(disposition);
                }
            }
        }
        dispositions
    }

    /// Whether a deleted file was dead code: nothing names it, it has no top-level effects, and it
    /// defines nothing that a framework may call.
    fn is_dead_file(&self) -> bool {
        let source = &self.file.old.source;
        let acts = |&it: &usize| {
            self.statement(it).roles.has(Role::Effect)
                && source.own_tokens(it).any(|it| source.may_act(it))
        };
        source.language.is_program()
            && !self.names.is_still_named(module_name(&self.file.pair.path))
            && !source.statements.iter().any(|it| it.roles.has(Role::Hooked))
            && !self.statement(ROOT).children.iter().any(acts)
    }

    /// The rule that exempts a deleted statement from being put back, if there is one.
    fn rule_for(&self, index: usize) -> Option<Rule> {
        let is_whole = self.is_deleted_whole(index);
        let (Comparison { old, new, .. }, statement) = (self.file, self.statement(index));
        let is_local = old.source.scopes(statement.parent).next() != Some(ROOT);
        let defined: Vec<&str> = old.source.defined_by(index).collect();
        let is_definition = !defined.is_empty()
            && (statement.is_function
                || !old.source.own_tokens(index).any(|token| old.source.may_act(token))
                || !is_local && defined.iter().all(|name| !name.contains(char::is_lowercase)));
        let is_unnamed = |name: &&str| match is_local {
            true => self.names.is_gone(self.file, statement.parent, name),
            false => !self.names.is_still_named(name),
        };
        // A framework may call a function by its name, and read a setting by its name.
        let is_hooked = statement.roles.has(Role::Hooked)
            || !statement.is_function
                && pattern!(r"(?i)settings|conf").is_match(&self.file.pair.path);
        let is_field = !is_local && statement.parent != ROOT && !statement.is_function;
        if is_whole && is_definition && !is_hooked && !is_field && defined.iter().all(is_unnamed) {
            return Some(Rule::DeadCode);
        }
        let outline = old.outline(index);
        if is_whole && self.names.added_definitions.contains(&outline) {
            return Some(Rule::SameBehaviour);
        }
        let new_statements = self.new_statements(index);
        let is_identical = |&it: &usize| new.outline(it) == outline;
        if statement.roles.has(Role::Entry) {
            let is_sibling = |it: &&usize| {
                new.counterparts[new.source.statements[**it].parent] == Some(statement.parent)
            };
            let has_parent = old.counterparts[statement.parent].is_some();
            return (!has_parent || new_statements.iter().filter(is_sibling).any(is_identical))
                .then_some(Rule::Replaced);
        }
        let own_range = old
            .source
            .own_tokens(index)
            .next()
            .map_or(statement.range.clone(), |it| it.range.clone());
        let range = if is_whole { &statement.range } else { &own_range };
        let has_code =
            |line: u32| new.source.tokens_on(line).iter().any(|it| new.source.is_code_word(it));
        let is_overwritten =
            self.file.hunks_removing(range).any(|hunk| hunk.added_lines().any(has_code));
        let target = |source: &Source, of: usize| -> Option<Vec<String>> {
            let words =
                Vec::from_iter(source.own_tokens(of).map(|it| source.spelling(it).to_owned()));
            Some(words[..words.iter().position(|it| it == "=")?].to_vec())
        };
        let assigned = target(&old.source, index);
        let is_assigned_anew = assigned.is_some()
            && new_statements.iter().any(|&it| target(&new.source, it) == assigned);
        let returns = |source: &Source, of: usize| {
            source.own_tokens(of).next().is_some_and(|it| source.spelling(it) == "return")
        };
        let only_computes = is_local
            && statement.children.is_empty()
            && !statement.roles.has_any(&[Role::Effect, Role::Removable])
            && (!returns(&old.source, index)
                || new_statements.iter().any(|&it| returns(&new.source, it)));
        let is_defined_anew =
            !defined.is_empty() && !is_local && self.is_defined_anew(index, &defined);
        let is_replaced = new_statements.iter().any(is_identical)
            || is_defined_anew
            || is_overwritten
                && (only_computes
                    || is_definition && is_local
                    || is_assigned_anew && statement.children.is_empty()
                    || self.is_taken_over(index, &new_statements));
        is_replaced.then_some(Rule::Replaced)
    }

    /// Whether a new statement defines one of these names: beside the old one, or at the top of any file.
    fn is_defined_anew(&self, index: usize, defined: &[&str]) -> bool {
        let defines = |Comparison { new, .. }: &Comparison, parent: usize| {
            new.source.statements[parent].children.iter().any(|&it| {
                new.counterparts[it].is_none()
                    && new.source.defined_by(it).any(|it| defined.contains(&it))
                    && new.source.own_tokens(it).any(|it| it.class != Class::Import)
            })
        };
        match self.statement(index).parent {
            ROOT => self.all.iter().any(|file| defines(file, ROOT)),
            parent => self.file.old.counterparts[parent].is_some_and(|it| defines(self.file, it)),
        }
    }

    /// The new statements that could stand in for an old one: those that were added or edited in its
    /// function, and those in the new functions that they call.
    fn new_statements(&self, index: usize) -> Vec<usize> {
        let Comparison { old, new, .. } = self.file;
        let mut scopes = old.source.scopes(self.statement(index).parent);
        let scope = scopes.find_map(|it| old.counterparts[it]).unwrap_or(ROOT);
        let is_new = |&it: &usize| {
            !self.names.is_unchanged(self.file, it)
                && new.source.own_tokens(it).any(|it| new.is_changed(&it.range))
        };
        let is_direct = |&it: &usize| scope != ROOT || new.source.scopes(it).next() == Some(ROOT);
        let is_touched = |&it: &usize| new.is_changed(&new.source.statements[it].range);
        let inside = (scope + 1..new.source.statements[scope].end).filter(is_touched);
        let mut new_statements: Vec<usize> = inside.filter(is_direct).filter(is_new).collect();
        let tokens = new_statements.iter().flat_map(|&it| new.source.own_tokens(it));
        let called: HashSet<&str> = tokens
            .filter(|it| it.roles.has(Role::Callee))
            .map(|it| new.source.spelling(it))
            .collect();
        for helper in
            (ROOT + 1..new.counterparts.len()).filter(|&it| new.counterparts[it].is_none())
        {
            if new.source.defined_by(helper).any(|name| called.contains(name)) {
                new_statements.extend(helper..new.source.statements[helper].end);
            }
        }
        new_statements
    }

    /// Whether the new statements use every name that an old one used, and still branch if it did.
    fn is_taken_over(&self, index: usize, new_statements: &[usize]) -> bool {
        let (old, new) = (&self.file.old.source, &self.file.new.source);
        let tokens = new_statements.iter().flat_map(|&it| new.own_tokens(it));
        let words: HashSet<&str> =
            tokens.flat_map(|it| new.names_in(it).chain([new.spelling(it)])).collect();
        let end = if self.is_deleted_whole(index) { self.statement(index).end } else { index + 1 };
        let code =
            (index..end).flat_map(|it| old.own_tokens(it)).filter(|it| it.class == Class::Code);
        let used =
            code.flat_map(|token| old.names_in(token).map(move |name| (token.statement, name)));
        let mut used =
            used.filter(|(statement, name)| !self.is_lost_variable(*statement, name)).peekable();
        let is_branch = old.own_tokens(index).next().is_some_and(|it| old.spelling(it) == "if");
        let branches = ["if", "elif", "?", "match", "switch", "or", "and", "||", "&&", "??"];
        used.peek().is_some()
            && used.all(|(_, name)| words.contains(name))
            && (!is_branch || branches.iter().any(|word| words.contains(word)))
    }

    fn is_lost_variable(&self, statement: usize, name: &str) -> bool {
        let source = &self.file.old.source;
        let function = source.scopes(statement).filter(|&it| it != ROOT).last();
        let is_variable = |token: &Token| {
            token.roles.has_any(&[Role::Name, Role::Parameter]) && source.spelling(token) == name
        };
        function
            .is_some_and(|it| source.tokens_in(&self.statement(it).range).iter().any(is_variable))
            && self.names.is_gone(self.file, statement, name)
    }
}
