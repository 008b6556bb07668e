//! Detects moved files by the similarity of their lines, so that only the lines that changed in the
//! move are examined.

use super::names::module_name;
use crate::mutation::{change::Code, edit::Pair, exemptions::Rule};
use std::collections::{BTreeMap, HashSet};

/// Each new file is compared with each deleted one, up to this many comparisons.
const MOST_COMPARISONS: usize = 100_000;

/// Returns the files with their exemptions, where a deleted file and the new file that it became
/// are merged into one pair under the new path. The old and new module names of each move are added
/// to `moved_modules`.
pub(super) fn paired(
    files: &[Code],
    moved_modules: &mut BTreeMap<String, String>,
) -> Vec<(Pair, Option<Rule>)> {
    fn lines(text: Option<&std::sync::Arc<str>>) -> HashSet<&str> {
        text.map(|it| it.lines().map(str::trim).filter(|it| it.len() > 3).collect())
            .unwrap_or_default()
    }
    let is_gone = |code: &&Code| code.pair.new.is_none() && code.exemption.is_none();
    let mut gone: Vec<_> = files
        .iter()
        .filter(is_gone)
        .map(|code| (&code.pair, lines(code.pair.old_text())))
        .collect();
    let is_affordable = gone.len() * files.len() <= MOST_COMPARISONS;
    let mut paired = Vec::new();
    for Code { pair, exemption } in files.iter().filter(|code| !is_gone(code)) {
        let is_new = pair.old.is_none() && exemption.is_none();
        let own = lines(pair.new_text().filter(|_| is_new && is_affordable));
        let similarity = |(old, theirs): &(&Pair, HashSet<&str>)| {
            let ids = [&old.old, &pair.new].map(|side| side.as_ref().map(|it| &it.entry.id));
            match ids[0] == ids[1] {
                true => 101,
                false => 200 * own.intersection(theirs).count() / (own.len() + theirs.len()).max(1),
            }
        };
        let best = gone.iter().map(similarity).enumerate().max_by_key(|&(_, percent)| percent);
        paired.push(match best.filter(|&(_, percent)| is_new && percent > 50) {
            Some((index, percent)) => {
                let (from, _) = gone.remove(index);
                moved_modules
                    .insert(module_name(&from.path).into(), module_name(&pair.path).into());
                (
                    Pair { old: from.old.clone(), ..pair.clone() },
                    (percent > 100).then_some(Rule::SameBehaviour),
                )
            }
            None => (pair.clone(), *exemption),
        });
    }
    paired.extend(gone.into_iter().map(|(pair, _)| (pair.clone(), None)));
    paired
}
