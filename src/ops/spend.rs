//! Gathers what the crew's models have cost, and holds that against the budget of `up`.
//!
//! Each run is recorded on a session's ref. The budget, and the time from which it counts, are a file
//! of this clone, which outlasts `down`.

use super::{
    Context,
    ring::alarm::notify_once,
    up::{current_run::CurrentRun, state},
};
use crate::{
    board::{
        Board,
        ids::{Name, TaskId},
    },
    night::LONGEST_NIGHT,
    process::file::{read_if_there, replace},
    ring::{
        budget::{Budget, Halt},
        spend::{AgentRun, Total, runs_since},
    },
};
use anyhow::{Context as _, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::PathBuf};

/// The count of one night's spend, which `up` begins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Count {
    pub since: Timestamp,
    pub budget: Budget,
    /// When the owner last chose the agents or the budget.
    pub trusted_since: Timestamp,
}

impl Count {
    pub fn read(cx: &Context) -> Result<Option<Count>> {
        let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes);
        let count = read_if_there(&file(cx))?.map(parse).transpose();
        count.with_context(|| {
            format!("{} is damaged; delete it, and give the budget again", file(cx).display())
        })
    }

    pub fn write(&self, cx: &Context) -> Result<()> {
        replace(&file(cx), serde_json::to_vec(self)?)?;
        cx.store.changes().announce();
        Ok(())
    }
}

fn file(cx: &Context) -> PathBuf {
    state::folder(cx).join("budget.json")
}

/// The spend of a period.
#[derive(Debug, Default, Serialize)]
pub struct Spend {
    pub since: Timestamp,
    #[serde(flatten)]
    pub total: Total,
    pub budget: Option<Budget>,
    /// The costliest first, as are the sessions.
    pub tasks: Vec<TaskSpend>,
    pub sessions: Vec<SessionSpend>,
}

#[derive(Debug, Serialize)]
pub struct TaskSpend {
    pub task: TaskId,
    #[serde(flatten)]
    pub total: Total,
}

#[derive(Debug, Serialize)]
pub struct SessionSpend {
    pub session: Name,
    #[serde(flatten)]
    pub total: Total,
}

/// Whether a further run may start.
pub enum Allowance {
    /// What is left of the budget.
    Left(Budget),
    Halted(Halt),
}

/// Which runs to count, of those that are not recorded yet.
#[derive(Clone, Copy, PartialEq)]
enum Unrecorded {
    OfKilledKeepers,
    /// Also what the runs under way have used so far. That reads their logs, and so is slower.
    All,
}

impl Spend {
    /// The spend of the present count, or of the last night's length where `up` has begun none.
    pub fn tonight(cx: &Context, board: &Board) -> Result<Spend> {
        let night_began = cx.store.clock.now().checked_sub(LONGEST_NIGHT)?;
        Spend::since(cx, board, Count::read(cx)?.map_or(night_began, |count| count.since))
    }

    pub fn since(cx: &Context, board: &Board, since: Timestamp) -> Result<Spend> {
        let runs = runs(cx, board, since, Unrecorded::OfKilledKeepers)?;
        let tasks = totals_by(&runs, |run| run.task).map(|(task, total)| TaskSpend { task, total });
        let sessions = totals_by(&runs, |run| Some(run.session.clone()));
        Ok(Spend {
            since,
            total: Total::of(runs.iter().map(|run| run.usage)),
            budget: Count::read(cx)?.map(|count| count.budget).filter(|budget| budget.is_set()),
            tasks: tasks.collect(),
            sessions: sessions.map(|(session, total)| SessionSpend { session, total }).collect(),
        })
    }
}

/// Why no model starts, if the budget is the cause.
pub fn halt(cx: &Context, board: &Board) -> Result<Option<Halt>> {
    Ok(match allowance_by(cx, board, Unrecorded::OfKilledKeepers)? {
        Allowance::Halted(halt) => Some(halt),
        Allowance::Left(_) => None,
    })
}

/// Ask this just before a run starts. The first caller to meet a halt tells the owner.
pub fn allowance(cx: &Context) -> Result<Allowance> {
    let allowance = allowance_by(cx, &cx.store.board()?, Unrecorded::All)?;
    if let Allowance::Halted(halt) = &allowance {
        let text = format!("{halt}. To go on: {}", halt.remedy());
        notify_once(cx, &format!("{:?}", Count::read(cx)?), "budget", &cx.me, &text)?;
    }
    Ok(allowance)
}

fn allowance_by(cx: &Context, board: &Board, unrecorded: Unrecorded) -> Result<Allowance> {
    let count = Count::read(cx)?.filter(|count| count.budget.is_set());
    let Some(Count { since, budget, trusted_since }) = count else {
        return Ok(Allowance::Left(Budget::default()));
    };
    let runs = runs(cx, board, since, unrecorded)?;
    let left = budget.minus(Total::of(runs.iter().map(|run| run.usage)).usage);
    Ok(budget.halt(&runs, trusted_since).map_or(Allowance::Left(left), Allowance::Halted))
}

/// The runs that ended at `since` or later, oldest first.
fn runs(
    cx: &Context,
    board: &Board,
    since: Timestamp,
    unrecorded: Unrecorded,
) -> Result<Vec<AgentRun>> {
    let (crew, owner, mut runs) = (board.crew()?, Name::owner(), Vec::new());
    let members = crew.members.iter().map(|member| &member.name);
    let former = crew.former.iter().filter(|name| crew.member(name).is_none());
    for name in members.chain(former).chain([&owner]) {
        // A run is recorded before its file goes. So reading in this order misses none.
        let open = match CurrentRun::last_of(cx, name)? {
            Some(run) if unrecorded == Unrecorded::All || !run.is_under_way(cx)? => {
                Some(run.spent(cx)?)
            }
            _ => None,
        };
        let recorded = runs_since(&cx.store.sessions().records(name)?, since)?;
        runs.extend(
            open.filter(|it| it.ended >= since && !recorded.iter().any(|run| run.is_same_as(it))),
        );
        runs.extend(recorded);
    }
    runs.sort_by_key(|run| run.ended);
    Ok(runs)
}

fn totals_by<K: Ord, F: Fn(&AgentRun) -> Option<K>>(
    runs: &[AgentRun],
    key: F,
) -> impl Iterator<Item = (K, Total)> + use<K, F> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    for run in runs {
        key(run).into_iter().for_each(|key| groups.entry(key).or_default().push(run.usage));
    }
    let mut totals = Vec::from_iter(groups.into_iter().map(|(key, runs)| (key, Total::of(runs))));
    totals.sort_by_key(|(_, total)| std::cmp::Reverse((total.usage.cost_usd, total.tokens)));
    totals.into_iter()
}
