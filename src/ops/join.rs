//! `join` adds a session to the crew and creates its worktree, and `leave` removes both. Either can
//! be run again after an interruption.

use super::{Context, setup, window::Window};
use crate::{
    board::{
        Board,
        crew::{Member, Role},
        ids::Name,
        journal::Verb,
        membership::{Join, Leave},
    },
    git::Git,
    refuse,
    store::SessionCard,
};
use anyhow::{Context as _, Result};
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, Serialize)]
pub struct Joined {
    pub session: Name,
    pub role: Role,
    pub worktree: PathBuf,
}

#[derive(Debug, Serialize)]
pub struct Left {
    pub session: Name,
    /// The worktree, if it was not removed, as when it has uncommitted files.
    pub kept: Option<PathBuf>,
}

/// What `join` does if the name is in use by another live window, or belongs to another clone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameInUse {
    Refuse,
    /// Move the name to this window and this clone.
    Take,
}

/// The words by which `join` tells an agent who it is. The hooks look for them in a tool's output.
pub fn greeting(session: &Name, role: Role) -> String {
    format!("you are {session} ({role})")
}

/// Joins the crew, or resumes a session that has joined before. Without a name or a role, a vacant
/// one is chosen.
pub fn join(
    cx: &Context,
    name: Option<&Name>,
    role: Option<Role>,
    in_use: NameInUse,
) -> Result<Joined> {
    let name = name.or(Some(&cx.me).filter(|me| !me.is_owner() && **me != Name::guest()));
    let board = cx.store.board()?;
    cx.worktrees().reconnect()?;
    let (config, base) = (board.config()?, cx.target().status(&board)?.base()?.clone());
    if let Some(name) =
        name.filter(|name| in_use == NameInUse::Refuse && cx.liveness().is_live(&config, name))
        && board.crew()?.member(name).is_some()
        && let (Some(theirs), Some(mine)) =
            (cx.worktrees().session_card(name)?.and_then(|card| card.window), &cx.caller.window)
        && theirs != *mine
    {
        refuse!(
            Held,
            "{name} is live in another window ({theirs})",
            "take a new name with `git artel join NAME`; only if that window has ended, or is this one, run: git artel join {name} --take"
        );
    }
    let link = cx.store.remote().link()?;
    let clone = link.as_ref().map(|link| &link.clone);
    let choose = |board: &Board| {
        name.filter(|_| in_use == NameInUse::Refuse)
            .map_or(Ok(()), |name| cx.store.remote().require_here(board, name))?;
        let crew = board.crew()?;
        Ok(match name {
            Some(name) => (name.clone(), Join { role, clone }),
            None => {
                let role = role.unwrap_or_else(|| crew.vacant_role());
                (crew.vacant_name(role)?, Join { role: Some(role), clone })
            }
        })
    };
    let Member { name, role } =
        cx.store.write(|config, name| cx.liveness().is_live(config, name), choose)?;
    if in_use == NameInUse::Take {
        // The clone that had the name could still push until the board commit above.
        cx.store.remote().fetch()?;
    }
    let earlier = cx.worktrees().session_card(&name)?;
    let window = cx.caller.window.clone().or(earlier.as_ref().and_then(|card| card.window.clone()));
    let earlier = earlier.map(|card| card.worktree).filter(|tree| cx.worktrees().may_be_ours(tree));
    let worktree = earlier.unwrap_or_else(|| cx.worktrees().vacant_path(&config, &name));
    cx.store
        .sessions()
        .set_card(&name, &SessionCard { role, worktree: worktree.clone(), window })?;
    cx.store.beats().write(&name)?;
    bind_window(cx, &name, in_use)?;
    if !worktree.join(".git").exists() {
        cx.worktrees().keep_detached_commits(&name, &worktree)?;
    }
    let pool = cx.worktrees().pool(&name, &config);
    let provisioned = pool.make_tree(&worktree, &base).and_then(|tree| pool.provision(&tree, None));
    provisioned.with_context(|| {
        format!("{name} has joined, but its tree is not ready (`git artel join {name}` resumes)")
    })?;
    setup::provision_all_clients(cx, &worktree);
    Ok(Joined { session: name, role, worktree: worktree.canonicalize()? })
}

/// Binds the caller's window to the session, but only if a hook has announced this `join`. Without
/// hooks, one shell may join many sessions, and each is known by its worktree.
fn bind_window(cx: &Context, name: &Name, in_use: NameInUse) -> Result<()> {
    let is_expected = |window: &Window| {
        window.load().is_some_and(|state| state.session.is_none_or(|known| known == *name))
    };
    let own = cx.caller.windows(&cx.store.repo).find(is_expected);
    if in_use == NameInUse::Take {
        Window::all_of(&cx.store.local(), name).for_each(|window| window.delete());
    }
    own.map_or(Ok(()), |window| window.bind(name))
}

pub fn leave(cx: &Context) -> Result<Left> {
    let (board, tree) = (cx.store.board()?, cx.worktrees().own().ok());
    // An interrupted `leave` may have left the crew without removing the worktree.
    let has_left = !cx.me.is_owner() && tree.is_some() && board.crew()?.member(&cx.me).is_none();
    if !has_left {
        cx.preview(Leave)?;
    }
    let config = board.config()?;
    if let Some(tree) = &tree {
        tree.wait_and_recover();
        cx.worktrees().keep_detached_commits(&cx.me, tree.dir())?;
    }
    if !has_left {
        cx.act(Leave)?;
    }
    cx.store.sessions().journal(&cx.me, Verb::Leave, None, cx.me.as_str())?;
    Window::all_of(&cx.store.local(), &cx.me).for_each(|window| window.delete());
    let pool = cx.worktrees().pool(&cx.me, &config);
    pool.remove_labs(Some(&cx.me))?;
    let is_removed = |tree: &Git| {
        setup::deprovision_all_clients(cx, tree, None).is_ok()
            && pool.remove_tree(tree.dir()).is_ok_and(|is_gone| is_gone)
    };
    Ok(Left {
        session: cx.me.clone(),
        kept: tree.filter(|tree| !is_removed(tree)).map(|tree| tree.dir().into()),
    })
}
