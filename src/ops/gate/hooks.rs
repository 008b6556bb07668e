//! `hooks`: turning the gate on and off in this clone, and the two files that its hook keeps.

use crate::{
    board::ids::Oid,
    git::{Repo, hooks::Hook},
    ops::Context,
    process::{file::replace_with_mode, lock::Lock},
};
use anyhow::Result;
use serde::Serialize;
use std::{fs, path::PathBuf};

/// How many of the target's former tips are remembered.
const PASSED_TIPS: usize = 50;

#[derive(Debug, Serialize)]
pub struct Gate {
    /// Whether git runs the gate in this worktree.
    pub on: bool,
    /// The file that git runs, or would run.
    pub hook: PathBuf,
    #[serde(skip)]
    pub kind: Hook,
}

impl Gate {
    pub fn of(repo: &Repo, kind: Hook) -> Gate {
        Gate { on: repo.runs_gate(kind), hook: repo.hook_file(kind), kind }
    }
}

pub fn status(cx: &Context) -> Gate {
    Gate::of(&cx.store.repo, Hook::InClone)
}

pub fn install(cx: &Context) -> Result<Gate> {
    let target = cx.target(&cx.store.board()?)?;
    let _lock = lock(cx)?;
    cx.aim_gate(&target.branch)?;
    if let Some(tip) = target.tip.filter(|_| cx.passed_tips().is_empty()) {
        cx.remember_passed(&tip)?;
    }
    cx.store.repo.install_gate(Hook::InClone, &std::env::current_exe()?, &target.branch)?;
    Ok(Gate::of(&Repo::discover(&cx.dir)?, Hook::InClone))
}

/// Needs no board, since it is the way out when the board cannot be read.
pub fn uninstall(cx: &Context, hook: Hook) -> Result<Gate> {
    cx.require_owner("take the gate away")?;
    let _lock = lock(cx)?;
    cx.store.repo.uninstall_gate(hook)?;
    Ok(Gate::of(&Repo::discover(&cx.dir)?, hook))
}

/// One change to the hooks at a time.
pub(super) fn lock(cx: &Context) -> Result<Lock> {
    Lock::take(&cx.store.local().join("locks/hooks"))
}

impl Context {
    /// Tells the hook's shell filter which branch is the target, if that has changed.
    pub fn aim_gate(&self, branch: &str) -> Result<()> {
        let (file, line) = (self.store.local().join("target"), format!("{branch}\n"));
        match fs::read_to_string(&file) {
            Ok(known) if known == line => Ok(()),
            _ => replace_with_mode(&file, line, 0o644),
        }
    }

    /// The last tips that the gate let through, newest first. They stay the owner's own when the
    /// owner amends them away while a task still rests on them.
    pub(super) fn passed_tips(&self) -> Vec<Oid> {
        let text = fs::read_to_string(self.store.local().join("passed")).unwrap_or_default();
        let tips = text.lines().filter_map(|line| line.parse().ok());
        tips.filter(|tip| self.store.repo.commit(tip).is_ok()).collect()
    }

    pub(super) fn remember_passed(&self, tip: &Oid) -> Result<()> {
        let earlier = self.passed_tips();
        let tips = [tip].into_iter().chain(earlier.iter().filter(|known| *known != tip));
        let text: String = tips.take(PASSED_TIPS).map(|tip| format!("{tip}\n")).collect();
        replace_with_mode(&self.store.local().join("passed"), text, 0o644)
    }
}
