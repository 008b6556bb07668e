//! Finds and places the sessions' worktrees and labs (scratch worktrees for tests). By default they
//! stand beside the main checkout, so that a path such as `../other-repo` means the same in all of
//! them.

use super::{Context, identity::session_of_tree, sandbox_settings::sandbox};
use crate::{
    board::{
        config::Config,
        ids::{Name, Oid},
    },
    git::{Git, git_dirs::GitDirs, worktree::Worktree},
    process::file::resolve,
    refuse,
    store::SessionCard,
    worktree::{
        lab::{Labs, Source},
        pool::{LAB_FILE, Pool},
    },
};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// The sessions' worktrees and labs in this clone.
#[derive(Clone, Copy)]
pub struct Worktrees<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn worktrees(&self) -> Worktrees<'_> {
        Worktrees { cx: self }
    }
}

impl Worktrees<'_> {
    pub fn pool(self, session: &Name, config: &Config) -> Pool {
        let repo = &self.cx.store.repo;
        Pool {
            git: Git::at(repo.common_dir()),
            home: repo.home(),
            state: self.cx.store.local(),
            session: session.clone(),
            config: config.clone(),
            hooks: repo.users_hooks(),
        }
    }

    /// Mends the trees that a move of the project's folder has cut off, and returns their paths.
    pub fn reconnect(self) -> Result<Vec<PathBuf>> {
        self.pool(&self.cx.me, &Config::default())
            .reconnect_moved_trees(self.cx.store.repo.common_dir())
    }

    /// False if `path` is a worktree of another repository, as it is after this one was made as a copy.
    pub(super) fn may_be_ours(self, path: &Path) -> bool {
        let shared = GitDirs::at(path).filter(|dirs| dirs.git_dir != dirs.common_dir);
        let shared = shared.and_then(|dirs| dirs.common_dir.canonicalize().ok());
        shared.is_none_or(|shared| shared == self.cx.store.repo.common_dir())
    }

    /// A path for a new session's worktree at which nothing exists yet.
    pub fn vacant_path(self, config: &Config, name: &Name) -> PathBuf {
        let path = |nth| self.sibling_path(config, "artel", nth, name);
        (1..).map(path).find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
    }

    /// This session's labs. `lab_count` is how many to use, as from `--jobs`. With `None` it
    /// depends on the number of cores.
    pub(super) fn labs(self, config: &Config, lab_count: Option<usize>) -> Result<Labs> {
        self.reconnect()?;
        let folders = (1..).map(|nth| self.sibling_path(config, "lab", nth, &self.cx.me));
        Ok(Labs {
            pool: self.pool(&self.cx.me, config),
            sandbox: sandbox(self.cx)?,
            folders: folders.take(Labs::count(lab_count)).collect(),
            is_count_given: lab_count.is_some(),
            source: Source::Settings,
        })
    }

    /// This clone's record of a session's worktree and window (the terminal or agent conversation
    /// that joined). If it is damaged or names a missing worktree, this looks for a worktree that
    /// is marked with the session's name.
    pub fn session_card(self, name: &Name) -> Result<Option<SessionCard>> {
        let card = match self.cx.store.sessions().card(name) {
            Ok(card) if card.as_ref().is_none_or(|it| it.worktree.join(".git").exists()) => {
                return Ok(card);
            }
            card => card.ok().flatten(),
        };
        let is_sessions_tree = |tree: &Worktree| {
            GitDirs::at(&tree.path).is_some_and(|GitDirs { git_dir, .. }| {
                session_of_tree(&git_dir).is_ok_and(|found| found.as_ref() == Some(name))
                    && !git_dir.join(LAB_FILE).exists()
            })
        };
        // Listing fails if a killed `join` left a worktree half registered.
        let tree = self.cx.git().worktrees().unwrap_or_default().into_iter().find(is_sessions_tree);
        let role = self.cx.store.board()?.crew()?.member(name).map(|member| member.role);
        let window = card.as_ref().and_then(|card| card.window.clone());
        let found =
            tree.zip(role).map(|(tree, role)| SessionCard { role, worktree: tree.path, window });
        Ok(found.or(card))
    }

    /// This session's own worktree, wherever the command was run. The owner's is the current one.
    pub fn own(self) -> Result<Git> {
        let me = &self.cx.me;
        match self.session_card(me)? {
            Some(card)
                if card.worktree.join(".git").exists() && self.may_be_ours(&card.worktree) =>
            {
                Ok(Git::at(card.worktree))
            }
            None if me.is_owner() => Ok(self.cx.git()),
            _ => refuse!(
                Environment,
                "{me} has no worktree in this clone",
                "make it again: git artel join {me}"
            ),
        }
    }

    /// Keeps commits that were made on a detached `HEAD` at `path` reachable from a ref. Call it
    /// before that worktree is switched, removed or made again. Its folder may be gone already.
    pub(super) fn keep_detached_commits(self, session: &Name, path: &Path) -> Result<()> {
        let (git, path) = (self.cx.git(), resolve(path));
        let mut trees = git.worktrees().unwrap_or_default().into_iter();
        let tree = trees.find(|tree| tree.branch.is_none() && resolve(&tree.path) == path);
        let Some(head) = tree.and_then(|tree| tree.head).filter(|it| self.cx.store.repo.has(it))
        else {
            return Ok(());
        };
        if self.cx.store.pins().is_on_a_ref(&head)? {
            return Ok(());
        }
        let (kept, board) = (self.cx.store.pins().keep(session, &head)?, self.cx.store.board()?);
        let target = self.cx.target().status(&board)?;
        let removed = self.cx.removed().find(&board, &target, &[])?;
        let mut own = git.changes_since(&head, target.base()?)?;
        own.retain(|commit| !removed.contains(commit));
        if !own.is_empty() {
            let own = Vec::from_iter(own.iter().map(Oid::short)).join(" ");
            tracing::warn!(
                "the tree had commits on no branch, which are kept at {kept}; to use them in a task, run on its branch: git cherry-pick {own}"
            );
        }
        Ok(())
    }

    fn sibling_path(self, config: &Config, kind: &str, nth: u32, name: &Name) -> PathBuf {
        let home = self.cx.store.repo.home();
        let folder = match &config.worktrees {
            Some(folder) => home.join(folder),
            None => home.parent().unwrap_or(&home).to_owned(),
        };
        let project = home.file_name().unwrap_or_default().to_string_lossy();
        let nth = if nth == 1 { String::new() } else { nth.to_string() };
        folder.join(format!("{}-{kind}{nth}-{name}", project.trim_end_matches(".git")))
    }
}
