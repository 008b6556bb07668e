//! How a warm runner is started, and what its lab (a scratch worktree for tests) keeps about it.
//! [`super::warm`] starts the runner and sends it requests, and [`super::lab`] ends it before the
//! lab is used for anything else.

use super::prepared_run::PreparedRun;
use crate::{
    board::ids::Oid,
    process::{server::Server, usage::Usage},
};
use anyhow::Result;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{Read, Seek},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

/// For each path, its text, or `None` for no file.
pub type Texts = BTreeMap<String, Option<String>>;

/// How a warm runner is started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    pub script: String,
    /// Files that are written before the runner starts, and stay for all its requests.
    pub texts: Texts,
    /// The files that requests may change.
    pub changeable: BTreeSet<String>,
    /// If `texts` hold a break, the most that the start may take.
    pub bounds: Option<(Duration, Usage)>,
}

pub(super) struct WarmRunner {
    pub server: Server,
    pub launch: Launch,
    pub prepared: Arc<PreparedRun>,
    pub commit: Oid,
    pub events: File,
    pub output: File,
    /// What each file that the last request changed held before.
    pub originals: BTreeMap<String, Option<Vec<u8>>>,
    /// The fingerprint of each tracked file as we left it. If one differs, a break has damaged the
    /// lab.
    pub fingerprints: BTreeMap<String, Option<String>>,
    /// The lab's top folders before the runner started.
    pub folders: Vec<PathBuf>,
}

/// Reads up to `most` bytes of a file that the runner writes. It takes a handle that was opened
/// before the run began, since the run can put anything at the file's path.
pub(super) fn read_from_start(file: &mut File, most: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.take(most as u64).read_to_end(&mut bytes))?;
    Ok(bytes)
}
