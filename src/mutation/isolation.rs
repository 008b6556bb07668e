//! What keeps one run from another: its slot, its ports, its names and its build directories.

use super::workshop::Workshop;
use crate::{
    git::Git,
    process::{
        guarded::{Environment, Finished, Guarded},
        lock::Lock,
    },
};
use anyhow::Result;
use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

/// The ranges lie below the ports that systems hand out to outgoing connections.
const FIRST_PORT: u32 = 20_000;
const PORTS_PER_RUN: u32 = 50;
const PORT_RANGES: u32 = 240;

/// Names the clone in which an ancestor holds a slot. A run inside a run shares that slot.
const SLOT_VARIABLE: &str = "ARTEL_SLOT";

/// A place to run commands, with the variables that make them use the code that is there.
pub(super) struct Site {
    dir: PathBuf,
    environment: Environment,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    /// Takes a slot, and is followed by the teardown.
    Check,
    /// `setup` or `build`.
    Preparation,
}

impl Workshop {
    /// Runs a command as a check is run, but with our standard streams and no time limit.
    pub fn run_attached(&self, dir: &Path, argv: &[String]) -> Result<i32> {
        let site = Site { dir: dir.into(), ..self.site(&Git::at(dir).tree_root()?)? };
        self.isolated(&site, Step::Check, None, |run| run.attached(argv))
    }

    pub(super) fn run_captured(
        &self,
        site: &Site,
        step: Step,
        lab: Option<&Lock>,
        command: &str,
        limit: Duration,
    ) -> Result<Finished> {
        self.isolated(site, step, lab, |run| run.captured(command, limit))
    }

    pub(super) fn site(&self, tree: &Git) -> Result<Site> {
        let mut environment = own_cargo_directories(tree.dir(), &tree.private_dir()?);
        environment.push(("UV_PROJECT_ENVIRONMENT", None));
        // On `npm install`, husky would reset `core.hooksPath` for all worktrees, and end the gate.
        environment.push(("HUSKY", Some("0".into())));
        let search = python_path(tree.dir(), &self.home, &tree.tracked()?);
        if let (false, Ok(joined)) = (search.is_empty(), env::join_paths(&search)) {
            environment.push(("PYTHONPATH", Some(joined)));
        }
        Ok(Site { dir: tree.dir().into(), environment })
    }

    fn isolated<T>(
        &self,
        site: &Site,
        step: Step,
        lab: Option<&Lock>,
        run: impl FnOnce(&Guarded) -> Result<T>,
    ) -> Result<T> {
        let is_nested = env::var_os(SLOT_VARIABLE).is_some_and(|held| held == self.state);
        let slot = match step == Step::Check && !is_nested && self.config.check_slots > 0 {
            true => Some(self.take_one("slot", self.config.check_slots)?.1),
            false => None,
        };
        let (range, ports) = self.take_one("ports", PORT_RANGES)?;
        let id = format!("{:012x}", fastrand::u64(..1 << 48));
        let mut environment = site.environment.clone();
        let names = [
            ("ARTEL_SESSION", self.session.to_string()),
            ("ARTEL_PORT", (FIRST_PORT + range * PORTS_PER_RUN).to_string()),
            ("COMPOSE_PROJECT_NAME", format!("artel-{id}")),
            ("ARTEL_RUN_ID", id),
        ];
        environment.extend(names.map(|(key, value)| (key, Some(value.into()))));
        if slot.is_some() {
            environment.push((SLOT_VARIABLE, Some(self.state.clone().into())));
        }
        fs::create_dir_all(self.state.join("logs"))?;
        let teardown = self.config.teardown.as_deref().filter(|_| step == Step::Check);
        run(&Guarded {
            dir: &site.dir,
            environment,
            teardown: teardown.map(|command| (command, self.state.join("logs/teardown.log"))),
            locks: [slot.as_ref().or(Some(&ports)), lab],
        })
    }

    /// Waits for one of `count` numbered locks. The search starts anywhere, so that other clones on
    /// this machine, which have locks of their own, seldom pick the same ports.
    fn take_one(&self, kind: &str, count: u32) -> Result<(u32, Lock)> {
        let start = fastrand::u32(..count);
        loop {
            for number in (start..count).chain(0..start) {
                if let Some(lock) = Lock::try_take(&self.lock_path(&format!("{kind}-{number}")))? {
                    return Ok((number, lock));
                }
            }
            std::thread::sleep(Duration::from_millis(fastrand::u64(10..50)));
        }
    }
}

/// Where the user's environment or Cargo's config would share a build directory between trees,
/// points it into this tree's git directory. Cargo takes a shared one's artifacts for fresh.
fn own_cargo_directories(tree: &Path, private: &Path) -> Environment {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = tree.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home);
    let configs: Vec<(bool, String)> = folders
        .flat_map(|folder| [folder.join("config.toml"), folder.join("config")])
        .filter_map(|file| Some((file.starts_with(tree), fs::read_to_string(file).ok()?)))
        .collect();
    let is_configured = |key: &str| {
        configs.iter().any(|(is_inside, text)| {
            let settings = text.lines().filter_map(|line| line.split_once('='));
            settings.filter(|(name, _)| name.trim().trim_start_matches("build.") == key).any(
                |(_, value)| {
                    !is_inside || value.contains("..") || value.trim().get(1..2) == Some("/")
                },
            )
        })
    };
    let settings = [
        ("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"][..]),
        ("build-dir", &["CARGO_BUILD_BUILD_DIR"]),
    ];
    let mut environment = Environment::new();
    for (key, variables) in settings {
        if is_configured(key) || variables.iter().any(|name| env::var_os(name).is_some()) {
            let own = private.join(format!("artel-{key}"));
            environment.extend(variables.iter().map(|&name| (name, Some(own.clone().into()))));
        }
    }
    environment
}

/// The tree's own source folders, then the inherited path with the main checkout's folders moved
/// here. Python searches them before an editable install, which may point at another tree.
fn python_path(tree: &Path, home: &Path, tracked: &[String]) -> Vec<PathBuf> {
    let is_manifest = |file: &&Path| {
        ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| file.ends_with(name))
    };
    let is_sample = |file: &&Path| {
        let samples = ["test", "tests", "testdata", "fixtures", "examples", "docs"];
        file.iter().any(|part| samples.iter().any(|name| part == *name))
    };
    let mut search = Vec::new();
    for manifest in tracked.iter().map(Path::new).filter(is_manifest).filter(|f| !is_sample(f)) {
        let project = tree.join(manifest).with_file_name("");
        let folders = ["src", "lib", "python"].map(|name| project.join(name)).into_iter();
        let is_root = |folder: &PathBuf| folder.is_dir() && !folder.join("__init__.py").exists();
        search.extend(folders.chain([project]).filter(is_root));
    }
    for entry in env::var_os("PYTHONPATH").iter().flat_map(env::split_paths) {
        let moved = entry.strip_prefix(home).ok().map(|inside| tree.join(inside));
        search.push(moved.filter(|folder| folder.exists()).unwrap_or(entry));
    }
    search.dedup();
    search
}
