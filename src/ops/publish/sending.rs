//! Pushes a branch for each piece of the unpublished work, and opens or updates its pull request.
//! The board records a commit before it is pushed, so `publish` can always tell its own commits on a
//! branch from someone else's, and overwrites only its own.

use super::{
    host::Host,
    outcome::Outcome,
    pieces::{Piece, Unpublished},
    text::{Description, describe},
};
use crate::{
    board::{
        ids::{Oid, listed, sha256},
        pull_requests::{Grouping, PullRequests, RecordPullRequests},
    },
    forge::{Proposal, RequestState},
    git::{history::Merge, network::LeasedUpdate, refs::branch_ref},
    ops::Context,
    refuse,
};
use anyhow::Result;

/// A piece as a branch.
struct Branch<'a> {
    piece: &'a Piece,
    /// The branch that its pull request is to be merged into.
    base: String,
    tip: Oid,
}

/// What a piece offers to those that are stacked on it.
#[derive(Clone)]
enum Support {
    Branch {
        name: String,
        tip: Oid,
    },
    /// Its branch cannot be brought up to date now.
    None,
}

pub fn send(
    cx: &Context,
    host: &mut Host,
    record: &mut PullRequests,
    work: &Unpublished,
) -> Result<()> {
    let pieces = work.pieces(cx, record)?;
    let (branches, held) = plan(cx, host, record, work, &pieces)?;
    for Branch { piece, tip, .. } in &branches {
        let published = record.branches.entry(piece.branch.clone()).or_default();
        published.tips =
            host.branches.get(&piece.branch).into_iter().chain([tip]).cloned().collect();
        published.tips.dedup();
    }
    cx.act(RecordPullRequests { record, what: "branches to push" })?;
    push(host, &branches)?;
    for Branch { piece, tip, .. } in &branches {
        let published = record.branches.entry(piece.branch.clone()).or_default();
        (published.tasks, published.commits) = (piece.tasks.clone(), piece.commits.clone());
        published.tips = vec![tip.clone()];
    }
    cx.act(RecordPullRequests { record, what: "branches pushed" })?;
    for branch in &branches {
        propose(cx, host, record, work, branch)?;
    }
    let is_used = |name: &String| {
        held.contains(name) || branches.iter().any(|branch| branch.piece.branch == *name)
    };
    for (name, published) in record.branches.clone().iter().filter(|(name, _)| !is_used(name)) {
        if let Some(request) = host.requests.get(name).filter(|it| it.state == RequestState::Open) {
            host.forge.close(request.number)?;
            host.report(name, &published.tasks, Outcome::Withdrawn);
        }
        // While the branch is there, its tips are kept to show that it is ours.
        match host.branches.get(name) {
            Some(tip) if !cx.store.repo.is_carried_by(tip, &host.tip)? => {
                record.branches.entry(name.clone()).or_default().number = None;
            }
            _ => drop(record.branches.remove(name)),
        }
    }
    cx.act(RecordPullRequests { record, what: "pull requests settled" })
}

/// The branches to bring up to date, and the names of those that must be left as they are.
fn plan<'a>(
    cx: &Context,
    host: &mut Host,
    record: &PullRequests,
    work: &Unpublished,
    pieces: &'a [Piece],
) -> Result<(Vec<Branch<'a>>, Vec<String>)> {
    let (repo, target) =
        (&cx.store.repo, Support::Branch { name: host.target.clone(), tip: host.tip.clone() });
    let (mut supports, mut branches, mut held) = (Vec::<Support>::new(), Vec::new(), Vec::new());
    for piece in pieces {
        let (name, support) =
            (&piece.branch, piece.below.map_or(&target, |it| &supports[it]).clone());
        let is_open = host.requests.get(name).is_none_or(|it| it.state == RequestState::Open);
        let (Support::Branch { name: base, tip: below }, true) = (&support, is_open) else {
            if is_open {
                host.report(name, &piece.tasks, Outcome::Waiting);
            }
            held.push(name.clone());
            supports.push(Support::None);
            continue;
        };
        let mut tip = match record.per {
            Grouping::Night => work.landed.clone(),
            Grouping::Task => replayed(cx, piece, below)?,
        };
        // A task that was undone leaves nothing to merge.
        if repo.commit(&tip)?.tree == repo.commit(below)?.tree {
            supports.push(support);
            continue;
        }
        if let Some(there) = host.branches.get(name) {
            let is_ours = record.branches.get(name).is_some_and(|it| it.tips.contains(there));
            if is_ours && is_as_good(cx, there, &tip, below)? {
                tip = there.clone();
            } else if !is_ours && !repo.is_carried_by(there, &work.landed)? {
                host.report(name, &piece.tasks, Outcome::Diverged);
                held.push(name.clone());
                supports.push(Support::None);
                continue;
            }
        }
        supports.push(Support::Branch { name: name.clone(), tip: tip.clone() });
        branches.push(Branch { piece, base: base.clone(), tip });
    }
    Ok((branches, held))
}

