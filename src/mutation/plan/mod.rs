//! Plans the breaks of a change, and says which of them judge each changed line.

mod added;
mod agenda;
mod comparison;
mod deleted;
mod deletions;
mod edits;
mod fates;
mod markers;
mod moves;
mod names;
mod restoring;
mod standing;
mod unparsed;

pub(super) use agenda::{Agenda, Purpose};
pub(super) use names::with_renames;
pub(super) use standing::Standing;

use super::{
    breaks::{self, Break},
    change::Change,
    exemptions::Rule,
    findings::is_started_by,
};
use crate::{board::card::TaskKind, git::Git};
use agenda::{Basis, Obstacle};
use anyhow::Result;
use comparison::Comparison;
use deletions::{Definitions, Deletions};
use names::Names;

/// Planning costs a pass over the file for each break.
const MOST_LINES_IN_A_FILE: usize = 5000;

/// `supplied` are a person's or an agent's own breaks.
pub(super) fn agenda(
    git: &Git,
    change: &Change,
    check: &str,
    kind: TaskKind,
    supplied: &[Break],
) -> Result<Agenda> {
    let mut agenda = Agenda::new(kind);
    let mut comparisons = Vec::new();
    let is_script = is_started_by(git, &change.commit, check)?;
    let examined = if kind == TaskKind::Docs { &[][..] } else { &change.code };
    for (pair, exemption) in moves::paired(examined, &mut agenda.moved_modules) {
        let is_runner = pair.old.is_some() && is_script(&pair.path);
        let exemption = exemption.or(is_runner.then_some(Rule::ProjectSettings));
        match (exemption, change.difference(&pair)) {
            (Some(rule), _) => agenda.add_whole_file(&pair, Basis::Exempt(rule)),
            (_, Some(difference)) if !difference.hunks.is_empty() => {
                let added = difference.hunks.iter().flat_map(|hunk| hunk.added_lines());
                if added.count() > MOST_LINES_IN_A_FILE {
                    agenda.add_whole_file(&pair, Basis::Unexamined(Obstacle::TooLarge));
                    continue;
                }
                match Comparison::of(&pair, difference) {
                    Ok(comparison) => comparisons.push(comparison),
                    Err(difference) => unparsed::text(&mut agenda, change, &pair, &difference),
                }
            }
            // No line of code differs, as when only inline tests have changed.
            (_, Some(_)) if !pair.has_same_contents() => {}
            _ => unparsed::whole(&mut agenda, change, &pair),
        }
    }
    let names = Names::of(git, change, &mut comparisons)?;
    let definitions = Definitions::of(&comparisons);
    for (index, comparison) in comparisons.iter().enumerate() {
        let mut attached = edits::plan(&mut agenda, comparison, &names);
        let (all, names, definitions) = (&comparisons[..], &names, &definitions);
        deleted::plan(
            &mut agenda,
            &Deletions { all, index, file: comparison, names, definitions },
            &mut attached,
        );
        added::plan(&mut agenda, comparison, names, attached);
    }
    agenda.renames = names.renames;
    agenda
        .lines
        .sort_by(|a, b| (&a.file, a.is_deleted, a.line).cmp(&(&b.file, b.is_deleted, b.line)));
    agenda.add_given(supplied, change.revert());
    breaks::make_distinct(agenda.items.iter_mut().map(|item| &mut item.broken.id));
    Ok(agenda)
}
