//! The files through which `up`, `down` and the keepers (the sessions' supervisor processes)
//! communicate: the crew's options, and each keeper's lock, log and retry state. They are local to
//! the clone.

use super::agents::Agents;
use crate::{
    board::ids::Name,
    ops::{Context, sandbox_config::SandboxSettings},
    process::{
        file::{read_if_there, replace},
        lock::Lock,
    },
    ring::pacing::Pace,
};
use anyhow::{Context as _, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
};

/// What the crew was started with. Keepers run only while its file exists.
#[derive(Debug, Serialize, Deserialize)]
pub struct CrewOptions {
    pub agents: Agents,
    pub executors: u8,
    pub until: Option<Timestamp>,
    pub is_headless: bool,
    /// Whether the agents skip their client's permission checks.
    pub is_unchecked: bool,
    #[serde(default)]
    pub sandbox: SandboxSettings,
}

pub fn folder(cx: &Context) -> PathBuf {
    cx.store.local().join("up")
}

fn file(cx: &Context) -> PathBuf {
    folder(cx).join("orders.json")
}

impl CrewOptions {
    pub fn read(cx: &Context) -> Result<Option<CrewOptions>> {
        Ok(read_if_there(&file(cx))?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    pub fn write(&self, cx: &Context) -> Result<()> {
        replace(&file(cx), serde_json::to_vec(self)?)
    }

    /// Tells the keepers to stop, and wakes those that are waiting for work.
    pub fn remove(cx: &Context) -> Result<()> {
        if file(cx).exists() {
            fs::remove_file(file(cx))?;
        }
        cx.store.changes().announce();
        Ok(())
    }

    pub fn should_stop(&self, cx: &Context) -> bool {
        !file(cx).exists() || self.until.is_some_and(|until| cx.store.clock.now() >= until)
    }
}

/// One keeper's files.
pub struct KeeperFiles {
    pub lock: PathBuf,
    /// Written once the keeper holds its lock and has read the options.
    pub started: PathBuf,
    pub prompt: PathBuf,
    pub log: PathBuf,
    pub run: RunFiles,
    pace: PathBuf,
}

/// The files of the agent's run that is under way.
pub struct RunFiles {
    pub folder: PathBuf,
    pub record: PathBuf,
    /// What `ARTEL_USAGE` names.
    pub usage: PathBuf,
    /// The usage that came over the Agent Client Protocol.
    pub protocol_usage: PathBuf,
    /// Written once the agent has run `verify` in its review.
    pub reviewed: PathBuf,
    /// Written to ask an agent that speaks the Agent Client Protocol to end its turn.
    pub cancel: PathBuf,
}

impl KeeperFiles {
    pub fn of(cx: &Context, name: &Name) -> KeeperFiles {
        let own = folder(cx).join("keepers").join(name.as_str());
        KeeperFiles {
            lock: own.join("lock"),
            started: own.join("started"),
            prompt: own.join("prompt"),
            pace: own.join("pace.json"),
            run: RunFiles {
                folder: own.join("run"),
                record: own.join("run/run.json"),
                usage: own.join("run/usage.json"),
                protocol_usage: own.join("run/protocol-usage.json"),
                reviewed: own.join("run/reviewed"),
                cancel: own.join("run/cancel"),
            },
            log: folder(cx).join(format!("{name}.log")),
        }
    }

    /// The sessions whose keeper, or its agent, still lives.
    pub fn running_sessions(cx: &Context) -> Result<Vec<Name>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(folder(cx).join("keepers")).into_iter().flatten() {
            if let Ok(name) = entry?.file_name().to_string_lossy().parse()
                && Lock::is_held(&KeeperFiles::of(cx, &name).lock)?
            {
                names.push(name);
            }
        }
        names.sort();
        Ok(names)
    }

    pub fn load_pace(&self) -> Pace {
        let bytes = fs::read(&self.pace).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn save_pace(&self, pace: &Pace) -> Result<()> {
        replace(&self.pace, serde_json::to_vec(pace)?)
    }

    /// A log can hold secrets, so only its owner may read it.
    pub fn open_log(&self) -> Result<File> {
        let log = File::options().create(true).append(true).mode(0o600).open(&self.log);
        log.with_context(|| format!("cannot write {}", self.log.display()))
    }
}

/// Whether anything that `up` started is still at work.
pub fn is_running(cx: &Context) -> Result<bool> {
    Ok(!KeeperFiles::running_sessions(cx)?.is_empty())
}

/// The sandbox settings that the crew started with. Once `down` has removed them, the strict
/// defaults apply.
pub fn recorded_sandbox(cx: &Context) -> Result<SandboxSettings> {
    Ok(CrewOptions::read(cx)?.map(|options| options.sandbox).unwrap_or_default())
}
