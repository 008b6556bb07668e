//! Parses the old and the new version of a file, and matches each old statement with the new one
//! that it became. Planning uses the matches to tell edits from additions and deletions.

use crate::mutation::{
    edit::Pair,
    hunks::{Difference, Hunk},
    languages::Language,
    splice,
    syntax::{Class, ROOT, Role, Source},
};
use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
    sync::Arc,
};

/// Matching by similarity compares each old statement of a changed stretch with each new one. It is
/// skipped above this many comparisons.
const MOST_COMPARISONS: usize = 40_000;

/// Both parsed versions of a changed file.
pub(super) struct Comparison {
    pub pair: Pair,
    pub old: Version,
    pub new: Version,
    pub hunks: Vec<Hunk>,
}

/// One side of a [`Comparison`].
pub(super) struct Version {
    pub source: Source,
    /// For each statement, the one in the other version that it became or came from.
    pub counterparts: Vec<Option<usize>>,
    /// The lines that the other version does not have.
    pub changed: BTreeSet<u32>,
}

impl Version {
    /// The tokens of a statement that affect behaviour, each with its index. Nested statements are
    /// left out.
    pub fn code(&self, statement: usize) -> Vec<(usize, String)> {
        let own = self.source.statements[statement].own.iter();
        let code = own.filter(|&&token| self.source.tokens[token].class == Class::Code);
        code.filter_map(|&token| Some((token, self.source.meaning(token)?.into_owned()))).collect()
    }

    /// The tokens of a statement, including types, imports and messages. Nested statements are left
    /// out.
    fn shape(&self, statement: usize) -> Vec<String> {
        let own = self.source.statements[statement].own.iter();
        own.filter_map(|&token| Some(self.source.meaning(token)?.into_owned())).collect()
    }

    /// A normalised form of a statement and everything inside it, fit only for comparing.
    pub fn outline(&self, statement: usize) -> String {
        let part = |inner: usize| {
            let depth = self.source.outwards(inner).take_while(|&it| it != statement).count();
            let code = self.code(inner).into_iter().map(|(_, word)| word);
            format!("{depth} {}\n", Vec::from_iter(code).join(" "))
        };
        (statement..self.source.statements[statement].end).map(part).collect()
    }

    pub fn is_changed(&self, bytes: &Range<usize>) -> bool {
        self.changed.range(self.source.lines_of(bytes)).next().is_some()
    }

    /// The line and the column at which a statement's own text begins.
    fn start(&self, statement: usize) -> (u32, usize) {
        let first = self.source.own_tokens(statement).next();
        let byte = first.map_or(self.source.statements[statement].range.start, |it| it.range.start);
        (self.source.line_of(byte), self.source.lead(byte).len())
    }

    pub fn line(&self, line: u32) -> &str {
        self.source.line(line)
    }
}

impl Comparison {
    /// Parses and matches both versions. Hands `difference` back if the file cannot be parsed.
    pub fn of(pair: &Pair, difference: Difference) -> Result<Comparison, Difference> {
        let [old, new] =
            [pair.old_text(), pair.new_text()].map(|it| it.cloned().unwrap_or_default());
        let language = Language::of(&pair.path, if pair.new.is_some() { &new } else { &old });
        let version = |text: &Arc<str>, changed: BTreeSet<u32>| {
            let source = Source::parse(language?, &pair.path, text)?;
            Some(Version { counterparts: vec![None; source.statements.len()], source, changed })
        };
        let hunks = || difference.hunks.iter();
        let old = version(&old, hunks().flat_map(Hunk::removed_lines).collect());
        let new = version(&new, hunks().flat_map(Hunk::added_lines).collect());
        let (Some(old), Some(new)) = (old, new) else { return Err(difference) };
        let mut comparison = Comparison { pair: pair.clone(), old, new, hunks: difference.hunks };
        comparison.match_statements(&difference.kept.into_iter().collect());
        Ok(comparison)
    }

    /// A statement that starts on a line which stays is matched with the one that starts there now.
    /// The others are matched by their tokens, in order.
    fn match_statements(&mut self, kept: &HashMap<u32, u32>) {
        let keys = |version: &Version, now: &dyn Fn(u32) -> Option<u32>| -> Vec<String> {
            let key = |statement| match (statement, version.start(statement)) {
                (ROOT, _) => String::new(),
                (_, (line, column)) if let Some(line) = now(line) => format!("\n{line}:{column}"),
                _ => format!(" {}", version.shape(statement).join(" ")),
            };
            (0..version.source.statements.len()).map(key).collect()
        };
        let old = keys(&self.old, &|line| kept.get(&line).copied());
        let new = keys(&self.new, &|line| (!self.new.changed.contains(&line)).then_some(line));
        let [old, new] = [&old, &new].map(|keys| Vec::from_iter(keys.iter().map(String::as_str)));
        let (end, mut from) = ((old.len()..old.len(), new.len()..new.len()), (0, 0));
        for (gone, come) in splice::runs(&old, &new).into_iter().chain([end]) {
            (from.0..gone.start).zip(from.1..).for_each(|(old, new)| self.link(old, new));
            from = (gone.end, come.end);
            self.most_alike(gone, come).into_iter().for_each(|(old, new)| self.link(old, new));
        }
        // Undo matches of changed lines across different functions: they only look alike.
        for (statement, key) in old.iter().enumerate().skip(1) {
            let Some(now) = self.old.counterparts[statement] else { continue };
            let scope = |version: &Version, of: usize| {
                version.source.scopes(version.source.statements[of].parent).next()
            };
            let is_elsewhere = scope(&self.old, statement).and_then(|it| self.old.counterparts[it])
                != scope(&self.new, now);
            if is_elsewhere && !key.starts_with('\n') {
                self.unlink(statement);
            }
        }
    }

