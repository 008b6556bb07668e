//! Turns a syntax tree into flat lists of tokens, statements and blocks, which look the same in
//! every language. The planner works on this model. Its parts refer to each other by index.

use super::{
    inline_tests,
    parse::parse,
    roles::{Role, RoleMap, Roles},
};
use crate::{
    board::pattern::pattern,
    mutation::{languages::Language, splice},
};
use std::{
    borrow::Cow,
    ops::{Range, RangeInclusive},
    sync::Arc,
};
use tree_sitter::{Node, Tree};

/// The statement that stands for the whole file.
pub const ROOT: usize = 0;

/// A parsed file.
pub struct Source {
    pub language: &'static Language,
    pub text: Arc<str>,
    /// In order, without comments and inline tests.
    pub tokens: Vec<Token>,
    /// In order, each before those inside it.
    pub statements: Vec<Statement>,
    /// For each block, the statement that it is a part of.
    pub blocks: Vec<usize>,
    line_starts: Vec<usize>,
    pub(super) tree: Tree,
    pub(super) role_map: RoleMap,
}

/// What a token is there for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Code,
    Import,
    Type,
    /// A log, or the text of an error.
    Message,
    Markup,
    /// Syntax without effect, such as the parentheses around a returned value.
    Layout,
}

pub struct Token {
    pub range: Range<usize>,
    /// The innermost statement that holds it.
    pub statement: usize,
    pub class: Class,
    pub roles: Roles,
}

/// A statement, a clause, a definition, or an entry of a list or a table.
#[derive(Default)]
pub struct Statement {
    pub range: Range<usize>,
    pub roles: Roles,
    pub parent: usize,
    /// Which branch of its parent the statement lies in, counted from zero. A keyword such as
    /// `else` starts the next.
    pub branch: usize,
    /// The innermost block around it.
    pub block: Option<usize>,
    /// Whether the statement stands directly in that block, so that another can be inserted before
    /// it.
    pub is_in_block: bool,
    /// Whether its own tokens hold the signature of a function.
    pub is_function: bool,
    /// Its tokens, without those of the statements inside it.
    pub own: Vec<usize>,
    pub children: Vec<usize>,
    /// The index after the last statement inside it.
    pub end: usize,
}

/// What the walk knows of the nodes around the one that it is at.
#[derive(Clone, Copy)]
struct Surroundings {
    statement: usize,
    block: Option<usize>,
    is_block: bool,
    class: Class,
}

impl Source {
    /// `None` if the language is not parsed.
    pub fn parse(language: &'static Language, path: &str, text: &Arc<str>) -> Option<Source> {
        let tree = parse(language, text)?;
        let mut source = Source {
            language,
            text: text.clone(),
            tokens: Vec::new(),
            statements: vec![Statement { range: 0..text.len(), ..Statement::default() }],
            blocks: Vec::new(),
            line_starts: splice::starts(&splice::lines(text)),
            role_map: RoleMap::of(language, &tree, text),
            tree: tree.clone(),
        };
        source.read(&tree, &inline_tests(path, text));
        source.find_logs();
        Some(source)
    }

    /// Collects the tokens, statements and blocks. It does not recurse, since a file may nest
    /// deeper than the stack allows.
    fn read(&mut self, tree: &Tree, tests: &[Range<usize>]) {
        let top =
            Surroundings { statement: ROOT, block: None, is_block: false, class: Class::Code };
        let (mut cursor, mut outside, mut done) = (tree.walk(), vec![top], 0);
        loop {
            let (node, around) = (cursor.node(), outside[outside.len() - 1]);
            // Some grammars keep text, such as that of a here-document, between a node's children.
            self.add_token(done..node.start_byte(), around, Roles::default());
            done = done.max(node.start_byte());
            let roles = self.role_map.roles(node);
            let is_test = |test: &Range<usize>| {
                test.start <= node.start_byte() && node.end_byte() <= test.end
            };
            if !roles.has(Role::Comment) && !tests.iter().any(is_test) {
                let inside = self.enter(node, roles, around);
                let is_one_token =
                    roles.has_any(&[Role::String, Role::Regex, Role::Expression, Role::Word]);
                if !is_one_token && cursor.goto_first_child() {
                    outside.push(inside);
                    continue;
                }
                let mut roles = roles;
                if node.is_named() {
                    roles.add(Role::Word);
                }
                self.add_token(node.byte_range(), inside, roles);
            }
            done = done.max(node.end_byte());
            while !cursor.goto_next_sibling() {
                let (true, Some(inside)) = (cursor.goto_parent(), outside.pop()) else {
                    return self.close_statements();
                };
                self.add_token(done..cursor.node().end_byte(), inside, Roles::default());
                done = done.max(cursor.node().end_byte());
            }
        }
    }

