//! `setup` adds artel's hooks, MCP server and instructions to an agent client's files, and `setup
//! --remove` takes them out.
//!
//! In the main checkout, the entries are merged into the files whether git tracks them or not. In a
//! session's worktree only ignored files are written, so that the worktree stays clean and the
//! entries cannot end up in a task.

mod edit;

use super::Context;
use crate::{
    board::ids::Oid,
    git::{Git, git_dirs::GitDirs},
    harness::{
        Client,
        settings::{Addition, Block, File, Reach},
    },
    process::{file::replace, lock::Lock},
    worktree::pool::{LAB_FILE, SESSION_FILE},
};
use anyhow::Result;
use edit::Edit;
use serde::Serialize;
use std::{
    fs,
    path::{Path, PathBuf},
};
use strum::VariantArray;

#[derive(Debug, Serialize)]
pub struct SetUp {
    pub client: Client,
    pub removed: bool,
    /// The main checkout's files that changed.
    pub changed: Vec<&'static str>,
    /// How many sessions' worktrees were visited.
    pub trees: usize,
    /// Files that git does not ignore, so that sessions get them only by a commit.
    pub to_commit: Vec<&'static str>,
}

pub fn setup(cx: &Context, client: Client) -> Result<SetUp> {
    let (home, _lock) = (cx.store.repo.home(), lock(cx)?);
    let files = files_at_home(cx, client);
    let edits = files.iter().map(|file| Edit::adding(cx, &home.join(file.path), &file.addition));
    let edits = edits.collect::<Result<Vec<_>>>()?;
    exclusion(cx, client, Edit::adding)?.apply()?;
    edits.iter().try_for_each(Edit::apply)?;
    replace(&marker(cx, client), "")?;
    let trees = session_trees(cx)?;
    for tree in &trees {
        provision(cx, client, tree)?;
    }
    let changed = changed(&files, &edits);
    let is_tracked = |file: &&File| {
        file.reach == Reach::EachTree
            && changed.contains(&file.path)
            && !Git::at(&home).ignores(file.path)
    };
    let to_commit = files.iter().filter(is_tracked).map(|file| file.path).collect();
    Ok(SetUp { client, removed: false, changed, trees: trees.len(), to_commit })
}

pub fn remove(cx: &Context, client: Client) -> Result<SetUp> {
    cx.require_owner("remove the hooks")?;
    let (home, _lock) = (cx.store.repo.home(), lock(cx)?);
    // CLAUDE.md is often a link to AGENTS.md, and then one block serves two clients.
    let place = |file: &File| home.join(file.path).canonicalize().ok();
    let others = clients(cx).filter(|other| *other != client);
    let shared: Vec<_> = others.flat_map(files).filter_map(|file| place(&file)).collect();
    let mut files = files_at_home(cx, client);
    files.retain(|file| place(file).is_none_or(|place| !shared.contains(&place)));
    let edits = files.iter().map(|file| Edit::removing(cx, &home.join(file.path), &file.addition));
    let edits = edits.collect::<Result<Vec<_>>>()?;
    let trees = session_trees(cx)?;
    for tree in &trees {
        deprovision(cx, client, tree, |_| true)?;
    }
    // In reverse order, so that the edit that created a folder finds it empty and can remove it.
    edits.iter().rev().try_for_each(Edit::apply)?;
    exclusion(cx, client, Edit::removing)?.apply()?;
    fs::remove_file(marker(cx, client)).ok();
    let changed = changed(&files, &edits);
    Ok(SetUp { client, removed: true, changed, trees: trees.len(), to_commit: Vec::new() })
}

/// Makes one worktree ready for a client. Returns the files that are tracked without our entries,
/// and so were left alone.
pub(super) fn install(cx: &Context, client: Client, tree: &Path) -> Result<Vec<&'static str>> {
    let _lock = lock(cx)?;
    exclusion(cx, client, Edit::adding)?.apply()?;
    provision(cx, client, tree)
}

/// Adds the files of every client that was set up to a session's worktree. A session can work
/// without them, so a failure is only a warning.
pub(super) fn provision_all_clients(cx: &Context, tree: &Path) {
    for error in clients(cx).filter_map(|client| install(cx, client, tree).err()) {
        tracing::warn!("{error:#}");
    }
}

/// Removes artel's entries from a worktree. With `commit`, only from the files that it tracks,
/// which would block its checkout.
pub(super) fn deprovision_all_clients(
    cx: &Context,
    tree: &Git,
    commit: Option<&Oid>,
) -> Result<()> {
    if !cx.store.local().join("setup").exists() {
        return Ok(());
    }
    let _lock = lock(cx)?;
    let should_remove = |path: &str| {
        commit.is_none_or(|commit| matches!(cx.store.repo.is_folder(commit, path), Ok(Some(_))))
    };
    Client::VARIANTS
        .iter()
        .try_for_each(|client| deprovision(cx, *client, tree.dir(), should_remove))
}

