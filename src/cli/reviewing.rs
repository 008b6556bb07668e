//! The owner's verbs for the morning: `diff` reads a task's change, `undo` reverts it, and `publish`
//! takes the landed work to the team.

use super::{
    call::Call,
    help::{Example, Group},
    input::{Reason, one_of},
    verb::Verb,
};
use crate::{
    board::{ids::TaskId, pull_requests::Grouping},
    ops::{diff, publish, undo},
    view::{Format, Reply},
};
use anyhow::Result;

/// Show a task's change, through git's pager
///
/// It shows what was submitted or has landed, or else the commits that the task has so far.
#[derive(Debug, clap::Args)]
pub struct Diff {
    /// The task
    id: TaskId,
    /// Show only how much each file has changed
    #[arg(long)]
    stat: bool,
    /// Print each line with its status, such as guarded or waived, as --json does
    #[arg(long, conflicts_with_all = ["stat", "paths"])]
    lines: bool,
    /// Show only these files in the pager
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
}

impl Verb for Diff {
    const GROUP: Group = Group::Reader;
    const EXAMPLES: &[Example] = &[
        ("Read the change of task 12", "git artel diff 12"),
        ("See which of its lines the tests guard", "git artel diff 12 --lines"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        if self.lines || call.format == Format::Json {
            return call.read(|cx| diff::marked(cx, self.id));
        }
        let options: &[&str] = if self.stat { &["--stat"] } else { &[] };
        call.read(|cx| diff::page(cx, self.id, options, &self.paths))
    }
}

/// Revert a task that has landed, and park it (owner)
///
/// The revert lands at once if the tests pass on it. After a conflict or a red run, nothing has
/// changed. Only your `git artel edit ID` opens the task again.
#[derive(Debug, clap::Args)]
pub struct Undo {
    /// The task
    id: TaskId,
    #[command(flatten)]
    reason: Reason,
}

impl Verb for Undo {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] =
        &[("Take task 12 off the target", "git artel undo 12 --reason 'We sell no gift cards'")];

    fn run(&self, call: &Call) -> Result<Reply> {
        let reason = self.reason.read(call)?;
        call.with(|cx| {
            let _shown = call.busy_with("the revert and its tests");
            undo::undo(cx, self.id, &reason)
        })
    }
}

/// Open or update pull requests for the landed work, and bring back their reviews (owner)
///
/// It works with GitHub, GitLab and Gitea, through the logins of gh, glab and tea. Work that was
/// merged there is recognised, and the crew goes on from that target. A request for changes by
/// someone with write access becomes rework. Running it again opens nothing twice.
#[derive(Debug, clap::Args)]
pub struct Publish {
    /// The remote [default: the board's, else the only one, else origin]
    remote: Option<String>,
    /// One pull request for all, or one for each task, stacked by dependency [default: as last
    /// time, else night]
    #[arg(long, value_name = "WHAT", ignore_case = true, value_parser = one_of::<Grouping>())]
    per: Option<Grouping>,
    /// Also push landed commits that belong to no task, such as your own
    #[arg(long)]
    other_commits: bool,
    /// Only bring back merges and reviews, and push no branch
    #[arg(long, conflicts_with_all = ["per", "other_commits"])]
    fetch: bool,
}

impl Verb for Publish {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[
        ("Open one pull request for the night's work", "git artel publish"),
        ("Open one for each task", "git artel publish --per task"),
        ("Before the next night, bring back merges and reviews", "git artel publish --fetch"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let request = publish::Request {
            remote: self.remote.clone(),
            per: self.per,
            other_commits: self.other_commits,
            only_fetch: self.fetch,
        };
        call.with(|cx| {
            let _shown = call.busy_with("the pull requests");
            publish::publish(cx, &request)
        })
    }
}