    fn enter(&mut self, node: Node, roles: Roles, around: Surroundings) -> Surroundings {
        let mut inside = Surroundings { is_block: roles.has(Role::Block), ..around };
        let classes = [
            (Role::Type, Class::Type),
            (Role::Import, Class::Import),
            (Role::Message, Class::Message),
            (Role::Markup, Class::Markup),
            (Role::Layout, Class::Layout),
        ];
        if let (Class::Code, Some((_, class))) =
            (around.class, classes.into_iter().find(|(role, _)| roles.has(*role)))
        {
            inside.class = class;
        }
        if roles.has_any(&[Role::Statement, Role::Entry]) {
            inside.statement = self.statements.len();
            let statement = Statement {
                range: node.byte_range(),
                roles,
                parent: around.statement,
                branch: self.next_branch(around.statement),
                block: around.block,
                is_in_block: around.is_block,
                ..Statement::default()
            };
            self.statements[around.statement].children.push(inside.statement);
            self.statements.push(statement);
        }
        let statement = &mut self.statements[inside.statement];
        statement.is_function |= roles.has(Role::Function);
        if roles.has(Role::Hooked) {
            statement.roles.add(Role::Hooked);
        }
        if inside.is_block {
            inside.block = Some(self.blocks.len());
            self.blocks.push(inside.statement);
        }
        inside
    }

    /// A new branch begins where the parent has a word of its own, such as `else`, after a child.
    fn next_branch(&self, parent: usize) -> usize {
        let Statement { own, children, .. } = &self.statements[parent];
        let Some(previous) = children.last().map(|&child| &self.statements[child]) else {
            return 0;
        };
        let since = own.iter().rev().map(|&token| &self.tokens[token]);
        let mut since = since.take_while(|token| token.range.start >= previous.range.end);
        previous.branch + usize::from(since.any(|token| self.is_word(token)))
    }

    fn add_token(&mut self, range: Range<usize>, around: Surroundings, roles: Roles) {
        let Some(text) = self.text.get(range.clone()) else { return };
        let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
        let start = range.end - text.trim_start_matches(is_blank).len();
        let text = text.trim_matches(is_blank);
        if !text.is_empty() && text != "\\" {
            let Surroundings { statement, class, .. } = around;
            self.statements[statement].own.push(self.tokens.len());
            self.tokens.push(Token { range: start..start + text.len(), statement, class, roles });
        }
    }

    /// Sets each statement's `end`, and trims its range: some grammars count the following blank
    /// lines and comments into it.
    fn close_statements(&mut self) {
        for index in (0..self.statements.len()).rev() {
            let Statement { own, children, range, .. } = &self.statements[index];
            let last = children.last().map(|&child| &self.statements[child]);
            let ends =
                [own.last().map(|&it| self.tokens[it].range.end), last.map(|it| it.range.end)];
            let (byte, end) =
                (ends.into_iter().max().flatten(), last.map_or(index + 1, |it| it.end));
            let range = range.start..byte.unwrap_or(range.start).max(range.start);
            (self.statements[index].range, self.statements[index].end) = (range, end);
        }
    }

    /// Classifies log statements as messages, unless they call something that could have an effect.
    /// An `if` that only logs is treated in the same way.
    fn find_logs(&mut self) {
        for index in (1..self.statements.len()).rev() {
            let statement = &self.statements[index];
            let is_message = |&child: &usize| {
                let tokens = self.tokens_in(&self.statements[child].range);
                !tokens.is_empty() && tokens.iter().all(|token| token.class == Class::Message)
            };
            let only_logs = !statement.children.is_empty()
                && statement.children.iter().all(is_message)
                && statement.own.first().is_some_and(|&at| self.spelling(&self.tokens[at]) == "if");
            if !statement.roles.has(Role::Log) && !only_logs {
                continue;
            }
            let span = self.token_span(&statement.range);
            let acts = self.tokens[span.clone()].iter().any(|token| self.may_act(token));
            for token in &mut self.tokens[span] {
                if !acts || token.roles.has(Role::String) && !only_logs {
                    token.class = Class::Message;
                }
            }
        }
    }

    /// Whether a token calls a function that is not known to be free of effects, directly or inside
    /// an interpolated string.
    pub fn may_act(&self, token: &Token) -> bool {
        let level = pattern!(
            r"(?i)^(log|trace|debug|info|notice|warn|warning|error|exception|critical|fatal|fine|severe|print)(f|ln|w)?$|^[dviwe]$"
        );
        let acts = |name: &str| {
            !level.is_match(name)
                && !self.language.table.pure.as_ref().is_some_and(|pure| pure.is_match(name))
        };
        let mut inside = pattern!(r"\{[^{}]*?(\w+)\(").captures_iter(self.spelling(token));
        token.roles.has(Role::Callee) && acts(self.spelling(token))
            || token.roles.has(Role::String) && inside.any(|call| acts(&call[1]))
    }

    pub fn spelling(&self, token: &Token) -> &str {
        &self.text[token.range.clone()]
    }

