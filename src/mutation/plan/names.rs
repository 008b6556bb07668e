//! Analyses the identifiers of a change: which it introduces, which it removes, and which it only
//! renames. Planning uses this to exempt renames and dead code. The analysis is lexical and does
//! not resolve types or imports.

use super::comparison::{Comparison, Version, similarity};
use crate::{
    board::pattern::pattern,
    git::Git,
    mutation::{
        change::Change,
        syntax::{Class, ROOT, Role, Source},
    },
};
use anyhow::Result;
use regex::Captures;
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
};

/// What a change does to identifiers, across all of its parsed files.
pub(super) struct Names {
    /// The scopes of the old and the new version of each compared file, by its path.
    scopes: HashMap<String, [Scopes; 2]>,
    /// The names that deleted code defined, and that occur nowhere in the commit.
    unnamed: HashSet<String>,
    /// The new name for each old one, throughout the change.
    pub renames: BTreeMap<String, String>,
    /// The renames that apply only inside one function.
    local_renames: HashMap<Function, BTreeMap<String, String>>,
    /// The outlines of the top-level definitions that were deleted, and of those that were added.
    pub deleted_definitions: HashSet<String>,
    pub added_definitions: HashSet<String>,
}

/// A function, as its file's path and its statement's index in the old version.
type Function = (String, usize);

/// The names in each function of a file, by the function's statement. `ROOT` has those of the whole
/// file.
type Scopes = HashMap<usize, Scope>;

#[derive(Default)]
struct Scope {
    defined: HashSet<String>,
    imported: HashSet<String>,
    used: HashSet<String>,
}

fn scopes(source: &Source) -> Scopes {
    let mut scopes = Scopes::from([(ROOT, Scope::default())]);
    for token in &source.tokens {
        let is_binding = token.roles.has_any(&[Role::Name, Role::Member, Role::Parameter]);
        for index in source.scopes(token.statement) {
            // A function's own name, and a field's, belong to the file.
            let is_local = token.roles.has(Role::Parameter)
                || token.roles.has(Role::Name) && index != token.statement;
            let scope = scopes.entry(index).or_default();
            for name in source.names_in(token) {
                scope.used.insert(name.into());
                if is_binding && (is_local || index == ROOT) {
                    let is_import = token.class == Class::Import;
                    if is_import { &mut scope.imported } else { &mut scope.defined }
                        .insert(name.into());
                }
            }
        }
    }
    scopes
}

impl Names {
    /// Analyses the names. It also unlinks matched statements in `comparisons` that turn out to be
    /// unrelated.
    pub fn of(git: &Git, change: &Change, comparisons: &mut [Comparison]) -> Result<Names> {
        let both = |it: &Comparison| {
            (it.pair.path.clone(), [&it.old, &it.new].map(|it| scopes(&it.source)))
        };
        let definitions = |side: fn(&Comparison) -> &Version| -> HashSet<String> {
            let unmatched = comparisons.iter().map(side).flat_map(|version| {
                let top = version.source.statements[ROOT].children.iter().copied();
                top.filter(|&it| {
                    version.counterparts[it].is_none()
                        && version.source.defined_by(it).next().is_some()
                })
                .map(|it| version.outline(it))
            });
            unmatched.collect()
        };
        let mut names = Names {
            scopes: comparisons.iter().map(both).collect(),
            unnamed: unnamed(git, change, comparisons)?,
            renames: BTreeMap::new(),
            local_renames: HashMap::new(),
            deleted_definitions: definitions(|it| &it.old),
            added_definitions: definitions(|it| &it.new),
        };
        names.find_renames(comparisons);
        for comparison in comparisons {
            let unrelated =
                comparison.touched_pairs().filter(|&pair| names.are_unrelated(comparison, pair));
            for (old, _) in Vec::from_iter(unrelated) {
                for inner in old..comparison.old.source.statements[old].end {
                    let own = comparison.old.source.own_tokens(inner).next();
                    if own.is_some_and(|token| comparison.old.is_changed(&token.range)) {
                        comparison.unlink(inner);
                    }
                }
            }
        }
        Ok(names)
    }

