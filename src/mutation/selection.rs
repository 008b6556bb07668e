//! Chooses an experiment's breaks, and puts the most telling ones first.

use super::{
    breaks::{Break, short_id},
    change::{Code, MOST_HUNKS, Piece},
    experiment::Plan,
    rewrites::Judge,
    splice::Splice,
    syntax::{self, Mutant},
};
use crate::board::{evidence::BreakKind, ids::BreakId};
use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

pub(super) struct Selection {
    /// In the order to try them, with distinct ids.
    pub breaks: Vec<Break>,
    pub reserves: Vec<Reserve>,
    /// The hunks and mutants beyond their limits.
    pub left_out: u32,
}

/// The revert of a hunk, held back because other breaks may make it needless.
pub(super) struct Reserve {
    pub revert: Break,
    /// The patches of the mutants that stand in for it.
    pub stand_ins: Vec<String>,
}

pub(super) fn select(plan: &Plan, max_breaks: u32) -> Selection {
    let mut breaks = plan.supplied.clone();
    breaks.extend(plan.revert.then(|| plan.change.revert()).flatten());
    let mut pieces = if plan.hunks { in_turns(plan.change.pieces()) } else { Vec::new() };
    let mut left_out = pieces.drain(pieces.len().min(MOST_HUNKS)..).count() as u32;
    let reserve = |revert| Reserve { revert, stand_ins: Vec::new() };
    let mut hunks: Vec<(&Piece, Reserve)> =
        pieces.iter().filter_map(|piece| Some((piece, reserve(piece.revert()?)))).collect();
    let mut mutants = Vec::new();
    if plan.mutants {
        let reverts = hunks.iter().map(|(_, reserve)| &reserve.revert);
        let mut known: HashSet<String> =
            breaks.iter().chain(reverts).map(|b| b.patch().into()).collect();
        for (code, mutant) in ranked(&plan.change.code, &pieces) {
            if mutants.len() >= max_breaks as usize {
                left_out += 1;
                // Their mutants wait for more room, which a revert would only fill with false alarms.
                hunks.retain(|(piece, reserve)| {
                    let is_its = piece.judge.is_mutant() && stands_in(code, &mutant, piece);
                    !is_its || !reserve.stand_ins.is_empty() || max_breaks == 0
                });
            } else if let Some(broken) = mutated(code, &mutant)
                && known.insert(broken.patch().into())
                && broken.parses()
            {
                let judged = hunks.iter_mut().filter(|(piece, _)| stands_in(code, &mutant, piece));
                judged.for_each(|(_, reserve)| reserve.stand_ins.push(broken.patch().into()));
                mutants.push(broken);
            }
        }
    }
    if !mutants.is_empty() {
        left_out += fit(&mut hunks, max_breaks as usize);
    }
    let (mut edits, mut reserves) = (Vec::new(), Vec::new());
    for (piece, reserve) in hunks {
        match !piece.judge.is_mutant() && reserve.stand_ins.is_empty() {
            true => edits.push(reserve.revert),
            false => reserves.push(reserve),
        }
    }
    // In turns, so that a budget which runs out has been spent on both.
    breaks.extend(in_turns(vec![edits, mutants]));
    let reverts = reserves.iter_mut().map(|reserve| &mut reserve.revert);
    make_distinct(breaks.iter_mut().chain(reverts).map(|broken| &mut broken.id));
    Selection { breaks, reserves, left_out }
}

/// Leaves out the less telling reverts while there are more than `room`, and says how many. Those of
/// rewrites go first.
fn fit(hunks: &mut Vec<(&Piece, Reserve)>, room: usize) -> u32 {
    let doubt = |(piece, reserve): &(&Piece, Reserve)| match piece.judge {
        _ if !reserve.stand_ins.is_empty() => None,
        Judge::Revert => Some(0),
        Judge::RevertIfRoom => Some(1),
        Judge::MutantsOn(_) | Judge::AnyMutant => Some(2),
    };
    hunks.sort_by_key(doubt);
    let mut place = 0;
    let before = hunks.len();
    hunks.retain(|hunk| {
        place += usize::from(doubt(hunk).is_some());
        place <= room || doubt(hunk) == Some(0)
    });
    (before - hunks.len()) as u32
}