    fn link(&mut self, old: usize, new: usize) {
        (self.old.counterparts[old], self.new.counterparts[new]) = (Some(new), Some(old));
    }

    pub fn unlink(&mut self, old: usize) {
        if let Some(new) = self.old.counterparts[old].take() {
            self.new.counterparts[new] = None;
        }
    }

    /// Aligns two runs of statements, keeping their order, so that the pairs share the most tokens.
    /// Each pair shares at least half.
    fn most_alike(&self, gone: Range<usize>, come: Range<usize>) -> Vec<(usize, usize)> {
        if gone.len() * come.len() > MOST_COMPARISONS {
            return Vec::new();
        }
        let shapes = |version: &Version, statements: &Range<usize>| -> Vec<_> {
            let kind = |it: usize| version.source.statements[it].roles.has(Role::Entry);
            statements.clone().map(|it| (kind(it), version.shape(it))).collect()
        };
        let (old, new) = (shapes(&self.old, &gone), shapes(&self.new, &come));
        // A single word in the place of another is an edit of it, though they share nothing.
        if let ([(false, was)], [(false, is)]) = (&old[..], &new[..])
            && (was.len(), is.len()) == (1, 1)
        {
            return vec![(gone.start, come.start)];
        }
        let score = |a: usize, b: usize| match similarity(&old[a].1, &new[b].1) {
            percent @ 50.. if old[a].0 == new[b].0 => percent,
            _ => 0,
        };
        let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
        for (a, b) in (0..old.len()).rev().flat_map(|a| (0..new.len()).rev().map(move |b| (a, b))) {
            best[a][b] = (score(a, b) + best[a + 1][b + 1]).max(best[a + 1][b]).max(best[a][b + 1]);
        }
        let (mut pairs, mut a, mut b) = (Vec::new(), 0, 0);
        while a < old.len() && b < new.len() {
            if best[a][b] == best[a + 1][b] {
                a += 1;
            } else if best[a][b] == best[a][b + 1] {
                b += 1;
            } else {
                pairs.push((gone.start + a, come.start + b));
                (a, b) = (a + 1, b + 1);
            }
        }
        pairs
    }

    /// Each old statement with its counterpart, where either has a changed line of its own.
    pub fn touched_pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let is_touched = |version: &Version, statement: usize| {
            version.source.own_tokens(statement).any(|token| version.is_changed(&token.range))
        };
        let pairs =
            self.old.counterparts.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)));
        pairs.filter(move |&(old, new)| is_touched(&self.old, old) || is_touched(&self.new, new))
    }

    /// Whether a new statement stands where its counterpart stood: in the same branch of the same
    /// statements, all the way out.
    pub fn is_in_place(&self, statement: usize) -> bool {
        self.new.source.outwards(statement).all(|inner| {
            let Some(old) = self.new.counterparts[inner] else { return false };
            let (old, new) = (&self.old.source.statements[old], &self.new.source.statements[inner]);
            old.branch == new.branch && self.new.counterparts[new.parent] == Some(old.parent)
        })
    }

    /// The hunks that removed any of these bytes of the old version.
    pub fn hunks_removing(&self, bytes: &Range<usize>) -> impl Iterator<Item = &Hunk> {
        let lines = self.old.source.lines_of(bytes);
        let overlaps = move |it: &Range<u32>| it.start <= *lines.end() && *lines.start() < it.end;
        self.hunks.iter().filter(move |hunk| hunk.removed.iter().any(&overlaps))
    }

    /// The lines of a hunk's new side that have a token.
    pub fn added_code(&self, hunk: &Hunk) -> impl Iterator<Item = u32> {
        hunk.added_lines().filter(|&line| !self.new.source.tokens_on(line).is_empty())
    }
}

/// The share of their items that two lists have in common, in percent.
pub(super) fn similarity<'a, T: Eq + std::hash::Hash>(one: &'a [T], other: &'a [T]) -> usize {
    let mut counts: HashMap<&T, usize> = HashMap::new();
    one.iter().for_each(|item| *counts.entry(item).or_default() += 1);
    let take = |item: &'a T| counts.get_mut(item).filter(|it| **it > 0).map(|it| *it -= 1);
    200 * other.iter().filter_map(take).count() / (one.len() + other.len()).max(1)
}
