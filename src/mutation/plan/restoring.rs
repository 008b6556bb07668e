//! Builds the break that puts a deleted statement back. Deleted imports and definitions that the
//! statement needs come back with it, so that the break can build and run.

use super::{comparison::Comparison, deletions::Deletions};
use crate::{
    board::evidence::BreakKind,
    mutation::{
        breaks::Break,
        edit::Edit,
        splice::{Splice, spliced},
        syntax::{Class, ROOT, excerpt},
    },
};
use std::collections::{BTreeMap, BTreeSet, HashSet};

impl Deletions<'_> {
    /// A statement, and the deleted imports and definitions that it names, each with its file's index.
    pub fn with_what_it_needs(&self, index: usize) -> BTreeSet<(usize, usize)> {
        let (mut needed, mut pending) = (BTreeSet::new(), vec![(self.index, index)]);
        while let Some((at, statement)) = pending.pop() {
            if !needed.insert((at, statement)) {
                continue;
            }
            let (file, source) = (&self.all[at], &self.all[at].old.source);
            let inside = statement..source.statements[statement].end;
            let tokens = source.tokens_in(&source.statements[statement].range).iter();
            for name in tokens.flat_map(|token| source.names_in(token)).collect::<HashSet<_>>() {
                let is_missing = |&&(other, definition): &&(usize, usize)| {
                    let theirs = &self.all[other].old.source;
                    let scope =
                        theirs.scopes(theirs.statements[definition].parent).next().unwrap_or(ROOT);
                    let is_import =
                        theirs.own_tokens(definition).all(|it| it.class == Class::Import);
                    match other == at {
                        true => {
                            !inside.contains(&definition)
                                && source.outwards(statement).any(|it| it == scope)
                                && self.names.is_gone(file, statement, name)
                        }
                        false => {
                            definition == ROOT
                                || scope == ROOT && !is_import && !self.names.is_still_named(name)
                        }
                    }
                };
                pending.extend(self.definitions.of_name(name).iter().filter(is_missing));
            }
        }
        needed
    }

    /// The break that restores the statement `index` and the others that are `needed`. `None` if
    /// the statement has no place in the new file, or the result does not parse.
    pub fn put_back(&self, index: usize, needed: &BTreeSet<(usize, usize)>) -> Option<Break> {
        let mut files: BTreeMap<usize, Vec<Splice>> = BTreeMap::new();
        for &(at, statement) in needed {
            let splice = insertion(&self.all[at], statement);
            if splice.is_none()
                && (at, statement) == (self.index, index)
                && self.file.pair.new.is_some()
            {
                return None;
            }
            files.entry(at).or_default().extend(splice);
        }
        let edit = |(at, mut splices): (usize, Vec<Splice>)| {
            let Comparison { pair, new, .. } = &self.all[at];
            splices.sort_by_key(|splice| splice.range.start);
            match pair.new {
                Some(_) => {
                    Edit::to(&pair.path, &new.source.text, &spliced(&new.source.text, &splices))
                }
                None => Some(Edit::Whole(pair.reversed())),
            }
        };
        let what = match self.file.pair.new {
            Some(_) => format!(
                "put the deleted `{}` back",
                excerpt(&self.file.old.source.text[self.statement(index).range.clone()])
            ),
            None => "restore the deleted file".into(),
        };
        let mut broken =
            Break::new(BreakKind::Hunk, what, files.into_iter().filter_map(edit).collect())?;
        broken.file.clone_from(&self.file.pair.path);
        broken.line = insertion(self.file, index).map_or(1, |it| {
            self.file.new.source.line_of(it.range.start)
                + u32::from(it.text.trim_start_matches([',', ' ', '\r']).starts_with('\n'))
        });
        Some(broken).filter(Break::parses)
    }

    /// Undoes every hunk that took a part of the statement away.
    pub fn revert(&self, index: usize) -> Option<Break> {
        let hunks = self.file.hunks_removing(&self.statement(index).range);
        let splices: Vec<Splice> = hunks.flat_map(|hunk| hunk.undo.clone()).collect();
        let (code, Comparison { pair, old, .. }) = (self.statement(index).range.clone(), self.file);
        let what = format!("put the deleted `{}` back", excerpt(&old.source.text[code]));
        Break::splicing(BreakKind::Hunk, what, &pair.path, pair.new_text()?, &splices)
    }
}

/// The splice that inserts an old statement into the new file, next to a sibling that still exists.
/// An import that was only edited goes before its new form.
fn insertion(file: &Comparison, index: usize) -> Option<Splice> {
    let (old, new) = (&file.old.source, &file.new.source);
    let statement = &old.statements[index];
    let at = |byte: usize, text: String| Some(Splice { range: byte..byte, text });
    if let Some(now) = file.old.counterparts[index].filter(|_| index != ROOT) {
        let start = new.statements[now].range.start;
        return at(start, format!("{}\n{}", &old.text[statement.range.clone()], new.lead(start)));
    }
    let siblings = &old.statements[statement.parent].children;
    let place = siblings.binary_search(&index).ok()?;
    let stayed = |sibling: &usize| {
        let now = &new.statements[file.old.counterparts[*sibling]?];
        let is_alike = old.statements[*sibling].branch == statement.branch;
        (is_alike && file.new.counterparts[now.parent] == Some(statement.parent)).then_some(now)
    };
    let is_bare = |bytes: &std::ops::Range<usize>| {
        old.tokens_in(bytes).iter().all(|it| [",", ";"].contains(&old.spelling(it)))
    };
    let before_next = || {
        let gap = statement.range.end..old.statements[*siblings.get(place + 1)?].range.start;
        let next = siblings[place + 1..].iter().find_map(stayed).filter(|_| is_bare(&gap))?;
        at(next.range.start, old.text[statement.range.start..gap.end].into())
    };
    let after_previous = || {
        let gap = old.statements[siblings[place.checked_sub(1)?]].range.end..statement.range.start;
        let previous = siblings[..place].iter().rev().find_map(stayed).filter(|_| is_bare(&gap))?;
        at(previous.range.end, old.text[gap.start..statement.range.end].into())
    };
    // A decorator has no neighbour but what it decorates.
    let before_parent = || {
        let (first, now) =
            (old.own_tokens(statement.parent).next()?, file.old.counterparts[statement.parent]?);
        let start = new
            .own_tokens(now)
            .next()
            .filter(|_| statement.range.end <= first.range.start)?
            .range
            .start;
        at(start, format!("{}\n{}", &old.text[statement.range.clone()], new.lead(start)))
    };
    before_next().or_else(after_previous).or_else(before_parent)
}
