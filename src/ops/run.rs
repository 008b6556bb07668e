//! `run` runs a command of the session's choice with a check's environment, slot and teardown, but
//! outside the sandbox. It writes heartbeats meanwhile.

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
