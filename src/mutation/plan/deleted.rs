//! Adds the deleted lines of a parsed file to the plan. Each is either exempt, or is judged by the
//! break that puts it back.

use super::{
    break_plan::{Basis, BreakPlan, Purpose},
    deletions::Deletions,
    dispositions::Disposition,
    edits::Attached,
    unparsed,
};
use crate::mutation::exemptions::Rule;

pub(super) fn plan(plan: &mut BreakPlan, deletions: &Deletions, attached: &mut Attached) {
    let (file, names, dispositions) =
        (deletions.file, deletions.names, deletions.dispositions(plan));
    let (old, path) = (&file.old, &file.pair.path);
    for hunk in &file.hunks {
        let replacement = file.added_code(hunk).next();
        for line in hunk.removed_lines() {
            let tokens = old.source.tokens_on(line);
            let Some(first) = tokens.first() else { continue };
            let mut items: Vec<usize> = (tokens.iter())
                .filter_map(|token| match dispositions[token.statement]? {
                    Disposition::PutBack(item) => item,
                    Disposition::Exempt(_) => None,
                })
                .collect();
            items.dedup();
            let disposition = dispositions[first.statement];
            // The old side of a changed line has no row of its own.
            if let Some(new_line) = replacement
                .filter(|_| matches!(disposition, None | Some(Disposition::Exempt(Rule::Replaced))))
            {
                attached.to_new.entry(new_line).or_default().extend(items);
                continue;
            }
            items.extend(attached.to_old.get(&line).into_iter().flatten());
            let is_unchanged = |statement: usize| {
                old.counterparts[statement]
                    .is_some_and(|new| names.is_unchanged(file, new) && file.is_in_place(new))
            };
            let is_rewritten = |statement: usize| {
                let own = old.counterparts[statement]
                    .into_iter()
                    .flat_map(|new| file.new.source.own_tokens(new));
                own.into_iter().any(|token| file.new.is_changed(&token.range))
            };
            let basis = match (super::added::rule_for(&old.source, tokens), disposition) {
                (Some(_), _) if replacement.is_some() && items.is_empty() => continue,
                (Some(rule), _) if items.is_empty() || rule != Rule::SameBehaviour => {
                    Basis::Exempt(rule)
                }
                _ if !items.is_empty() => plan.judged_by(vec![items]),
                (_, Some(Disposition::Exempt(rule))) => Basis::Exempt(rule),
                (_, None) if attached.unneeded.contains(&line) => Basis::Exempt(Rule::DeadCode),
                (_, None) if tokens.iter().all(|it| is_unchanged(it.statement)) => {
                    Basis::Exempt(Rule::SameBehaviour)
                }
                (_, None) if tokens.iter().all(|it| is_rewritten(it.statement)) => {
                    Basis::Exempt(Rule::Replaced)
                }
                _ => {
                    let undo =
                        plan.add_revert(unparsed::revert(&file.pair, hunk), Purpose::Fallback);
                    plan.judged_by(vec![Vec::from_iter(undo)])
                }
            };
            plan.add_deleted_line(path, line, old.line(line), basis);
            plan.gaps.push((path.clone(), hunk.start));
        }
    }
}
