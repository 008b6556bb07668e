//! A temporary folder that is removed even if this process is killed.
//!
//! A small shell waits on a pipe from us, and removes the folder when we write to the pipe or it
//! closes.

use super::shell_run::temporary_folder;
use anyhow::{Context, Result};
use std::{
    io::Write,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

/// The shell's script. If the pipe closes without a line, we were killed, and it first gives the
/// reaper of any run in that folder time to end the run.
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
