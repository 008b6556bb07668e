//! `retarget` makes the board accept a target branch that the owner has rewritten, or a different
//! branch. Work that had landed but had not reached the old target is rebased onto the new one,
//! since the owner cannot have meant to remove it.

use super::{
    Context,
    failed_check::excerpt,
    merge,
    target::{Standing, Target},
};
use crate::{
    board::{
        Board,
        actor::Power,
        card::Submission,
        checks::gate_for,
        evidence::Run,
        ids::{Oid, TaskId, listed},
        landing::Retarget,
        note::{Note, Step},
        sharing,
        sharing::Offer,
    },
    git::{history::Merge, rebase::Rebased},
    mutation::runs::gate::{Gate, GateChecker, GateSpec},
    process::lock::Lock,
    refuse,
    store::TipHistory,
};
use anyhow::Result;
use serde::Serialize;
use std::collections::HashSet;

/// What becomes of landed work that the target never held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnseenWork {
    Carry,
    Drop,
}

#[derive(Debug, Serialize)]
pub struct Retargeted {
    pub target: Target,
    /// Recently merged tasks that the target never held, and that were put on top of it.
    pub carried: Vec<TaskId>,
    /// Recently merged tasks whose change the target no longer holds.
    pub left_out: Vec<TaskId>,
}

/// The owner's version of the target.
struct Rewrite<'a> {
    branch: &'a str,
    tip: Oid,
    /// The target's earlier tips. The owner removed whatever these contain and `tip` does not.
    former: Vec<Oid>,
}

/// Accepts the target as it now is, or makes `branch` the target.
pub fn retarget(cx: &Context, branch: Option<&str>, unseen: UnseenWork) -> Result<Retargeted> {
    cx.require(Power::Own, "retarget")?;
    let _merging = Lock::take(&merge::lock_path(cx))?;
    let board = cx.store.board()?;
    let before = cx.target().status(&board)?;
    let branch = branch.unwrap_or(&before.branch);
    let local = cx.target().tip_of(branch)?;
    let rewrite = Rewrite::find(cx, &board, &before, branch, &local)?;
    cx.store.remote().require_pushed(branch, &rewrite.tip)?;
    let landed = before.landed.as_ref().filter(|landed| cx.store.repo.has(landed));
    let (tip, carried) = match landed.filter(|_| unseen == UnseenWork::Carry) {
        Some(landed) => rewrite.carry_over(cx, &board, landed)?,
        None => (rewrite.tip.clone(), Vec::new()),
    };
    if let (Some(landed), None) = (landed, sharing::of(&board)?) {
        // A board of format 1 may not have pinned the landed tip, which is about to be replaced.
        cx.store.pins().add(&cx.me, landed, None)?;
    }
    // On a shared board where nothing has landed, an unpushed commit becomes the base only by an
    // `Offer`, which `sync --publish` makes. If there was one, it is replaced.
    let offers =
        before.landed.is_none() && sharing::of(&board)?.is_some_and(|it| it.offered.is_some());
    if before.landed.is_some() || offers {
        cx.store.pins().add(&cx.me, &tip, None)?;
    }
    // Remember the old tips, so that their commits can be dropped from tasks that started on them.
    before
        .accepted_tips()
        .try_for_each(|old| cx.store.former_tips().remember(TipHistory::Base, old))?;
    let offer = offers.then_some(Offer { commit: &tip });
    cx.act(Retarget { branch, tip: &tip, after: before.landed.as_ref(), offer })?;
    if rewrite.tip == local {
        cx.store.former_tips().set_followed(&[local])?;
    }
    cx.store.remote().fetch()?;
    let mut retargeted =
        Retargeted { target: cx.target().follow()?, carried: vec![], left_out: vec![] };
    for &id in &board.ledger()?.recent {
        let card = board.card(id)?;
        let submission = card.submitted()?;
        if carried.contains(&submission.commit) {
            retargeted.carried.push(id);
        } else if cx.store.repo.has(&submission.commit) && !holds_change(cx, &tip, submission)? {
            retargeted.left_out.push(id);
        }
    }
    Ok(retargeted)
}

impl<'a> Rewrite<'a> {
    fn find(
        cx: &Context,
        board: &Board,
        before: &Target,
        branch: &'a str,
        local: &Oid,
    ) -> Result<Self> {
        let mut former = cx.store.former_tips().followed();
        former.extend(cx.store.former_tips().local(board)?);
        let rewrite = Rewrite { branch, tip: local.clone(), former };
        if branch != before.branch {
            return Ok(rewrite);
        }
        if matches!(before.standing, Standing::Lagging | Standing::Diverged) {
            refuse!(
                Refused,
                "{branch} was not rewound; it has yet to follow the landed work",
                "bring that work in: git artel merge"
            );
        }
        let (Some(link), Some(theirs)) =
            (cx.store.remote().link()?, cx.store.remote().remote_target(branch)?)
        else {
            return Ok(rewrite);
        };
        if before.rewound_on.is_none() {
            rewrite.require_gone_from(cx, before, &link.remote, &theirs)?;
            return Ok(rewrite);
        }
        if before.unpushed {
            let (remote, fork) = (&link.remote, cx.git().merge_base(local, before.base()?)?);
            let fork = fork.as_ref().unwrap_or(&theirs).short();
            refuse!(
                Refused,
                "{branch} was rewound on {remote}, and here it has commits that {remote} lacks",
                "set them aside with `git branch NAME && git reset --keep {fork}` on {branch}, and run this again"
            );
        }
        let mut former = cx.store.former_tips().remote(board)?;
        former.extend(cx.store.former_tips().tracked(board)?);
        Ok(Rewrite { branch, tip: theirs, former })
    }

