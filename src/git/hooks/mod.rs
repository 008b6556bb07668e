//! Puts the gate's hook where git runs it, in front of the user's hooks, and takes it away again.
//!
//! In the clone's own `hooks` folder it takes the place of the user's hook, which moves to a folder
//! beside it. Any other folder may be tracked, shared with other repositories or missing in linked
//! worktrees, so it is never written: `core.hooksPath` names a relay folder of ours instead.

use super::{Repo, command::answer};
use crate::{board::yaml, process::file::replace_with_mode};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

/// The hook that holds the gate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hook {
    InClone,
    OnServer,
}

impl Hook {
    fn name(self) -> &'static str {
        match self {
            Hook::InClone => "reference-transaction",
            Hook::OnServer => "pre-receive",
        }
    }

    fn script(self) -> &'static str {
        match self {
            Hook::InClone => include_str!("reference-transaction.sh"),
            Hook::OnServer => include_str!("pre-receive.sh"),
        }
    }
}

const MARK: &str = "#!/bin/sh\n# The gate of git-artel.";
const KEY: &str = "core.hooksPath";
const ASIDE: &str = "hooks.before-artel";
const RELAY: &str = "artel/hooks";
const RELAYED: &str = "artel/hooks/relayed.yaml";

/// Relayed even if the user has none yet.
const USUAL_HOOKS: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit \
    pre-merge-commit prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge \
    pre-push pre-receive update post-receive post-update pre-auto-gc post-rewrite \
    reference-transaction sendemail-validate p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit";
/// Relayed only if the user has them: their mere presence changes or slows what git does.
const RARE_HOOKS: [&str; 3] = ["push-to-checkout", "proc-receive", "post-index-change"];

/// What the relay stands in for.
#[derive(Serialize, Deserialize)]
struct Relayed {
    /// The user's hooks; a relative path starts at each worktree.
    folder: String,
    /// The value that the clone's own config had.
    local: Option<String>,
}

impl Repo {
    /// The file that git runs for this hook in this worktree. Starts no process.
    pub fn hook_file(&self, hook: Hook) -> PathBuf {
        let folder = match self.setting(KEY) {
            Some(path) => self.git().dir().join(path),
            None => self.common_dir().join("hooks"),
        };
        folder.join(hook.name())
    }

    pub fn runs_gate(&self, hook: Hook) -> bool {
        let hook = self.hook_file(hook);
        is_ours(&hook) && rustix::fs::access(&hook, rustix::fs::Access::EXEC_OK).is_ok()
    }

    /// `program` is this binary. A clone's hook falls back on `target` if `artel/target` is lost.
    pub fn install_gate(&self, hook: Hook, program: &Path, target: &str) -> Result<()> {
        let (program, target) = (quote(&program.to_string_lossy())?, quote(target)?);
        let script = |common: &str, theirs: &str| {
            let values = [
                ("COMMON", common),
                ("THEIRS", theirs),
                ("TARGET", &target),
                ("PROGRAM", &program),
            ];
            // One value a line, so that none is searched for another's placeholder.
            let fill = |line: &str| {
                let mut places = values.iter().map(|(key, value)| (format!("@{key}@"), value));
                let place = places.find(|(place, _)| line.contains(place));
                place.map_or(line.into(), |(place, value)| line.replace(&place, value))
            };
            hook.script().split_inclusive('\n').map(fill).collect::<String>()
        };
        match self.to_relay()? {
            Some(relayed) => {
                self.relay(hook, &relayed, &script("../..", &quote(&relayed.folder)?))?;
                self.restore_hook(hook)
            }
            None => {
                self.replace_hook(hook, &script("..", &format!("$common/{ASIDE}")))?;
                self.end_relay()
            }
        }
    }

    pub fn uninstall_gate(&self, hook: Hook) -> Result<()> {
        self.restore_hook(hook)?;
        let relay = self.common_dir().join(RELAY);
        let other = if hook == Hook::InClone { Hook::OnServer } else { Hook::InClone };
        match self.relayed()? {
            // A bare repository with worktrees can hold both gates.
            Some(relayed) if is_ours(&relay.join(other.name())) => {
                self.pass_on(&relayed, hook.name())
            }
            _ => self.end_relay(),
        }
    }

    /// `None` if git uses the clone's own folder.
    fn to_relay(&self) -> Result<Option<Relayed>> {
        let own = self.common_dir().join("hooks");
        let folder = match self.hooks_path("--type=path")? {
            Some(path) if path.ends_with(RELAY) => return self.relayed(),
            Some(path) => path,
            None if own.is_symlink() => own.to_string_lossy().into(),
            None => return Ok(None),
        };
        // Under a worktree's or a command's own setting, the clone's may still be the relay.
        let local = match self.hooks_path("--local")? {
            Some(path) if path.ends_with(RELAY) => return self.relayed(),
            local => local,
        };
        Ok(Some(Relayed { folder, local }))
    }

    fn hooks_path(&self, option: &str) -> Result<Option<String>> {
        answer(self.git().with_hooks().args(["config", option, "--get", KEY]))
    }

