//! The relay is a hooks folder of ours that holds the gate, and forwards every hook to the user's
//! own. It is used when the user has set `core.hooksPath`, or has made `hooks` a link.
//!
//! Git can only be pointed at the relay by an absolute path, and if the clone were then moved, no
//! hook at all would run. So the user's `core.hooksPath` is never changed: ours overrides it from a
//! file that the config includes only while the clone is at that path, with one such file for each
//! path under which the clone is seen, as from a container.

use super::files::{HOOKS_PATH_KEY, Hook, backup_name, exists, is_gate, starts_with};
use crate::{
    board::{ids::sha256, yaml},
    git::{Repo, command::optional_output},
    process::file::replace_with_mode,
};
use anyhow::Result;
use serde::Deserialize;
use std::{
    fs,
    path::{Path, PathBuf},
};

/// A shell fragment for the relay's scripts. It sets `their_folder` to the user's hooks folder.
pub(super) const FIND_THEIRS: &str = include_str!("their-folder.sh");
const RELAY: &str = "artel/hooks";
/// The prefix of the config files that the clone's config includes to turn the relay on.
const INCLUDED: &str = "config-at-";
/// How a forwarding script begins, now and in version 0.1.
const FORWARDER_HEADERS: [&str; 2] = ["#!/bin/sh\n# A relay of git-artel", "#!/bin/sh\n[ -x "];
/// Where version 0.1 noted the `core.hooksPath` that it replaced.
const REPLACED: &str = "relayed.yaml";

/// These hooks get a forwarder even if the user has no such hook yet.
const USUAL_HOOKS: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit \
    pre-merge-commit prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge \
    pre-push pre-receive update post-receive post-update pre-auto-gc post-rewrite \
    reference-transaction sendemail-validate p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit";
/// These get one only if the user has them, since their mere presence changes or slows git.
const RARE_HOOKS: [&str; 3] = ["push-to-checkout", "proc-receive", "post-index-change"];

#[derive(Deserialize)]
struct Replaced {
    local: Option<String>,
}

impl Repo {
    /// Whether the relay holds this gate but is not turned on for the clone's present path, because
    /// the clone has moved or version 0.1 set it up. Starts no process.
    pub fn has_stale_relay(&self, hook: Hook) -> bool {
        is_gate(&self.relay().join(hook.name()))
            && !self.common_dir().join(self.included_file()).exists()
    }

    /// Whether the gate must go into the relay. An existing relay is always kept, since this
    /// process may not see all the config that the user's git sees.
    pub(super) fn needs_relay(&self) -> Result<bool> {
        Ok(Hook::ALL.iter().any(|hook| is_gate(&self.relay().join(hook.name())))
            || self.common_dir().join("hooks").is_symlink()
            || !self.hooks_paths()?.is_empty())
    }

    /// Writes the forwarders and the script `gate` into the relay, and points git at it.
    pub(super) fn start_relay(&self, hook: Hook, gate: &str) -> Result<()> {
        let relay = self.relay();
        let theirs = self.hooks_paths()?.into_iter().rfind(|path| *path != relay);
        let theirs = theirs.map_or(self.common_dir().join("hooks"), |path| self.home().join(path));
        let rare = RARE_HOOKS.into_iter().filter(|name| theirs.join(name).exists());
        // Another tool may have put its hooks here, since this is where git says that they go.
        for name in USUAL_HOOKS.split_whitespace().chain(rare) {
            if !exists(&relay.join(name)) || is_forwarder(&relay.join(name)) {
                self.write_forwarder(name)?;
            }
        }
        let file = relay.join(hook.name());
        if !is_gate(&file) && !is_forwarder(&file) {
            let backup = backup_name(&file);
            fs::rename(&file, &backup)?;
            let backup = backup.display();
            tracing::warn!(
                "{backup} had replaced the gate; to run it, put it among your own hooks"
            );
        }
        replace_with_mode(&file, gate, 0o755)?;
        self.include_relay()?;
        if self.hooks_paths()?.last() != Some(&relay) {
            // The last setting wins, and the user has added one below ours.
            self.exclude_relay()?;
            self.include_relay()?;
        }
        Ok(())
    }

    /// Takes this gate out of the relay, and removes the relay unless it still holds the other
    /// gate.
    pub(super) fn end_relay(&self, hook: Hook) -> Result<()> {
        let relay = self.relay();
        if is_gate(&relay.join(hook.name())) {
            self.write_forwarder(hook.name())?;
        }
        // A bare repository with worktrees can hold both gates.
        if Hook::ALL.iter().any(|hook| is_gate(&relay.join(hook.name()))) {
            return Ok(());
        }
        self.exclude_relay()?;
        for entry in fs::read_dir(&relay).into_iter().flatten() {
            let entry = entry?;
            let is_included = entry.file_name().to_string_lossy().starts_with(INCLUDED);
            if is_included || is_forwarder(&entry.path()) {
                fs::remove_file(entry.path())?;
            }
        }
        // This fails, and the folder stays, if it holds another tool's hook.
        fs::remove_dir(relay).ok();
        Ok(())
    }

