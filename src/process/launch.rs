//! Starts a fresh agent process to answer one brief (a text of instructions), such as a step of a
//! discussion.
//!
//! The process runs in a folder that holds only the brief, and inherits no session's identity. It
//! may only answer on standard output.

use super::{
    shell_run::{Environment, Finished, ShellRun},
    temp_folder::TempFolder,
};
use crate::{
    board::{limits, span::Span},
    refuse,
};
use anyhow::Result;
use std::{
    fs,
    io::ErrorKind::{IsADirectory, NotFound, PermissionDenied},
    path::Path,
};

/// Set for a launched process, and so for all that it starts. No `git artel` command runs under it.
pub const LAUNCHED: &str = "LAUNCHED_BY_ARTEL";
const BRIEF: &str = "brief.md";
const STDERR_LINES: usize = 5;

pub struct Launcher {
    /// A shell command that reads a brief on standard input, and answers on standard output.
    pub command: String,
    /// Variables to set, and those to remove because they would tie the process to its caller.
    pub environment: Environment,
}

/// A launch that has ended. One that failed may still have said what it used.
pub struct Launched {
    pub output: String,
    pub outcome: Result<()>,
}

impl Launcher {
    /// Runs the command on `brief`. The process is ended, with all that it started, at `limit` or as
    /// soon as it writes in its folder.
    pub fn run(&self, brief: &str, limit: Span) -> Result<Launched> {
        let scratch = TempFolder::new()?;
        let (folder, answer) = (scratch.path().join("room"), scratch.path().join("answer"));
        fs::create_dir(&folder)?;
        fs::write(folder.join(BRIEF), brief)?;
        let mut environment = vec![
            (LAUNCHED, Some("1".into())),
            ("GIT_CEILING_DIRECTORIES", Some(scratch.path().into())),
            ("PWD", Some(folder.clone().into())),
            ("OLDPWD", None),
        ];
        environment.extend(self.environment.iter().cloned());
        let ours =
            std::env::vars_os().filter_map(|(key, _)| key.into_string().ok()).filter(|key| {
                key.starts_with("ARTEL_")
                    && self.environment.iter().all(|(given, _)| given != key)
                    && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            });
        let unset: String = ours.map(|key| format!("unset {key}; ")).collect();
        let script = format!("{unset}exec <{BRIEF} >../answer\n{}", self.command);
        let length = || fs::metadata(&answer).map_or(0, |file| file.len() as usize);
        let shell_run = ShellRun { dir: &folder, environment, teardown: None, locks: [None, None] };
        let finished = shell_run.watched(&script, limit.0, || {
            length() > limits::LAUNCHED_OUTPUT.bytes || written(&folder, brief).is_some()
        })?;
        limits::LAUNCHED_OUTPUT.fits(length())?;
        let output = String::from_utf8_lossy(&fs::read(&answer)?).into();
        Ok(Launched { output, outcome: outcome(&finished, written(&folder, brief), limit) })
    }
}

/// Refuses a launch that wrote the file `stray`, or did not exit 0.
fn outcome(finished: &Finished, stray: Option<String>, limit: Span) -> Result<()> {
    if let Some(name) = stray {
        refuse!(
            Refused,
            "the launched process wrote {name:?}, and was stopped; it may only answer",
            "have artel.launch answer on standard output, with its tools turned off"
        );
    }
    if finished.exit != Some(0) {
        let how = match finished.exit {
            _ if finished.timed_out => format!("gave no answer within {limit}"),
            Some(code) => format!("exited {code}"),
            None => "was killed".into(),
        };
        let said = String::from_utf8_lossy(&finished.output);
        let lines: Vec<&str> = said.lines().collect();
        let last = &lines[lines.len().saturating_sub(STDERR_LINES)..];
        let last: String = last.iter().map(|line| format!("\n{line:.300}")).collect();
        refuse!(
            Environment,
            "artel.launch {how}{last}",
            "try it by hand in an empty folder, with a question on standard input: git config artel.launch"
        );
    }
    Ok(())
}

/// The name of a file that the process has made or changed.
fn written(folder: &Path, brief: &str) -> Option<String> {
    let mut names =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let is_intact = || match fs::read(folder.join(BRIEF)) {
        Ok(bytes) => bytes == brief.as_bytes(),
        // Any other failure is the machine's, and says nothing about the process.
        Err(error) => !matches!(error.kind(), NotFound | PermissionDenied | IsADirectory),
    };
    let stray = names.find(|name| name != BRIEF).map(|name| name.to_string_lossy().into());
    stray.or_else(|| (!is_intact()).then(|| BRIEF.into()))
}
