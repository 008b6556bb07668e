//! Starts the keeper (supervisor process) of a session for `git artel up`. A keeper is a copy of
//! this program that outlives its caller, in a tmux window or with no terminal.

use super::program::{Program, command_in};
use anyhow::{Context, Result};
use std::{env, fs::File, os::unix::fs::PermissionsExt, path::Path, process::Stdio};

/// The name of the only tmux session on our tmux socket.
const SESSION: &str = "artel";

/// Whether `PATH` has an executable file of this name.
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

/// Starts a keeper in a new tmux window. The tmux server on `socket` reads no configuration, and
/// ends with its last window.
pub fn start_in_tmux(socket: &str, window: &str, dir: &Path, args: &[&str]) -> Result<()> {
    let exe = env::current_exe()?;
    // A window starts in the tmux client's folder. We avoid `-c`, with which tmux would expand a
    // `#` in the path.
    let open = |verb: [&str; 4]| {
        let tmux = Program::new("tmux", dir).env_remove("TMUX").env("PWD", dir);
        let tmux = tmux.args(["-L", socket, "-f", "/dev/null"]).args(verb);
        tmux.args(["-n", window, "--"]).arg(&exe).args(args).run()
    };
    open(["new-window", "-d", "-t", &format!("={SESSION}:")])
        .or_else(|_| open(["new-session", "-d", "-s", SESSION]))
}

/// The keeper calls this to detach from its caller's terminal, which can then close. In tmux it is
/// detached already, and the call fails harmlessly.
pub fn leave_caller() {
    rustix::process::setsid().ok();
}
