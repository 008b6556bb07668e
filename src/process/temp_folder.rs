//! A temporary folder that is removed even if we are killed.

use super::guarded::temporary_folder;
use anyhow::{Context, Result};
use std::{
    io::Write,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

/// After a kill it first waits out the grace that a guardian gives a run in that folder.
const REMOVER: &str =
    r#"read -r _ || sleep 5; rm -rf "$1" || { chmod -R u+rwx "$1"; rm -rf "$1"; }"#;

pub struct TempFolder {
    path: PathBuf,
    remover: Child,
}

impl TempFolder {
    pub fn new() -> Result<TempFolder> {
        let folder = temporary_folder()?;
        let path = folder.path().canonicalize()?;
        let remover = Command::new("sh")
            .args(["-c", REMOVER, "artel-sweeper"])
            .arg(&path)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start sh")?;
        let _ = folder.keep();
        Ok(TempFolder { path, remover })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let _ = self.remover.stdin.take().map(|mut pipe| pipe.write_all(b"\n"));
        let _ = self.remover.wait();
    }
}
