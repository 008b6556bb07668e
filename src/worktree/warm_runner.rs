//! x

use super::prepared_run::PreparedRun;
use crate::{board::ids::Oid, process::server::Server};
use anyhow::Result;
use std::{
    collections::BTreeMap,
    fs::File,
    io::{Read, Seek},
    path::PathBuf,
    sync::Arc,
};

pub(super) struct WarmRunner {
    pub server: Server,
    pub prepared: Arc<PreparedRun>,
    pub commit: Oid,
    pub events: File,
    pub output: File,
    /// What each file that the last request changed held before.
    pub originals: BTreeMap<String, Option<Vec<u8>>>,
    /// The tracked files as we left them. If one differs, a break has damaged the lab.
    pub fingerprints: BTreeMap<String, Option<String>>,
    pub folders: Vec<PathBuf>,
}

/// By a handle that we opened before the run began, since the run can put anything at the path.
pub(super) fn read_from_start(file: &mut File, most: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.take(most as u64).read_to_end(&mut bytes))?;
    Ok(bytes)
}
