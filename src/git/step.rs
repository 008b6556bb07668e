//! Steps in which git changes refs, config or files, and mending what one leaves when it is cut short.
//!
//! A killed git leaves lock files, and a checkout half made. Each step is therefore announced in a
//! file of `artel/steps/`, which stays locked while the step runs and goes when it ends. One that is
//! found unlocked says what the dead git may have left, and since when.

use super::{Git, place::Place, torn::Checkout};
use crate::{
    board::ids::{Oid, sha256},
    process::{file::modified, lock::Lock},
};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

/// Git holds the lock file of a ref or of the config for milliseconds. One that outlasts this was
/// left by a kill.
const ABANDONED_AFTER: Duration = Duration::from_secs(2);
/// A checkout locks the index as it starts. A later lock is the user's, who may be in an editor.
const INDEX_LOCKED_WITHIN: Duration = Duration::from_mins(1);
/// How long a checkout waits for another in its tree, which may be the one whose hook runs us.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);
/// The ending of an announcement whose checkout is known to be half made.
const TORN: &str = "torn";
/// How the lines begin in which a failed git says what to do next.
const ADVICE: [&str; 3] = ["Please", "hint:", "Consider "];

#[derive(Serialize, Deserialize)]
struct Intent {
    tree: PathBuf,
    /// What git locks, from the common git directory: mostly refs, or folders of refs.
    refs: Vec<String>,
    writes_index: bool,
    checkout: Option<Checkout>,
}

/// An announced step, whose file we hold.
struct Step {
    file: PathBuf,
    intent: Intent,
    began: SystemTime,
    lock: Lock,
}

impl Git {
    /// Runs git commands that lock these refs, or the config.
    pub fn step<T>(&self, refs: &[&str], run: impl FnOnce() -> Result<T>) -> Result<T> {
        self.long_step(refs, |_| run())
    }

    /// As [`step`](Git::step), for git commands that may run long. They must hold the lock.
    pub(super) fn long_step<T>(
        &self,
        refs: &[&str],
        run: impl FnOnce(&Lock) -> Result<T>,
    ) -> Result<T> {
        self.mend();
        self.announced(self.intent(refs, false, None), run)
    }

    /// Runs a git command that checks out `to`. It must hold the lock that it is given.
    pub(super) fn checkout_step(
        &self,
        refs: &[&str],
        to: &Oid,
        run: impl FnOnce(&Lock) -> Result<()>,
    ) -> Result<()> {
        self.settle();
        let checkout = self.find_commit("HEAD")?.map(|from| Checkout { from, to: to.clone() });
        self.announced(self.intent(refs, true, checkout), run)
    }

    /// Mends every step of this clone that was cut short. What cannot be mended yet only warns.
    pub fn mend(&self) {
        let mut steps = Vec::from_iter(self.announcements().filter_map(Step::abandoned));
        // Mending is a step too, and its lock files stand in the way of the older step's mending.
        steps.sort_by_key(|step| std::cmp::Reverse(step.began));
        steps.into_iter().for_each(|step| step.mend_or_warn(false));
    }

    /// As [`mend`](Git::mend), after waiting for a git that has outlived its command in this tree.
    pub fn settle(&self) {
        let (waiting, mark) = (Instant::now(), self.mark());
        let is_ours = |file: &PathBuf| {
            file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&mark))
        };
        for file in self.announcements().filter(is_ours) {
            let is_running = || file.exists() && matches!(Lock::try_take(&file), Ok(None));
            while is_running() && waiting.elapsed() < PATIENCE {
                std::thread::sleep(POLL);
            }
        }
        self.mend();
    }

    fn intent(&self, refs: &[&str], writes_index: bool, checkout: Option<Checkout>) -> Intent {
        let refs = refs.iter().map(|name| name.to_string()).collect();
        Intent { tree: self.dir().into(), refs, writes_index, checkout }
    }

    fn announced<T>(&self, intent: Intent, run: impl FnOnce(&Lock) -> Result<T>) -> Result<T> {
        let file = self.steps().join(format!("{}-{:016x}", self.mark(), fastrand::u64(..)));
        let lock = Lock::take(&file)?;
        fs::write(&file, serde_json::to_vec(&intent)?)
            .with_context(|| format!("cannot write {}", file.display()))?;
        let step = Step { began: fs::metadata(&file)?.modified()?, file, intent, lock };
        let result = run(&step.lock);
        match &result {
            Ok(_) => _ = fs::remove_file(&step.file),
            Err(_) => step.mend_or_warn(true),
        }
        result.map_err(without_advice)
    }

    fn announcements(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.steps()).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// A lab that the repository does not know of leaves no trace in it.
    fn steps(&self) -> PathBuf {
        let Place { git_dir, common_dir } = self.place();
        let real = |dir: &Path| dir.canonicalize().unwrap_or_default();
        let is_known = git_dir == common_dir || real(&git_dir).starts_with(real(&common_dir));
        if is_known { common_dir } else { git_dir }.join("artel/steps")
    }

    /// How the names of this tree's announcements begin.
    fn mark(&self) -> String {
        let dir = self.dir().canonicalize().unwrap_or_else(|_| self.dir().into());
        sha256(dir.as_os_str().as_encoded_bytes())[..16].into()
    }

    fn place(&self) -> Place {
        let bare = || Place { git_dir: self.dir().into(), common_dir: self.dir().into() };
        Place::at(self.dir()).unwrap_or_else(bare)
    }
}

