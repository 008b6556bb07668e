//! Runs a short-lived program, such as `git` or `ssh-keygen`, to its end and collects its output.

use super::{client_shell::undo_gemini_settings, lock::Lock};
use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use std::{
    ffi::OsStr,
    fs::File,
    io::{Read, Seek, Write},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Output, Stdio},
    sync::mpsc,
    time::Duration,
};

/// The variables that git exports to its hooks. A child that inherited them would work on the wrong
/// repository.
const GIT_LOCATION_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
];

/// A command that runs in `dir`, and finds whatever repository is there.
pub(super) fn command_in(dir: &Path, name: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(name);
    command.current_dir(dir);
    GIT_LOCATION_VARIABLES.iter().for_each(|variable| _ = command.env_remove(variable));
    undo_gemini_settings(&mut command);
    command
}

/// Runs a program on our own terminal, as the user would. Returns whether it ended without an error
/// of its own; one that a closed pager stops has none.
pub fn run_for_user(name: &str, dir: &Path, args: &[&str]) -> Result<bool> {
    let mut child =
        command_in(dir, name).args(args).spawn().with_context(|| format!("cannot start {name}"))?;
    // A pager uses Ctrl-C to stop a search, and must not lose its terminal by that.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Default::default())?;
    Ok(child.wait()?.code().is_none_or(|code| code == 0))
}

/// A builder for one run of a program.
pub struct Program {
    command: Command,
    input: Option<Vec<u8>>,
}

impl Program {
    /// The program will run in a process group of its own. If our group is killed, it still
    /// finishes, and leaves no half-written index or lock file.
    pub fn new(name: impl AsRef<OsStr>, dir: &Path) -> Program {
        let mut command = command_in(dir, name);
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Program { command, input: None }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Program {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Program {
        self.command.args(args);
        self
    }

    pub fn env(mut self, key: &str, value: impl AsRef<OsStr>) -> Program {
        self.command.env(key, value);
        self
    }

    pub fn env_remove(mut self, key: impl AsRef<OsStr>) -> Program {
        self.command.env_remove(key);
        self
    }

    /// Has ssh and ssh-keygen send their prompts to a program that fails, and not to the terminal.
    /// Unlike `GIT_SSH_COMMAND`, this leaves the user's own ssh command alone.
    pub fn without_ssh_prompts(self) -> Program {
        match std::env::var_os("SSH_ASKPASS_REQUIRE").is_some_and(|value| value == "force") {
            true => self,
            false => self.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false"),
        }
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Program {
        self.command.stdin(Stdio::piped());
        self.input = Some(bytes.into());
        self
    }

    /// Keeps `lock` held until the program ends, even if we are killed. It takes the place of
    /// standard input, so it is not for a program that may leave a daemon behind.
    pub fn holding(mut self, lock: &Lock) -> Result<Program> {
        self.command.stdin(lock.share()?);
        Ok(self)
    }

    /// Starts a program whose input is written later. It holds `lock` as its standard output, so it
    /// keeps the lock even if we are killed.
    pub fn start_holding(mut self, lock: &Lock) -> Result<StartedProgram> {
        self.command.stdin(Stdio::piped()).stdout(lock.share()?);
        Ok(StartedProgram { child: self.spawn()?, command_line: self.command_line() })
    }

    fn spawn(&mut self) -> Result<Child> {
        tracing::debug!("{}", self.command_line());
        self.command.spawn().with_context(|| format!("cannot start {}", self.command_line()))
    }

    /// The output, whatever the exit status.
    pub fn output(mut self) -> Result<Output> {
        let mut child = self.spawn()?;
        let feed = child.stdin.take().zip(self.input);
        std::thread::scope(|scope| {
            if let Some((mut stdin, input)) = feed {
                // A child that stops reading says why in its own output.
                scope.spawn(move || stdin.write_all(&input));
            }
            Ok(child.wait_with_output()?)
        })
    }

    /// As [`output`](Program::output), but after `limit` the program's process group is ended and
    /// `None` is returned.
    pub fn output_within(mut self, limit: Duration) -> Result<Option<Output>> {
        // The output goes to files, since a daemon that the program starts, such as ssh's control
        // master, would keep a pipe open.
        let (out, err) = (tempfile::tempfile()?, tempfile::tempfile()?);
        self.command.stdout(out.try_clone()?).stderr(err.try_clone()?);
        if let Some(input) = &self.input {
            let mut file = tempfile::tempfile()?;
            file.write_all(input).and_then(|()| file.rewind())?;
            self.command.stdin(file);
        }
        let mut child = self.spawn()?;
        let (group, (ended, end)) = (Pid::from_child(&child), mpsc::channel());
        std::thread::spawn(move || ended.send(child.wait()));
        let Ok(status) = end.recv_timeout(limit) else {
            // TERM lets git remove its lock files.
            kill_process_group(group, Signal::TERM).ok();
            end.recv_timeout(Duration::from_secs(1)).ok();
            kill_process_group(group, Signal::KILL).ok();
            return Ok(None);
        };
        let read = |mut file: File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        };
        Ok(Some(Output { status: status?, stdout: read(out)?, stderr: read(err)? }))
    }

    /// Standard output; a failure is an error that quotes standard error.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let command_line = self.command_line();
        stdout_of(&command_line, self.output()?)
    }

    /// Standard output without its final line break.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end_matches('\n').to_owned())
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    fn command_line(&self) -> String {
        let words = [self.command.get_program()].into_iter().chain(self.command.get_args());
        words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
    }
}

/// A running program that reads our input. If this is dropped, or we are killed, the input ends
/// there.
pub struct StartedProgram {
    child: Child,
    command_line: String,
}

impl StartedProgram {
    /// Writes to the program's input. A short `text` arrives whole or not at all, even if we are
    /// killed.
    pub fn write_input(&mut self, text: &str) {
        // A child that has stopped reading says why in its own output.
        self.child.stdin.as_mut().map(|stdin| stdin.write_all(text.as_bytes()));
    }

    /// Ends its input with `text`, and waits for it.
    pub fn finish(mut self, text: &str) -> Result<()> {
        self.write_input(text);
        stdout_of(&self.command_line, self.child.wait_with_output()?).map(drop)
    }
}

fn stdout_of(command_line: &str, output: Output) -> Result<Vec<u8>> {
    anyhow::ensure!(
        output.status.success(),
        "`{command_line}` failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