    /// Refuses while the remote's target has a removed commit: the next merge would take it in.
    fn require_gone_from(
        &self,
        cx: &Context,
        before: &Target,
        remote: &str,
        theirs: &Oid,
    ) -> Result<()> {
        let (git, branch, only_there) = (cx.git(), self.branch, std::slice::from_ref(theirs));
        if !git.has_dropped_commit(only_there, &cx.store.former_tips().followed(), &self.tip)? {
            return Ok(());
        }
        let known = self.former.iter().chain([&self.tip]).chain(&before.landed);
        let first = match &git.commits_since(only_there, known)?[..] {
            [] => String::new(),
            others => format!(
                "fetch and cherry-pick what else is there ({}), then ",
                listed(others.iter().map(Oid::short))
            ),
        };
        refuse!(
            Refused,
            "on {remote}, {branch} still has commits that you took off it here",
            "to remove them there too, {first}run `git push --force-with-lease={branch}:{theirs} {remote} {branch}` and this again; to keep them, run: git pull --no-rebase {remote} {branch}"
        )
    }

    /// Rebases the landed commits that the target never held onto its new tip, and runs the gate on
    /// the result. Returns the result, and the original commits.
    fn carry_over(&self, cx: &Context, board: &Board, landed: &Oid) -> Result<(Oid, Vec<Oid>)> {
        let (git, repo, branch) = (cx.git(), &cx.store.repo, self.branch);
        let mut unseen = git.commits_since([landed], self.former.iter().chain([&self.tip]))?;
        // The owner may have brought some over by hand.
        let copies = repo.rebased_copies(&unseen, &git.commits_since([&self.tip], [landed])?)?;
        unseen.retain(|commit| copies.iter().all(|(original, _)| original != commit));
        let mut changes = git.changes_since(landed, &self.tip)?;
        changes.retain(|commit| unseen.contains(commit));
        if changes.is_empty() {
            return Ok((self.tip.clone(), changes));
        }
        let mut left_out: HashSet<Oid> =
            git.commits_since([landed], [&self.tip])?.into_iter().collect();
        left_out.retain(|commit| !unseen.contains(commit));
        let tip = match repo.rebase(landed, &self.tip, &left_out)? {
            Rebased::Tip(moved) => cx.committer().merge(
                &self.tip,
                &moved,
                &format!("Merge landed work into {branch}"),
            )?,
            Rebased::Conflict(files) => Err(files),
        };
        let changes = Vec::from_iter(changes.iter().map(Oid::short)).join(" ");
        let by_hand = format!(
            "bring it over on {branch} with `git cherry-pick {changes}`, and run this again; or give it up: git artel retarget {branch} --drop"
        );
        let tip = match tip.map_err(listed) {
            Ok(tip) => tip,
            Err(files) => refuse!(
                Failed,
                "landed work that {branch} never held conflicts with it in {files}",
                "{by_hand}"
            ),
        };
        let (config, commands) = (&*board.config()?, &gate_for(board, &[])?);
        let labs = cx.worktrees().labs(config, Some(1))?;
        let spec = GateSpec { commit: &tip, base: &self.tip, commands, config, flaked_before: &[] };
        match cx.heartbeat().during(|| GateChecker::open(&labs, &tip)?.judge(spec))? {
            Gate::Green(checks) => {
                checks.iter().flat_map(Run::caveats).for_each(|it| tracing::warn!("{it}"));
                let note = cx.tasks().new_note(Step::Merge, Vec::new(), &tip, &self.tip)?;
                cx.store.notes().add(&Note {
                    result: Run::gate_result(&checks),
                    checks,
                    ..note
                })?;
                Ok((tip, unseen))
            }
            Gate::BaseRed(red, why) => {
                let output = excerpt(&red);
                refuse!(
                    Failed,
                    "the gate is red on {branch} itself, where {why}: {output}",
                    "mend {branch} and run this again; or {by_hand}"
                )
            }
            Gate::Red(red) => {
                let output = excerpt(&red);
                refuse!(
                    Failed,
                    "the gate is red once {branch} has the landed work that it never held: {output}",
                    "mend {branch} and run this again; or {by_hand}"
                )
            }
        }
    }
}

/// Whether `tip` has the task's change, be it as the same commits, rebased, or squashed.
fn holds_change(cx: &Context, tip: &Oid, submission: &Submission) -> Result<bool> {
    let (git, repo, Submission { commit, base, .. }) = (cx.git(), &cx.store.repo, submission);
    if git.contains(tip, commit)? {
        return Ok(true);
    }
    Ok(match repo.apply_change(commit, [base], tip)? {
        Merge::Tree(tree) => tree == repo.commit(tip)?.tree,
        // The same lines have changed since, so look for rebased copies of the task's commits.
        Merge::Conflict(_) => {
            let own = git.changes_since(commit, base)?;
            !repo.rebased_copies(&own, &git.commits_since([tip], [commit])?)?.is_empty()
        }
    })
}