    /// Puts back the `core.hooksPath` that version 0.1 replaced, unless the user has set it since.
    pub(super) fn restore_hooks_path(&self) -> Result<()> {
        let (git, file) = (self.git(), self.relay().join(REPLACED));
        let is_a_relay = |path: &Path| {
            path.is_absolute()
                && path.ends_with(RELAY)
                && (file.exists() || path == self.relay() || !path.exists())
        };
        if self.own_settings(HOOKS_PATH_KEY)?.last().is_some_and(|path| is_a_relay(Path::new(path)))
        {
            let replaced = file.exists().then(|| yaml::decode::<Replaced>(&fs::read(&file)?));
            let config = git.run(["config", "--local"]);
            let config = match replaced.transpose()?.and_then(|replaced| replaced.local) {
                Some(path) => config.args(["--replace-all", HOOKS_PATH_KEY, &path]),
                None => config.args(["--unset-all", HOOKS_PATH_KEY]),
            };
            git.with_intent(&[], || config.run())?;
        }
        crate::process::file::remove(&file)
    }

    fn relay(&self) -> PathBuf {
        self.common_dir().join(RELAY)
    }

    fn write_forwarder(&self, name: &str) -> Result<()> {
        let script = include_str!("relay.sh").replace("@THEIRS@", FIND_THEIRS.trim_end());
        replace_with_mode(&self.relay().join(name), script, 0o755)
    }

    /// Each `core.hooksPath` that applies to the whole clone, in git's order. Values from the
    /// environment or from one worktree's config are left out.
    pub(super) fn hooks_paths(&self) -> Result<Vec<PathBuf>> {
        let query = ["config", "-z", "--show-scope", "--type=path", "--get-all", HOOKS_PATH_KEY];
        let found = optional_output(self.git().with_hooks().args(query))?.unwrap_or_default();
        let fields = Vec::from_iter(found.split_terminator('\0'));
        let lasting = fields.chunks_exact(2).filter(|it| !["command", "worktree"].contains(&it[0]));
        Ok(lasting.map(|setting| setting[1].into()).collect())
    }

    /// The config file that turns the relay on for the clone's present path. The result is relative
    /// to the git directory, as `includeIf` needs it.
    fn included_file(&self) -> String {
        let place = sha256(self.common_dir().as_os_str().as_encoded_bytes());
        format!("{RELAY}/{INCLUDED}{place:.16}")
    }

    /// Adds the `includeIf` settings, and then writes the file that they name. Git ignores an
    /// included file that is missing, so the relay is turned on only by that last write.
    fn include_relay(&self) -> Result<()> {
        let file = self.included_file();
        for key in include_keys(self.common_dir()) {
            self.git().add_setting(&key, &file)?;
        }
        replace_with_mode(&self.common_dir().join(file), hooks_path_config(&self.relay()), 0o644)
    }

    fn exclude_relay(&self) -> Result<()> {
        let is_ours = |file: &str| file.starts_with(&format!("{RELAY}/{INCLUDED}"));
        self.git().remove_settings(r"^includeif\.gitdir:", is_ours).map(drop)
    }
}

/// The config keys that include a file for every worktree of the clone with this common directory.
pub(super) fn include_keys(common_dir: &Path) -> [String; 2] {
    let here = glob_for(common_dir);
    [format!("{here}/worktrees/"), here].map(|git_dirs| format!("includeIf.gitdir:{git_dirs}.path"))
}

/// The text of a config file that sets `core.hooksPath`.
pub(super) fn hooks_path_config(folder: &Path) -> Vec<u8> {
    let mut text = b"[core]\n\thooksPath = \"".to_vec();
    for byte in folder.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' => text.extend(br"\n"),
            b'"' | b'\\' => text.extend([b'\\', *byte]),
            _ => text.push(*byte),
        }
    }
    text.extend(b"\"\n");
    text
}

fn is_forwarder(file: &Path) -> bool {
    FORWARDER_HEADERS.iter().any(|mark| starts_with(file, mark))
}

/// A pattern that matches this path, and that a config key can hold.
fn glob_for(path: &Path) -> String {
    let mut glob = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '\n' => glob.push('?'),
                '*' | '?' | '[' | '\\' => glob.extend(['\\', letter]),
                _ => glob.push(letter),
            }
        }
        glob.extend(chunk.invalid().iter().map(|_| '?'));
    }
    glob
}
