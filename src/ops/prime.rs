//! `prime`: all that a session needs in order to take up its work with no other memory.

use super::{
    Context,
    ring::next::{Next, Wait, next},
    window::Window,
};
use crate::{
    board::{
        crew::Role,
        ids::{Name, TaskId},
    },
    harness::rules,
};
use anyhow::Result;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, Serialize)]
pub struct Primed {
    pub session: Name,
    pub role: Role,
    pub worktree: PathBuf,
    pub coordinator: Option<Name>,
    pub rules: &'static str,
    /// Whether a stop hook will hand it its next job.
    pub hooked: bool,
    /// The task that it works on, which mail or a vote may come before.
    pub task: Option<TaskId>,
    pub next: Next,
}

pub fn prime(cx: &Context) -> Result<Primed> {
    let next = next(cx, Wait::No)?;
    let board = cx.store.board()?;
    let role = board.crew()?.role_of(&cx.me)?;
    Ok(Primed {
        session: cx.me.clone(),
        role,
        worktree: cx.worktrees().own()?.dir().canonicalize()?,
        coordinator: board.crew()?.coordinator.clone(),
        rules: rules(role),
        hooked: Window::all_of(&cx.store.local(), &cx.me).next().is_some(),
        task: board.queues().own_work(&cx.me)?.map(|card| card.id),
        next,
    })
}
