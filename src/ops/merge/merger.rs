//! The merge queue. It runs the gate (the last test run) on a batch of verified tasks, and lands
//! the batch if the run is green. A red batch is bisected, and the task at fault goes back to its
//! holder.

use super::stack::Stack;
use crate::{
    board::{
        card::{Card, State},
        checks::gate_for,
        evidence::Run,
        ids::{Oid, TaskId, listed, one_line},
        landing::{Blame, Land, SendBack},
        note::Step,
        order::Registries,
        submitting::{RegistryFiles, sort_files},
    },
    mutation::runs::gate::Gate,
    ops::{Context, failed_check::excerpt, submit::committed_change, target::Standing},
    project::lock_files,
    refuse,
};
use anyhow::Result;
use serde::Serialize;
use std::{
    collections::{BTreeSet, VecDeque},
    path::PathBuf,
};

/// The output of a gate run that sent a task back. It is shown to the caller, and never stored on
/// the board.
#[derive(Debug, Serialize)]
pub struct RedGate {
    pub task: TaskId,
    /// The last lines of the output.
    pub tail: String,
    pub log: PathBuf,
}

/// What lands without a task.
#[derive(Clone, Copy)]
pub enum Alone<'a> {
    /// Only the owner's new commits on the target.
    OwnersCommits,
    /// The caller's own change, from where it forked.
    Commit { fork: &'a Oid, commit: &'a Oid },
    /// The target as the host of the pull requests has it. See [`Stack::take_in`].
    HostsTip { tip: &'a Oid, accepted: &'a [Oid] },
}

/// One run of `merge`, and what it has done so far.
pub(in crate::ops) struct Merger<'a> {
    cx: &'a Context,
    registries: Registries,
    pub merged: Vec<Card>,
    pub rework: Vec<Card>,
    pub red: Vec<RedGate>,
    /// Those of the last landing.
    pub known_failures: BTreeSet<String>,
}

impl<'a> Merger<'a> {
    pub fn new(cx: &'a Context, registries: Registries) -> Self {
        Merger {
            cx,
            registries,
            merged: Vec::new(),
            rework: Vec::new(),
            red: Vec::new(),
            known_failures: BTreeSet::new(),
        }
    }

    pub fn run(&mut self, id: Option<TaskId>) -> Result<()> {
        let (target, board) = (self.cx.target().follow()?, self.cx.store.board()?);
        match id {
            Some(id) if board.card(id)?.state == State::Merged => Ok(()),
            Some(id) => {
                self.land_tasks(vec![board.order().mergeable(id, self.registries, &[])?.id])
            }
            None if self.registries == Registries::Granted => self.land_registries(),
            None => match board.queues().to_merge()? {
                queue if !queue.is_empty() => {
                    self.land_tasks(queue.iter().map(|card| card.id).collect())
                }
                _ if target.standing == Standing::Rewound || !target.owner_tips.is_empty() => self
                    .land_alone(
                        Alone::OwnersCommits,
                        &format!("the owner's commits on {}", target.branch),
                    ),
                _ => Ok(()),
            },
        }
    }

    /// Lands the tasks with a single gate run if it is green. Otherwise it tries each half in turn.
    fn land_tasks(&mut self, queue: Vec<TaskId>) -> Result<()> {
        let mut batches = VecDeque::from([queue]);
        while let Some(batch) = batches.pop_front() {
            let (stack, deferred) = self.stack(&batch)?;
            let stacked: Vec<TaskId> = stack.tasks.iter().map(|card| card.id).collect();
            let (first, second) = stacked.split_at(stacked.len() / 2);
            let again = match &stack.tasks[..] {
                [] => vec![],
                tasks => match (self.gate(&stack)?, tasks) {
                    (Gate::Green(runs), _) => {
                        if self.land(&stack, runs, "")? {
                            vec![]
                        } else {
                            vec![stacked.clone()]
                        }
                    }
                    (Gate::Red(checked), [card]) => {
                        self.send_back(
                            card,
                            &red_reason(self.cx, card, &stack, &checked.run)?,
                            &stack.base,
                            Blame::Task,
                        )?;
                        self.red.push(RedGate {
                            task: card.id,
                            tail: checked.tail,
                            log: checked.log,
                        });
                        vec![]
                    }
                    (Gate::BaseRed(checked, cause), _) => {
                        return Err(self.cx.health().outage(&checked, cause, &stacked));
                    }
                    (Gate::Red(_), _) => vec![first.to_vec(), second.to_vec()],
                },
            };
            for batch in again.into_iter().chain([deferred]).filter(|batch| !batch.is_empty()).rev()
            {
                batches.push_front(batch);
            }
        }
        Ok(())
    }

