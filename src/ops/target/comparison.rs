//! Works out how the target branch stands to the landed tip. It moves nothing.

use super::state::{Standing, Target};
use crate::{
    board::{Board, ids::Oid, sharing},
    git::refs::branch_ref,
    store::Store,
};
use anyhow::Result;

pub(super) fn compare(store: &Store, board: &Board) -> Result<Target> {
    let (branch, landed) = (board.config()?.target.clone(), board.ledger()?.landed.clone());
    let (repo, sharing) = (&store.repo, sharing::of(board)?);
    let tip = repo.tip(&branch_ref(&branch))?;
    // Format 1 did not pin the tip that `retarget` accepted, so git may have pruned it.
    let is_pruned = sharing.is_none() && landed.iter().any(|it| !repo.has(it));
    let standing = match (&tip, &landed) {
        (None, _) => Standing::Rewound,
        _ if is_pruned => Standing::Rewound,
        (Some(_), None) => Standing::Current,
        (Some(tip), Some(landed)) if repo.contains(tip, landed)? => Standing::Current,
        (Some(tip), Some(landed)) if repo.contains(landed, tip)? => Standing::Lagging,
        _ => Standing::Diverged,
    };
    let target = Target {
        base: landed.clone(),
        branch,
        tip,
        landed,
        standing,
        rewound_on: None,
        blocked_by: None,
        unpushed: false,
        not_pushed: None,
        owner_tips: Vec::new(),
        replaces_landed: false,
    };
    let mut comparison = Comparison { store, board, target };
    match sharing {
        Some(sharing) => comparison.with_the_remote(sharing.offered.as_ref())?,
        None if standing == Standing::Current || is_pruned => {
            comparison.target.base = comparison.target.tip.clone();
        }
        None => comparison.in_one_clone()?,
    }
    Ok(comparison.target)
}

/// Refines a standing that was found from ancestry alone.
struct Comparison<'a> {
    store: &'a Store,
    board: &'a Board,
    target: Target,
}

/// Whether a commit counts as lost if the branch still has its change as another commit.
#[derive(Clone, Copy, PartialEq)]
enum Rewriting {
    Accepted,
    Rewinds,
}

impl Comparison<'_> {
    fn in_one_clone(&mut self) -> Result<()> {
        let (tip, followed) = (self.target.tip.clone(), self.store.former_tips().followed());
        let has_diverged = self.target.standing == Standing::Diverged;
        if self.was_rewound(tip.as_ref(), followed, Rewriting::Accepted)? {
            self.target.standing = Standing::Rewound;
        } else if has_diverged && self.awaits_reset()? {
            self.target.standing = Standing::Lagging;
        } else if let Some(tip) = tip.filter(|_| has_diverged) {
            self.target.owner_tips.push(tip.clone());
            self.go_on_from(tip);
        }
        Ok(())
    }

    fn with_the_remote(&mut self, offered: Option<&Oid>) -> Result<()> {
        let (store, git, tip) = (self.store, self.store.repo.git(), self.target.tip.clone());
        let theirs = store.remote().remote_target(&self.target.branch)?;
        // An offer that has been squashed or rebased with the landed work has been taken.
        let offered = offered.filter(|offer| !self.is_superseded(offer).unwrap_or(false));
        for tip in theirs.iter().chain(offered) {
            self.target.add_owners_tip(&git, tip.clone())?;
        }
        if let Some(tip) = tip.as_ref().filter(|tip| Some(*tip) != self.target.base.as_ref()) {
            self.target.unpushed =
                !git.commits_since([tip], self.target.accepted_tips())?.is_empty();
        }
        let diverged_there = theirs.clone().filter(|tip| self.target.owner_tips.contains(tip));
        // The owner's own pull may have seen more of the remote than our last fetch.
        let is_pulled = self.target.standing == Standing::Diverged
            && store.former_tips().tracked_tip(&self.target.branch)? == tip;
        // After a squash in this clone alone, the crew would go on with the old commits.
        let here = if diverged_there.is_some() || is_pulled {
            Rewriting::Accepted
        } else {
            Rewriting::Rewinds
        };
        let seen_there = store.former_tips().remote(self.board)?;
        if self.was_rewound(tip.as_ref(), store.former_tips().followed(), here)? {
            self.target.standing = Standing::Rewound;
        } else if self.was_rewound(theirs.as_ref(), seen_there, Rewriting::Accepted)? {
            self.target.standing = Standing::Rewound;
            self.target.rewound_on = store.remote().link()?.map(|link| link.remote);
        } else if self.target.unpushed && self.awaits_reset()? {
            (self.target.standing, self.target.unpushed) = (Standing::Lagging, false);
        } else if let Some(theirs) = diverged_there {
            self.go_on_from(theirs);
        } else if is_pulled && tip.is_some_and(|tip| self.carries_landed(&tip)) {
            self.target.standing = Standing::Current;
        }
        Ok(())
    }

    /// Makes `tip`, which has diverged from the landed work, the base if it carries all of that work.
    fn go_on_from(&mut self, tip: Oid) {
        if self.carries_landed(&tip) {
            if self.target.tip.as_ref() == Some(&tip) {
                self.target.standing = Standing::Current;
            }
            (self.target.base, self.target.replaces_landed) = (Some(tip), true);
        }
    }

    fn carries_landed(&self, tip: &Oid) -> bool {
        self.target.landed.as_ref().is_some_and(|landed| self.carries(tip, landed))
    }

    /// The comparison writes objects. Where that cannot be done, nothing counts as carried.
    fn carries(&self, tip: &Oid, work: &Oid) -> bool {
        self.store.repo.is_carried_by(work, tip).unwrap_or(false)
    }

    /// Whether a branch that moved from the tips `former` to `now` has lost a commit that the crew
    /// builds on.
    fn was_rewound(
        &self,
        now: Option<&Oid>,
        former: Vec<Oid>,
        rewriting: Rewriting,
    ) -> Result<bool> {
        let Some(now) = now else { return Ok(false) };
        let tips = Vec::from_iter(self.target.accepted_tips().cloned());
        let left = self.store.repo.not_in(now, former)?;
        Ok(self.store.repo.git().has_dropped_commit(&tips, &left, now)?
            && (rewriting == Rewriting::Rewinds
                || !left.iter().all(|former| self.carries(now, former))))
    }

    /// Whether the branch still points at landed work that has since been replaced, so that it must be
    /// reset to the new landed tip.
    fn awaits_reset(&self) -> Result<bool> {
        let Some(tip) = &self.target.tip else { return Ok(false) };
        let (git, followed) = (self.store.repo.git(), self.store.former_tips().followed());
        Ok(self.is_superseded(tip)?
            && !git.commits_since(&followed, self.target.accepted_tips())?.is_empty())
    }

    /// Whether a commit is in the history of a tip that has been replaced.
    fn is_superseded(&self, commit: &Oid) -> Result<bool> {
        let (repo, ledger) = (&self.store.repo, self.board.ledger()?);
        let replaced = Vec::from_iter(ledger.superseded.iter().filter(|old| repo.has(old)));
        Ok(!replaced.is_empty() && repo.git().commits_since([commit], replaced)?.is_empty())
    }
}
