//! `run`: a command of the session's own, isolated as a check is.

use super::Context;
use anyhow::Result;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Ran {
    pub exit: i32,
}

pub fn run(cx: &Context, command: &[String]) -> Result<Ran> {
    let pool = cx.worktrees().pool(&cx.me, &*cx.store.board()?.config()?);
    Ok(Ran { exit: cx.heartbeat().during(|| pool.run_attached(&cx.dir, command))? })
}
