//! Starts a copy of this program that outlives its caller: in a tmux window, or with no terminal.

use super::program::{Program, command_in};
use anyhow::{Context, Result};
use std::{env, fs::File, os::unix::fs::PermissionsExt, path::Path, process::Stdio};

/// The one session on a socket of ours.
const SESSION: &str = "artel";

pub fn is_installed(program: &str) -> bool {
    let runs = |file: std::fs::Metadata| file.is_file() && file.permissions().mode() & 0o111 != 0;
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(program).metadata().is_ok_and(runs))
}

pub fn start_headless(dir: &Path, args: &[&str], stderr: File) -> Result<()> {
    let mut command = command_in(dir, env::current_exe()?);
    command.args(args);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(stderr);
    command.spawn().map(drop).context("cannot start the keeper")
}

/// The server on `socket` reads no configuration, and ends with its last window.
pub fn start_in_tmux(socket: &str, window: &str, dir: &Path, args: &[&str]) -> Result<()> {
    let exe = env::current_exe()?;
    // A window starts in its client's folder. With -c, tmux would expand a `#` in the path.
    let open = |verb: [&str; 4]| {
        let tmux = Program::new("tmux", dir).env_remove("TMUX").env("PWD", dir);
        let tmux = tmux.args(["-L", socket, "-f", "/dev/null"]).args(verb);
        tmux.args(["-n", window, "--"]).arg(&exe).args(args).run()
    };
    open(["new-window", "-d", "-t", &format!("={SESSION}:")])
        .or_else(|_| open(["new-session", "-d", "-s", SESSION]))
}

/// Called by the copy, so that its caller's terminal can close. In tmux it leads a session already.
pub fn leave_caller() {
    rustix::process::setsid().ok();
}