    /// A name is renamed if the change defines the new one, and nothing has the old one any more.
    fn find_renames(&mut self, comparisons: &[Comparison]) {
        let mut found: HashMap<(Option<Function>, String), HashSet<String>> = HashMap::new();
        for comparison in comparisons {
            let [before, after] = &self.scopes[&comparison.pair.path];
            for (old, new) in comparison.touched_pairs() {
                let words = |version: &Version, statement: usize| -> Vec<String> {
                    let own =
                        version.source.own_tokens(statement).filter(|it| it.roles.has(Role::Word));
                    let own = own.filter(|it| it.class == Class::Code || it.roles.has(Role::Name));
                    own.map(|token| version.source.spelling(token).into()).collect()
                };
                let (was, is) = (words(&comparison.old, old), words(&comparison.new, new));
                for (from, to) in
                    was.iter().zip(&is).filter(|(a, b)| a != b && was.len() == is.len())
                {
                    let is_local = |scope: &usize| {
                        let now = comparison.old.counterparts[*scope].and_then(|it| after.get(&it));
                        before.get(scope).zip(now).is_some_and(|(before, after)| {
                            before.defined.contains(from)
                                && after.defined.contains(to)
                                && !after.used.contains(from)
                                && !before.used.contains(to)
                        })
                    };
                    let mut functions = comparison.old.source.scopes(old).filter(|&it| it != ROOT);
                    let place =
                        functions.find(is_local).map(|it| (comparison.pair.path.clone(), it));
                    // A framework may call a definition by its name, so renaming such a definition
                    // changes behaviour.
                    let is_hooked = comparison.old.source.statements[old].roles.has(Role::Hooked);
                    if place.is_some() || !is_hooked && self.is_renamed_throughout(from, to) {
                        found.entry((place, from.clone())).or_default().insert(to.clone());
                    }
                }
            }
        }
        for ((place, from), to) in found.into_iter().filter(|(_, to)| to.len() == 1) {
            let renames =
                place.map_or(&mut self.renames, |it| self.local_renames.entry(it).or_default());
            renames.extend(to.into_iter().map(|to| (from.clone(), to)));
        }
    }

    fn is_renamed_throughout(&self, from: &str, to: &str) -> bool {
        let files = |side: usize| self.scopes.values().map(move |scopes| &scopes[side][&ROOT]);
        files(0).any(|it| it.defined.contains(from))
            && files(1).any(|it| it.defined.contains(to))
            && !files(0).any(|it| it.used.contains(to))
            && !self.is_still_named(from)
    }

    /// Whether two matched calls or `if` statements are too different for one to be an edit of the
    /// other: they share few words, and the old one uses a name that the new one lacks.
    fn are_unrelated(&self, comparison: &Comparison, (old, new): (usize, usize)) -> bool {
        let words = |version: &Version, code: Vec<(usize, String)>| -> Vec<String> {
            let is_word = |token: usize| version.source.tokens[token].roles.has(Role::Word);
            code.into_iter().filter(|it| is_word(it.0)).map(|it| it.1).collect()
        };
        let was = words(&comparison.old, self.renamed_code(comparison, old));
        let is = words(&comparison.new, comparison.new.code(new));
        let (source, statement) = (&comparison.old.source, &comparison.old.source.statements[old]);
        let is_lost =
            |name: &String| pattern!(r"^[^\W\d]\w*$").is_match(name) && !is.contains(name);
        let calls = source.own_tokens(old).find(|token| token.roles.has(Role::Callee));
        let is_other_call = statement.roles.has(Role::Effect)
            && source
                .own_tokens(old)
                .take_while(|it| !it.roles.has(Role::Callee))
                .all(|it| source.spelling(it) != "=")
            && calls.is_some_and(|token| {
                was.iter().any(|it| it == source.spelling(token) && is_lost(it))
            });
        let is_other_guard =
            source.own_tokens(old).next().is_some_and(|it| source.spelling(it) == "if")
                && was.iter().any(is_lost)
                && similarity(&was, &is) < 34;
        is_other_guard || is_other_call && similarity(&was, &is) <= 50
    }

    /// An old statement's code, with the change's renames applied.
    pub fn renamed_code(&self, comparison: &Comparison, old: usize) -> Vec<(usize, String)> {
        let mut code = comparison.old.code(old);
        let source = &comparison.old.source;
        let local = source
            .scopes(old)
            .filter_map(|it| self.local_renames.get(&(comparison.pair.path.clone(), it)));
        for renames in local.chain([&self.renames]).filter(|renames| !renames.is_empty()) {
            for (token, word) in &mut code {
                if source.names_in(&source.tokens[*token]).next().is_some() {
                    *word = with_renames(word, renames);
                }
            }
        }
        code
    }

