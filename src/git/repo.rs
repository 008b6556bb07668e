//! Finds and opens the repository, checks that we can read its format, and locates its directories.

use super::{Git, git_dirs::GitDirs};
use crate::{board::refusal::Kind, refuse};
use anyhow::{Context, Result};
use std::{
    io::{
        self,
        ErrorKind::{NotADirectory, NotFound},
    },
    path::{Path, PathBuf},
};

/// The repository extensions that we handle. gix silently accepts any other, and would then misread
/// the repository.
const KNOWN_EXTENSIONS: &[&str] = &[
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "refstorage",
    "relativeworktrees",
    "worktreeconfig",
];

const OBJECT_CACHE_BYTES: usize = 256 << 10;

/// An open repository, seen from one of its worktrees.
pub struct Repo {
    pub(super) gix: gix::Repository,
    pub(super) is_reftable: bool,
    git_dir: PathBuf,
    common_dir: PathBuf,
    work_dir: Option<PathBuf>,
}

impl Repo {
    /// Opens the repository that git would use in `dir`.
    pub fn discover(dir: &Path) -> Result<Repo> {
        // gix fixes on opening how many packs it can ever see. A session that waits all night sees
        // many packs come and go, so it needs spare slots.
        let slots =
            gix::odb::store::init::Slots::AsNeededByDiskState { multiplier: 2.0, minimum: 256 };
        let found = gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
            dir,
            Default::default(),
            |options, _| options.object_store_slots(slots),
        )
        .map_err(|error| {
            let message = format!("cannot open a git repository at {}: {error}", dir.display());
            let is_absent = |it: &io::Error| matches!(it.kind(), NotFound | NotADirectory);
            match error.downcast_any_ref::<io::Error>().filter(|it| !is_absent(it)) {
                Some(_) => anyhow::anyhow!("{message}: {}", error.probable_cause()),
                None if is_cut_off(dir) => Kind::Environment.because(
                    format!("{} has lost its repository, which may have been moved", dir.display()),
                    "the owner mends that in the main checkout, wherever it is now: git artel doctor --quick",
                ),
                None => Kind::Usage
                    .because(message, "run this inside a repository, or name one with -C DIR"),
            }
        })?;
        Repo::of(found.to_thread_local(), dir)
    }

    /// Opens a git directory, whatever the environment names.
    pub(super) fn at(dir: &Path) -> Result<Repo> {
        Repo::of(gix::open_opts(dir, gix::open::Options::isolated())?, dir)
    }

    fn of(mut gix: gix::Repository, dir: &Path) -> Result<Repo> {
        gix.objects.ignore_replacements = true;
        // A board write reads the same trees twice: once to apply its rule, and once to edit them.
        gix.object_cache_size(OBJECT_CACHE_BYTES);
        let is_reftable = check_format(&gix)?;
        let resolve = |path: &Path| {
            dir.join(path).canonicalize().with_context(|| format!("cannot read {}", path.display()))
        };
        Ok(Repo {
            is_reftable,
            git_dir: resolve(gix.git_dir())?,
            common_dir: resolve(gix.common_dir())?,
            work_dir: gix.workdir().map(resolve).transpose()?,
            gix,
        })
    }

    /// This worktree's own git directory.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The root of this worktree; `None` in a bare repository.
    pub fn work_dir(&self) -> Option<&Path> {
        self.work_dir.as_deref()
    }

    /// The main checkout, or the repository itself where it has none.
    pub fn home(&self) -> PathBuf {
        let common = &self.common_dir;
        if let Some(checkout) =
            self.setting("core.worktree").and_then(|path| common.join(path).canonicalize().ok())
        {
            return checkout;
        }
        match (&self.work_dir, common.parent()) {
            (_, Some(parent)) if common.ends_with(".git") => parent.into(),
            (Some(work_dir), _) if self.git_dir == *common => work_dir.clone(),
            _ => common.clone(),
        }
    }

    /// Whether Git LFS is set up, and has stored any file in this clone.
    pub fn has_lfs_objects(&self) -> bool {
        let storage = self.common_dir.join(self.setting("lfs.storage").unwrap_or("lfs".into()));
        self.setting("filter.lfs.clean").is_some()
            && std::fs::read_dir(storage.join("objects")).is_ok_and(|mut it| it.next().is_some())
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// The `git` command, in this worktree.
    pub fn git(&self) -> Git {
        Git::at(self.work_dir().unwrap_or(&self.git_dir))
    }

    /// A value from the user's git config.
    pub fn setting(&self, key: &str) -> Option<String> {
        self.gix.config_snapshot().string(key).map(|value| value.to_string())
    }

    /// The git directories to name in an error if this process may not write to the repository. It
    /// is empty if all is writable.
    pub fn unwritable(&self) -> Vec<&Path> {
        let is_writable =
            |dir: &Path| rustix::fs::access(dir, rustix::fs::Access::WRITE_OK).is_ok();
        let mut dirs = vec![self.common_dir(), self.git_dir()];
        dirs.dedup();
        let is_blocked = !dirs.iter().all(|dir| is_writable(dir))
            || !is_writable(&self.common_dir.join("objects"));
        if is_blocked { dirs } else { Vec::new() }
    }
}

/// Whether `dir` is in a linked worktree whose git directory is not there.
fn is_cut_off(dir: &Path) -> bool {
    dir.ancestors().find_map(GitDirs::at).is_some_and(|dirs| !dirs.git_dir.exists())
}

/// Refuses a format that we would misread, and says whether refs are in a reftable.
fn check_format(repo: &gix::Repository) -> Result<bool> {
    let config = repo.config_snapshot();
    let version = config.integer("core.repositoryformatversion").unwrap_or(0);
    let sections = config.plumbing().sections_by_name("extensions").into_iter().flatten();
    let mut names = sections.flat_map(|section| {
        section.value_names().map(|name| name.to_string().to_lowercase()).collect::<Vec<_>>()
    });
    let storage =
        config.string("extensions.refStorage").map_or("files".into(), |value| value.to_string());
    let unknown = match names.find(|name| !KNOWN_EXTENSIONS.contains(&name.as_str())) {
        _ if version > 1 => format!("format version {version}"),
        Some(name) if version == 1 => format!("extensions.{name}"),
        _ if !["files", "reftable"].contains(&storage.as_str()) => {
            format!("extensions.refStorage={storage}")
        }
        _ => return Ok(storage == "reftable"),
    };
    refuse!(
        Environment,
        "this repository uses {unknown}, which git-artel does not handle",
        "upgrade git-artel, or work in a clone made without it"
    )
}
