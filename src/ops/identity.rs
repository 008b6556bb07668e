//! Works out which session a command acts as. The first of these applies: `--as`, `ARTEL_SESSION`,
//! the session of the agent's window (its running client or terminal), the session of the worktree,
//! and the owner.

use super::window::Window;
use crate::{
    board::{ids::Name, span::Span},
    git::Repo,
    harness::Client,
    process::launch::LAUNCHED,
    refuse,
    store::local_folder,
};
use anyhow::{Context, Result};
use std::{env, fs, io::ErrorKind, path::Path};
use strum::VariantArray;

/// Environment variables that identify a terminal or an agent's window, most specific first.
const WINDOW_VARIABLES: &[&str] = &[
    "ARTEL_WINDOW",
    "CODEX_THREAD_ID",
    "TMUX_PANE",
    "TERM_SESSION_ID",
    "WEZTERM_PANE",
    "KITTY_WINDOW_ID",
    "CLAUDE_CODE_SESSION_ID",
];

/// The value of `ARTEL_WINDOW` for the sessions that `up` runs.
pub(super) const KEEPERS_WINDOW: &str = "artel-up";

/// The same as a [`Caller`] has it, by which a later `up` recognises those sessions.
pub(super) fn keepers_window() -> String {
    format!("ARTEL_WINDOW={KEEPERS_WINDOW}")
}

/// The variables that tell of a caller's client and window. A process that is to be someone else must not
/// inherit them.
pub(super) fn caller_variables() -> Vec<&'static str> {
    let markers = Client::VARIANTS.iter().flat_map(|client| client.markers());
    markers.chain(WINDOW_VARIABLES).copied().collect()
}

/// What the process knows about its caller before it opens a repository.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// From `--as`.
    pub claims: Option<Name>,
    /// From `ARTEL_SESSION`.
    pub session: Option<Name>,
    /// Whether the process runs under an agent client, known or not.
    pub is_agent: bool,
    /// The known clients that it runs under. One may have started another.
    pub clients: Vec<Client>,
    /// The first of `WINDOW_VARIABLES` that is set, as `KEY=VALUE`.
    pub window: Option<String>,
    /// The ids by which the hooks know the agent windows that this process runs in.
    pub conversations: Vec<String>,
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
        let clients: Vec<Client> = Client::VARIANTS
            .iter()
            .copied()
            .filter(|client| client.markers().iter().any(|key| set(key).is_some()))
            .collect();
        Ok(Caller {
            claims,
            session: set(&"ARTEL_SESSION")
                .map(|name| name.parse())
                .transpose()
                .context("in ARTEL_SESSION")?,
            is_agent: !clients.is_empty(),
            clients,
            window: WINDOW_VARIABLES.iter().find_map(|key| Some(format!("{key}={}", set(key)?))),
            conversations: Client::VARIANTS
                .iter()
                .filter_map(|client| set(&client.dialect().conversation_variable?))
                .collect(),
        })
    }

    /// Whether a keeper launched this caller.
    pub(super) fn is_under_keeper(&self) -> bool {
        self.window == Some(keepers_window())
    }

    /// How long a command that is advised to this caller may block. An unknown agent gets the shortest time.
    pub fn safe_wait(&self) -> Span {
        let clients = if self.clients.is_empty() { Client::VARIANTS } else { &self.clients };
        Span(clients.iter().map(|client| client.safe_wait()).min().unwrap_or_default())
    }

    /// The name to act as. A session may not act as the owner, and an agent with no session is only
    /// a guest while any of the crew is live. `crew_is_live` is called only in that last case.
    pub fn name(&self, repo: &Repo, crew_is_live: impl FnOnce() -> bool) -> Result<Name> {
        // A window keeps its name when it looks into another session's tree.
        let of_window = self.windows(repo).find_map(|window| window.session());
        let of_place = of_window.or(session_of_tree(repo.git_dir())?);
        let bound = self.session.iter().chain(&of_place).find(|name| !name.is_owner());
        let name = self
            .claims
            .as_ref()
            .or(self.session.as_ref())
            .or(of_place.as_ref())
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

    pub(super) fn windows(&self, repo: &Repo) -> impl Iterator<Item = Window> {
        let local = local_folder(repo.common_dir());
        self.conversations.iter().map(move |conversation| Window::of(&local, conversation))
    }
}

/// The session that a worktree belongs to, from the marker file in its git directory.
pub(super) fn session_of_tree(git_dir: &Path) -> Result<Option<Name>> {
    let marker = git_dir.join(crate::worktree::pool::SESSION_FILE);
    match fs::read_to_string(&marker) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text?.trim().parse().map(Some).with_context(|| format!("in {}", marker.display())),
    }
}
