//! Words what the models have cost, for `status`, `watch`, `up`, the report and its page.

use super::report::{counted, day_and_time};
use crate::{ops::spend::Spend, ring::spend::Total};

/// The whole of a period's spend in a line. `None` if no model ran, and there is no budget.
pub(super) fn spend_line(spend: &Spend) -> Option<String> {
    let budget = spend.budget.map(|budget| format!("; the budget is {budget}"));
    (spend.total.runs > 0 || budget.is_some()).then(|| {
        let (total, since) = (in_runs(&spend.total), day_and_time(spend.since));
        format!("spend: {total} since {since}{}", budget.unwrap_or_default())
    })
}

pub(super) fn in_runs(total: &Total) -> String {
    match total.runs {
        0 => "nothing".into(),
        runs => format!("{total} in {}", counted(runs, "run")),
    }
}

/// A line for each session and then for each task, the costliest first.
pub(super) fn shares(spend: &Spend) -> Vec<String> {
    let sessions = spend.sessions.iter().map(|it| (it.session.to_string(), &it.total));
    let tasks = spend.tasks.iter().map(|it| (format!("task {}", it.task), &it.total));
    sessions.chain(tasks).map(|(name, total)| format!("{name}: {}", in_runs(total))).collect()
}
