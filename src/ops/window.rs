//! Stores what the hooks remember about an agent's window (one running client or terminal) between
//! events: which session it is, and what it has been shown. Each window has one small file in the
//! clone.

use crate::{
    board::ids::{Name, TaskId, sha256},
    process::{file::replace, lock::Lock},
    store::ChangeMark,
};
use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct WindowState {
    /// The window's session. It is `None` between the hook that sees `join` coming and the `join`
    /// itself.
    pub session: Option<Name>,
    /// While the store's change mark equals this one and the time is in this range, the hook after
    /// a tool call has nothing to do.
    pub quiet: Option<(ChangeMark, Range<Timestamp>)>,
    /// The ids of the unacknowledged messages that the window has been shown.
    pub shown: Vec<String>,
    /// The tasks in rework that the window has been told of, each with its round at that time.
    pub rework: Vec<(TaskId, u32)>,
    /// A digest of the session's job and work at each recent stop, to detect a lack of progress.
    pub situations: Vec<String>,
}

pub(super) struct Window {
    file: PathBuf,
}

impl Window {
    /// `local` is the clone's own folder, and `conversation` the client's id for the window.
    pub fn of(local: &Path, conversation: &str) -> Window {
        Window { file: local.join("windows").join(&sha256(conversation)[..32]) }
    }

    /// The windows that speak as this session.
    pub fn all_of(local: &Path, session: &Name) -> impl Iterator<Item = Window> {
        let entries = fs::read_dir(local.join("windows")).into_iter().flatten().flatten();
        let windows = entries.map(|entry| Window { file: entry.path() });
        windows.filter(move |window| window.session().as_ref() == Some(session))
    }

    pub fn load(&self) -> Option<WindowState> {
        serde_json::from_slice(&fs::read(&self.file).ok()?).ok()
    }

    pub fn session(&self) -> Option<Name> {
        self.load()?.session
    }

    pub fn save(&self, state: &WindowState) -> Result<()> {
        replace(&self.file, serde_json::to_vec(state)?)
    }

    pub fn bind(&self, session: &Name) -> Result<()> {
        if self.session().as_ref() == Some(session) {
            return Ok(());
        }
        self.save(&WindowState { session: Some(session.clone()), ..WindowState::default() })
    }

    pub fn delete(&self) {
        fs::remove_file(&self.file).ok();
        fs::remove_file(self.file.with_extension("lock")).ok();
    }

    /// Locks the window, or returns `None` if another hook has it. Tools run in parallel, and so do
    /// their hooks.
    pub fn try_lock(&self) -> Result<Option<Lock>> {
        Lock::try_take(&self.file.with_extension("lock"))
    }
}
