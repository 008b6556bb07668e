//! `hook` handles one event from an agent client's hooks. It finds out which session the window
//! (the running client) belongs to, and then checks a tool call (`guard`), delivers new mail, or
//! gives the agent its next job (`stop`).

pub(super) mod guard;
mod outcome;
mod stop;

pub use outcome::Outcome;

use super::{
    Context,
    identity::{Caller, session_of_tree},
    join::greeting,
    prime::prime,
    ring::{rework, tick::tick_if_due},
    window::{Window, WindowState},
};
use crate::{
    board::ids::Name,
    git::git_dirs::GitDirs,
    harness::{
        event::{Event, HookPoint, Tool},
        shell,
    },
    ring::watch::look_interval,
    store::{ChangeMark, Clock, local_folder},
};
use anyhow::Result;
use serde_json::Value;
use std::path::Path;

/// How many new messages are shown after one tool call. The rest are shown after later calls.
const MESSAGES_AT_ONCE: usize = 5;
/// How many unacknowledged messages the hook looks at. Any more are only shown by `inbox`.
const MESSAGES_WATCHED: usize = 200;

/// Handles an event. Returns `None` if there is nothing to say, and always for a window that has
/// not joined.
pub fn hook(event: &Event, caller: &Caller) -> Result<Option<Outcome>> {
    let Some((root, dirs)) = find_board(&event.origin).or_else(|| find_board(&event.cwd)) else {
        return Ok(None);
    };
    let local = local_folder(&dirs.common_dir);
    let window = Window::of(&local, &event.conversation);
    let open = |name: Option<Name>| Context::open(root, &Caller { claims: name, ..caller.clone() });
    let joins = match &event.tool {
        Tool::Shell(command) => command.contains("join") && shell::read(command).joins,
        tool => *tool == Tool::Join,
    };
    let has_joined = joins && event.moment == HookPoint::AfterTool;
    if has_joined
        && window.session().is_none()
        && let Some(name) = joined_session(&open(None)?, &event.response)?
    {
        window.bind(&name)?;
    }

    let state = window.load().unwrap_or_default();
    let named = caller.claims.as_ref().or(caller.session.as_ref()).or(state.session.as_ref());
    let name = named.cloned().map_or_else(|| session_of_tree(&dirs.git_dir), |it| Ok(Some(it)))?;
    // The fast path, which nearly every call takes: nothing has changed since the last look, so the
    // repository is not even opened.
    if event.moment == HookPoint::AfterTool
        && !has_joined
        && name == state.session
        && let Some((change_mark, until)) = &state.quiet
        && *change_mark == ChangeMark::of(&local)
        && until.contains(&Clock::from_env().now())
    {
        return Ok(None);
    }

    let cx = name.map(|name| open(Some(name))).transpose()?;
    let Some(cx) = cx.filter(is_member) else {
        match event.moment {
            // `join` looks for this empty record, and writes the session's name into it.
            HookPoint::BeforeTool if joins => window.save(&WindowState::default())?,
            HookPoint::AfterTool if joins => window.delete(),
            _ => {}
        }
        return Ok(None);
    };
    // Only `Stop` fails on this error. The guards must work even if the record cannot be written.
    let bound = window.bind(&cx.me);
    match event.moment {
        HookPoint::BeforeTool => guard::before_tool(&cx, event),
        HookPoint::Permission => Ok(Some(guard::permission_dialog(&cx, event))),
        HookPoint::AfterTool if !has_joined => after_tool(&cx, &window, event),
        HookPoint::Start | HookPoint::AfterTool => {
            cx.heartbeat().beat();
            Ok(Some(Outcome::Primed(prime(&cx)?.into())))
        }
        HookPoint::Stop => bound.and_then(|()| stop::stop(&cx, &window)),
    }
}

/// The nearest worktree whose clone has a board, which may be above a submodule.
fn find_board(dir: &Path) -> Option<(&Path, GitDirs)> {
    let mut candidates = dir.ancestors().filter_map(|root| Some((root, GitDirs::at(root)?)));
    candidates.find(|(_, dirs)| local_folder(&dirs.common_dir).is_dir())
}

fn is_member(cx: &Context) -> bool {
    let crew = cx.store.board().and_then(|board| board.crew());
    crew.is_ok_and(|crew| crew.member(&cx.me).is_some())
}

/// Finds the session that `join` created, from the greeting or the worktree path in the tool's
/// output. This is for clients that do not pass a window's id to its shells, so that `join` cannot
/// bind the window itself. `None` unless exactly one session matches.
fn joined_session(cx: &Context, response: &Value) -> Result<Option<Name>> {
    let said = response.to_string();
    let mut named = Vec::new();
    for member in &cx.store.board()?.crew()?.members {
        let Some(card) = cx.worktrees().session_card(&member.name)? else { continue };
        let tree = Value::from(card.worktree.canonicalize().unwrap_or(card.worktree).to_str());
        let tree = tree.to_string();
        // The path ends a line or a string, in JSON that may itself be inside a string.
        let ends = ["\\n", "\\r", "\"", "\\\""].map(|end| tree.trim_matches('"').to_owned() + end);
        if said.contains(&greeting(&member.name, member.role))
            || ends.iter().any(|end| said.contains(end))
        {
            named.push(member.name.clone());
        }
    }
    Ok(named.pop().filter(|_| named.is_empty()))
}

/// Beats, ticks, and returns the mail and the rework that this window has not been shown yet.
fn after_tool(cx: &Context, window: &Window, event: &Event) -> Result<Option<Outcome>> {
    cx.heartbeat().beat();
    let Some(_alone) = window.try_lock()? else { return Ok(None) };
    if let Err(error) = tick_if_due(cx) {
        tracing::debug!("no tick: {error:#}");
    }
    let Some(mut state) = window.load().filter(|_| !event.is_subagent) else { return Ok(None) };
    // Read the mark before the mail, so that a letter that arrives in between is not missed.
    let (change_mark, now) = (cx.store.changes().mark(), cx.store.clock.now());
    let board = cx.store.board()?;
    let (seen, mut unseen): (Vec<_>, Vec<_>) =
        (cx.mailbox().unread(&board, MESSAGES_WATCHED)?.messages)
            .into_iter()
            .partition(|message| state.shown.contains(&message.id.to_string()));
    let until = now.checked_add(look_interval(&*board.config()?))?;
    state.quiet = (unseen.len() <= MESSAGES_AT_ONCE).then_some((change_mark, now..until));
    unseen.truncate(MESSAGES_AT_ONCE);
    state.shown = seen.iter().chain(&unseen).map(|message| message.id.to_string()).collect();
    let waiting = rework::waiting_for(&board, &cx.me)?;
    let untold = waiting.iter().filter(|card| !state.rework.contains(&(card.id, card.round)));
    let rework = Vec::from_iter(untold.map(rework::notice));
    state.rework = waiting.iter().map(|card| (card.id, card.round)).collect();
    window.save(&state)?;
    cx.mailbox().mark_shown(&unseen);
    Ok((!unseen.is_empty() || !rework.is_empty()).then_some(Outcome::News { mail: unseen, rework }))
}
