//! The observer's verbs (`verify`, `waive`, `reject`), and the verbs that land verified work on the
//! target branch (`merge`, `retarget`).

use super::{
    call::Call,
    help::{Example, Group, Listing},
    input::{Breaks, Reason},
    job::JobOptions,
    verb::Verb,
};
use crate::{
    board::{
        ids::{BreakId, TaskId},
        order::Registries,
    },
    ops::{
        job_inputs::JobKind,
        judge, merge, observe, replay,
        retarget::{UnseenWork, retarget},
        verify,
    },
    view::Reply,
};
use anyhow::Result;

/// Break a submitted change to see whether its tests notice (observer)
///
/// The task is verified when each changed line is guarded by a test, exempt or waived. If
/// verify_budget runs out first, the next run continues from there. If the task already has a
/// verdict, the breaks that you give are added to it, and nothing else is run.
#[derive(Debug, clap::Args)]
pub struct Verify {
    /// The task [default: the next that waits]
    id: Option<TaskId>,
    #[command(flatten)]
    breaks: Breaks,
    /// Take back a break that you supplied; the beginning of its id is enough
    #[arg(long, value_name = "BREAK_ID", requires = "id", conflicts_with_all = ["looping", "replay"])]
    withdraw: Vec<String>,
    /// How many breaks are tried at once, within check_slots [default: up to one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// Run the whole check for each break, with no warm runner and no earlier outcomes
    #[arg(long, conflicts_with = "looping")]
    cold: bool,
    /// Verify each submission as it comes and send survivors back as rework, until interrupted
    #[arg(long = "loop", conflicts_with_all = ["id", "patches", "replace", "timeout"])]
    looping: bool,
    /// Repeat the verification in this commit's notes and compare the results; no verdict changes
    #[arg(long, value_name = "COMMIT", conflicts_with_all = ["id", "patches", "replace", "looping"])]
    replay: Option<String>,
    #[command(flatten)]
    job: JobOptions,
}

impl Verb for Verify {
    const GROUP: Group = Group::Observer;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("Verify the next submission", "git artel verify"),
        (
            "Add a break of your own to task 12",
            "git artel verify 12 --replace src/lib.rs 'total >= 50' 'total >= 60'",
        ),
        ("Verify each submission as it comes, with no agent", "git artel verify --loop"),
    ];

    fn may_be_served(&self) -> bool {
        !self.looping
    }

    fn run(&self, call: &Call) -> Result<Reply> {
        let jobs = self.jobs.map(usize::from);
        if let Some(commit) = &self.replay {
            return call.with(|cx| {
                let kind = || replay::replay(cx, commit, jobs, &call.progress());
                self.job.wait_for(call, cx, (JobKind::Replay(commit), self), kind)
            });
        }
        call.with(|cx| match self.looping {
            true => match observe::observe(cx, jobs, &|_| {}, &|result| {
                Reply::of(result).print(call.format).emit()
            })? {},
            false => {
                let breaks = self.breaks.read(call, cx.store.repo.work_dir())?;
                let withdrawn = match self.id.filter(|_| !self.withdraw.is_empty()) {
                    Some(id) => judge::supplied_break_ids(cx, id, &break_ids(&self.withdraw))?,
                    None => Vec::new(),
                };
                let request = verify::Request {
                    id: self.id,
                    breaks,
                    withdrawn,
                    jobs,
                    is_cold: self.cold,
                    is_loop: false,
                };
                self.job.wait_for(call, cx, (JobKind::Verify(self.id), (self, &request)), || {
                    verify::verify(cx, &request, &call.progress())
                })
            }
        })
    }
}

fn break_ids(words: &[String]) -> Vec<BreakId> {
    words.iter().map(|id| BreakId(id.to_lowercase())).collect()
}

/// Accept survivors or unexamined lines, with a reason (observer)
///
/// Waiving the last finding can make the task verified.
#[derive(Debug, clap::Args)]
pub struct Waive {
    /// The task
    id: TaskId,
    /// The ids of the findings, as verify printed them; the beginning of one is enough
    #[arg(value_name = "BREAK_ID", required = true)]
    breaks: Vec<String>,
    #[command(flatten)]
    reason: Reason,
}

impl Verb for Waive {
    const GROUP: Group = Group::Observer;
    const EXAMPLES: &[Example] = &[(
        "Accept a survivor of task 12, by the id that verify printed",
        "git artel waive 12 ff61c41a --reason 'It changes only a log message'",
    )];

    fn run(&self, call: &Call) -> Result<Reply> {
        let breaks = break_ids(&self.breaks);
        call.with(|cx| judge::waive(cx, self.id, &breaks, &self.reason.read(call)?))
    }
}

/// Send a submission back to its holder, with its survivors (observer)
///
/// The owner may do this at any time before the task lands, also when it is verified.
#[derive(Debug, clap::Args)]
pub struct Reject {
    /// The task
    id: TaskId,
    #[command(flatten)]
    reason: Reason,
}

impl Verb for Reject {
    const GROUP: Group = Group::Observer;
    const EXAMPLES: &[Example] =
        &[("Send task 12 back", "git artel reject 12 --reason 'Test an order of exactly 50'")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| judge::reject(cx, self.id, &self.reason.read(call)?))
    }
}

/// Test verified tasks and land them on the target branch (coordinator)
///
/// With no id, all verified tasks are tested together. If that fails, they are split to find the
/// task at fault.
#[derive(Debug, clap::Args)]
pub struct Merge {
    /// The task [default: all that are verified]
    id: Option<TaskId>,
    /// Approve the task's changes to registry files; with no id, land your own commit to them
    #[arg(long)]
    registries: bool,
    #[command(flatten)]
    job: JobOptions,
}

impl Verb for Merge {
    const GROUP: Group = Group::Coordinator;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("Land every verified task", "git artel merge"),
        ("Land only task 12", "git artel merge 12"),
    ];

    fn may_be_served(&self) -> bool {
        true
    }

    fn run(&self, call: &Call) -> Result<Reply> {
        let registries = if self.registries { Registries::Granted } else { Registries::NotGranted };
        let kind = match self.id {
            None if self.registries => JobKind::MergeRegistries,
            id => JobKind::Merge(id),
        };
        call.with(|cx| {
            self.job.wait_for(call, cx, (kind, self), || {
                let _shown = call.busy_with("the merge and its tests");
                merge::merge(cx, self.id, registries)
            })
        })
    }
}

/// Accept a target branch that was rewound, or choose another (owner)
///
/// Merged work that never reached the target branch is carried over to it, if the tests pass on the
/// result.
#[derive(Debug, clap::Args)]
pub struct Retarget {
    /// The new target [default: the same branch]
    branch: Option<String>,
    /// Give up the merged work that never reached the target, instead of carrying it over
    #[arg(long)]
    drop: bool,
}

impl Verb for Retarget {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[
        ("Accept the target branch as it is now", "git artel retarget"),
        ("Merge into another branch from now on", "git artel retarget develop"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let unseen = if self.drop { UnseenWork::Drop } else { UnseenWork::Carry };
        call.with(|cx| retarget(cx, self.branch.as_deref(), unseen))
    }
}
