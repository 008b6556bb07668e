//! The gate in a clone. When git is about to move the target branch, its hook calls [`judge`],
//! which works out what the move would bring in and applies the rule in `board::gate`. [`allow`]
//! records the owner's exceptions.
//!
//! Three words are kept apart here:
//!
//! - An *allowed* commit is one for which the owner has recorded an exception.
//! - The *trusted* commits are the tips whose history needs no judging: the target's tip, earlier
//!   tips that the gate approved, the landed tip and the allowed commits.
//! - An *accepted* commit is a trusted one or an ancestor of one.

pub mod fsck;
pub mod hooks;
pub mod reinstall;
pub mod server;
pub(super) mod unlanded;

use super::Context;
use crate::{
    board::{
        Board,
        gate::{Allow, Allowance, Arrival, Move, Policy, admit, allowances},
        ids::Oid,
        opinions::objections,
        refusal::{Kind, Refusal},
        sharing::Offer,
    },
    git::refs::branch_ref,
    refuse,
    store::Store,
};
use anyhow::Result;
use hooks::{approved_tips, record_target_name, remember_approved};
use serde::Serialize;
use unlanded::Unlanded;

/// What git is about to do to a branch.
pub enum Attempt {
    /// Set the branch to this commit, or delete it if the id is zeros. The index and the worktree
    /// may have changed already.
    Update(Oid),
    /// Merge these commits into the branch. Nothing has changed yet.
    Merge(Vec<Oid>),
}

/// The gate's approval, which prints nothing.
#[derive(Debug, Serialize)]
pub struct Passed {}

/// Decides whether git may do `attempt` to the ref `name`. Git holds ref locks while the hook runs,
/// so this must not move any ref.
pub fn judge(cx: &Context, name: &str, attempt: &Attempt) -> Result<Passed> {
    decide(cx, name, attempt).map(|()| Passed {}).map_err(|error| {
        let Refusal { kind, mut message, mut hint } = Refusal::of(&error);
        if kind != Kind::Refused {
            message = format!("the gate cannot judge this, and keeps {name} closed: {message}");
            hint = "see what is wrong with `git artel fsck`; the owner can take the gate away with `git artel hooks uninstall`".into();
        } else if cx.store.remote().link().is_ok_and(|link| link.is_some()) {
            hint += "\nif it has landed in another clone, first run: git artel sync";
        }
        if matches!(attempt, Attempt::Update(new) if !new.is_zero()) {
            hint += &format!("\nthe branch has not moved, but git may have staged files: {}", staged_files_hint(cx));
        }
        kind.because(message, hint)
    })
}

/// Advice on the files that a refused git command has left staged. The owner's edits may be among
/// them, so no step discards any. It avoids `git switch`, which refuses to run during a merge or a
/// cherry-pick.
fn staged_files_hint(cx: &Context) -> &'static str {
    match cx.me.is_owner() {
        true => {
            "set them aside with `git checkout -b NAME && git commit -m WIP && git checkout -` (in a rebase: `git branch NAME && git rebase --abort`)"
        }
        false => {
            "they may be the owner's, so leave them; if they are outside your own tree, say so: git artel escalate TEXT"
        }
    }
}

fn decide(cx: &Context, name: &str, attempt: &Attempt) -> Result<()> {
    let board = cx.store.board()?;
    let config = board.config()?;
    if branch_ref(&config.target) != name {
        return record_target_name(cx, &config.target);
    }
    // Read the old tip here, since the one that git passes to a hook is often zeros.
    let old = cx.store.repo.tip(name)?;
    let admit = |change| admit(&board, &cx.me, &change, Policy::of(&config));
    let traced = |new| {
        describe_move(
            &cx.store,
            &board,
            old.as_ref(),
            new,
            approved_tips(cx),
            |commits, trusted| {
                let is_accepted =
                    |commit: &Oid| Ok(cx.git().commits_since([commit], trusted)?.is_empty());
                Unlanded::find(cx, &board, trusted)?.trace(commits, &is_accepted)
            },
        )
    };
    match attempt {
        Attempt::Update(new) if new.is_zero() => admit(Move::Delete),
        Attempt::Update(new) => {
            let change = traced(new)?;
            let rewinds = matches!(change, Move::To { rewinds: true, .. });
            admit(change)?;
            if rewinds {
                // Record the tips that are being removed. Failing to must not block the owner's
                // move.
                cx.target().status(&board).and_then(|target| cx.target().remember(&target)).ok();
            }
            remember_approved(cx, new)
        }
        Attempt::Merge(heads) => heads.iter().try_for_each(|head| {
            if old.as_ref().map_or(Ok(false), |old| cx.git().contains(old, head))? {
                return Ok(());
            }
            admit(match traced(head)? {
                Move::To { tip, arrivals, .. } => Move::To { tip, rewinds: false, arrivals },
                change => change,
            })
        }),
    }
}

