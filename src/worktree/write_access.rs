//! Works out where a sandboxed run in a lab (a scratch worktree for tests) may write, and the
//! variables that lead its tools there. The result is the policy that `crate::process::sandbox`
//! enforces.

use super::{
    lab_dirs::LabDirs,
    labs::Labs,
    links::{ensure_folder, private_home},
    reports::ReportFolder,
    sandbox::SandboxMode,
};
use crate::{
    board::ids::Oid,
    git::sandbox_git_dir::SandboxGitDir,
    process::{sandbox::Policy, shell_run::Environment},
    project::{caches, cargo, environment},
};
use anyhow::Result;
use rustix::fs::Access;
use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// Variables that name the folders in which programs keep their own files.
const XDG: [&str; 4] = ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

/// Whether a run has a break in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Code {
    Unbroken,
    Broken,
}

pub(super) struct WriteAccess {
    pub policy: Policy,
    pub environment: Environment,
    /// The git directory that the run sees.
    pub git_dir: PathBuf,
}

/// A lab with one commit checked out.
pub(super) struct CheckedOutLab<'a> {
    pub labs: &'a Labs,
    pub dirs: &'a LabDirs,
    pub commit: &'a Oid,
    pub tracked: &'a [String],
    pub sandbox_git_dir: &'a SandboxGitDir,
}

impl CheckedOutLab<'_> {
    /// Makes anew, for one run, the folders that it may write to besides the lab.
    pub fn write_access(&self, mode: SandboxMode, code: Code) -> Result<WriteAccess> {
        let CheckedOutLab { labs, dirs, tracked, .. } = *self;
        let git_dir = dirs.git_dir.join("artel-git");
        self.sandbox_git_dir.write(&git_dir, self.commit)?;
        let builds = cargo::directories_in(&dirs.git_dir);
        builds.iter().try_for_each(|folder| ensure_folder(folder).map(drop))?;
        let own = [dirs.folder.clone(), git_dir.clone(), ReportFolder::folder_in(&dirs.git_dir)];
        let own = own.into_iter().chain(builds);
        let writable = own.chain(labs.sandbox.writable.iter().cloned()).collect();
        let policy = Policy { writable, overlaid: Vec::new() };
        let mut access =
            WriteAccess { policy, environment: environment::without_daemons(tracked), git_dir };

        let caches = caches::of(tracked, &dirs.git_dir)?;
        access.environment.extend(caches.environment);
        // An unbroken run writes to the real cache, if we have the right to. With overlays, a
        // break's writes to it vanish. Without them, they cannot be kept out.
        for cache in caches.paths {
            let is_kept =
                code == Code::Unbroken && rustix::fs::access(&cache, Access::WRITE_OK).is_ok();
            let Policy { writable, overlaid } = &mut access.policy;
            if mode == SandboxMode::Overlays && !is_kept { overlaid } else { writable }.push(cache);
        }
        match mode {
            SandboxMode::Links(_, None) => {}
            SandboxMode::Links(_, Some(linked)) => {
                let (real, private) =
                    (env::home_dir().unwrap_or("/".into()), dirs.git_dir.join("artel-home"));
                private_home(&real, &private, linked, &labs.sandbox.writable)?;
                let temporary = private.join(".artel-tmp");
                fs::create_dir(&temporary)?;
                access.environment.extend(environment::java_temporary_folder(tracked, &temporary));
                access.environment.extend(moved_home(&real, &private));
                access.policy.writable.push(private);
            }
            _ => access.policy.overlaid.extend(self.folders_to_overlay()),
        }
        Ok(access)
    }

    /// The folders in which ordinary tests write, and those with the owner's own code, which tests
    /// reach through links.
    fn folders_to_overlay(&self) -> impl Iterator<Item = PathBuf> {
        let checkout = &self.labs.pool.home;
        let code = [Some(checkout.as_path()), checkout.parent(), self.dirs.folder.parent()];
        let temporary = ["/tmp".into(), "/var/tmp".into(), env::temp_dir()];
        let homes =
            env::home_dir().into_iter().chain(XDG.iter().filter_map(env::var_os).map(Into::into));
        let places = code.into_iter().flatten().map(PathBuf::from).chain(temporary).chain(homes);
        places
            .filter_map(|place| place.canonicalize().ok())
            .filter(|place| place.parent().is_some())
    }
}

/// The variables that put `private` in the place of the `real` home.
fn moved_home(real: &Path, private: &Path) -> Environment {
    let moved = |key: &'static str| {
        let inside = PathBuf::from(env::var_os(key)?).strip_prefix(real).ok()?.to_owned();
        Some((key, Some(private.join(inside).into())))
    };
    let mut environment: Environment = XDG.into_iter().filter_map(moved).collect();
    environment.push(("HOME", Some(private.into())));
    // Cargo builds everything again when the compiler's path changes.
    if env::var_os("RUSTUP_HOME").is_none() && real.join(".rustup").is_dir() {
        environment.push(("RUSTUP_HOME", Some(real.join(".rustup").into())));
    }
    environment
}
