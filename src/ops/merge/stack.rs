//! Builds the commit that a merge would land. It writes only git objects, and touches no worktree
//! and no branch.

use crate::{
    board::{Board, card::Card, ids::Oid},
    git::{
        batch::{Batch, NewCommit},
        history::Merge,
    },
    ops::{
        Context,
        target::{Standing, Target},
    },
    refuse,
};
use anyhow::Result;

/// Tasks merged one after another onto the base, before the gate has run on them.
pub struct Stack {
    /// The board, and the target, when the stack was begun.
    pub board: Board,
    pub target: Target,
    pub base: Oid,
    pub tip: Oid,
    pub tasks: Vec<Card>,
}

impl Stack {
    /// An empty stack on the base, with the owner's own commits taken in where they merge cleanly.
    pub fn start(cx: &Context) -> Result<Stack> {
        let board = cx.store.board()?;
        let target = cx.target().status(&board)?;
        let (mut base, branch) = (target.base()?.clone(), &target.branch);
        if target.standing == Standing::Rewound {
            let place = target.rewound_on.as_ref().map(|remote| format!(" on {remote}"));
            let place = place.unwrap_or_default();
            let restore = match &target.rewound_on {
                Some(remote) => {
                    format!("git pull --no-rebase {remote} {branch} && git push {remote} {branch}")
                }
                None => format!("git merge {base}"),
            };
            refuse!(
                Refused,
                "{branch} was rewound{place}, and no longer holds what the crew builds on",
                "the owner accepts that with `git artel retarget`, which keeps the landed work that {branch} never held; or, to get the removed commits back, runs: {restore}"
            );
        }
        cx.target().remember(&target)?;
        for tip in &target.owner_tips {
            base = combine(cx, tip, &base, &format!("Merge landed work into {branch}"))?
                .unwrap_or(base);
        }
        Ok(Stack { board, target, tip: base.clone(), base, tasks: Vec::new() })
    }

    /// Whether the target, here and on the remote, still holds all that it held when the stack was
    /// begun.
    pub fn target_only_grew(&self, cx: &Context) -> Result<bool> {
        cx.store.remote().fetch()?;
        let (then, now) = (&self.target, cx.target().status(&cx.store.board()?)?);
        Ok(now.standing != Standing::Rewound
            && cx.git().commits_since(then.accepted_tips(), now.accepted_tips())?.is_empty())
    }
}

/// Merges `commit` into `onto`, by fast-forward if possible. The inner error lists the files that
/// conflict.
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
        key: cx.store.keys().signing_key(&cx.me)?,
    })?;
    batch.write()?;
    Ok(Ok(merge))
}
