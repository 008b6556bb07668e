//! The context that `dispositions` and `restoring` share while they handle the deleted statements
//! of one file.

use super::{
    comparison::Comparison,
    names::{Names, module_name},
};
use crate::mutation::syntax::{ROOT, Role, Statement};
use std::collections::HashMap;

/// One changed file, with what is known about the rest of the change.
pub(super) struct Deletions<'a> {
    /// Every parsed file of the change.
    pub all: &'a [Comparison],
    /// The position of `file` in `all`.
    pub index: usize,
    pub file: &'a Comparison,
    pub names: &'a Names,
    pub definitions: &'a Definitions<'a>,
}

impl Deletions<'_> {
    /// A statement of the file's old version.
    pub fn statement(&self, index: usize) -> &Statement {
        &self.file.old.source.statements[index]
    }
}

/// For each name, the old statements on removed lines that define it, each with its file's index. A
/// deleted file defines its own name.
pub(super) struct Definitions<'a>(HashMap<&'a str, Vec<(usize, usize)>>);

impl<'a> Definitions<'a> {
    pub fn of(files: &'a [Comparison]) -> Self {
        let mut definitions: HashMap<_, Vec<_>> = HashMap::new();
        for (at, Comparison { pair, old, .. }) in files.iter().enumerate() {
            let defining = old
                .source
                .tokens
                .iter()
                .filter(|it| it.roles.has(Role::Name) && old.is_changed(&it.range));
            let names = defining.map(|token| (old.source.spelling(token), token.statement));
            for (name, statement) in
                names.chain(pair.new.is_none().then(|| (module_name(&pair.path), ROOT)))
            {
                definitions.entry(name).or_default().push((at, statement));
            }
        }
        Definitions(definitions)
    }

    /// The file index and the statement of each deleted definition of `name`.
    pub fn of_name(&self, name: &str) -> &[(usize, usize)] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}
