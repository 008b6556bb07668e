//! Plans the breaks for files that have no grammar or are not text. Each hunk is reverted, or else
//! the whole file. SQL files also get mutants.

use super::break_plan::{Basis, BreakPlan, Obstacle, Purpose};
use crate::{
    board::{evidence::BreakKind, pattern::pattern},
    mutation::{
        breaks::Break,
        change::Change,
        edit::{Edit, Pair, or_empty},
        exemptions::Rule,
        hunks::{Difference, Hunk},
        languages::Language,
        splice::{self, Splice},
        syntax,
    },
};
use std::collections::HashMap;

/// The break that undoes one hunk.
pub(super) fn revert(pair: &Pair, hunk: &Hunk) -> Option<Break> {
    let (Some(source), Some(_)) = (pair.new_text(), &pair.old) else { return None };
    Break::splicing(BreakKind::Hunk, hunk.what(), &pair.path, source, &hunk.undo)
}

/// The break that reverts a whole file. `None` for a deleted file whose path has become a folder,
/// or whose folder has become a file.
fn revert_file(change: &Change, pair: &Pair) -> Option<Break> {
    let clash = |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.starts_with('/'));
    let mut present = change.code.iter().map(|code| &code.pair).filter(|it| it.new.is_some());
    let what = match (&pair.old, &pair.new) {
        (None, _) => "remove the new file's code",
        (_, Some(_)) => "revert the file",
        _ if present.any(|it| clash(&it.path, &pair.path) || clash(&pair.path, &it.path)) => {
            return None;
        }
        _ => "restore the deleted file",
    };
    Break::new(BreakKind::Hunk, what, vec![change.undo(pair)?])
}

/// Plans a text file that could not be parsed, hunk by hunk.
pub(super) fn text(plan: &mut BreakPlan, change: &Change, pair: &Pair, difference: &Difference) {
    let [old, new] = [pair.old_text(), pair.new_text()].map(or_empty);
    let comment = Language::of(&pair.path, new).and_then(|it| it.table.comment.as_deref());
    let has_slashes = pattern!(r"\.(swift|scala|dart|zig|groovy|proto|vue|svelte|mm?|fs|sol|kts)$");
    let comment = comment.or(has_slashes.is_match(&pair.path).then_some("//"));
    let is_code = |line: &str| {
        !line.trim().is_empty() && !comment.is_some_and(|it| line.trim_start().starts_with(it))
    };
    let mut mutants: HashMap<u32, Vec<Break>> = HashMap::new();
    let (old_lines, new_lines) = (splice::lines(old), splice::lines(new));
    if let Some(source) = pair.new_text().filter(|_| pair.path.to_lowercase().ends_with(".sql")) {
        let starts = splice::starts(&new_lines);
        for mutant in syntax::sql_mutants(source) {
            let line = starts.partition_point(|&start| start <= mutant.range.start) as u32;
            if difference.kept.binary_search_by_key(&line, |kept| kept.1).is_err() {
                let splice = Splice { range: mutant.range, text: mutant.replacement };
                let broken =
                    Break::splicing(BreakKind::Mutant, mutant.what, &pair.path, source, &[splice]);
                mutants.entry(line).or_default().extend(broken);
            }
        }
    }
    for hunk in &difference.hunks {
        let added: Vec<u32> =
            hunk.added_lines().filter(|&it| is_code(new_lines[it as usize - 1])).collect();
        let removed = hunk
            .removed_lines()
            .filter(|&it| added.is_empty() && is_code(old_lines[it as usize - 1]));
        let removed: Vec<u32> = removed.collect();
        if added.is_empty() && removed.is_empty() {
            continue;
        }
        let undo =
            (!hunk.is_cosmetic).then(|| revert(pair, hunk).or_else(|| revert_file(change, pair)));
        let undo = Vec::from_iter(plan.add_revert(undo.flatten(), Purpose::Primary));
        let basis = |plan: &BreakPlan, own: Vec<usize>| match hunk.is_cosmetic {
            true => Basis::Exempt(Rule::SameBehaviour),
            false => plan.judged_by(vec![[own, undo.clone()].concat()]),
        };
        for line in added {
            let own = mutants.remove(&line).filter(|_| !hunk.is_cosmetic).unwrap_or_default();
            let own = own.into_iter().map(|it| plan.add(it, Purpose::Primary)).collect();
            plan.add_line(&pair.path, line, new_lines[line as usize - 1], basis(plan, own));
        }
        for line in removed {
            let basis = basis(plan, Vec::new());
            plan.add_deleted_line(&pair.path, line, old_lines[line as usize - 1], basis);
            plan.gaps.push((pair.path.clone(), hunk.start));
        }
    }
}

/// Plans a file that cannot be split into hunks: it is not editable text, or only its mode has
/// changed.
pub(super) fn whole(plan: &mut BreakPlan, change: &Change, pair: &Pair) {
    let sides = || pair.old.iter().chain(&pair.new);
    // An unreadable program stays unexamined. Reverting it whole would let one tested line vouch
    // for all the untested ones.
    let is_program = Language::of(&pair.path, "").is_some_and(Language::is_program);
    let is_unreadable = is_program
        && !pair.has_same_contents()
        && pair.new.as_ref().is_some_and(|it| it.text.is_none());
    let basis = match is_unreadable {
        true if sides().any(|it| it.lossy.is_none()) => Basis::Unexamined(Obstacle::TooLarge),
        true => Basis::Unexamined(Obstacle::NotUtf8),
        false => {
            let whole = Edit::of(pair.reversed()).and_then(|_| revert_file(change, pair));
            let undo = plan.add_revert(whole, Purpose::Primary);
            plan.judged_by(vec![Vec::from_iter(undo)])
        }
    };
    plan.add_whole_file(pair, basis);
}
