//! Temporary labs (worktrees in which tests run) for `probe`, which need no board and leave no
//! trace in the repository.
//!
//! Each is a linked worktree whose git directory lies in a temporary folder. It reads the
//! repository's objects and config, and the repository has no record of it.

use super::{
    lab::{Labs, Source},
    lab_dirs::nested_tree,
    pool::{Pool, SESSION_FILE, mark_lab},
    sandbox::Sandbox,
};
use crate::{
    board::{
        config::Config,
        ids::{Name, Oid},
    },
    git::Git,
    process::temp_folder::TempFolder,
};
use anyhow::{Context, Result};
use std::{fs, path::Path};

/// Labs that are removed when this is dropped.
pub struct Scratch {
    pub labs: Labs,
    _folder: TempFolder,
}

impl Scratch {
    /// Lays out the labs for the checkout that `git` is in.
    pub fn new(
        git: &Git,
        commit: &Oid,
        config: Config,
        sandbox: Sandbox,
        requested: Option<usize>,
    ) -> Result<Scratch> {
        let (folder, shared) = (TempFolder::new()?, git.shared_dir()?);
        let checkout = git.tree_root().ok();
        let home = checkout.as_ref().map_or(&*shared, Git::dir).to_owned();
        let ignored = checkout.as_ref().map(Git::ignored).transpose()?.unwrap_or_default();
        let mut folders = Vec::new();
        for number in 0..Labs::count(requested) {
            let place = folder.path().join(number.to_string());
            let lab = place.join(home.file_name().unwrap_or("lab".as_ref()));
            let git_dir = place.with_added_extension("git");
            link_worktree(&nested_tree(&lab), &git_dir, &shared, commit)
                .context("cannot make a lab")?;
            folders.push(lab);
        }
        let state = folder.path().join("state");
        let pool = Pool {
            git: Git::at(&home),
            home,
            state,
            session: Name::owner(),
            config,
            hooks: Default::default(),
        };
        let (source, is_count_given) = (Source::Checkout { ignored }, requested.is_some());
        let labs = Labs { pool, sandbox, folders, is_count_given, source };
        Ok(Scratch { labs, _folder: folder })
    }
}

/// Writes the files by which gitrepository-layout(5) defines a linked worktree.
fn link_worktree(lab: &Path, git_dir: &Path, shared: &Path, commit: &Oid) -> Result<()> {
    fs::create_dir_all(lab)?;
    mark_lab(git_dir)?;
    fs::write(lab.join(".git"), format!("gitdir: {}\n", git_dir.display()))?;
    fs::write(git_dir.join("gitdir"), format!("{}\n", lab.join(".git").display()))?;
    fs::write(git_dir.join("commondir"), format!("{}\n", shared.display()))?;
    fs::write(git_dir.join(SESSION_FILE), format!("{}\n", Name::owner()))?;
    if shared.join("reftable").is_dir() {
        fs::create_dir(git_dir.join("reftable"))?;
        fs::write(git_dir.join("HEAD"), "ref: refs/heads/.invalid\n")?;
        return Git::at(lab).detach_head(commit);
    }
    Ok(fs::write(git_dir.join("HEAD"), format!("{commit}\n"))?)
}
