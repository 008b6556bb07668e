//! Builds the commit that a merge would land. It writes only git objects, and touches no worktree
//! and no branch.

use super::commits::Joined;
use crate::{
    board::{
        Board,
        card::Card,
        evidence::Run,
        ids::{Oid, TaskId},
        landing::Landing,
        landing_style::LandingStyle,
        note::{Note, Step},
        sharing,
    },
    git::history::Merge,
    ops::{
        Context,
        target::{Standing, Target},
    },
    refuse,
};
use anyhow::Result;
use std::collections::{BTreeMap, HashMap, HashSet};

/// Tasks merged one after another onto the base, before the gate has run on them.
pub struct Stack {
    /// The board, and the target, when the stack was begun.
    pub board: Board,
    pub target: Target,
    pub base: Oid,
    pub tip: Oid,
    pub tasks: Vec<Card>,
    /// The commits that the stack adds for each task.
    added: BTreeMap<TaskId, Vec<Oid>>,
    /// Set if the base holds earlier work as other commits.
    rewrite: Option<Rewrite>,
}

struct Rewrite {
    old_base: Oid,
    /// The commit that now stands for each of the old base's.
    moved: HashMap<Oid, Oid>,
}

impl Stack {
    /// An empty stack on the base, with the owner's own commits taken in where they merge cleanly.
    pub fn start(cx: &Context) -> Result<Stack> {
        Stack::start_knowing(cx, &[])
    }

    /// As [`start`](Stack::start), with commits that a forge is known to have `accepted`.
    pub fn start_knowing(cx: &Context, accepted: &[Oid]) -> Result<Stack> {
        let board = cx.store.board()?;
        let target = cx.target().status(&board)?;
        let (base, branch) = (target.base_as_landed()?.clone(), &target.branch);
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
        // The owner's tips are the target's, and on a shared board one that is on offer.
        let (targets, accepted) = match sharing::of(&board)? {
            Some(_) => (cx.store.remote().remote_target(branch)?, accepted),
            None => (target.tip.clone(), &[][..]),
        };
        let (owner_tips, tip) = (target.owner_tips.clone(), base.clone());
        let (tasks, added) = (Vec::new(), BTreeMap::new());
        let mut stack = Stack { board, target, tip, base, tasks, added, rewrite: None };
        // A conflict leaves the owner's commits out, and the crew goes on without them.
        for tip in &owner_tips {
            match Some(tip) == targets.as_ref() {
                true => stack.take_in(cx, tip, accepted)?.ok(),
                false => stack.merge_in(cx, tip)?.ok(),
            };
        }
        Ok(stack)
    }

    /// Makes the base go on from `tip`, a tip of the target. If that has squashed or rebased landed
    /// work, or the history is to be linear, the rest of the landed work is rebased onto it.
    /// `accepted` are commits that it is known to have taken, even if in another form. Call it before
    /// any task is added. The inner error lists the files that conflict.
    pub fn take_in(
        &mut self,
        cx: &Context,
        tip: &Oid,
        accepted: &[Oid],
    ) -> Result<Result<(), Vec<String>>> {
        let (git, repo) = (cx.git(), &cx.store.repo);
        let mut rest = git.changes_since(&self.base, tip)?;
        let has_accepted = rest.iter().any(|commit| accepted.contains(commit));
        if repo.contains(tip, &self.base)? || (repo.contains(&self.base, tip)? && !has_accepted) {
            return self.merge_in(cx, tip);
        }
        let mut moved = repo.carriers(&self.base, tip)?;
        for commit in rest.iter().filter(|commit| accepted.contains(commit)) {
            moved.entry(commit.clone()).or_insert(tip.clone());
        }
        rest.retain(|commit| !moved.contains_key(commit));
        let is_linear = self.board.config()?.landing != LandingStyle::Merge;
        if moved.is_empty() && !is_linear {
            return self.merge_in(cx, tip);
        }
        let Ok(copies) = repo.replay(&rest, tip)? else { return self.merge_in(cx, tip) };
        let base = copies.last().unwrap_or(tip).clone();
        // A replay leaves out what a merge among the landed commits has resolved.
        if moved.is_empty()
            && let Merge::Tree(whole) = git.merge(tip, &self.base)?
            && whole != repo.commit(&base)?.tree
        {
            return self.merge_in(cx, tip);
        }
        moved.extend(rest.into_iter().zip(copies));
        let rewrite =
            self.rewrite.get_or_insert(Rewrite { old_base: self.base.clone(), moved: [].into() });
        for earlier in rewrite.moved.values_mut() {
            *earlier = moved.get(earlier).unwrap_or(earlier).clone();
        }
        rewrite.moved.extend(moved);
        (self.tip, self.base) = (base.clone(), base);
        Ok(Ok(()))
    }