    fn relayed(&self) -> Result<Option<Relayed>> {
        let file = self.common_dir().join(RELAYED);
        file.exists().then(|| yaml::decode(&fs::read(&file)?)).transpose()
    }

    fn relay(&self, hook: Hook, relayed: &Relayed, script: &str) -> Result<()> {
        let (relay, theirs) = (self.common_dir().join(RELAY), self.home().join(&relayed.folder));
        replace_with_mode(&self.common_dir().join(RELAYED), yaml::encode(relayed)?, 0o644)?;
        let rare = RARE_HOOKS.into_iter().filter(|name| theirs.join(name).exists());
        for name in USUAL_HOOKS.split_whitespace().chain(rare) {
            if !is_ours(&relay.join(name)) {
                self.pass_on(relayed, name)?;
            }
        }
        replace_with_mode(&relay.join(hook.name()), script, 0o755)?;
        let git = self.git();
        git.step(&[], || git.run(["config", "--local", "--replace-all", KEY]).arg(relay).run())
    }

    fn pass_on(&self, relayed: &Relayed, name: &str) -> Result<()> {
        let hook = quote(&format!("{}/{name}", relayed.folder))?;
        let text = format!("#!/bin/sh\n[ -x {hook} ] || exit 0\nexec {hook} \"$@\"\n");
        replace_with_mode(&self.common_dir().join(RELAY).join(name), text, 0o755)
    }

    /// A `core.hooksPath` that the user has set since is left as it is.
    fn end_relay(&self) -> Result<()> {
        if self.hooks_path("--local")?.is_some_and(|path| path.ends_with(RELAY)) {
            let config = self.git().run(["config", "--local"]);
            let config = match self.relayed()?.and_then(|relayed| relayed.local) {
                Some(path) => config.args(["--replace-all", KEY, &path]),
                None => config.args(["--unset-all", KEY]),
            };
            self.git().step(&[], || config.run())?;
        }
        // Only our own files go: another tool may have put its hooks here.
        let relay = self.common_dir().join(RELAY);
        for file in fs::read_dir(&relay).into_iter().flatten() {
            let file = file?.path();
            if starts_with(&file, "#!/bin/sh\n[ -x ") || is_ours(&file) || file.ends_with(RELAYED) {
                fs::remove_file(file)?;
            }
        }
        fs::remove_dir(relay).ok();
        Ok(())
    }

    /// The user's hook keeps its name and its depth, and finds links to its neighbours, since hook
    /// managers go by all three.
    fn replace_hook(&self, hook: Hook, script: &str) -> Result<()> {
        let (own, aside) = (self.common_dir().join("hooks"), self.common_dir().join(ASIDE));
        let name = hook.name();
        let (hook, kept) = (own.join(name), aside.join(name));
        if is_link_back(&kept) {
            fs::remove_file(&kept)?;
        }
        if is_there(&hook) && !is_ours(&hook) {
            fs::create_dir_all(&aside)?;
            if is_there(&kept) {
                // The user replaced the gate with a newer hook. The older one is still theirs.
                let mut spares = (1..).map(|nth| aside.join(format!("{name}.older-{nth}")));
                fs::rename(&kept, spares.find(|spare| !is_there(spare)).unwrap_or_default())?;
            }
            fs::rename(&hook, &kept)?;
        }
        replace_with_mode(&hook, script, 0o755)?;
        if is_there(&kept) {
            for neighbour in fs::read_dir(&own)? {
                let name = neighbour?.file_name();
                if !is_there(&aside.join(&name)) && !is_ours(&own.join(&name)) {
                    symlink(Path::new("../hooks").join(&name), aside.join(&name))?;
                }
            }
        }
        Ok(())
    }

    fn restore_hook(&self, hook: Hook) -> Result<()> {
        let (own, aside) = (self.common_dir().join("hooks"), self.common_dir().join(ASIDE));
        let (hook, kept) = (own.join(hook.name()), aside.join(hook.name()));
        if is_ours(&hook) {
            fs::remove_file(&hook)?;
        }
        if is_there(&kept) && !is_there(&hook) && !is_link_back(&kept) {
            fs::rename(&kept, &hook)?;
        }
        for link in fs::read_dir(&aside).into_iter().flatten() {
            let link = link?.path();
            if is_link_back(&link) {
                fs::remove_file(link)?;
            }
        }
        // It stays if it still holds a hook of the user's.
        fs::remove_dir(aside).ok();
        Ok(())
    }
}

/// Whether this is one of the links that a hook set aside has to its former neighbours.
fn is_link_back(link: &Path) -> bool {
    let ours = Path::new("../hooks").join(link.file_name().unwrap_or_default());
    fs::read_link(link).is_ok_and(|to| to == ours)
}

fn is_ours(hook: &Path) -> bool {
    starts_with(hook, MARK)
}

fn starts_with(file: &Path, text: &str) -> bool {
    fs::read(file).is_ok_and(|bytes| bytes.starts_with(text.as_bytes()))
}

/// True of a dangling link too.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn quote(text: &str) -> Result<String> {
    Ok(shlex::try_quote(text)?.into())
}
