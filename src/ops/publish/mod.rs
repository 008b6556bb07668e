//! `publish` keeps a forge's pull requests in step with the landed work. It first brings back what
//! has happened there: merges, requests for changes, and closings. Then it pushes what the forge's
//! target still lacks, and opens or updates the pull requests.
//!
//! Each step can be repeated, so a run that was cut off is finished by the next.

mod hearing;
mod host;
mod outcome;
mod pieces;
mod sending;
mod text;

pub use outcome::{Heard, Outcome, Publication, RequestRow};

use super::{
    Context,
    merge::{
        self,
        merger::{Alone, Merger},
    },
    target::Standing,
};
use crate::{
    board::{
        ids::{Oid, listed},
        order::Registries,
        pull_requests::{self, Grouping, PullRequests},
        sharing,
    },
    forge::RequestState,
    process::lock::Lock,
    refuse,
};
use anyhow::Result;
use host::Host;
use pieces::Unpublished;

#[derive(Debug, Default)]
pub struct Request {
    pub remote: Option<String>,
    pub per: Option<Grouping>,
    /// Whether to push commits that belong to no task.
    pub other_commits: bool,
    /// Whether to stop after bringing back what has happened on the forge.
    pub only_fetch: bool,
}

pub fn publish(cx: &Context, request: &Request) -> Result<Publication> {
    cx.require_owner("publish")?;
    let _merging = Lock::take(&merge::lock_path(cx))?;
    let board = cx.store.board()?;
    let mut record = PullRequests::clone(&*pull_requests::of(&board)?);
    let mut host = Host::visit(cx, request.remote.as_deref(), &record)?;
    take_in(cx, &host, &record)?;
    let work = Unpublished::find(cx, &host.tip)?;
    hearing::hear(cx, &mut host, &mut record, &work)?;
    if !request.only_fetch {
        choose_grouping(&mut record, request.per)?;
        if !request.other_commits && sharing::of(&board)?.is_none() {
            refuse_other_commits(cx, &host, &record, &work)?;
        }
        // The hearing has reopened tasks, and the texts say so.
        let work = Unpublished::find(cx, &host.tip)?;
        sending::send(cx, &mut host, &mut record, &work)?;
    }
    let target = cx.target().follow()?;
    Ok(Publication { remote: host.remote, requests: host.rows, heard: host.heard, target })
}

/// Has the crew go on from the target as the forge has it.
fn take_in(cx: &Context, host: &Host, record: &PullRequests) -> Result<()> {
    let (repo, target) = (&cx.store.repo, cx.target().follow()?);
    let Some(landed) = &target.landed else {
        refuse!(Nothing, "no work has landed yet", "see what is under way: git artel status");
    };
    let is_accepted = |branch: &&String| {
        let request = host.requests.get(*branch);
        request.is_some_and(|it| it.state == RequestState::Merged && it.base == target.branch)
    };
    let accepted = record.branches.iter().filter(|(branch, _)| is_accepted(branch));
    let accepted = &Vec::from_iter(accepted.flat_map(|(_, it)| it.commits.clone()));
    let has_pulled = target.standing == Standing::Current
        && repo.contains(&host.tip, landed)?
        && repo.any_contains(&target.tip, &host.tip)?;
    let has_no_news = accepted.is_empty() && repo.contains(landed, &host.tip)?;
    if target.standing != Standing::Rewound && (has_pulled || has_no_news) {
        return Ok(());
    }
    let what = format!("the commits of {} on {}", target.branch, host.remote);
    Merger::new(cx, Registries::NotGranted)
        .land_alone(Alone::HostsTip { tip: &host.tip, accepted }, &what)
}

fn choose_grouping(record: &mut PullRequests, wish: Option<Grouping>) -> Result<()> {
    let open = listed(record.branches.values().filter_map(|it| it.number));
    let (old, new) = (record.per, wish.unwrap_or(record.per));
    if old != new && !open.is_empty() {
        refuse!(
            Refused,
            "the work is published per {old}, in pull request {open}, and would be there twice",
            "go on without --per; or close those, answer their items in `git artel owner`, and run this again"
        );
    }
    record.per = new;
    Ok(())
}

/// Refuses to push commits that are no task's, since they may be the owner's private ones. On a shared
/// board the remote has them already.
fn refuse_other_commits(
    cx: &Context,
    host: &Host,
    record: &PullRequests,
    work: &Unpublished,
) -> Result<()> {
    let is_out = |commit: &Oid| record.branches.values().any(|it| it.commits.contains(commit));
    let mut others = Vec::new();
    for commit in work.commits.iter().filter(|it| work.task_of(it).is_none() && !is_out(it)) {
        let message = cx.store.repo.commit(commit)?.message;
        others.push(format!("{} {}", commit.short(), message.lines().next().unwrap_or_default()));
    }
    if !others.is_empty() {
        let (others, remote) = (others.join("\n"), &host.remote);
        refuse!(
            Refused,
            "the landed work has commits that belong to no task, and that {remote} lacks:\n{others}",
            "nothing was pushed; to publish those too: git artel publish --other-commits"
        );
    }
    Ok(())
}
