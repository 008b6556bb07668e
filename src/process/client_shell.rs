//! What agent clients' shells do to the processes that they start, as far as artel has to undo it or
//! work round it.

use std::{env, fs, process::Command};

/// The git settings that Gemini CLI adds to the environment of each shell command, in its order
/// (`prepareExecution` in its source). They turn off hooks, ssh and credentials.
const GEMINI_SETTINGS: [(&str, &str); 7] = [
    ("credential.helper", ""),
    ("core.fsmonitor", ""),
    ("core.hooksPath", ""),
    ("core.sshCommand", ""),
    ("core.pager", "cat"),
    ("core.editor", ""),
    ("sequence.editor", ""),
];
const COUNT: &str = "GIT_CONFIG_COUNT";

/// The first process of a PID namespace that lasts for just one command.
const ONE_COMMAND_INITS: [&str; 5] = ["bwrap", "codex", "codex-linux-san", "git", "git-artel"];

/// In Gemini CLI's shell, gives `command` the git settings that it would have in any other.
pub(super) fn undo_gemini_settings(command: &mut Command) {
    if env::var_os("GEMINI_CLI").is_none() {
        return;
    }
    let var = |key: &str| env::var(key).unwrap_or_default();
    let mut count: usize = var(COUNT).parse().unwrap_or(0);
    for (key, value) in GEMINI_SETTINGS.into_iter().rev() {
        let last = |part: &str| var(&format!("GIT_CONFIG_{part}_{}", count.wrapping_sub(1)));
        count -= usize::from(count > 0 && last("KEY") == key && last("VALUE") == value);
    }
    command.env(COUNT, count.to_string());
    // The system's config is where macOS names its credential helper.
    if var("GIT_CONFIG_SYSTEM") == "/dev/null" {
        command.env_remove("GIT_CONFIG_SYSTEM").env_remove("GIT_CONFIG_NOSYSTEM");
    }
    // Linux's keyring is reached over this bus, and an empty address hides the usual one.
    if var("DBUS_SESSION_BUS_ADDRESS").is_empty() {
        command.env_remove("DBUS_SESSION_BUS_ADDRESS");
    }
}

/// The variables with which Gemini CLI's shell changes git's settings, for a trial without it.
pub fn gemini_variables() -> Vec<(String, String)> {
    let settings = GEMINI_SETTINGS.iter().enumerate().flat_map(|(nth, (key, value))| {
        [("KEY", key), ("VALUE", value)]
            .map(|(part, text)| (format!("GIT_CONFIG_{part}_{nth}"), text.to_string()))
    });
    settings.chain([(COUNT.into(), GEMINI_SETTINGS.len().to_string())]).collect()
}

/// Whether every process that we start is killed when our own command ends. Codex's sandbox on Linux
/// does that: it gives each command a PID namespace, whose first process ends with the command.
pub fn ends_all_with_this_command() -> bool {
    // `/proc` may be that of an outer namespace, so the first process is found among our ancestors.
    let mut process = "self".to_owned();
    while let Ok(status) = fs::read_to_string(format!("/proc/{process}/status")) {
        let field = |name: &str| {
            let line = status.lines().find_map(|line| line.strip_prefix(name));
            line.and_then(|line| line.split('\t').next_back()).unwrap_or_default()
        };
        if field("NSpid:") == "1" {
            return ONE_COMMAND_INITS.contains(&field("Name:"));
        }
        process = field("PPid:").into();
    }
    false
}