    /// Stacks those tasks of `batch` that can still land, and returns the stack and the deferred
    /// tasks. A task that conflicts with an earlier one of the batch is deferred, with all after
    /// it, since the earlier one may yet fail the gate.
    fn stack(&mut self, batch: &[TaskId]) -> Result<(Stack, Vec<TaskId>)> {
        let mut stack = Stack::start(self.cx)?;
        for (nth, &id) in batch.iter().enumerate() {
            let Ok(card) = stack.board.order().mergeable(id, self.registries, &stack.tasks) else {
                continue;
            };
            let submission = card.submitted()?;
            let is_on_base = self.cx.git().contains(&stack.base, &submission.base)?;
            if let Some(reason) = self.objection_to_base(&stack, &card, is_on_base)? {
                self.send_back(&card, &reason, &stack.base, Blame::Nobody)?;
                continue;
            }
            let style = stack.board.config()?.landing;
            match self.cx.committer().add_task(style, &card, &stack.tip)? {
                Ok(joined) => {
                    stack.push(id, joined);
                    stack.tasks.push(card);
                }
                Err(files) if stack.tasks.is_empty() => {
                    let locks = lock_files::advice_among(&files).map(|how| format!("; {how}"));
                    let reason = format!(
                        "it conflicts in {}; on its branch, run `{}`, and submit again{}",
                        listed(&files),
                        rebase_command(self.cx, &card, &stack)?,
                        locks.unwrap_or_default()
                    );
                    let is_bad_luck = lock_files::are_all_lock_files(&files);
                    let blame = if is_bad_luck { Blame::Nobody } else { Blame::Task };
                    self.send_back(&card, &reason, &stack.base, blame)?
                }
                Err(_) => return Ok((stack, batch[nth..].to_vec())),
            }
        }
        Ok((stack, Vec::new()))
    }

    /// Why a task must go back because of the commits that it is built on, if it must. It need not if
    /// the base has their changes as other commits.
    fn objection_to_base(
        &self,
        stack: &Stack,
        card: &Card,
        is_on_base: bool,
    ) -> Result<Option<String>> {
        let (cx, submission, branch) = (self.cx, card.submitted()?, &stack.target.branch);
        if !is_on_base && cx.store.repo.is_carried_by(&submission.base, &stack.base)? {
            return Ok(None);
        }
        let classified = cx.removed().classify(&stack.target, Some(card), &submission.commit)?;
        if let Some(reason) = classified.reason_to_rework(card.id) {
            return Ok(Some(reason));
        }
        if is_on_base {
            return Ok(None);
        }
        Ok(Some(format!(
            "it rests on commits of {branch} that conflict with the landed work; on its branch, run `{}`, and submit again",
            rebase_command(cx, card, stack)?
        )))
    }

    fn gate(&mut self, stack: &Stack) -> Result<Gate> {
        let commands = gate_for(&stack.board, &stack.tasks)?;
        self.cx.health().run_gate(&stack.tip, &stack.base, &commands)
    }

    /// Records the stack as landed, and moves the target. Returns false if the board or the target
    /// has changed so that the stack must be built again.
    fn land(&mut self, stack: &Stack, checks: Vec<Run>, what: &str) -> Result<bool> {
        let cx = self.cx;
        // If the owner took a commit off the target during the gate run, landing would put it back.
        if !stack.target_only_grew(cx)? {
            return Ok(false);
        }
        let landing = stack.prepare(cx, Step::Merge, &checks, what)?;
        let Some(cards) = cx.act(Land { landing: &landing })? else {
            return Ok(false);
        };
        self.merged.extend(cards);
        cx.target().follow()?;
        if !checks.is_empty() {
            cx.health().after_gate(&checks);
        }
        self.known_failures = checks.into_iter().flat_map(|run| run.known_failures).collect();
        Ok(true)
    }

    fn send_back(&mut self, card: &Card, reason: &str, base: &Oid, blame: Blame) -> Result<()> {
        // The holder is told to rebase onto `base`, which may be on no other ref.
        self.cx.store.pins().add(&self.cx.me, base, None)?;
        self.rework.extend(self.cx.act(SendBack { gated: card, reason, blame })?);
        Ok(())
    }

