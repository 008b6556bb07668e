//! Works out which commits `probe` examines, and with which check and settings, where the caller
//! has not said.

use crate::{
    board::{
        card::{Card, task_of_branch},
        checks::check_for,
        config::Config,
        ids::{Oid, listed},
    },
    git::Git,
    ops::{Context, init::propose_commands},
    project::{dependencies::is_installed, manifests::Attempt},
    refuse,
};
use anyhow::Result;
use std::path::Path;

pub(super) struct Subject {
    pub base: Oid,
    pub commit: Oid,
    pub check: String,
    pub config: Config,
    /// The task whose branch is checked out, if its settings apply.
    pub task: Option<Card>,
}

impl Subject {
    /// If `check` is given, the default settings are used, since the board's may not fit it.
    /// Otherwise the settings come from the task that is checked out, else from the board, else
    /// from the project's manifests.
    pub fn find(cx: &Context, range: Option<&str>, check: Option<&str>) -> Result<Subject> {
        let git = &cx.git();
        let board = (check.is_none() && cx.store.has_board()?).then(|| cx.store.board());
        let board = board.transpose()?;
        // Look at the session's own worktree, since its agent may run in the main checkout.
        let tree = &board.as_ref().and_then(|_| cx.worktrees().own().ok()).unwrap_or(cx.git());
        let id = tree.branch()?.as_deref().and_then(task_of_branch);
        let task = board.as_ref().zip(id).and_then(|(board, id)| board.card(id).ok());
        let task = task.filter(|card| !card.state.is_finished());
        let (base, commit) = match (range, &task) {
            (None, Some(card)) => task_range_ends(cx, tree, card)?,
            _ => range_ends(git, range.unwrap_or("HEAD"))?,
        };
        let mut config = match &board {
            Some(board) => Config::clone(&*board.config()?),
            None => Config { check: check.map(Into::into), ..Config::default() },
        };
        let check = match (board.zip(task.as_ref()), config.check.clone()) {
            (Some((board, card)), _) => check_for(&board, card)?,
            (None, Some(check)) => check,
            (None, None) => take_from_manifests(git, &commit, &mut config)?,
        };
        if task.as_ref().is_some_and(|card| card.check.is_some()) {
            config.quick_check = None;
        }
        if range.is_none()
            && let Ok(unsaved @ [_, ..]) = tree.unsaved().as_deref()
        {
            tracing::warn!("only commits are probed, and not the changes in {}", listed(unsaved));
        }
        Ok(Subject { base, commit, check, config, task })
    }
}

/// Fills `config` from the manifests, and returns the check. The setup command is used only if the
/// checkout has no installed dependencies that the labs can reuse.
fn take_from_manifests(git: &Git, commit: &Oid, config: &mut Config) -> Result<String> {
    let found = propose_commands(git, commit, Attempt::First)?;
    let Some(check) = found.check else {
        refuse!(
            Usage,
            "no manifest in the repository says how the tests are run",
            "give the command: git artel probe --check 'COMMAND'"
        );
    };
    let ignored = git.tree_root().map_or(Ok(Vec::new()), |checkout| checkout.ignored())?;
    let can_lend = ignored.iter().any(|path| is_installed(path.as_ref()));
    (config.quick_check, config.build) = (found.quick_check, found.build);
    config.setup = found.setup.filter(|_| !can_lend);
    let is_lent = |folder: &&str| ignored.iter().any(|path| Path::new(path).starts_with(folder));
    Ok(match [".venv", "venv"].into_iter().find(is_lent) {
        Some(folder) => check.replace("python3 -m ", &format!("{folder}/bin/python -m ")),
        None => check,
    })
}

/// The commits that `submit` would hand in. No branch is moved.
fn task_range_ends(cx: &Context, tree: &Git, card: &Card) -> Result<(Oid, Oid)> {
    let (target, id) = (cx.target().status(&cx.store.board()?)?, card.id);
    let commit = cx.removed().classify(&target, Some(card), &tree.commit("HEAD")?)?.own_tip()?;
    match target.fork_of(tree, &commit)?.filter(|fork| *fork != commit) {
        Some(fork) => Ok((fork, commit)),
        None => refuse!(
            Nothing,
            "the branch of task {id} has no commits of its own",
            "commit the work, and probe again"
        ),
    }
}

/// The base and the tip of a range. As for a task, the base is where the two sides forked.
fn range_ends(git: &Git, range: &str) -> Result<(Oid, Oid)> {
    let Some((from, to)) = range.split_once("...").or_else(|| range.split_once("..")) else {
        let commit = git.commit(range.strip_suffix("^!").unwrap_or(range))?;
        let Some(parent) = git.find_commit(&format!("{commit}^"))? else {
            refuse!(
                Usage,
                "{range} has no parent to compare it with",
                "name a later commit, or in a shallow clone run: git fetch --deepen=1"
            );
        };
        return Ok((parent, commit));
    };
    let side = |name: &str| git.commit(if name.is_empty() { "HEAD" } else { name });
    let commit = side(to)?;
    match git.merge_base(&side(from)?, &commit)? {
        Some(base) if base == commit => refuse!(
            Nothing,
            "{range} holds no commits",
            "put the older end first, as in main..HEAD"
        ),
        Some(base) => Ok((base, commit)),
        None => refuse!(
            Usage,
            "the ends of {range} share no history",
            "name a range such as main..HEAD; in a shallow clone run: git fetch --unshallow"
        ),
    }
}
