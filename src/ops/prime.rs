//! `prime` gathers all that an agent with an empty context needs to resume work as its session: its
//! role, its rules and its next job.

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
    /// Whether a stop hook will give the agent its next job.
    pub hooked: bool,
    /// The task that the session works on. `next` may name mail or a vote instead, which come
    /// first.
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