    /// Lands the coordinator's own commit, which may change only registry files.
    fn land_registries(&mut self) -> Result<()> {
        let (commit, fork, paths) = committed_change(self.cx, &self.cx.worktrees().own()?, None)?;
        let (others, registries) =
            sort_files(&self.cx.store.board()?, paths, RegistryFiles::AskedFor)?;
        if !others.is_empty() {
            let others = listed(others);
            refuse!(
                Refused,
                "the commit changes more than registry files: {others}",
                "other changes need a task: git artel add TITLE"
            );
        }
        self.land_alone(
            Alone::Commit { fork: &fork, commit: &commit },
            &format!("registries {}", listed(registries)),
        )
    }

    /// Lands commits that belong to no task. `what` names them.
    pub fn land_alone(&mut self, alone: Alone, what: &str) -> Result<()> {
        loop {
            let mut stack = match alone {
                Alone::HostsTip { accepted, .. } => Stack::start_knowing(self.cx, accepted)?,
                _ => Stack::start(self.cx)?,
            };
            let mut targets = stack.target.owner_tips.clone();
            match alone {
                Alone::OwnersCommits => {}
                Alone::Commit { fork, commit } => {
                    stack.tip = self.join_commit(&stack, (fork, commit), what)?;
                }
                Alone::HostsTip { tip, accepted } => {
                    if let Err(files) = stack.take_in(self.cx, tip, accepted)?.map_err(listed) {
                        let branch = &stack.target.branch;
                        refuse!(
                            Failed,
                            "{what} conflict with the landed work in {files}",
                            "resolve that on {branch} with `git merge {tip}`, and run this again"
                        );
                    }
                    if stack.board.ledger()?.landed.as_ref() == Some(&stack.tip) {
                        return Ok(());
                    }
                    targets.push(tip.clone());
                }
            }
            let tip = &stack.tip;
            if stack.board.ledger()?.landed.as_ref() == Some(tip) {
                refuse!(
                    Failed,
                    "{what} conflict with the landed work",
                    "the owner resolves that on the target: git merge {tip}"
                );
            }
            // What the target has already is not the crew's to hold back.
            let gate =
                if targets.contains(tip) { Gate::Green(Vec::new()) } else { self.gate(&stack)? };
            match gate {
                Gate::Green(runs) => {
                    if self.land(&stack, runs, what)? {
                        return Ok(());
                    }
                }
                Gate::Red(checked) | Gate::BaseRed(checked, _) => {
                    let output = excerpt(&checked);
                    refuse!(
                        Failed,
                        "the gate is red with {what}: {output}",
                        "mend it, commit, and merge again"
                    )
                }
            }
        }
    }

    /// The tip with the caller's own change, from a fork to a commit, on top of the base.
    fn join_commit(&self, stack: &Stack, change: (&Oid, &Oid), what: &str) -> Result<Oid> {
        let (cx, base, what) = (self.cx, &stack.base, one_line(what));
        let classified = cx.removed().classify(&stack.target, None, change.1)?;
        if !classified.removed.is_empty() {
            let cause = classified.cause();
            refuse!(Refused, "{cause}", "run this again, which leaves that out");
        }
        let message = |own: &[Oid]| match own {
            [only] => Ok(cx.store.repo.commit(only)?.message),
            _ => Ok(format!("Update {what}\n")),
        };
        let (style, subject) = (stack.board.config()?.landing, format!("Merge {what}"));
        match cx.committer().add(style, change, base, &subject, message)?.map_err(listed) {
            Ok(joined) => Ok(joined.tip),
            Err(files) => {
                refuse!(Failed, "the commit conflicts in {files}", "rebase it: git rebase {base}")
            }
        }
    }
}

/// The command that moves a task's own commits onto the stack's base.
fn rebase_command(cx: &Context, card: &Card, stack: &Stack) -> Result<String> {
    let (base, fork) = (&stack.base, &card.submitted()?.base);
    Ok(match cx.store.repo.contains(base, fork)? {
        true => format!("git rebase {}", base.short()),
        false => format!("git rebase --onto {} {}", base.short(), fork.short()),
    })
}

/// The reason that a task is given when it failed the gate by itself, with the holder's next step.
fn red_reason(cx: &Context, card: &Card, stack: &Stack, run: &Run) -> Result<String> {
    let (command, outcome) = (shlex::try_quote(&run.command)?, run.brief());
    let fix = format!(
        "see it fail with `git artel run -- sh -c {command}`, commit a fix, and submit again"
    );
    let (base, rebase) = (stack.base.short(), rebase_command(cx, card, stack)?);
    Ok(match cx.git().contains(&card.submitted()?.commit, &stack.base)? {
        true => format!("the gate is red in a fresh checkout of its own commit: {outcome}; {fix}"),
        false => format!(
            "the gate is red in a fresh checkout, once it is merged with {base}: {outcome}; on its branch, run `{rebase}`, {fix}"
        ),
    })
}
