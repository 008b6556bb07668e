//! Installs the gate as a git hook that runs alongside the user's hooks, and uninstalls it.
//!
//! In the clone's own `hooks` folder the gate replaces the user's hook, which moves to a folder
//! beside it and is called from there. Any other hooks folder may be tracked, shared with other
//! repositories or missing in linked worktrees, so we never write to it. Git is pointed at a
//! [relay] folder of ours instead.

mod files;
mod reinstating;
mod relay;

pub use files::Hook;
pub use reinstating::PARAMETERS;

use super::Repo;
use crate::process::file::replace_with_mode;
use anyhow::Result;
use files::{HOOKS_PATH_KEY, backup_name, exists, is_gate};
use gix::config::Source;
use serde::Serialize;
use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

/// The folder, beside `hooks`, to which a user's hook moves when the gate takes its place.
const MOVED_HOOKS: &str = "hooks.before-artel";

/// A `core.hooksPath` that outranks the clone's config, so that no `install` can turn the gate on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Override {
    /// Gemini CLI sets one for every shell command.
    Environment,
    Worktree,
}

/// What a session's tree must know of the user's own hooks.
#[derive(Clone, Debug, Default)]
pub struct UsersHooks {
    /// Each `core.hooksPath` that names a folder inside whichever worktree git runs in.
    pub folders_in_tree: Vec<String>,
    /// False only if git surely has no `post-checkout` hook to run.
    pub may_have_post_checkout: bool,
}

impl Repo {
    /// Starts no process, since every claim asks.
    pub fn users_hooks(&self) -> UsersHooks {
        let config = self.gix.config_snapshot();
        let paths = config.plumbing().strings(HOOKS_PATH_KEY).unwrap_or_default();
        let is_inside =
            |path: &String| !path.starts_with(['/', '~']) && !path.contains("..") && path != ".";
        let folders = paths.iter().filter(|path| !path.is_empty()).map(|path| path.to_string());
        UsersHooks {
            folders_in_tree: folders.filter(is_inside).collect(),
            // Newer versions of git also take hooks from the config.
            may_have_post_checkout: !paths.is_empty()
                || config.plumbing().sections_by_name("hook").is_some()
                || exists(&self.common_dir().join("hooks/post-checkout")),
        }
    }

    /// The file that git runs for this hook in this worktree. Starts no process.
    pub fn hook_file(&self, hook: Hook) -> PathBuf {
        let is_reinstated = self.has_reinstated_hooks();
        let applies =
            |meta: &gix::config::file::Metadata| !is_reinstated || meta.source != Source::Env;
        let folder =
            match self.gix.config_snapshot().plumbing().string_filter(HOOKS_PATH_KEY, applies) {
                Some(path) => self.git().dir().join(path.to_string()),
                None => self.common_dir().join("hooks"),
            };
        folder.join(hook.name())
    }

    /// Where the `core.hooksPath` in effect comes from, if it outranks the clone's config.
    pub fn hooks_override(&self) -> Option<Override> {
        let config = self.gix.config_snapshot();
        let sections = config.plumbing().sections_by_name("core")?;
        match sections.filter(|it| it.value("hooksPath").is_some()).last()?.meta().source {
            Source::Env => Some(Override::Environment),
            Source::Worktree => Some(Override::Worktree),
            _ => None,
        }
    }

    /// Whether git would run the gate for this hook in this worktree.
    pub fn runs_gate(&self, hook: Hook) -> bool {
        let hook = self.hook_file(hook);
        is_gate(&hook) && rustix::fs::access(&hook, rustix::fs::Access::EXEC_OK).is_ok()
    }

    /// Installs the gate, or brings it up to date. `program` is the path of this binary. A clone's
    /// hook guards the branch `target` if the file `artel/target` is lost.
    pub fn install_gate(&self, hook: Hook, program: &Path, target: &str) -> Result<()> {
        let (program, target) = (quote(&program.to_string_lossy())?, quote(target)?);
        let script = |common: &str, theirs: &str| {
            let values = [
                ("COMMON", common),
                ("THEIRS", theirs),
                ("TARGET", &target),
                ("PROGRAM", &program),
            ];
            // Only one placeholder is filled on each line, so a value that happens to contain
            // another placeholder is left as it is.
            let fill = |line: &str| {
                let mut places = values.iter().map(|(key, value)| (format!("@{key}@"), value));
                let place = places.find(|(place, _)| line.contains(place));
                place.map_or(line.into(), |(place, value)| line.replace(&place, value))
            };
            hook.script().split_inclusive('\n').map(fill).collect::<String>()
        };
        self.restore_hooks_path()?;
        if self.needs_relay()? {
            self.start_relay(hook, &script("../..", relay::FIND_THEIRS.trim_end()))?;
            self.restore_hook(hook)
        } else {
            self.replace_hook(hook, &script("..", &format!("their_folder=$common/{MOVED_HOOKS}")))
        }
    }

    pub fn uninstall_gate(&self, hook: Hook) -> Result<()> {
        self.restore_hook(hook)?;
        self.restore_hooks_path()?;
        self.end_relay(hook)
    }

    /// Writes the gate into the clone's `hooks` folder, and moves the user's hook aside. The moved
    /// hook keeps its file name and its depth below the git directory, and gets links to its former
    /// neighbours, because hook managers rely on all three.
    fn replace_hook(&self, hook: Hook, script: &str) -> Result<()> {
        let (own, aside) = (self.common_dir().join("hooks"), self.common_dir().join(MOVED_HOOKS));
        let name = hook.name();
        let (hook, kept) = (own.join(name), aside.join(name));
        if is_link_back(&kept) {
            fs::remove_file(&kept)?;
        }
        if exists(&hook) && !is_gate(&hook) {
            fs::create_dir_all(&aside)?;
            if exists(&kept) {
                // The user replaced the gate with a newer hook. The older one is still theirs.
                fs::rename(&kept, backup_name(&kept))?;
            }
            fs::rename(&hook, &kept)?;
        }
        replace_with_mode(&hook, script, 0o755)?;
        if exists(&kept) {
            for neighbour in fs::read_dir(&own)? {
                let name = neighbour?.file_name();
                if !exists(&aside.join(&name)) && !is_gate(&own.join(&name)) {
                    symlink(Path::new("../hooks").join(&name), aside.join(&name))?;
                }
            }
        }
        Ok(())
    }

    /// Undoes [`replace_hook`](Repo::replace_hook).
    fn restore_hook(&self, hook: Hook) -> Result<()> {
        let (own, aside) = (self.common_dir().join("hooks"), self.common_dir().join(MOVED_HOOKS));
        let (hook, kept) = (own.join(hook.name()), aside.join(hook.name()));
        if is_gate(&hook) {
            fs::remove_file(&hook)?;
        }
        if exists(&kept) && !exists(&hook) && !is_link_back(&kept) {
            fs::rename(&kept, &hook)?;
        }
        for link in fs::read_dir(&aside).into_iter().flatten() {
            let link = link?.path();
            if is_link_back(&link) {
                fs::remove_file(link)?;
            }
        }
        // This fails, and the folder stays, if it still holds a hook of the user's.
        fs::remove_dir(aside).ok();
        Ok(())
    }
}

/// Whether this is one of the links that a hook set aside has to its former neighbours.
fn is_link_back(link: &Path) -> bool {
    let ours = Path::new("../hooks").join(link.file_name().unwrap_or_default());
    fs::read_link(link).is_ok_and(|to| to == ours)
}

fn quote(text: &str) -> Result<String> {
    Ok(shlex::try_quote(text)?.into())
}
