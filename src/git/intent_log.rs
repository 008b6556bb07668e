//! An intent log for git commands that change refs, config or files, and recovery from it.
//!
//! A killed git leaves lock files behind, and perhaps a half-made checkout. So before such a
//! command runs, we describe it in an entry: a file in `artel/steps/` that stays locked while the
//! command runs, and is removed when it ends. An entry that is found unlocked tells a later process
//! what the dead git may have left, and since when.

use super::{Git, git_dirs::GitDirs, interrupted_checkout::Checkout};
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
/// A checkout locks the index as it starts. An `index.lock` made later than this is the user's, who
/// may be writing a commit message.
const INDEX_LOCKED_WITHIN: Duration = Duration::from_mins(1);
/// How long a checkout waits for another in the same worktree. The wait must end, because the other
/// may be the git whose hook is running us.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);
/// The file extension of an entry whose checkout is known to be half made.
const INTERRUPTED: &str = "torn";
/// The prefixes of the lines in which a failed git says what to do next.
const ADVICE: [&str; 3] = ["Please", "hint:", "Consider "];

/// What a git command is about to change. It is the content of an entry.
#[derive(Serialize, Deserialize)]
struct Intent {
    tree: PathBuf,
    /// The paths that git locks, relative to the common git directory. Most are refs, or folders of
    /// refs.
    refs: Vec<String>,
    writes_index: bool,
    checkout: Option<Checkout>,
}

/// An entry of the log, whose lock this process holds.
struct LogEntry {
    file: PathBuf,
    intent: Intent,
    began: SystemTime,
    lock: Lock,
}

/// How an operation came to leave its entry in the log.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// The process that ran it died, and a later one found the entry.
    Killed,
    /// Git returned an error to this process.
    Failed,
}

impl Intent {
    fn locking(git: &Git, refs: &[&str]) -> Intent {
        let refs = refs.iter().map(|name| name.to_string()).collect();
        Intent { tree: git.dir().into(), refs, writes_index: false, checkout: None }
    }

    fn writing_index(git: &Git, refs: &[&str]) -> Intent {
        Intent { writes_index: true, ..Intent::locking(git, refs) }
    }
}

impl Git {
    /// Calls `run`, whose git commands lock these refs or the config, under an entry in the intent
    /// log. It first recovers from any earlier command that was killed.
    pub fn with_intent<T>(&self, refs: &[&str], run: impl FnOnce() -> Result<T>) -> Result<T> {
        self.with_intent_lock(refs, |_| run())
    }

    /// As [`with_intent`](Git::with_intent), for git commands that may run long. They must hold the lock that
    /// `run` is given, so that the entry stays locked if they outlive us.
    pub(super) fn with_intent_lock<T>(
        &self,
        refs: &[&str],
        run: impl FnOnce(&Lock) -> Result<T>,
    ) -> Result<T> {
        self.recover();
        self.run_logged(Intent::locking(self, refs), run)
    }

    /// Runs a git command that checks out `to`, under an entry in the intent log. The command must
    /// hold the lock that `run` is given.
    pub(super) fn with_checkout_intent(
        &self,
        refs: &[&str],
        to: &Oid,
        run: impl FnOnce(&Lock) -> Result<()>,
    ) -> Result<()> {
        self.wait_and_recover();
        let checkout = self.find_commit("HEAD")?.map(|from| Checkout { from, to: to.clone() });
        self.run_logged(Intent { checkout, ..Intent::writing_index(self, refs) }, run)
    }

    /// Recovers from every killed git command that this clone's log records. A recovery that fails
    /// gives a warning, and is tried again by the next call.
    pub fn recover(&self) {
        let mut entries = Vec::from_iter(self.entry_files().filter_map(LogEntry::abandoned));
        // Newest first: a recovery is logged too, and the lock files of a killed recovery would
        // block the older entry's.
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.began));
        entries.into_iter().for_each(|entry| entry.recover_or_warn(Ending::Killed));
    }

    /// As [`recover`](Git::recover), but first waits for any git that is still running in this worktree,
    /// as one does when only its caller was killed.
    pub fn wait_and_recover(&self) {
        let (waiting, prefix) = (Instant::now(), self.entry_prefix());
        let is_ours = |file: &PathBuf| {
            file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
        };
        for file in self.entry_files().filter(is_ours) {
            let is_running = || file.exists() && matches!(Lock::try_take(&file), Ok(None));
            while is_running() && waiting.elapsed() < LONGEST_WAIT {
                std::thread::sleep(POLL);
            }
        }
        self.recover();
    }

    fn run_logged<T>(&self, intent: Intent, run: impl FnOnce(&Lock) -> Result<T>) -> Result<T> {
        let file =
            self.log_folder().join(format!("{}-{:016x}", self.entry_prefix(), fastrand::u64(..)));
        let lock = Lock::take(&file)?;
        fs::write(&file, serde_json::to_vec(&intent)?)
            .with_context(|| format!("cannot write {}", file.display()))?;
        let entry = LogEntry { began: fs::metadata(&file)?.modified()?, file, intent, lock };
        let result = run(&entry.lock);
        match &result {
            Ok(_) => _ = fs::remove_file(&entry.file),
            Err(_) => entry.recover_or_warn(Ending::Failed),
        }
        result.map_err(without_advice)
    }

    fn entry_files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.log_folder()).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// The log is in the common git directory. A scratch lab, which must leave no trace in the
    /// repository, keeps its log in its own git directory.
    fn log_folder(&self) -> PathBuf {
        let GitDirs { git_dir, common_dir } = self.git_dirs();
        let real = |dir: &Path| dir.canonicalize().unwrap_or_default();
        let is_known = git_dir == common_dir || real(&git_dir).starts_with(real(&common_dir));
        if is_known { common_dir } else { git_dir }.join("artel/steps")
    }

    /// The prefix of the file names of this worktree's entries.
    fn entry_prefix(&self) -> String {
        let dir = self.dir().canonicalize().unwrap_or_else(|_| self.dir().into());
        sha256(dir.as_os_str().as_encoded_bytes())[..16].into()
    }

    fn git_dirs(&self) -> GitDirs {
        let bare = || GitDirs { git_dir: self.dir().into(), common_dir: self.dir().into() };
        GitDirs::at(self.dir()).unwrap_or_else(bare)
    }
}