    /// Whether a new statement does what its counterpart did, as far as its own tokens go.
    pub fn is_unchanged(&self, comparison: &Comparison, new: usize) -> bool {
        let words = |code: Vec<(usize, String)>| code.into_iter().map(|(_, word)| word);
        comparison.new.counterparts[new].is_some_and(|old| {
            words(self.renamed_code(comparison, old)).eq(words(comparison.new.code(new)))
        })
    }

    /// Whether the code around an old statement defined the name, and no longer has it.
    pub fn is_gone(&self, comparison: &Comparison, old: usize, name: &str) -> bool {
        self.is_only_in(comparison, 0, old, name)
    }

    /// Whether the code around a new statement defines the name, and did not have it before.
    pub fn is_new(&self, comparison: &Comparison, new: usize, name: &str) -> bool {
        self.is_only_in(comparison, 1, new, name)
    }

    /// `side` is 0 for the old version, and 1 for the new.
    fn is_only_in(
        &self,
        comparison: &Comparison,
        side: usize,
        statement: usize,
        name: &str,
    ) -> bool {
        let (scopes, version) =
            (&self.scopes[&comparison.pair.path], [&comparison.old, &comparison.new][side]);
        let defines = |scope: &usize| {
            scopes[side]
                .get(scope)
                .is_some_and(|it| it.defined.contains(name) || it.imported.contains(name))
        };
        version.source.scopes(statement).find(defines).is_some_and(|scope| {
            let other = version.counterparts[scope].and_then(|it| scopes[1 - side].get(&it));
            other.is_none_or(|other| !other.used.contains(name))
        })
    }

    /// False only if removed code defined this name, and no code or test of the commit has it.
    pub fn is_still_named(&self, name: &str) -> bool {
        !self.unnamed.contains(name)
    }
}

/// The name by which other files would import this one.
pub(super) fn module_name(path: &str) -> &str {
    let path = Path::new(path);
    let stem =
        path.file_stem().filter(|it| !["__init__", "index", "mod"].iter().any(|name| it == name));
    stem.or_else(|| path.parent()?.file_name()).and_then(|it| it.to_str()).unwrap_or_default()
}

/// Returns the names that were defined on removed lines, and the module names of deleted files,
/// that no longer occur in the commit's code or tests.
fn unnamed(git: &Git, change: &Change, comparisons: &[Comparison]) -> Result<HashSet<String>> {
    let mut wanted: HashSet<&str> = HashSet::new();
    for Comparison { old, pair, .. } in
        comparisons.iter().filter(|it| it.old.source.language.is_program())
    {
        let defining = old.source.tokens.iter().filter(|token| {
            token.roles.has_any(&[Role::Name, Role::Member, Role::Parameter])
                && old.is_changed(&token.range)
        });
        wanted.extend(defining.map(|token| old.source.spelling(token)));
        wanted.extend(pair.new.is_none().then(|| module_name(&pair.path)));
    }
    wanted.retain(|name| !name.is_empty() && !name.contains('\n'));
    let mut named = HashSet::new();
    for (path, line) in git.lines_naming(&change.commit, &Vec::from_iter(wanted.iter().copied()))? {
        let is_prose =
            change.paths.docs.covers(&path) || pattern!(r"^\s*(#\s|//|/?\*\s)").is_match(&line);
        let words = pattern!(r"[$@]?\w+[?!]?|\w+").find_iter(if is_prose { "" } else { &line });
        let spellings = words.flat_map(|it| {
            let word = it.as_str();
            [word, word.trim_matches(['$', '@', '?', '!']), word.trim_matches(['?', '!'])]
        });
        named.extend(spellings.filter(|it| wanted.contains(it)).map(str::to_owned));
        let odd =
            wanted.iter().filter(|it| it.contains(['-', '.']) && !is_prose && line.contains(**it));
        named.extend(odd.map(|it| (*it).to_owned()));
    }
    Ok(wanted.into_iter().filter(|it| !named.contains(*it)).map(Into::into).collect())
}

/// Applies `renames` to each whole word of `text`.
pub(in crate::mutation) fn with_renames(text: &str, renames: &BTreeMap<String, String>) -> String {
    let renamed = |word: &Captures| {
        let (sigil, bare) = (&word[1], &word[2]);
        let without_sigil = || Some(format!("{sigil}{}", renames.get(bare)?));
        renames.get(&word[0]).cloned().or_else(without_sigil).unwrap_or_else(|| word[0].into())
    };
    pattern!(r"([$@]?)(\w+)").replace_all(text, renamed).into()
}