fn replayed(cx: &Context, piece: &Piece, below: &Oid) -> Result<Oid> {
    match cx.store.repo.replay(&piece.commits, below)?.map_err(listed) {
        Ok(mut copies) => Ok(copies.pop().unwrap_or(below.clone())),
        Err(files) => {
            let branch = &piece.branch;
            refuse!(
                Failed,
                "the commits for {branch} cannot be taken apart from the rest: they conflict in {files}",
                "nothing was pushed; publish the work as one: git artel publish --per night"
            )
        }
    }
}

/// Whether the branch at `there` proposes to `below` what `tip` would. It is then not pushed again,
/// which would void its approvals.
fn is_as_good(cx: &Context, there: &Oid, tip: &Oid, below: &Oid) -> Result<bool> {
    let (git, tree) = (cx.git(), cx.store.repo.commit(tip)?.tree);
    Ok(git.changes_since(there, below)?.len() == git.changes_since(tip, below)?.len()
        && matches!(git.merge(below, there)?, Merge::Tree(merged) if merged == tree))
}

fn push(host: &Host, branches: &[Branch]) -> Result<()> {
    let updates = branches.iter().map(|Branch { piece, tip, .. }| LeasedUpdate {
        name: branch_ref(&piece.branch),
        old: host.branches.get(&piece.branch),
        new: tip,
    });
    let updates = Vec::from_iter(updates.filter(|update| update.old != Some(update.new)));
    if !updates.is_empty()
        && let Err(failure) = host.network.replace_branches(&updates)?
    {
        let remote = &host.remote;
        refuse!(Unreachable, "cannot push to {remote}: {failure}", "mend that, and run this again");
    }
    Ok(())
}

fn propose(
    cx: &Context,
    host: &mut Host,
    record: &mut PullRequests,
    work: &Unpublished,
    Branch { piece, base, tip }: &Branch,
) -> Result<()> {
    let name = &piece.branch;
    let below = host.requests.get(base).map(|request| request.url.as_str());
    let Description { title, text } = &describe(cx, work, piece, below)?;
    let published = record.branches.entry(name.clone()).or_default();
    let digest = sha256(format!("{title}\n{text}"));
    let known = host.requests.get(name).cloned();
    let (request, outcome) = match known
        .map_or_else(|| host.forge.find_open(name), |it| Ok(Some(it)))?
    {
        None => (host.forge.open(&Proposal { branch: name, base, title, text })?, Outcome::Opened),
        Some(request) => {
            if request.base != *base {
                host.forge.set_base(request.number, base)?;
            }
            // What the owner has edited stays, until there is something new to say.
            if published.text != digest {
                host.forge.set_text(request.number, title, text)?;
            }
            let is_same = (&request.base, &published.text, host.branches.get(name))
                == (base, &digest, Some(tip));
            (request, if is_same { Outcome::Unchanged } else { Outcome::Updated })
        }
    };
    (published.number, published.text) = (Some(request.number), digest);
    cx.act(RecordPullRequests {
        record,
        what: &format!("pull request {} {outcome}", request.number),
    })?;
    host.requests.insert(name.clone(), request);
    host.report(name, &piece.tasks, outcome);
    Ok(())
}
