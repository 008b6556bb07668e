//! Looks up which session an agent is and what it may do now. The MCP server asks before each call,
//! since both can change while it runs.

use super::{Context, identity::Caller};
use crate::board::{actor::Power, ids::Name};
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub struct SessionInfo {
    pub name: Name,
    /// The session's worktree, if it is on the crew.
    pub tree: Option<PathBuf>,
    /// The main checkout.
    pub home: PathBuf,
    /// What the session may do. An agent never has the powers that are the owner's alone.
    pub powers: Vec<Power>,
}

/// Reads only. This does not count as the session's activity, so it writes no beat.
pub fn session_info(dir: &Path, caller: &Caller) -> Result<SessionInfo> {
    let cx = Context::open(dir, &Caller { is_agent: true, ..caller.clone() })?;
    let (is_member, powers) = cx.inspect(|board, actor| {
        let powers = [Power::Speak, Power::Coordinate, Power::Execute, Power::Observe]
            .into_iter()
            .filter(|power| actor.require(board, *power, "act").is_ok());
        Ok((board.crew()?.member(actor.name).is_some(), powers.collect()))
    })?;
    let tree = cx.worktrees().own().ok().filter(|_| is_member).map(|tree| tree.dir().into());
    Ok(SessionInfo { tree, home: cx.store.repo.home(), powers, name: cx.me })
}