impl Step {
    fn abandoned(file: PathBuf) -> Option<Step> {
        let lock = Lock::try_take(&file).ok()??;
        let began = modified(&file)?;
        let intent = serde_json::from_slice(&fs::read(&file).ok()?).ok();
        // An empty one may be about to be locked and written.
        if intent.is_none() && began.elapsed().is_ok_and(|age| age > PATIENCE) {
            fs::remove_file(&file).ok();
        }
        Some(Step { file, intent: intent?, began, lock })
    }

    fn mend_or_warn(mut self, has_failed: bool) {
        if let Err(error) = self.mend(has_failed) {
            let tree = self.intent.tree.display();
            tracing::warn!("git was cut short in {tree}, which is not mended yet: {error:#}");
        }
    }

    fn mend(&mut self, has_failed: bool) -> Result<()> {
        let git = Git::at(&self.intent.tree);
        if !git.dir().is_dir() {
            return Ok(fs::remove_file(&self.file)?);
        }
        let checkout = self.intent.checkout.clone();
        let head = checkout.as_ref().map_or(Ok(None), |_| git.find_commit("HEAD"))?;
        let checkout = checkout.filter(|it| [&it.from, &it.to].map(Some).contains(&head.as_ref()));
        let has_moved = head.is_some() && head.as_ref() != checkout.as_ref().map(|it| &it.from);

        let index_lock = git.place().git_dir.join("index.lock");
        let is_ours = |made: SystemTime| {
            made.duration_since(self.began).is_ok_and(|later| later < INDEX_LOCKED_WITHIN)
        };
        let holds_index = self.intent.writes_index
            && !has_moved
            && modified(&index_lock).is_some_and(is_ours)
            && is_abandoned(&index_lock);
        let mut is_torn = self.file.extension().is_some_and(|ending| ending == TORN);
        if let Some(checkout) = checkout.as_ref().filter(|_| !is_torn) {
            // `git switch` moves on past a file that it cannot write, and only then fails.
            is_torn = match has_moved {
                true => has_failed,
                false => holds_index || checkout.has_begun(&git, self.began)?,
            };
            if is_torn {
                // The signs of it are about to go.
                fs::rename(&self.file, self.file.with_extension(TORN))?;
                self.file.set_extension(TORN);
            }
        }
        if holds_index {
            fs::remove_file(&index_lock)?;
        }
        for file in self.brief_locks(&git.place()) {
            if modified(&file).is_some_and(|made| made >= self.began) && is_abandoned(&file) {
                fs::remove_file(file).ok();
            }
        }
        if let Some(checkout) = checkout.filter(|_| is_torn) {
            git.announced(git.intent(&[], true, None), |lock| {
                checkout.undo(&git, self.began, lock)
            })?;
        }
        Ok(fs::remove_file(&self.file)?)
    }

    /// The lock files that the step may have made, of those that no git holds for long.
    fn brief_locks(&self, place: &Place) -> Vec<PathBuf> {
        let shared = ["config.lock", "packed-refs.new", "packed-refs.lock"];
        let mut files = Vec::from(shared.map(|name| place.common_dir.join(name)));
        let is_like_head = |file: &PathBuf| {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
        };
        files.extend(inside(&place.git_dir).filter(is_lock).filter(is_like_head));
        let mut folders =
            Vec::from_iter(self.intent.refs.iter().map(|it| place.common_dir.join(it)));
        files.extend(folders.iter().map(|name| name.with_added_extension("lock")));
        while let Some(folder) = folders.pop() {
            for path in inside(&folder) {
                if is_lock(&path) { &mut files } else { &mut folders }.push(path);
            }
        }
        files
    }
}

/// Whether a lock file stays for longer than a living git would keep it. Waits to find out.
pub(super) fn is_abandoned(file: &Path) -> bool {
    let (waiting, first) = (Instant::now(), modified(file));
    while let Some(made) = modified(file).filter(|made| Some(*made) == first) {
        if made.elapsed().unwrap_or_default().max(waiting.elapsed()) > ABANDONED_AFTER {
            return true;
        }
        std::thread::sleep(POLL);
    }
    false
}

fn inside(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_lock(file: &impl AsRef<Path>) -> bool {
    file.as_ref().extension().is_some_and(|ending| ending == "lock")
}

/// Git tells whoever ran it to stash, move or remove what is in its way. Here the reader is often an
/// agent, and the files or the lock are the owner's.
fn without_advice(error: anyhow::Error) -> anyhow::Error {
    let message = format!("{error:#}");
    let causes = message.lines().filter(|line| !ADVICE.iter().any(|it| line.starts_with(it)));
    let causes = Vec::from_iter(causes).join("\n");
    let causes = causes
        .replace("remove the file manually to continue", "only the owner may remove the file");
    if causes == message { error } else { anyhow::Error::msg(causes) }
}
