//! Plans the breaks of a change, and decides which of them judge each changed line. [`build`] makes
//! the [`BreakPlan`] from the diff, and [`Assessment`] later interprets the outcomes. Nothing here
//! runs a test.

mod added;
mod assessment;
mod break_plan;
mod comparison;
mod deleted;
mod deletions;
mod dispositions;
mod edits;
mod markers;
mod moves;
mod names;
mod restoring;
mod unparsed;

pub(super) use assessment::Assessment;
pub(super) use break_plan::{BreakPlan, Purpose};
pub(super) use names::with_renames;

use super::{
    breaks::{self, Break},
    change::Change,
    exemptions::Rule,
    findings::script_predicate,
};
use crate::{board::card::TaskKind, git::Git};
use anyhow::Result;
use break_plan::{Basis, Obstacle};
use comparison::Comparison;
use deletions::{Definitions, Deletions};
use names::Names;

/// A file with more added lines is left unexamined, since planning costs a pass over the file for
/// each break.
const MOST_LINES_IN_A_FILE: usize = 5000;

/// Plans the breaks of `change`. `supplied` are the breaks that a person or an agent wrote.
pub(super) fn build(
    git: &Git,
    change: &Change,
    check: &str,
    kind: TaskKind,
    supplied: &[Break],
) -> Result<BreakPlan> {
    let mut plan = BreakPlan::new(kind);
    let mut comparisons = Vec::new();
    let is_script = script_predicate(git, &change.commit, check)?;
    let examined = if kind == TaskKind::Docs { &[][..] } else { &change.code };
    for (pair, exemption) in moves::paired(examined, &mut plan.moved_modules) {
        let is_runner = pair.old.is_some() && is_script(&pair.path);
        let exemption = exemption.or(is_runner.then_some(Rule::ProjectSettings));
        match (exemption, change.difference(&pair)) {
            (Some(rule), _) => plan.add_whole_file(&pair, Basis::Exempt(rule)),
            (_, Some(difference)) if !difference.hunks.is_empty() => {
                let added = difference.hunks.iter().flat_map(|hunk| hunk.added_lines());
                if added.count() > MOST_LINES_IN_A_FILE {
                    plan.add_whole_file(&pair, Basis::Unexamined(Obstacle::TooLarge));
                    continue;
                }
                match Comparison::of(&pair, difference) {
                    Ok(comparison) => comparisons.push(comparison),
                    Err(difference) => unparsed::text(&mut plan, change, &pair, &difference),
                }
            }
            // No line of code differs, as when only inline tests have changed.
            (_, Some(_)) if !pair.has_same_contents() => {}
            _ => unparsed::whole(&mut plan, change, &pair),
        }
    }
    let names = Names::of(git, change, &mut comparisons)?;
    let definitions = Definitions::of(&comparisons);
    for (index, comparison) in comparisons.iter().enumerate() {
        let mut attached = edits::plan(&mut plan, comparison, &names);
        let (all, names, definitions) = (&comparisons[..], &names, &definitions);
        deleted::plan(
            &mut plan,
            &Deletions { all, index, file: comparison, names, definitions },
            &mut attached,
        );
        added::plan(&mut plan, comparison, names, attached);
    }
    plan.renames = names.renames;
    plan.lines
        .sort_by(|a, b| (&a.file, a.is_deleted, a.line).cmp(&(&b.file, b.is_deleted, b.line)));
    plan.add_given(supplied, change.revert());
    breaks::make_distinct(plan.items.iter_mut().map(|item| &mut item.broken.id));
    Ok(plan)
}