    /// A name, a keyword or a literal, as against punctuation and operators.
    pub fn is_word(&self, token: &Token) -> bool {
        self.spelling(token).contains(|c: char| c.is_alphanumeric() || "_\"'`".contains(c))
    }

    /// A word that is code, as against one in a comment, an import or the like.
    pub fn is_code_word(&self, token: &Token) -> bool {
        token.class == Class::Code && self.is_word(token)
    }

    /// The token in the form in which it is compared with another version's. `None` if it cannot
    /// make a difference: a separator before a closing bracket, or the `;` that ends a statement.
    pub fn meaning(&self, index: usize) -> Option<Cow<'_, str>> {
        let token = &self.tokens[index];
        let (text, next) = (self.spelling(token), self.tokens.get(index + 1));
        let is_last = |next: &Token| {
            next.statement != token.statement || [")", "]", "}"].contains(&self.spelling(next))
        };
        match text {
            "," | ";" if next.is_none_or(is_last) => None,
            _ if token.roles.has(Role::String) && !text.contains(['$', '#', '\\']) => {
                Some(pattern!(r#"^(\w*)'([^'"]*)'$"#).replace(text, "$1\"$2\""))
            }
            _ => Some(text.into()),
        }
    }

    /// The names that a token uses: itself, or those inside a string that may have code in it.
    pub fn names_in(&self, token: &Token) -> impl Iterator<Item = &str> {
        let text = self.spelling(token);
        let is_text = !token.roles.has(Role::Word)
            || token.roles.has_any(&[Role::Number, Role::Boolean])
            || token.roles.has_any(&[Role::String, Role::Regex]) && !text.contains(['{', '$']);
        let names = pattern!(r"[$@]?[^\W\d]\w*").find_iter(if is_text { "" } else { text });
        names.map(|name| name.as_str())
    }

    /// The indices of the tokens that overlap these bytes.
    pub fn token_span(&self, bytes: &Range<usize>) -> Range<usize> {
        let first = self.tokens.partition_point(|token| token.range.end <= bytes.start);
        first..self.tokens.partition_point(|token| token.range.start < bytes.end).max(first)
    }

    pub fn tokens_in(&self, bytes: &Range<usize>) -> &[Token] {
        &self.tokens[self.token_span(bytes)]
    }

    /// Lines count from one. A blank line inside a string has that string's token.
    pub fn tokens_on(&self, line: u32) -> &[Token] {
        let start = |line: u32| self.line_starts.get(line as usize - 1).copied();
        start(line).zip(start(line + 1)).map_or(&[], |(start, end)| self.tokens_in(&(start..end)))
    }

    pub fn line(&self, line: u32) -> &str {
        &self.text[self.line_starts[line as usize - 1]..self.line_starts[line as usize]]
    }

    pub fn line_of(&self, byte: usize) -> u32 {
        let line = self.line_starts.partition_point(|&start| start <= byte);
        line.min(self.line_starts.len() - 1).max(1) as u32
    }

    pub fn lines_of(&self, bytes: &Range<usize>) -> RangeInclusive<u32> {
        self.line_of(bytes.start)..=self.line_of(bytes.end.saturating_sub(1).max(bytes.start))
    }

    /// The text between the start of a byte's line and that byte.
    pub fn lead(&self, byte: usize) -> &str {
        &self.text[self.line_starts[self.line_of(byte) as usize - 1]..byte]
    }

    pub fn own_tokens(&self, statement: usize) -> impl DoubleEndedIterator<Item = &Token> + Clone {
        self.statements[statement].own.iter().map(|&token| &self.tokens[token])
    }

    /// The statement, and then each that holds it, up to the whole file.
    pub fn outwards(&self, statement: usize) -> impl Iterator<Item = usize> + Clone {
        let parent = |&inner: &usize| (inner != ROOT).then(|| self.statements[inner].parent);
        std::iter::successors(Some(statement), parent)
    }

    /// The statement itself and, if it is an entry of a list or table, each enclosing entry and the
    /// statement that holds them.
    pub fn with_its_lists(&self, statement: usize) -> impl Iterator<Item = usize> {
        let outer = |&inner: &usize| {
            Some(&self.statements[inner]).filter(|it| it.roles.has(Role::Entry)).map(|it| it.parent)
        };
        std::iter::successors(Some(statement), outer)
    }

    /// The functions around a statement, innermost first, and then the whole file.
    pub fn scopes(&self, statement: usize) -> impl Iterator<Item = usize> + Clone {
        self.outwards(statement).filter(|&it| it == ROOT || self.statements[it].is_function)
    }

    /// The names that a statement defines.
    pub fn defined_by(&self, statement: usize) -> impl Iterator<Item = &str> {
        let names = self.own_tokens(statement).filter(|token| token.roles.has(Role::Name));
        names.map(|token| self.spelling(token))
    }
}
