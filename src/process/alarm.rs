//! Runs the user's `wake` or `notify` command without letting it block artel. The caller waits for
//! a second, after which the command runs on in the background under a time limit.

use super::program::command_in;
use anyhow::Result;
use std::{
    io::{Read, Seek},
    os::unix::process::CommandExt,
    path::Path,
    process::Stdio,
    sync::mpsc,
    time::Duration,
};

/// How long the caller waits for the command's result.
const WAIT: Duration = Duration::from_secs(1);
/// After this long, the command is killed with all that it started.
const LIMIT_SECONDS: &str = "60";
const STDERR_BYTES: u64 = 300;

/// Runs the command `$1` for at most `$2` seconds. The timer is in the shell, so it still fires
/// after artel has exited.
const TIMED: &str = r#"sleep "$2" & timer=$!
(sh -c "$1"; code=$?; kill "$timer"; exit "$code") & job=$!
wait "$timer" 2>/dev/null && kill -KILL 0
wait "$job""#;

/// Runs `command`. An error says how it failed, or that it has not finished.
pub fn sound(command: &str, dir: &Path, env: &[(&str, String)]) -> Result<()> {
    let mut stderr = tempfile::tempfile()?;
    let mut shell = command_in(dir, "sh");
    shell
        .args(["-c", TIMED, "sh", command, LIMIT_SECONDS])
        .process_group(0)
        .envs(env.iter().cloned());
    let mut child =
        shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(stderr.try_clone()?).spawn()?;
    let (tell, ended) = mpsc::channel();
    std::thread::spawn(move || tell.send(child.wait()));
    let Ok(status) = ended.recv_timeout(WAIT) else {
        anyhow::bail!("has not finished; it is left to run for up to {LIMIT_SECONDS}s");
    };
    let (status, mut said) = (status?, Vec::new());
    stderr.rewind()?;
    stderr.take(STDERR_BYTES).read_to_end(&mut said)?;
    anyhow::ensure!(
        status.success(),
        "failed ({status}) {}",
        String::from_utf8_lossy(&said).trim()
    );
    Ok(())
}
