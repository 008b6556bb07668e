//! Runs a language's tree-sitter queries to give each syntax node its roles, such as statement,
//! condition or import. Other code works with these roles instead of each grammar's own node kinds.

use crate::mutation::languages::Language;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use tree_sitter::{Query, QueryCursor, QueryMatch, StreamingIterator, Tree};

/// The name of a capture. `docs/languages.md` says what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Role {
    Block,
    Statement,
    Entry,
    Function,
    Name,
    Member,
    Parameter,
    Callee,
    Word,
    Hooked,
    Comment,
    Import,
    Type,
    Log,
    Message,
    Markup,
    Layout,
    Effect,
    Removable,
    Value,
    Condition,
    Loop,
    Iterable,
    Operator,
    Negation,
    Number,
    Boolean,
    String,
    Regex,
    Expression,
    Argument,
    Optional,
    Replace,
}

/// A set of roles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Roles(u64);

impl Roles {
    pub fn has(self, role: Role) -> bool {
        self.0 & 1 << role as u8 != 0
    }

    pub fn has_any(self, roles: &[Role]) -> bool {
        roles.iter().any(|role| self.has(*role))
    }

    pub(super) fn add(&mut self, role: Role) {
        self.0 |= 1 << role as u8;
    }
}

/// What a `@replace` pattern puts in the place of its node.
pub(super) struct Replacement {
    /// `{}` still stands for the node's own text.
    pub template: String,
    pub what: Option<String>,
}

/// All that the queries say of a tree, by the ids of its nodes.
#[derive(Default)]
pub(super) struct RoleMap {
    roles: HashMap<usize, Roles>,
    pub replacements: HashMap<usize, Vec<Replacement>>,
}

impl RoleMap {
    pub fn of(language: &Language, tree: &Tree, text: &str) -> RoleMap {
        let (query, mut role_map) = (language.query(&tree.language()), RoleMap::default());
        let role = |name: &&str| {
            (!name.starts_with('_')).then(|| name.parse().expect("a capture is named for a role"))
        };
        let roles: Vec<Option<Role>> = query.capture_names().iter().map(role).collect();
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches(query, tree.root_node(), text.as_bytes());
        while let Some(found) = matches.next() {
            for capture in found.captures() {
                let (Some(role), id) = (roles[capture.index as usize], capture.node.id()) else {
                    continue;
                };
                role_map.roles.entry(id).or_default().add(role);
                if role == Role::Replace {
                    let replacement = Replacement::of(query, found, text);
                    role_map.replacements.entry(id).or_default().extend(replacement);
                }
            }
        }
        role_map
    }

    pub fn roles(&self, node: tree_sitter::Node) -> Roles {
        let mut roles = self.roles.get(&node.id()).copied().unwrap_or_default();
        // Queries mark every child of a block as a statement, comments included, so a comment's
        // other roles are dropped.
        if node.kind().ends_with("comment") || roles.has(Role::Comment) {
            roles = Roles::default();
            roles.add(Role::Comment);
        }
        roles
    }
}

impl Replacement {
    fn of(query: &Query, found: &QueryMatch, text: &str) -> Option<Replacement> {
        let settings = query.property_settings(found.pattern_index);
        let setting = |key: &str| {
            let setting = settings.iter().find(|it| &*it.key == key)?;
            Some(setting.value.as_deref().unwrap_or_default().to_owned())
        };
        let mut template = setting("with")?;
        for capture in found.captures() {
            if let Some(name) = query.capture_names()[capture.index as usize].strip_prefix('_') {
                // A `{}` in the code itself must not be taken for the placeholder.
                let code = text.get(capture.node.byte_range())?.replace("{}", "{ }");
                template = template.replace(&format!("{{{name}}}"), &code);
            }
        }
        Some(Replacement { template, what: setting("what") })
    }
}
