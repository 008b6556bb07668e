//! Plans reverts of small edits inside a statement.
//!
//! Undoing an edit takes its behaviour away, which a test should notice. Undoing a rewrite most
//! often brings back other code that does the same, which no test can notice. So a rewrite is
//! judged by its mutants alone.

use super::{
    break_plan::{BreakPlan, Purpose},
    comparison::{Comparison, Version},
    names::Names,
};
use crate::{
    board::evidence::BreakKind,
    mutation::{
        breaks::Break,
        edit::Edit,
        exemptions::is_about_the_project,
        splice::{self, Splice},
        syntax::{ROOT, Role, excerpt},
    },
};
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

/// A rewrite takes away at least this many tokens, and brings at least as many others.
const TOKENS_IN_A_REWRITE: usize = 4;

/// The reverts that judge lines in addition to the lines' own mutants.
#[derive(Default)]
pub(super) struct Attached {
    /// The items for each line of the new file.
    pub to_new: HashMap<u32, Vec<usize>>,
    /// The items for each line of the old file.
    pub to_old: HashMap<u32, Vec<usize>>,
    /// Each item that reverts an edit, with the new statement that it lies in.
    pub statements: Vec<(usize, usize)>,
    /// The old lines that lost tokens only because a definition which they named was deleted.
    pub unneeded: HashSet<u32>,
}

type Code = [(usize, String)];

/// Neighbouring tokens that differ, as indices into the code of the old and the new statement.
type Run = (Range<usize>, Range<usize>);

pub(super) fn plan(plan: &mut BreakPlan, comparison: &Comparison, names: &Names) -> Attached {
    let mut attached = Attached::default();
    let Comparison { old, new, .. } = comparison;
    for (before, after) in comparison
        .touched_pairs()
        .filter(|&(_, after)| !new.source.tokens.is_empty() && after != ROOT)
    {
        if is_about_the_project(
            new.line(new.source.line_of(new.source.statements[after].range.start)),
        ) {
            continue;
        }
        let (was, is) = (names.renamed_code(comparison, before), new.code(after));
        let [from, to] =
            [&was, &is].map(|code| Vec::from_iter(code.iter().map(|it| it.1.as_str())));
        let runs = splice::runs(&from, &to);
        let revert = |runs: &[Run]| {
            let gaps =
                runs.iter().map(|(gone, come)| Some((gap(old, &was, gone)?, gap(new, &is, come)?)));
            let gaps: Vec<_> = gaps.collect::<Option<_>>()?;
            let undo = |(gone, come): &Run| Splice {
                range: come.clone(),
                text: old.source.text[gone.clone()].into(),
            };
            let [gone, come] = [
                &old.source.text[gaps[0].0.start..gaps[gaps.len() - 1].0.end],
                &new.source.text[gaps[0].1.start..gaps[gaps.len() - 1].1.end],
            ]
            .map(excerpt);
            let what = match (gone.is_empty(), come.is_empty()) {
                (true, _) => format!("take the added `{come}` out"),
                (_, true) => format!("put the deleted `{gone}` back"),
                _ => format!("revert `{come}` to `{gone}`"),
            };
            let splices: Vec<Splice> = gaps.iter().map(undo).collect();
            Break::splicing(
                BreakKind::Hunk,
                what,
                &comparison.pair.path,
                &new.source.text,
                &splices,
            )
            .filter(Break::parses)
        };
        let lines = |version: &Version, code: &Code, span: &Range<usize>| {
            let tokens = code[span.clone()].iter().map(|(token, _)| &version.source.tokens[*token]);
            Vec::from_iter(tokens.flat_map(|token| version.source.lines_of(&token.range)))
        };
        let share_a_line = |above: &Run, below: &Run| {
            let token = |at: usize| &new.source.tokens[is[at.min(is.len() - 1)].0];
            let line = |at: usize| new.source.line_of(token(at).range.start);
            line(above.1.end.saturating_sub(1).max(above.1.start)) == line(below.1.start)
        };
        let mut groups: Vec<&[Run]> = runs.chunk_by(share_a_line).collect();
        if groups.len() > 1 && groups.iter().any(|group| revert(group).is_none()) {
            groups = vec![&runs];
        }
        for group in groups {
            let gone = || group.iter().flat_map(|(gone, _)| &was[gone.clone()]);
            let come = || group.iter().flat_map(|(_, come)| &is[come.clone()]);
            let old_lines = group.iter().flat_map(|(gone, _)| lines(old, &was, gone));
            if gone().any(|(_, name)| names.is_gone(comparison, before, name)) {
                attached.unneeded.extend(old_lines);
                continue;
            }
            // A value that has moved into a new variable or function is judged there.
            let is_extracted = gone().next().is_some()
                && come().any(|(_, name)| names.is_new(comparison, after, name));
            let defines = come().any(|(token, _)| {
                new.source.tokens[*token].roles.has_any(&[Role::Name, Role::Parameter])
            });
            if is_extracted || defines || gone().count().min(come().count()) >= TOKENS_IN_A_REWRITE
            {
                continue;
            }
            let only_groups = gone().chain(come()).all(|(_, word)| word == "(" || word == ")");
            let broken = revert(group)
                .filter(|it| !only_groups || !it.edits.iter().all(Edit::keeps_grouping));
            let Some(item) = plan.add_revert(broken, Purpose::Primary) else { continue };
            attached.statements.push((item, after));
            let mut new_lines =
                Vec::from_iter(group.iter().flat_map(|(_, come)| lines(new, &is, come)));
            new_lines.extend(new_lines.is_empty().then_some(plan.items[item].broken.line));
            new_lines
                .into_iter()
                .for_each(|line| attached.to_new.entry(line).or_default().push(item));
            old_lines.for_each(|line| attached.to_old.entry(line).or_default().push(item));
        }
    }
    attached
}

/// The bytes that a run of tokens occupies, with the space up to its neighbours. The range never
/// extends over a nested statement. `None` if one lies inside the run.
fn gap(version: &Version, code: &Code, run: &Range<usize>) -> Option<Range<usize>> {
    let token = |at: usize| Some(code.get(at)?.0);
    let range = |token: usize| version.source.tokens[token].range.clone();
    let owner = version.source.tokens[token(0)?].statement;
    let are_adjacent =
        |a: usize, b: usize| version.source.tokens[a..b].iter().all(|it| it.statement == owner);
    let (before, after) = (run.start.checked_sub(1).and_then(token), token(run.end));
    if run.is_empty() {
        return Some(match (before, after) {
            (Some(before), Some(after)) if are_adjacent(before, after) => {
                range(before).end..range(after).start
            }
            (Some(before), _) => range(before).end..range(before).end,
            (None, after) => range(after?).start..range(after?).start,
        });
    }
    let (first, last) = (token(run.start)?, token(run.end - 1)?);
    let start =
        before.filter(|&it| are_adjacent(it, first)).map_or(range(first).start, |it| range(it).end);
    let end =
        after.filter(|&it| are_adjacent(last, it)).map_or(range(last).end, |it| range(it).start);
    are_adjacent(first, last).then_some(start..end)
}
