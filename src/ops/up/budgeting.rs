//! Decides, for one `up`, which budget holds and whether the count of spend begins anew. A restart must
//! not reset it, and a new night must.

use super::agents::{Agents, clients};
use crate::{
    harness::launch::{Agent, reports_cost},
    night::LONGEST_NIGHT,
    ops::{Context, spend::Count},
    refuse,
    ring::budget::Budget,
};
use anyhow::Result;
use jiff::Timestamp;

/// What an `up` has to go by.
pub(super) struct Start {
    pub now: Timestamp,
    /// The budget that was given. It is unset for `--no-budget`.
    pub given: Option<Budget>,
    /// Whether the owner has chosen the agents anew, and does not just resume the crew.
    pub has_new_options: bool,
    pub is_crew_running: bool,
    /// When the board's goal was set.
    pub goal_at: Option<Timestamp>,
}

impl Start {
    pub fn count_after(&self, earlier: Option<Count>) -> Count {
        let Start { now, given, .. } = *self;
        let fresh = |budget| Count { since: now, budget, trusted_since: now };
        let Some(earlier) = earlier else { return fresh(given.unwrap_or_default()) };
        let is_deliberate = self.has_new_options || given.is_some();
        let is_new_night = !self.is_crew_running
            && (self.goal_at > Some(earlier.since)
                || (is_deliberate && now.duration_since(earlier.since) >= LONGEST_NIGHT));
        let budget = given.unwrap_or(earlier.budget);
        match (is_new_night, is_deliberate) {
            (true, _) if self.has_new_options => fresh(given.unwrap_or_default()),
            (true, _) => fresh(budget),
            (false, true) => Count { since: earlier.since, ..fresh(budget) },
            (false, false) => earlier,
        }
    }
}

/// Refuses a budget in dollars if a client that would run gives no cost.
pub(super) fn require_countable(cx: &Context, budget: Budget, agents: &Agents) -> Result<()> {
    let launched = cx.command("artel.launch").and_then(|it| Agent::of_setting(&it).client());
    let users = clients(agents).into_iter().map(|client| (client, ""));
    let mut users = users.chain(launched.map(|client| (client, ", which artel.launch names,")));
    if let (Some(usd), Some((client, place))) = (budget.usd, users.find(|it| !reports_cost(it.0))) {
        refuse!(
            Usage,
            "{client}{place} reports tokens but no cost, so a budget of {usd} could not be kept",
            "give --budget-tokens N instead, or --no-budget"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hour(hour: i64) -> Timestamp {
        Timestamp::from_second(hour * 3600).unwrap()
    }

    /// The start of the count and its limit, after an `up` that follows one with 5 tokens at hour 10.
    fn after(at: i64, change: impl FnOnce(&mut Start)) -> (i64, Option<u64>) {
        let earlier = Count { since: hour(10), budget: tokens(5), trusted_since: hour(10) };
        let mut start = Start {
            now: hour(at),
            given: None,
            has_new_options: false,
            is_crew_running: false,
            goal_at: Some(hour(10)),
        };
        change(&mut start);
        let count = start.count_after(Some(earlier));
        (count.since.as_second() / 3600, count.budget.tokens)
    }

    fn tokens(count: u64) -> Budget {
        Budget { usd: None, tokens: Some(count) }
    }

    #[test]
    fn a_restart_keeps_the_count_and_the_budget() {
        assert_eq!(after(11, |_| ()), (10, Some(5)));
        assert_eq!(after(99, |_| ()), (10, Some(5)));
        assert_eq!(after(25, |it| it.has_new_options = true), (10, Some(5)));
        assert_eq!(after(25, |it| it.given = Some(tokens(9))), (10, Some(9)));
        assert_eq!(after(11, |it| it.given = Some(Budget::default())), (10, None));
        assert_eq!(
            after(99, |it| (it.given, it.is_crew_running) = (Some(tokens(9)), true)),
            (10, Some(9))
        );
    }

    #[test]
    fn a_new_night_or_a_new_goal_begins_a_new_count() {
        assert_eq!(after(26, |it| it.given = Some(tokens(9))), (26, Some(9)));
        assert_eq!(after(26, |it| it.has_new_options = true), (26, None));
        assert_eq!(after(12, |it| it.goal_at = Some(hour(11))), (12, Some(5)));
    }
}
