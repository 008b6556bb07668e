//! Builds the commit that would land, in memory: no worktree and no ref is touched.

use crate::{
    board::{Board, card::Card, ids::Oid},
    git::{
        batch::{Batch, NewCommit},
        history::Merge,
    },
    ops::{Context, target::Standing},
    refuse,
};
use anyhow::Result;

/// Commits stacked on the base, not yet gated.
pub struct Stack {
    /// The board, and the target's tip, when the stack was begun.
    pub board: Board,
    target_tip: Option<Oid>,
    pub base: Oid,
    pub tip: Oid,
    pub tasks: Vec<Card>,
}

impl Stack {
    /// An empty stack on the base, with the owner's own commits taken in where they merge cleanly.
    pub fn start(cx: &Context) -> Result<Stack> {
        let board = cx.store.board()?;
        let target = cx.target(&board)?;
        let (mut base, branch) = (target.base()?.clone(), &target.branch);
        if target.standing == Standing::Rewound {
            refuse!(
                Refused,
                "{branch} no longer holds what has landed on it",
                "the owner accepts that with `git artel retarget`, or restores it with `git merge {base}`"
            );
        }
        for tip in &target.intake {
            base = combine(cx, tip, &base, &format!("Merge landed work into {branch}"))?
                .unwrap_or(base);
        }
        Ok(Stack { board, target_tip: target.tip, tip: base.clone(), base, tasks: Vec::new() })
    }

    /// Whether the target still holds all that it held when the stack was begun.
    pub fn target_only_grew(&self, cx: &Context) -> Result<bool> {
        match (&self.target_tip, &cx.target(&self.board)?.tip) {
            (Some(then), Some(now)) => cx.git().contains(now, then),
            _ => Ok(false),
        }
    }
}

/// The commit that holds both, by fast-forward where it can be; or else the conflicting files.
pub fn combine(
    cx: &Context,
    onto: &Oid,
    commit: &Oid,
    subject: &str,
) -> Result<Result<Oid, Vec<String>>> {
    let git = cx.git();
    for (later, earlier) in [(commit, onto), (onto, commit)] {
        if git.contains(later, earlier)? {
            return Ok(Ok(later.clone()));
        }
    }
    let tree = match git.merge(onto, commit)? {
        Merge::Tree(tree) => tree,
        Merge::Conflict(files) => return Ok(Err(files)),
    };
    let mut batch = Batch::new(&cx.store.repo);
    let parents = vec![onto.clone(), commit.clone()];
    let merge = batch.commit(NewCommit {
        tree,
        parents,
        by: &cx.me,
        at: cx.store.clock.now(),
        message: format!("{subject}\n"),
        key: cx.store.signing_key(&cx.me)?,
    })?;
    batch.write()?;
    Ok(Ok(merge))
}
