//! Verbs that judge and land work.

use super::{
    Call, Run,
    input::{Breaks, Reason},
    job::Patience,
};
use crate::{
    board::ids::{BreakId, TaskId},
    ops::{
        basis::Work,
        judge, merge, observe, replay,
        retarget::{Unseen, retarget},
        verify,
    },
    view::Reply,
};
use anyhow::Result;

/// Rerun a submission's tests, break the change, and see them go red (observer)
///
/// The task is verified when each changed line is guarded by a test, exempt or waived. If the budget
/// ends first, a further run goes on from there. On a task that has a verdict, breaks that you give
/// are added to it, and nothing else is run.
#[derive(Debug, clap::Args)]
pub struct Verify {
    /// The task [default: the next that waits]
    id: Option<TaskId>,
    #[command(flatten)]
    breaks: Breaks,
    /// Take back a break that you supplied
    #[arg(long, value_name = "BREAK_ID", requires = "id", conflicts_with_all = ["looping", "replay"])]
    withdraw: Vec<String>,
    /// How many labs work at once, within check_slots [default: up to one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// Run the whole check for each break, with no warm runner and no earlier outcomes
    #[arg(long, conflicts_with = "looping")]
    cold: bool,
    /// Verify each submission as it comes and send survivors back as rework, until interrupted
    #[arg(long = "loop", conflicts_with_all = ["id", "patches", "replace", "timeout"])]
    looping: bool,
    /// Repeat the experiment in this commit's notes and compare; no verdict changes
    #[arg(long, value_name = "COMMIT", conflicts_with_all = ["id", "patches", "replace", "looping"])]
    replay: Option<String>,
    #[command(flatten)]
    patience: Patience,
}

impl Run for Verify {
    fn run(&self, call: &Call) -> Result<Reply> {
        let jobs = self.jobs.map(usize::from);
        if let Some(commit) = &self.replay {
            return call.with(|cx| {
                let work = || replay::replay(cx, commit, jobs, &call.progress());
                self.patience.wait_for(call, cx, (Work::Replay(commit), self), work)
            });
        }
        call.with(|cx| match self.looping {
            true => match observe::observe(cx, jobs, &|_| {}, &|result| {
                Reply::of(result).print(call.format).emit()
            })? {},
            false => {
                let breaks = self.breaks.read(call, cx.store.repo.work_dir())?;
                let withdrawn = break_ids(&self.withdraw);
                let request =
                    verify::Request { id: self.id, breaks, withdrawn, jobs, is_cold: self.cold };
                self.patience.wait_for(call, cx, (Work::Verify(self.id), (self, &request)), || {
                    verify::verify(cx, &request, &call.progress())
                })
            }
        })
    }
}

fn break_ids(words: &[String]) -> Vec<BreakId> {
    words.iter().map(|id| BreakId(id.to_lowercase())).collect()
}

/// Accept survivors or unexamined lines with a reason; this can complete the verdict (observer)
#[derive(Debug, clap::Args)]
pub struct Waive {
    /// The task
    id: TaskId,
    /// The ids of the findings, as verify printed them
    #[arg(value_name = "BREAK_ID", required = true)]
    breaks: Vec<String>,
    #[command(flatten)]
    reason: Reason,
}

impl Run for Waive {
    fn run(&self, call: &Call) -> Result<Reply> {
        let breaks = break_ids(&self.breaks);
        call.with(|cx| judge::waive(cx, self.id, &breaks, &self.reason.read(call)?))
    }
}

/// Send a submission back to its holder, with its survivors (observer)
#[derive(Debug, clap::Args)]
pub struct Reject {
    /// The task
    id: TaskId,
    #[command(flatten)]
    reason: Reason,
}

impl Run for Reject {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| judge::reject(cx, self.id, &self.reason.read(call)?))
    }
}

/// Land verified work on the target, behind a green gate (coordinator)
///
/// With no id, all verified tasks share one run of the gate, and are split if it is red.
#[derive(Debug, clap::Args)]
pub struct Merge {
    /// The task [default: all that are verified]
    id: Option<TaskId>,
    /// Grant the task's changes to registry files; with no id, land your own commit to them
    #[arg(long)]
    registries: bool,
    #[command(flatten)]
    patience: Patience,
}

impl Run for Merge {
    fn run(&self, call: &Call) -> Result<Reply> {
        let work = match self.id {
            None if self.registries => Work::MergeRegistries,
            id => Work::Merge(id),
        };
        call.with(|cx| {
            self.patience
                .wait_for(call, cx, (work, self), || merge::merge(cx, self.id, self.registries))
        })
    }
}

/// Accept a rewound target as it is, or name another (owner)
///
/// Landed work that the target never held is carried over to it, once the gate is green on the result.
#[derive(Debug, clap::Args)]
pub struct Retarget {
    /// The new target [default: the same branch]
    branch: Option<String>,
    /// Give up the landed work that the target never held, in place of carrying it over
    #[arg(long)]
    drop: bool,
}

impl Run for Retarget {
    fn run(&self, call: &Call) -> Result<Reply> {
        let unseen = if self.drop { Unseen::Drop } else { Unseen::Carry };
        call.with(|cx| retarget(cx, self.branch.as_deref(), unseen))
    }
}
