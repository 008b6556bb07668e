//! Who is speaking: `--as`, else `ARTEL_SESSION`, else the worktree's session, else the owner.

use crate::{board::ids::Name, git::Repo, process::launch::LAUNCHED, refuse};
use anyhow::{Context, Result};
use std::{env, fs, io::ErrorKind};

/// What agent clients set in the shells that they run.
pub(super) const AGENT_VARIABLES: &[&str] =
    &["CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI"];
/// What tells one window from another, most exact first.
pub(super) const WINDOW_VARIABLES: &[&str] = &[
    "ARTEL_WINDOW",
    "CODEX_THREAD_ID",
    "TMUX_PANE",
    "TERM_SESSION_ID",
    "WEZTERM_PANE",
    "KITTY_WINDOW_ID",
];

/// What the process knows about its caller before it opens a repository.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// From `--as`.
    pub claims: Option<Name>,
    /// From `ARTEL_SESSION`.
    pub session: Option<Name>,
    pub is_agent: bool,
    pub window: Option<String>,
}

impl Caller {
    pub fn from_env(claims: Option<Name>) -> Result<Caller> {
        let set = |key: &&str| env::var(key).ok().filter(|value| !value.is_empty());
        if set(&LAUNCHED).is_some() {
            refuse!(
                Refused,
                "this process was launched to answer one brief, and is neither a session nor the owner",
                "answer on standard output, from the brief alone"
            );
        }
        Ok(Caller {
            claims,
            session: set(&"ARTEL_SESSION")
                .map(|name| name.parse())
                .transpose()
                .context("in ARTEL_SESSION")?,
            is_agent: AGENT_VARIABLES.iter().any(|key| set(key).is_some()),
            window: WINDOW_VARIABLES.iter().find_map(|key| Some(format!("{key}={}", set(key)?))),
        })
    }

    /// `crew_is_live` is asked only about an agent that names no session.
    pub fn name(&self, repo: &Repo, crew_is_live: impl FnOnce() -> bool) -> Result<Name> {
        let of_tree = session_of_tree(repo)?;
        let bound = self.session.iter().chain(&of_tree).find(|name| !name.is_owner());
        let name = self
            .claims
            .as_ref()
            .or(self.session.as_ref())
            .or(of_tree.as_ref())
            .cloned()
            .unwrap_or_else(Name::owner);
        match bound {
            Some(session) if name.is_owner() => refuse!(
                Refused,
                "the session {session} cannot act as the owner",
                "the owner runs this in the main checkout"
            ),
            None if name.is_owner() && self.is_agent && crew_is_live() => Ok(Name::guest()),
            _ => Ok(name),
        }
    }
}

fn session_of_tree(repo: &Repo) -> Result<Option<Name>> {
    let marker = repo.git_dir().join(crate::mutation::workshop::SESSION_FILE);
    match fs::read_to_string(&marker) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text?.trim().parse().map(Some).with_context(|| format!("in {}", marker.display())),
    }
}