    fn merge_in(&mut self, cx: &Context, tip: &Oid) -> Result<Result<(), Vec<String>>> {
        let subject = format!("Merge landed work into {}", self.target.branch);
        let merged = cx.committer().merge(tip, &self.base, &subject)?;
        Ok(merged.map(|base| (self.tip, self.base) = (base.clone(), base)))
    }

    /// Puts commits of a task's on top.
    pub fn push(&mut self, id: TaskId, Joined { tip, commits }: Joined) {
        self.tip = tip;
        self.added.insert(id, commits);
    }

    /// Pins the stack and writes the note of its gate run. Returns what the board is to record.
    /// `what` names it in the journal if no task lands.
    pub fn prepare(&self, cx: &Context, step: Step, checks: &[Run], what: &str) -> Result<Landing> {
        let replaced = self.rewrite.as_ref().map(|rewrite| rewrite.old_base.clone());
        cx.store.pins().add(&cx.me, &self.tip, None)?;
        let last = |(id, commits): (&TaskId, &Vec<Oid>)| Some((*id, commits.last()?.clone()));
        let mut ids = Vec::from_iter(self.tasks.iter().map(|card| card.id));
        ids.extend(self.added.keys().filter(|_| self.tasks.is_empty()));
        let note = cx.store.notes().add(&Note {
            result: match checks {
                [] => "the target's own commit, so nothing was run".into(),
                checks => Run::gate_result(checks),
            },
            checks: checks.to_vec(),
            landed_as: self.added.iter().filter_map(last).collect(),
            ..cx.tasks().new_note(step, ids, &self.tip, &self.base)?
        })?;
        let theirs = cx.store.remote().remote_target(&self.target.branch)?;
        Ok(Landing {
            after: self.board.ledger()?.landed.clone(),
            tip: self.tip.clone(),
            pushed: cx.git().merge_bases(&self.tip, &theirs)?.into_iter().next(),
            tasks: self.tasks.clone(),
            what: what.into(),
            note,
            on_target: self.commits_on_target(cx)?,
            replaced,
        })
    }

    /// The commits that will carry each task for which the stack adds or replaces any.
    fn commits_on_target(&self, cx: &Context) -> Result<BTreeMap<TaskId, Vec<Oid>>> {
        let mut all = BTreeMap::new();
        if let Some(Rewrite { moved, .. }) = &self.rewrite {
            for card in cx.tasks().ever_landed(&self.board)? {
                let (old, mut seen) = (cx.tasks().commits_on_target(&card)?, HashSet::new());
                let new = old.iter().map(|commit| moved.get(commit).unwrap_or(commit));
                let new = Vec::from_iter(new.filter(|commit| seen.insert(*commit)).cloned());
                all.extend((new != old).then_some((card.id, new)));
            }
        }
        for (&id, added) in &self.added {
            let earlier = cx.tasks().commits_on_target(&self.board.card(id)?)?;
            all.entry(id).or_insert(earlier).extend(added.iter().cloned());
        }
        Ok(all)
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