impl LogEntry {
    /// Locks and reads the entry in `file`, unless a living process holds it.
    fn abandoned(file: PathBuf) -> Option<LogEntry> {
        let lock = Lock::try_take(&file).ok()??;
        let began = modified(&file)?;
        let intent = serde_json::from_slice(&fs::read(&file).ok()?).ok();
        // An unreadable entry may be one that its writer has just created and is about to lock, so
        // only an old one is removed.
        if intent.is_none() && began.elapsed().is_ok_and(|age| age > LONGEST_WAIT) {
            fs::remove_file(&file).ok();
        }
        Some(LogEntry { file, intent: intent?, began, lock })
    }

    fn recover_or_warn(mut self, ending: Ending) {
        if let Err(error) = self.recover(ending) {
            let tree = self.intent.tree.display();
            tracing::warn!("git was cut short in {tree}, which is not mended yet: {error:#}");
        }
    }

    /// Removes the lock files that the command left, undoes its checkout if that was interrupted,
    /// and then removes the entry.
    fn recover(&mut self, ending: Ending) -> Result<()> {
        let git = Git::at(&self.intent.tree);
        if !git.dir().is_dir() {
            return Ok(fs::remove_file(&self.file)?);
        }
        let checkout = self.intent.checkout.clone();
        let head = checkout.as_ref().map_or(Ok(None), |_| git.find_commit("HEAD"))?;
        let checkout = checkout.filter(|it| [&it.from, &it.to].map(Some).contains(&head.as_ref()));
        let has_moved = head.is_some() && head.as_ref() != checkout.as_ref().map(|it| &it.from);

        let index_lock = git.git_dirs().git_dir.join("index.lock");
        let is_ours = |made: SystemTime| {
            made.duration_since(self.began).is_ok_and(|later| later < INDEX_LOCKED_WITHIN)
        };
        let holds_index = self.intent.writes_index
            && !has_moved
            && modified(&index_lock).is_some_and(is_ours)
            && is_abandoned(&index_lock);
        let mut is_interrupted =
            self.file.extension().is_some_and(|extension| extension == INTERRUPTED);
        if let Some(checkout) = checkout.as_ref().filter(|_| !is_interrupted) {
            // `git switch` moves on past a file that it cannot write, and only then fails.
            is_interrupted = match has_moved {
                true => ending == Ending::Failed,
                false => holds_index || checkout.has_begun(&git, self.began)?,
            };
            if is_interrupted {
                // The evidence of the interruption is removed below, so record the conclusion
                // first, in case we are killed too.
                fs::rename(&self.file, self.file.with_extension(INTERRUPTED))?;
                self.file.set_extension(INTERRUPTED);
            }
        }
        if holds_index {
            fs::remove_file(&index_lock)?;
        }
        for file in self.short_lived_locks(&git.git_dirs()) {
            if modified(&file).is_some_and(|made| made >= self.began) && is_abandoned(&file) {
                fs::remove_file(file).ok();
            }
        }
        if let Some(checkout) = checkout.filter(|_| is_interrupted) {
            git.run_logged(Intent::writing_index(&git, &[]), |lock| {
                checkout.undo(&git, self.began, lock)
            })?;
        }
        Ok(fs::remove_file(&self.file)?)
    }

    /// The lock files that the command may have made, apart from `index.lock`. A living git holds
    /// none of these for long.
    fn short_lived_locks(&self, git_dirs: &GitDirs) -> Vec<PathBuf> {
        let shared = ["config.lock", "packed-refs.new", "packed-refs.lock"];
        let mut files = Vec::from(shared.map(|name| git_dirs.common_dir.join(name)));
        let is_like_head = |file: &PathBuf| {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
        };
        files.extend(children(&git_dirs.git_dir).filter(is_lock).filter(is_like_head));
        let mut folders =
            Vec::from_iter(self.intent.refs.iter().map(|it| git_dirs.common_dir.join(it)));
        files.extend(folders.iter().map(|name| name.with_added_extension("lock")));
        while let Some(folder) = folders.pop() {
            for path in children(&folder) {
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

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_lock(file: &impl AsRef<Path>) -> bool {
    file.as_ref().extension().is_some_and(|extension| extension == "lock")
}

/// Removes git's advice from an error. Git tells its caller to stash, move or remove whatever is in
/// its way, but our reader is often an agent, and the files or the lock are the owner's.
fn without_advice(error: anyhow::Error) -> anyhow::Error {
    let message = format!("{error:#}");
    let causes = message.lines().filter(|line| !ADVICE.iter().any(|it| line.starts_with(it)));
    let causes = Vec::from_iter(causes).join("\n");
    let causes = causes
        .replace("remove the file manually to continue", "only the owner may remove the file");
    if causes == message { error } else { anyhow::Error::msg(causes) }
}