/// The clients that were set up in this clone.
pub(super) fn clients(cx: &Context) -> impl Iterator<Item = Client> {
    Client::VARIANTS.iter().copied().filter(|client| marker(cx, *client).exists())
}

/// Whether a client that is started in `tree` finds our hooks.
pub(super) fn has_hooks(cx: &Context, client: Client, tree: &Path) -> bool {
    files(client).first().is_some_and(|file| has_our_entries(file, &root_for(cx, file, tree)))
}

/// Whether this file of a tree is as `setup` left it.
pub(super) fn is_as_setup_left_it(cx: &Context, tree: &Path, path: &str) -> bool {
    let mut known = clients(cx).flat_map(files).filter(|file| file.path == path);
    known.any(|file| Edit::is_untouched(cx, &tree.join(path), &file.addition))
}

/// Whether this path, from a tree's root, is one that `setup` writes to.
pub(super) fn is_settings(path: &str) -> bool {
    Client::VARIANTS.iter().copied().flat_map(files).any(|file| file.path == path)
}

fn provision(cx: &Context, client: Client, tree: &Path) -> Result<Vec<&'static str>> {
    let mut lacking = Vec::new();
    for file in files(client).iter().filter(|file| file.reach != Reach::Newcomers) {
        let root = root_for(cx, file, tree);
        if has_our_entries(file, &root) {
            continue;
        }
        match is_ignored(&root, file.path) {
            true => Edit::adding(cx, &root.join(file.path), &file.addition)?.apply()?,
            false => lacking.push(file.path),
        }
    }
    Ok(lacking)
}

fn deprovision(
    cx: &Context,
    client: Client,
    tree: &Path,
    should_remove: impl Fn(&str) -> bool,
) -> Result<()> {
    for File { path, addition, .. } in files(client).iter().filter(|it| it.reach == Reach::EachTree)
    {
        if tree.join(path).exists() && should_remove(path) && is_ignored(tree, path) {
            Edit::removing(cx, &tree.join(path), addition)?.apply()?;
        }
    }
    Ok(())
}

/// Whether git ignores this path. A symlink does not count, since it may lead to a tracked file.
fn is_ignored(tree: &Path, path: &str) -> bool {
    !tree.join(path).is_symlink() && Git::at(tree).ignores(path)
}

fn has_our_entries(file: &File, root: &Path) -> bool {
    fs::read_to_string(root.join(file.path)).is_ok_and(|text| file.addition.is_in(&text))
}

/// The folder in which a client that runs in `tree` looks for `file`.
fn root_for(cx: &Context, file: &File, tree: &Path) -> PathBuf {
    if file.reach == Reach::Home { cx.store.repo.home() } else { tree.into() }
}

/// The edit to `info/exclude`, which all worktrees share, that makes git ignore the client's
/// settings.
fn exclusion(
    cx: &Context,
    client: Client,
    edit: fn(&Context, &Path, &Addition) -> Result<Edit>,
) -> Result<Edit> {
    let settings = files(client).into_iter().filter(|file| file.reach != Reach::Newcomers);
    // Gemini CLI's sandbox makes this file in every worktree, where `git add -A` would take it in.
    let leftover = (client == Client::Gemini).then_some(".geminiignore");
    let block = Block {
        begin: format!("# git-artel: begin {client}"),
        end: format!("# git-artel: end {client}"),
        body: settings
            .map(|file| file.path)
            .chain(leftover)
            .map(|path| format!("/{path}\n"))
            .collect(),
    };
    edit(cx, &cx.store.repo.common_dir().join("info/exclude"), &Addition::Block(block))
}

fn files(client: Client) -> Vec<File> {
    (client.dialect().files)()
}

/// The client's files in the main checkout. A bare repository has none.
fn files_at_home(cx: &Context, client: Client) -> Vec<File> {
    if cx.store.repo.home() == cx.store.repo.common_dir() { Vec::new() } else { files(client) }
}

fn changed(files: &[File], edits: &[Edit]) -> Vec<&'static str> {
    files.iter().zip(edits).filter(|(_, edit)| edit.changes()).map(|(file, _)| file.path).collect()
}

/// The worktrees of present and former sessions, without the labs.
pub(super) fn session_trees(cx: &Context) -> Result<Vec<PathBuf>> {
    let is_sessions = |path: &PathBuf| {
        GitDirs::at(path).is_some_and(|place| {
            place.git_dir.join(SESSION_FILE).exists() && !place.git_dir.join(LAB_FILE).exists()
        })
    };
    Ok(cx.git().worktrees()?.into_iter().map(|tree| tree.path).filter(is_sessions).collect())
}

/// The file whose existence records that the client was set up.
fn marker(cx: &Context, client: Client) -> PathBuf {
    cx.store.local().join("setup").join(client.into_str())
}

fn lock(cx: &Context) -> Result<Lock> {
    Lock::take(&cx.store.local().join("locks/setup"))
}
