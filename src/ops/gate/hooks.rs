//! `hooks` installs, removes and inspects the gate in this clone. This file also keeps the two
//! local files that the hook uses: the target's name, and the tips that the gate has approved.

use crate::{
    board::ids::Oid,
    git::{
        Repo,
        hooks::{Hook, Override},
    },
    ops::Context,
    process::{file::replace_with_mode, lock::Lock},
};
use anyhow::Result;
use serde::Serialize;
use std::{fs, path::PathBuf};

/// How many of the target's former tips are remembered.
const MAX_APPROVED_TIPS: usize = 50;

/// Whether the gate is installed and in effect.
#[derive(Debug, Serialize)]
pub struct Gate {
    /// Whether git runs the gate in this worktree.
    pub on: bool,
    /// The file that git runs, or would run.
    pub hook: PathBuf,
    /// What overrides the clone's `core.hooksPath` here, if that is why the gate is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overridden_by: Option<Override>,
    #[serde(skip)]
    pub kind: Hook,
}

impl Gate {
    pub fn of(repo: &Repo, kind: Hook) -> Gate {
        let on = repo.runs_gate(kind);
        let overridden_by = repo.hooks_override().filter(|_| !on);
        Gate { on, hook: repo.hook_file(kind), overridden_by, kind }
    }

    /// Why the gate is off, and the next step.
    pub fn trouble(&self) -> Option<(String, String)> {
        let flag = if self.kind == Hook::OnServer { " --server" } else { "" };
        (!self.on).then(|| match self.overridden_by {
            None => (
                format!("git looks for it at {}", self.hook.display()),
                format!("turn it on: git artel hooks install{flag}"),
            ),
            Some(Override::Environment) => (
                "this shell's environment sets core.hooksPath".into(),
                "other shells are not affected, so change nothing, and land work only by git artel merge".into(),
            ),
            Some(Override::Worktree) => (
                "this worktree's own config sets core.hooksPath".into(),
                format!("the owner moves that setting to the clone's config, then runs: git artel hooks install{flag}"),
            ),
        })
    }
}

pub fn status(cx: &Context) -> Gate {
    Gate::of(&cx.store.repo, Hook::InClone)
}

pub fn install(cx: &Context) -> Result<Gate> {
    let target = cx.target().status(&cx.store.board()?)?;
    let _lock = lock(cx)?;
    record_target_name(cx, &target.branch)?;
    if let Some(tip) = target.tip.filter(|_| approved_tips(cx).is_empty()) {
        remember_approved(cx, &tip)?;
    }
    cx.store.repo.install_gate(Hook::InClone, &std::env::current_exe()?, &target.branch)?;
    Ok(Gate::of(&Repo::discover(&cx.dir)?, Hook::InClone))
}

/// Removes the gate. It reads no board, since it is the way out when the board is unreadable.
pub fn uninstall(cx: &Context, hook: Hook) -> Result<Gate> {
    cx.require_owner("take the gate away")?;
    let _lock = lock(cx)?;
    cx.store.repo.uninstall_gate(hook)?;
    Ok(Gate::of(&Repo::discover(&cx.dir)?, hook))
}

/// Serialises changes to the hooks.
pub(super) fn lock(cx: &Context) -> Result<Lock> {
    Lock::take(&cx.store.local().join("locks/hooks"))
}

/// Writes the target's name for the hook's shell script, which uses it to skip other branches.
pub fn record_target_name(cx: &Context, branch: &str) -> Result<()> {
    let (file, line) = (cx.store.local().join("target"), format!("{branch}\n"));
    match fs::read_to_string(&file) {
        Ok(known) if known == line => Ok(()),
        _ => replace_with_mode(&file, line, 0o644),
    }
}

/// The last tips of the target that the gate let through, newest first. They stay trusted as the
/// owner's commits, even if the owner amends one away while a task is still based on it.
pub(super) fn approved_tips(cx: &Context) -> Vec<Oid> {
    let text = fs::read_to_string(cx.store.local().join("passed")).unwrap_or_default();
    let tips = text.lines().filter_map(|line| line.parse().ok());
    tips.filter(|tip| cx.store.repo.commit(tip).is_ok()).collect()
}

pub(super) fn remember_approved(cx: &Context, tip: &Oid) -> Result<()> {
    let earlier = approved_tips(cx);
    let tips = [tip].into_iter().chain(earlier.iter().filter(|known| *known != tip));
    let text: String = tips.take(MAX_APPROVED_TIPS).map(|tip| format!("{tip}\n")).collect();
    replace_with_mode(&cx.store.local().join("passed"), text, 0o644)
}