/// Describes a move of the target from `old` to `new`. `trace` finds out whose work the arriving
/// commits are. It is given those commits, and the trusted ones: the `approved` tips, `old`, the
/// landed tip and the allowed commits.
fn describe_move(
    store: &Store,
    board: &Board,
    old: Option<&Oid>,
    new: &Oid,
    approved: Vec<Oid>,
    trace: impl FnOnce(Vec<Oid>, &[Oid]) -> Result<Vec<Arrival>>,
) -> Result<Move> {
    let git = store.repo.git();
    let landed = board.ledger()?.landed.clone().filter(|tip| store.repo.commit(tip).is_ok());
    let rewinds = !old.map_or(Ok(true), |old| git.contains(new, old))?;
    if !rewinds && landed.as_ref().map_or(Ok(false), |landed| git.contains(landed, new))? {
        return Ok(Move::CatchUp);
    }
    let mut trusted = approved;
    trusted.extend(old.cloned().into_iter().chain(landed).chain(allowed_commits(store, board)?));
    let mut commits = git.commits_since([new], &trusted)?;
    drop_allowed_trees(store, board, &mut commits)?;
    Ok(Move::To { tip: new.clone(), rewinds, arrivals: trace(commits, &trusted)? })
}

/// The commits that the owner has allowed, as far as this repository has them.
fn allowed_commits(store: &Store, board: &Board) -> Result<Vec<Oid>> {
    let allowances = allowances(board)?;
    let commits = allowances.iter().map(|allowed| allowed.commit.clone());
    Ok(commits.filter(|commit| store.repo.commit(commit).is_ok()).collect())
}

/// Removes from `commits` those that have the same tree as an allowed commit.
fn drop_allowed_trees(store: &Store, board: &Board, commits: &mut Vec<Oid>) -> Result<()> {
    let allowances = allowances(board)?;
    let is_allowed = |tree: Oid| allowances.iter().any(|allowed| allowed.tree == tree);
    if !allowances.is_empty() {
        commits.retain(|id| !store.repo.commit(id).is_ok_and(|commit| is_allowed(commit.tree)));
    }
    Ok(())
}

/// Records that a commit and its ancestors may reach the target without verification.
pub fn allow(cx: &Context, revision: &str, reason: &str) -> Result<Allowance> {
    let commit = cx.git().commit(revision)?;
    let tree = cx.store.repo.commit(&commit)?.tree;
    cx.preview(Allow { commit: &commit, tree: &tree, reason, offer: None })?;
    for (card, slug) in objections(&cx.store.board()?)? {
        let (id, repo) = (card.id, &cx.store.repo);
        if card.work.is_some_and(|it| repo.contains(&commit, &it.commit).unwrap_or(false)) {
            refuse!(
                Refused,
                "this holds the work of task {id}, which the second opinion {slug} turned down",
                "to take it with the risk on the record: git artel discuss decide {slug} FILE --accept-risk"
            );
        }
    }
    // Pin the commit, since one that the gate refused may be on no branch.
    cx.store.pins().publish(&cx.me, &commit)?;
    let (git, target) = (cx.git(), cx.target().status(&cx.store.board()?)?);
    let is_on_target = target.tip.as_ref().map_or(Ok(false), |tip| git.contains(tip, &commit))?;
    let is_in_base = target.base().map_or(Ok(false), |base| git.contains(base, &commit))?;
    // The commit is on the owner's target, yet new tasks would start without it, as when it is
    // unpushed on a shared board. Offer it, so that the crew builds on it too.
    let offer = (is_on_target && !is_in_base).then_some(Offer { commit: &commit });
    cx.act(Allow { commit: &commit, tree: &tree, reason, offer })
}