/// Whether the mutant makes a revert of the piece needless: the piece is part of a rewrite, or adds
/// just the statement that the mutant deletes.
fn stands_in(code: &Code, mutant: &Mutant, piece: &Piece) -> bool {
    let adds_only =
        |lines| piece.hunk.is_some_and(|it| it.removed.is_empty() && it.lines() == lines);
    match &piece.judge {
        Judge::AnyMutant => true,
        _ if code.pair.path != piece.code.pair.path => false,
        Judge::MutantsOn(lines) if lines.contains(&mutant.line) => true,
        _ => mutant.deletes.clone().is_some_and(adds_only),
    }
}

/// Gives each repeated id a new one, which depends only on how many came before it.
pub(super) fn make_distinct<'a>(ids: impl Iterator<Item = &'a mut BreakId>) {
    let mut seen = HashSet::new();
    for id in ids {
        while !seen.insert(id.clone()) {
            *id = short_id(&id.0);
        }
    }
}

/// Every mutant of the changed lines. Each line's best comes before any line's second best, and
/// within such a round the files, and a file's hunks, take turns: rewrites first, which have no
/// other break, and then the more valuable.
fn ranked<'a>(files: &'a [Code], pieces: &[Piece]) -> Vec<(&'a Code, Mutant)> {
    let mut all = Vec::new();
    for code in files.iter().filter(|code| !code.is_moved) {
        let (Some(hunks), Some(source)) = (&code.hunks, code.pair.new_text()) else { continue };
        let changed: Vec<_> = hunks.iter().flat_map(|hunk| hunk.added.clone()).collect();
        let mut mutants = syntax::mutants(&code.pair.path, source, &changed);
        mutants.sort_by_key(|mutant| (Reverse(mutant.value), mutant.range.start));
        let (mut on_line, mut in_hunk, mut in_file) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        let mut placed = Vec::new();
        for mutant in mutants {
            let round = count(&mut on_line, mutant.line);
            let hunk = changed.partition_point(|lines| lines.end <= mutant.line);
            placed.push((round, count(&mut in_hunk, (round, hunk)), mutant));
        }
        let own = pieces.iter().filter(|piece| piece.code.pair.path == code.pair.path);
        let rewrites: Vec<_> =
            own.filter(|piece| piece.judge.is_mutant()).filter_map(|it| it.hunk).collect();
        placed.sort_by_cached_key(|&(round, turn, Mutant { line, .. })| {
            (round, turn, !rewrites.iter().any(|hunk| hunk.lines().contains(&line)))
        });
        for (round, _, mutant) in placed {
            all.push(((round, count(&mut in_file, round), Reverse(mutant.value)), code, mutant));
        }
    }
    all.sort_by_key(|&(rank, ..)| rank);
    all.into_iter().map(|(_, code, mutant)| (code, mutant)).collect()
}

/// How often `key` was counted before.
fn count<K: Eq + std::hash::Hash>(counts: &mut HashMap<K, usize>, key: K) -> usize {
    *counts.entry(key).and_modify(|count| *count += 1).or_default()
}

fn mutated(code: &Code, mutant: &Mutant) -> Option<Break> {
    let Mutant { range, replacement, opposite, what, .. } = mutant.clone();
    let source = code.pair.new_text()?;
    let with = |what: String, text: String| {
        let splice = Splice { range: range.clone(), text };
        Break::splicing(BreakKind::Mutant, what, &code.pair.path, source, &[splice])
    };
    let mut broken = with(what, replacement)?;
    let shift = |text| with(format!("`{}` becomes `{text}`", &source[range.clone()]), text);
    broken.opposite = opposite.and_then(shift).map(Box::new);
    Some(broken)
}

/// The first of each list, then the second of each, and so on.
fn in_turns<T>(lists: Vec<Vec<T>>) -> Vec<T> {
    let mut all: Vec<(usize, T)> =
        lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    all.sort_by_key(|&(turn, _)| turn);
    all.into_iter().map(|(_, item)| item).collect()
}
